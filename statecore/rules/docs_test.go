package rules_test

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/thymus-network/thymus/internal/base/alias"
	"github.com/thymus-network/thymus/repro/ruletest"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/rules/internal/dialect"
)

func reference() string {
	return string(must(os.ReadFile("../../docs/rules.md"))) + string(must(os.ReadFile("../../docs/effects.md")))
}

func TestReferenceListsEveryFunctionAndAlias(t *testing.T) {
	page := reference()
	for _, name := range dialect.Functions() {
		if !regexp.MustCompile(`(?m)^\| [^|]*\b` + name + `\(`).MatchString(page) {
			t.Errorf("no table row has the function %s", name)
		}
	}
	for _, name := range slices.Concat(slices.Concat(alias.Tools...), slices.Concat(alias.Args...)) {
		if !strings.Contains(page, "`"+name+"`") {
			t.Errorf("the alias %s is not listed", name)
		}
	}
}

func TestReferenceExamplesWork(t *testing.T) {
	programs := map[string]*rules.Program{}
	for _, block := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(reference(), -1) {
		if !strings.HasPrefix(block[1], "rule:") {
			for _, p := range parse(t, block[1]) {
				programs[p.Name] = p
			}
			continue
		}
		for _, x := range must(ruletest.ParseExamples("rules.md", []byte(block[1]))) {
			if err := x.Check(programs[x.Rule]); err != nil {
				t.Errorf("%s: %v", x.Name, err)
			}
		}
	}
	if len(programs) < 4 {
		t.Errorf("found only %d rules on the page", len(programs))
	}
}
