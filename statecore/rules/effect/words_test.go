package effect_test

import (
	"flag"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode"

	"github.com/thymus-network/thymus/internal/testkit"
)

var record = flag.Bool("record", false, "write words.txt again")

// The sanitizer lets a capsule keep only these words, so one that is missing would keep some failure from being shared.
func TestWordsHaveEveryLiteralOfTheSource(t *testing.T) {
	inPattern := regexp.MustCompile(`\\.|([A-Za-z][\w-]+)`)
	var all []string
	for _, name := range testkit.Must(filepath.Glob("*.go")) {
		if strings.HasSuffix(name, "_test.go") {
			continue
		}
		file := testkit.Must(parser.ParseFile(token.NewFileSet(), name, nil, 0))
		ast.Inspect(file, func(n ast.Node) bool {
			if lit, ok := n.(*ast.BasicLit); ok && lit.Kind == token.STRING && lit.Value[0] == '`' {
				for _, found := range inPattern.FindAllStringSubmatch(lit.Value, -1) {
					all = append(all, strings.Fields(found[1])...)
				}
			} else if ok && lit.Kind == token.STRING && !strings.Contains(lit.Value, "%d") {
				all = append(all, strings.Fields(strings.ReplaceAll(testkit.Must(strconv.Unquote(lit.Value)), "|", " "))...)
			}
			_, isImport := n.(*ast.ImportSpec)
			return !isImport
		})
	}
	all = slices.DeleteFunc(all, func(word string) bool {
		return !strings.ContainsFunc(word, unicode.IsLetter) || strings.Contains(word, `\`)
	})
	slices.Sort(all)
	want := strings.Join(slices.Compact(all), "\n") + "\n"
	if *record {
		testkit.OK(os.WriteFile("words.txt", []byte(want), 0o644))
	} else if !slices.Equal(strings.Fields(string(testkit.Must(os.ReadFile("words.txt")))), strings.Fields(want)) {
		t.Error("words.txt is out of date; run go test ./statecore/rules/effect -run Words -record")
	}
}
