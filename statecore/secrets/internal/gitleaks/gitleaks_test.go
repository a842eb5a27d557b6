package gitleaks

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
)

// A newer file may use a feature of gitleaks that this package lacks.
func TestTheFileAsksForNothingElse(t *testing.T) {
	var file map[string]any
	if err := toml.Unmarshal(configText, &file); err != nil {
		t.Fatal(err)
	}
	known := strings.Fields(`title minVersion description allowlist rules id regex keywords secretGroup entropy path
		allowlists regexes regexTarget stopwords condition paths`)
	var check func(any)
	check = func(v any) {
		list, _ := v.([]any)
		for _, item := range list {
			check(item)
		}
		table, _ := v.(map[string]any)
		for key, item := range table {
			if !slices.Contains(known, key) || key == "condition" && table["paths"] == nil {
				t.Errorf("nothing reads %s = %v", key, item)
			}
			check(item)
		}
	}
	check(file)

	for _, r := range loadConfig().Rules {
		if r.Path != "" {
			continue
		}
		r.Regex.compiled()
		words := slices.Clone(r.Keywords)
		for _, a := range append(slices.Clone(r.Allowlists), loadConfig().Allowlist) {
			words = append(words, a.Stopwords...)
			for _, e := range a.Regexes {
				e.compiled()
			}
		}
		if all := strings.Join(words, " "); len(r.Keywords) == 0 || all != strings.ToLower(all) {
			t.Errorf("%s needs keywords, and all its words in lower case", r.ID)
		}
	}
}

// The digest is of what gitleaks v8.30.1 itself finds in these passages.
func TestFindsWhatGitleaksFinds(t *testing.T) {
	var findings bytes.Buffer
	kinds := map[string]bool{}
	for _, r := range loadConfig().Rules {
		var passage strings.Builder
		for _, keyword := range r.Keywords {
			for _, n := range []int{20, 32, 36, 40, 64} {
				key := fmt.Sprintf("%x", sha256.Sum256([]byte(r.ID)))[:n]
				fmt.Fprintf(&passage, "%s = \"%s\"\n%s%[2]s\n%[3]s: /etc/%[2]s\n", strings.ToUpper(keyword), key, keyword)
			}
		}
		for _, f := range Find(passage.String()) {
			fmt.Fprintln(&findings, f.RuleID, f.Secret)
			kinds[f.RuleID] = true
		}
	}
	if len(kinds) < 50 {
		t.Errorf("the passages set off only %d rules", len(kinds))
	}
	if got := fmt.Sprintf("%.8x", sha256.Sum256(findings.Bytes())); got != "8f19c7f5e7a5a60a" {
		t.Errorf("the findings have the digest %s", got)
	}
}

func TestAnAllowedLineHidesNoSecretOnAnother(t *testing.T) {
	const allowed, secret = "import { a } from 'b'\n", `api_key = "Zq8xK2mV9pL4wR7tY3nB6cD1"`
	for _, text := range []string{secret, allowed + secret, allowed + secret + "\n", secret + "\n" + allowed} {
		if found := Find(text); len(found) != 1 {
			t.Errorf("%q has the findings %v", text, found)
		}
	}
}

func TestDecode(t *testing.T) {
	for text, want := range map[string]string{
		"a%3Db 100% %41":                     "a=b 100% A",
		`\u0041\\U00e9 U+0042 U+0043`:        "Aé BC",
		"70617373776f72643d68756e74657232":   "password=hunter2",
		"x cGFzc3dvcmQ9aHVudGVyMg== y":       "x password=hunter2 y",
		"cGFzc3dvcmQ9aHVudGVyMg%3D%3D":       "cGFzc3dvcmQ9aHVudGVyMg==",
		"%41%00":                             "%41%00",
		"ALongNameThatOnlyLooksLikeEncoding": "ALongNameThatOnlyLooksLikeEncoding",
	} {
		if got, changed := Decode(text); got != want || changed != (want != text) {
			t.Errorf("%q gave %q, %v", text, got, changed)
		}
	}
}
