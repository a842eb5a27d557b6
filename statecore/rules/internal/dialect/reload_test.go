package dialect

import (
	"strings"
	"testing"

	"cel.dev/cel-go/common"
	"cel.dev/cel-go/common/debug"
)

// What is evaluated must be what was type-checked.
func TestBothParsersMakeTheSameTree(t *testing.T) {
	atoms := []string{
		"args.a", "-1", "- 1.5e3", "0x1Fu", "-9223372036854775808", "!event.uncertain", "--args.n", `r"\d"`, `'''a'b'''`, `"\u00e9\n"`,
		`b"\xff"`,
		"[1, ?args.?x,]", `{"k": [], ?"j": args[?0]}`, "has(args.a.b)", "args.`a-b`", "calls().exists(c, c.args.id == 1) // why\n",
		"args.l.map(x, x > 0, -x)[0]", "cel.bind(v, 1, v + 1)", "args.l.filter(x, x).count(y, !y)", "(null)",
	}
	operators := strings.Fields("|| && == != < >= in + - * / %")
	var texts []string
	for i, first := range operators {
		for j, second := range operators {
			for k := range atoms {
				a, b, c := atoms[k], atoms[(k+i+1)%len(atoms)], atoms[(k+j+2)%len(atoms)]
				texts = append(texts, strings.Join([]string{a, first, b, second, c}, " "))
			}
		}
		texts = append(texts, "args.a "+first+" 1 ? 2 : args.b ? 3 : 4 "+first+" 5", strings.Repeat("args.a "+first+" ", 40)+"1")
	}
	for _, text := range texts {
		checked, issues := checkEnv().Parse(text)
		quick, faults := quickParser().Parse(common.NewTextSource(text))
		if issues.Err() != nil || len(faults.GetErrors()) > 0 {
			t.Fatalf("%s: %v; %s", text, issues.Err(), faults.ToDisplayString())
		}
		want, got := debug.ToDebugString(checked.NativeRep().Expr()), debug.ToDebugString(quick.Expr())
		if got != want {
			t.Fatalf("%s is\n%s\nbut was checked as\n%s", text, got, want)
		}
	}
}
