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
	"encoding/base64"
	"encoding/hex"
	"math"
	"regexp"
	"slices"
	"strconv"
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

// encoded has one group for each of the decoders, most specific first.
var encoded = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(%[[:xdigit:]]{2}(?:.*%[[:xdigit:]]{2})?)` +
		`|((?:U\+[[:xdigit:]]{4}(?:\s|$))+|(?:\\{1,2}[uU][[:xdigit:]]{4})+)` +
		`|([[:xdigit:]]{32,})` +
		`|([\w/+-]{16,}={0,2})`)
})

// A decoder returns "" if the result would not be text.
var decoders = []func(string) string{decodePercent, decodeUnicode, decodeHex, decodeBase64}

// Decode undoes one layer of percent-encoding, Unicode escapes, hex and base64
// wherever text has them, and reports whether it had any.
func Decode(text string) (string, bool) {
	type span struct{ from, to, decoder int }
	var spans []span
	for _, at := range encoded().FindAllStringSubmatchIndex(text, -1) {
		for i := range decoders {
			if at[2+2*i] >= 0 {
				spans = append(spans, span{at[0], at[1], i})
			}
		}
	}
	var out strings.Builder
	copied := 0
	for i, s := range spans {
		// Of two that touch, the less specific waits for the next layer, as the other may be a part of it.
		if i > 0 && spans[i-1].to == s.from && spans[i-1].decoder < s.decoder ||
			i+1 < len(spans) && spans[i+1].from == s.to && spans[i+1].decoder < s.decoder {
			continue
		}
		if decoded := decoders[s.decoder](text[s.from:s.to]); decoded != "" {
			out.WriteString(text[copied:s.from] + decoded)
			copied = s.to
		}
	}
	return out.String() + text[copied:], copied > 0
}

// decodePercent differs from url.PathUnescape in that it passes over a stray %.
func decodePercent(s string) string {
	var out []byte
	for i := 0; i < len(s); i++ {
		if s[i] != '%' || i+3 > len(s) {
			out = append(out, s[i])
			continue
		}
		b, err := hex.DecodeString(s[i+1 : i+3])
		switch {
		case err != nil:
			out = append(out, '%')
		case printable(b, nil) == "":
			return ""
		default:
			out = append(out, b...)
			i += 2
		}
	}
	return string(out)
}

func decodeUnicode(s string) string {
	var out []rune
	isMark := func(r rune) bool { return strings.ContainsRune("Uu+\\ \t\n\f\r", r) }
	for digits := range strings.FieldsFuncSeq(s, isMark) {
		n, _ := strconv.ParseUint(digits, 16, 16) // the pattern has found four hex digits
		out = append(out, rune(n))
	}
	return string(out)
}

// A run of letters alone is more likely a long name than hex or base64.
func decodeHex(s string) string {
	if !strings.ContainsAny(s, "0123456789") {
		return ""
	}
	return printable(hex.DecodeString(s))
}

func decodeBase64(s string) string {
	if !strings.ContainsAny(s, "0123456789+/-_") {
		return ""
	}
	if text := printable(base64.StdEncoding.DecodeString(s)); text != "" {
		return text
	}
	return printable(base64.RawURLEncoding.DecodeString(s))
}

// printable returns what was decoded if it is all ASCII text, and otherwise "".
func printable(decoded []byte, err error) string {
	text := string(decoded)
	if err != nil || strings.ContainsFunc(text, func(r rune) bool { return r < '\t' || r > '~' }) {
		return ""
	}
	return text
}
