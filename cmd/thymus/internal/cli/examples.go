package cli

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/internal/base/shrink"
	"github.com/thymus-network/thymus/internal/base/textfile"
	"github.com/thymus-network/thymus/repro/ruletest"
	"github.com/thymus-network/thymus/statecore/rules"
)

// A RuleWithExamples is a rule, and the examples that lie beside its file.
type RuleWithExamples struct {
	*rules.Program
	Examples []ruletest.Example
}

// LoadExamples reads the rule files that 'rule test' finds under some paths. It also returns the tests that have failed.
func LoadExamples(paths []string) (all []RuleWithExamples, failed []ruletest.Result, _ error) {
	var results []ruletest.Result
	for _, path := range paths {
		more, err := ruletest.Path(path)
		if err != nil {
			return nil, nil, err
		}
		results = append(results, more...)
	}

	var ruleFiles []string
	examples := map[string][]ruletest.Example{} // by rule
	for _, r := range results {
		if !r.OK {
			failed = append(failed, r)
		}
		if r.Line == 0 { // the rule has no examples, and this is its own file
			ruleFiles = append(ruleFiles, r.File)
			continue
		}
		ruleFiles = append(ruleFiles, ruleFileBeside(r.File))
		if examples[r.Rule] != nil {
			continue
		}
		own, err := examplesOf(r.Rule, r.File)
		if err != nil {
			return nil, nil, err
		}
		examples[r.Rule] = own
	}
	programs, err := LoadRules(shrink.Distinct(ruleFiles), false)
	for _, p := range programs {
		all = append(all, RuleWithExamples{p, examples[p.Name]})
	}
	return all, failed, err
}

func examplesOf(rule, file string) ([]ruletest.Example, error) {
	text, err := textfile.Read(file, rules.MaxFileSize)
	if err != nil {
		return nil, err
	}
	examples, err := ruletest.ParseExamples(file, text)
	return slices.DeleteFunc(examples, func(x ruletest.Example) bool { return x.Rule != "" && x.Rule != rule }), err
}

// ruleFileBeside returns NAME.yaml for NAME.test.yaml, under whichever extension it has.
func ruleFileBeside(examplesFile string) string {
	stem := strings.TrimSuffix(strings.TrimSuffix(examplesFile, filepath.Ext(examplesFile)), ".test")
	for _, extension := range []string{".yaml", ".YAML", ".yml", ".YML", ".json", ".JSON"} {
		if _, err := os.Stat(stem + extension); err == nil {
			return stem + extension
		}
	}
	return stem + ".yaml"
}
