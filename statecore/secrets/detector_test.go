package secrets

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/zricethezav/gitleaks/v8/detect"
)

func TestRulesCompiledOnDemandFindTheSame(t *testing.T) {
	file := defaultRules()
	all, err := file.Translate()
	if err != nil {
		t.Fatal(err)
	}
	found := func(d *detect.Detector, passage string) (hits []string) {
		for _, f := range d.DetectString(passage) {
			hits = append(hits, f.RuleID+" "+f.Secret)
		}
		slices.Sort(hits)
		return hits
	}
	whole, kinds := detect.NewDetector(all), map[string]bool{}
	var source detectorSource
	for i, rule := range file.Rules {
		var passage strings.Builder
		for _, keyword := range rule.Keywords {
			for _, n := range []int{20, 32, 36, 40, 64} {
				key := random(uint64(i), "abcdef"+digits, n)
				fmt.Fprintf(&passage, "%s = \"%s\"\n%s%[2]s\n%[3]s: /etc/%[2]s\n", strings.ToUpper(keyword), key, keyword)
			}
		}
		source.passages = 0 // so that it never compiles the rest
		want, got := found(whole, passage.String()), found(source.fitFor(passage.String()), passage.String())
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", rule.ID, got, want)
		}
		for _, hit := range want {
			kinds[strings.Fields(hit)[0]] = true
		}
		if i == 0 && len(source.waiting.Rules) < len(file.Rules)/2 {
			t.Errorf("one passage left only %d rules uncompiled", len(source.waiting.Rules))
		}
	}
	if len(kinds) < 50 {
		t.Errorf("the passages set off only %d rules", len(kinds))
	}

	var busy detectorSource
	for range fewPassages {
		busy.fitFor("")
	}
	if got := len(busy.fitFor("").Config.Rules); got != len(all.Rules) {
		t.Errorf("a busy process has %d of %d rules", got, len(all.Rules))
	}
}
