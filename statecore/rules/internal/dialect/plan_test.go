package dialect_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/thymus-network/thymus/statecore/rules/internal/dialect"
)

// In a form, § stands for any expression. The type checker refuses a field of has() or of a type, so those are made dyn.
var (
	leaves = strings.Fields(`args args.n args.f args.id args.m args.m.a args.none args.missing args.?n args.?missing event
		event.result event.tool body prev now
		params params.p cwd x x x y kept true true false false null 0 1 2u 1.0 0.5 -1 "a" "id" "args" "error" [] [1,2] ["a","b"]
		calls() calls("get") history()
		calls()[0] dyn(string) dyn(list) dyn(optional_type) dyn(google.protobuf.Timestamp) .args.n`)
	forms = []string{
		"(§ && §)", "(§ || §)", "!(§)", "(§ ? § : §)", "(§ == §)", "(§ < §)", "(§ in §)", "(§ + §)", "(§ / §)", "[§, §]", "[?§, 1]",
		`{"a": §}`,
		"(§).a", "(§).args", "(§).args.id", "(§).?a", "(§).?result.status", "(§)[§]", "(§)[?§]", "(§)[0]", "dyn(has((§).a))",
		"dyn(has((§).error))", "dyn(has((§).?m.a))",
		"(§).orValue(§)", "(§).or(§)", "(§).hasValue()", "(§).value()",
		"(§).exists(x, §)", "(§).all(y, §)", "(§).exists_one(x, §)", "(§).filter(x, §)", "(§).map(x, §)", "(§).map(y, §, §)",
		"(§).sum(x, §)",
		"(§).latest(x, §)", "(§).since(x, §)", "(§).streak(y, §)", "args.m.a.map(x, §)", "calls().map(y, §)",
		"calls().exists(x, x.args.id == args.id && §)",
		"cel.bind(x, §, §)", "cel.bind(args, §, §)", "try(§)", "size(§)", "kind(§)", "type(§)", "text(§)", `pick(§, ["a", "n"])`,
		`same(§, §, ["b"])`,
		`(§).matches("^a")`, "(§).last(1)",
	}
)

func expression(r *rand.Rand, depth int) string {
	if depth == 0 || r.IntN(5) == 0 {
		return leaves[r.IntN(len(leaves))]
	}
	form := forms[r.IntN(len(forms))]
	for range strings.Count(form, "§") {
		form = strings.Replace(form, "§", expression(r, depth-1), 1)
	}
	return form
}

func TestPlansAgreeWithCELsInterpreter(t *testing.T) {
	r, in := rand.New(rand.NewPCG(1, 2)), input(t)
	in.Params = map[string]any{"p": []any{"a", nil}}
	const tries = 10_000
	sound := 0
	for i := range tries {
		src := dialect.Source{
			When: "cel.bind(x, args.m, cel.bind(y, true, " + expression(r, 1+i%4) + "))", Params: []string{"p"},
			Let: map[string]string{"kept": "calls().filter(c, c.args.id == args.id)"},
		}
		planned, interpreted, err := dialect.BothWays(src, in, i%3 == 0)
		if planned != interpreted {
			t.Errorf("%s gives\n%s, but in cel-go\n%s", src.When, planned, interpreted)
		} else if err == nil && !strings.HasPrefix(planned, "an error") {
			sound++
		}
	}
	if sound < tries/4 {
		t.Errorf("only %d of %d expressions had a value", sound, tries)
	}
}
