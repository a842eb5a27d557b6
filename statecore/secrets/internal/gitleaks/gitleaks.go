// Package gitleaks finds secrets by the patterns of gitleaks (https://github.com/gitleaks/gitleaks),
// without the fifty modules that its own detector needs.
//
// gitleaks.toml is config/gitleaks.toml of v8.30.1, unchanged, and the code follows that release's
// detector and decoder. They are Copyright (c) 2019 Zachary Rice, under the MIT licence in LICENSE.
// To update the patterns, copy a newer file here and run the tests.
package gitleaks

import (
	"cmp"
	_ "embed"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"
)

//go:embed gitleaks.toml
var configText []byte

type config struct {
	Allowlist *allowlist
	Rules     []*rule
}

type rule struct {
	ID          string
	Regex       expression
	Keywords    []string // the text must have one, in any case
	SecretGroup int      // 0 means the first group that matched
	Entropy     float64  // the secret must have more
	Path        string   // if set, the rule is only for files of such a name
	Allowlists  []*allowlist
}

type allowlist struct {
	Regexes     []expression
	RegexTarget string   // "match" or "line"; otherwise the secret
	Stopwords   []string // looked for in the secret
	Condition   string   // "AND" also asks for a file's name
}

// An expression is compiled when first used, since all of them take 60 ms and a hook scans one event.
type expression struct{ compiled func() *regexp.Regexp }

func (e *expression) UnmarshalText(text []byte) error {
	source := string(text)
	e.compiled = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) })
	return nil
}

var loadConfig = sync.OnceValue(func() (c config) {
	if err := toml.Unmarshal(configText, &c); err != nil {
		panic("gitleaks.toml: " + err.Error())
	}
	return c
})

// A Finding is one match of a rule.
type Finding struct {
	RuleID, Match, Secret string
	start, line           int
}

// Find returns the secrets in text, in reading order. A gitleaks:allow comment
// has no effect: the text's author does not get to decide.
func Find(text string) []Finding {
	c := loadConfig()
	lower := strings.ToLower(text)
	var all []Finding
	for _, r := range c.Rules {
		if r.Path == "" && containsAny(lower, r.Keywords) {
			all = append(all, r.find(text, c.Allowlist)...)
		}
	}
	slices.SortFunc(all, func(a, b Finding) int { return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.RuleID, b.RuleID)) })
	return slices.DeleteFunc(slices.Clone(all), func(f Finding) bool { return slices.ContainsFunc(all, f.yieldsTo) })
}

// yieldsTo reports whether f is a generic rule's, and a specific rule has found the same on its line.
func (f Finding) yieldsTo(other Finding) bool {
	return f.line == other.line && strings.Contains(f.RuleID, "generic") && !strings.Contains(other.RuleID, "generic") &&
		strings.Contains(other.Secret, f.Secret)
}

func (r *rule) find(text string, global *allowlist) (found []Finding) {
	for _, at := range r.Regex.compiled().FindAllStringIndex(text, -1) {
		start := at[0]
		match := strings.Trim(text[start:at[1]], "\n")
		f := Finding{r.ID, match, r.secretIn(match), start, strings.Count(text[:start+1], "\n")}
		if r.Entropy > 0 && entropy(f.Secret) <= r.Entropy {
			continue
		}
		allows := func(a *allowlist) bool { return a.allows(f, text) }
		if !allows(global) && !slices.ContainsFunc(r.Allowlists, allows) {
			found = append(found, f)
		}
	}
	return found
}

func (r *rule) secretIn(match string) string {
	groups := r.Regex.compiled().FindStringSubmatch(match)
	switch {
	case len(groups) < 2:
		return match
	case r.SecretGroup > 0:
		return groups[r.SecretGroup]
	}
	return cmp.Or(cmp.Or(groups[1:]...), match)
}

func (a *allowlist) allows(f Finding, text string) bool {
	if a.Condition == "AND" {
		return false
	}
	target := f.Secret
	switch a.RegexTarget {
	case "match":
		target = f.Match
	case "line":
		target = f.lines(text)
	}
	matches := func(e expression) bool { return e.compiled().MatchString(target) }
	return containsAny(strings.ToLower(f.Secret), a.Stopwords) || slices.ContainsFunc(a.Regexes, matches)
}

// lines returns those that f is on. An allowed word on any other line must not hide it.
func (f Finding) lines(text string) string {
	from := max(strings.LastIndexByte(text[:f.start+1], '\n'), 0)
	to := f.start + len(f.Match)
	rest, _, _ := strings.Cut(text[to:], "\n")
	return text[from : to+len(rest)]
}

// entropy is Shannon's, in bits for each byte.
func entropy(s string) (bits float64) {
	counts := map[rune]float64{}
	for _, r := range s {
		counts[r]++
	}
	for _, count := range counts {
		share := count * (1 / float64(len(s)))
		bits -= share * math.Log2(share)
	}
	return bits
}

func containsAny(text string, words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
}
