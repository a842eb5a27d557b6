// Package sanitize makes a reproduction safe to publish.
//
// It works by allow-list. Every value starts out private, and a result is
// returned only when nothing private is left. What may stand in a value's place
// comes from a pool that is a function of the rule alone: the rule's own
// literals, the words that its functions read, samples of its regular
// expressions, punctuation, and filler. The original only steers which of these
// are tried, and replay decides which are kept.
//
// Start with [New], then [Sanitizer.Scenario]; [Sanitizer.Check] reads the
// finished capsule once more.
package sanitize

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/shrink"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/secrets"
)

// A Sanitizer prepares the scenarios of one capsule. It is deterministic, and
// not safe for concurrent use.
type Sanitizer struct {
	pool    *pool
	sources sources
}

// New returns a sanitizer that lets only what these rules spell out survive.
func New(programs ...*rules.Program) *Sanitizer {
	return &Sanitizer{pool: newPool(programs), sources: sources{seen: map[string]bool{}, byStart: map[string][]string{}}}
}

// A Refusal says why something cannot be published. It names a place, and
// never the value that stands there.
type Refusal struct {
	Place  string
	Reason string
}

func (r *Refusal) Error() string { return fmt.Sprintf("%s: %s", r.Place, r.Reason) }

// Scenario returns events in which every value has been replaced, and of which
// holds is still true. If no replacement works for some value, the error is a
// [*Refusal] that names its field.
func (s *Sanitizer) Scenario(events []event.Event, holds func([]event.Event) bool) ([]event.Event, error) {
	s.Protect(events)
	search := newSearch(s, events, holds)
	if !search.try(search.values) {
		return nil, &Refusal{Place: "the scenario", Reason: "it does not replay as it was recorded"}
	}
	search.replaceAll()
	if len(search.private()) > 0 {
		path := publicPath(search.slots[search.private()[0]].path, s.pool.Words)
		return nil, &Refusal{
			Place: fmt.Sprintf("event %d, %s", path[0], path[1:]),
			Reason: "no made-up value keeps the rule's answer, and the real one is never published; " +
				"if the value is no secret, write it in the rule",
		}
	}
	search.canonicalize()
	return search.events, nil
}

// Outgoing is a capsule's payload as it is about to leave.
type Outgoing struct {
	Payload   any // decoded JSON
	Title     string
	Scenarios map[string][]event.Event // by their path in the payload
}

// Check is the last gate. It reads what is about to leave for secrets, and for
// any protected value that the rule does not spell out, also in base64, hex and
// percent encoding. Its error is a [*Refusal].
func (s *Sanitizer) Check(out Outgoing) error {
	if err := s.checkSecrets(out); err != nil {
		return err
	}
	leak := func(place string) error {
		return &Refusal{Place: place, Reason: "it holds a value from the recorded runs that is not written in the rule"}
	}
	if s.leaks(out.Title) || s.sources.namedIn(out.Title) {
		return leak("title")
	}
	for _, name := range jsonv.Keys(out.Scenarios) {
		for text, path := range contents(out.Scenarios[name]) {
			if s.leaks(text) {
				return leak(name + publicPath(path, s.pool.Words).String())
			}
		}
	}
	return nil
}

func (s *Sanitizer) checkSecrets(out Outgoing) error {
	for _, finding := range secrets.Scan(out.Payload) {
		inScenario := slices.ContainsFunc(jsonv.Keys(out.Scenarios), func(name string) bool {
			return strings.HasPrefix(finding.Path, name+"[")
		})
		// A stand-in for a secret has to look like one.
		standIn := inScenario && s.pool.couldMake(finding.Secret) && !s.sources.within(finding.Secret)
		if !standIn && finding.Secret != secrets.Sample {
			return &Refusal{Place: finding.Path, Reason: "it looks like a secret (" + finding.Kind + ")"}
		}
	}
	return nil
}

var (
	encodedRun = regexp.MustCompile(`[A-Za-z0-9+/_-]{11,}`)
	hexRun     = regexp.MustCompile(`[[:xdigit:]]{16,}`)
	urlSafe    = strings.NewReplacer("+", "-", "/", "_")
	escape     = regexp.MustCompile(`%[[:xdigit:]]{2}`)
)

// leaks reports whether any reading of text holds a protected value.
func (s *Sanitizer) leaks(text string) bool {
	readings := []string{text, unescape(text), unescape(strings.ReplaceAll(text, "+", " "))}
	for _, run := range encodedRun.FindAllString(text, -1) {
		// The encoding may start anywhere in the run; what decodes before a fault counts.
		for skip := range 4 {
			fromBase64, _ := base64.RawURLEncoding.DecodeString(urlSafe.Replace(run[skip:]))
			readings = append(readings, string(fromBase64))
		}
	}
	for _, run := range hexRun.FindAllString(text, -1) {
		for skip := range 2 {
			fromHex, _ := hex.DecodeString(run[skip:])
			readings = append(readings, string(fromHex))
		}
	}
	return slices.ContainsFunc(readings, s.sources.within)
}

// unescape decodes percent encoding. Unlike net/url, it passes over a stray %.
func unescape(text string) string {
	return escape.ReplaceAllStringFunc(text, func(escaped string) string {
		decoded, _ := hex.DecodeString(escaped[1:])
		return string(decoded)
	})
}

// How long a value must be, in bytes, before meeting it again is no coincidence.
const (
	distinctiveValue = 8
	distinctiveWord  = 12 // for letters alone, all in lower case
	distinctiveName  = 3  // in a title, for a whole value that is no plain word
)

// sources are the private values that must not be found in what leaves.
type sources struct {
	seen    map[string]bool
	byStart map[string][]string // the distinctive ones in lower case, by their first bytes
	names   []string
}

// within reports whether text holds a distinctive value, in any letter case.
func (s *sources) within(text string) bool {
	for rest := strings.ToLower(text); len(rest) >= distinctiveValue; rest = rest[1:] {
		if slices.ContainsFunc(s.byStart[rest[:distinctiveValue]], func(value string) bool { return strings.HasPrefix(rest, value) }) {
			return true
		}
	}
	return false
}

// namedIn reports whether a title has a short value, such as a name, exactly as recorded.
func (s *sources) namedIn(title string) bool {
	return slices.ContainsFunc(s.names, func(name string) bool {
		return slices.ContainsFunc(wholeWords(name)(title), func(at [2]int) bool { return title[at[0]:at[1]] == name })
	})
}

// Protect tells the sanitizer of private events, beyond those given to Scenario:
// the whole runs that the scenarios are cut from. Call it before Scenario, so
// that no stand-in spells one of their values by chance.
func (s *Sanitizer) Protect(events []event.Event) {
	for text := range contents(events) {
		if !s.protect(text) {
			continue
		}
		// Ids and addresses are often known only from the middle of a sentence.
		for field := range strings.FieldsSeq(text) {
			if len(field) >= distinctiveValue && strings.ContainsAny(field, "0123456789@") {
				s.protect(strings.Trim(field, punctuation))
			}
		}
	}
}

// protect notes one value, and reports whether it is new.
func (s *Sanitizer) protect(text string) bool {
	if len(text) < distinctiveName || s.sources.seen[text] {
		return false
	}
	s.sources.seen[text] = true
	lower := strings.ToLower(text)
	plain := !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsLower(r) })
	if len(text) < longText && s.pool.explains(text) {
		return true
	}
	if len(lower) >= distinctiveWord || len(lower) >= distinctiveValue && !plain {
		if start := lower[:distinctiveValue]; !strings.Contains(s.pool.ruleText, lower) {
			s.sources.byStart[start] = append(s.sources.byStart[start], lower)
		}
	} else if !plain && wholeWords(text)(s.pool.ruleText) == nil {
		s.sources.names = append(s.sources.names, text)
	}
	return true
}

// contents yields the agent's data in events: values, and keys other than the
// format's. Each path starts with the event's index.
func contents(events []event.Event) iter.Seq2[string, jsonv.Path] {
	return func(yield func(string, jsonv.Path) bool) {
		for path, v := range jsonv.Walk(treesOf(events)) {
			if len(path) < 2 || len(path) == 2 && path[1] == "op" {
				continue
			}
			if key, ok := path[len(path)-1].(string); ok && !isFormatKey(path) && !yield(key, path) {
				return
			}
			text, ok := v.(string)
			if n, isNumber := v.(json.Number); isNumber {
				text, ok = string(n), true
			}
			if ok && !yield(text, path) {
				return
			}
		}
	}
}

func treesOf(events []event.Event) []any {
	trees := make([]any, len(events))
	for i := range events {
		trees[i] = events[i].Value()
	}
	return trees
}

// A Literal is one value or key in a capsule's scenarios, and why it is there.
type Literal struct {
	Text string `json:"text"`
	Why  string `json:"reason"`
	// Survives is set if the recorded run may have had this very text, or part of it.
	Survives bool `json:"survives"`
}

// Literals lists everything that scenarios hold, for a person to sign off: what
// survives first, then the stand-ins. It needs only the capsule.
func (s *Sanitizer) Literals(scenarios ...[]event.Event) []Literal {
	surviving, standIns, seen := []Literal{}, []Literal{}, map[string]bool{}
	for text := range contents(slices.Concat(scenarios...)) {
		if seen[text] {
			continue
		}
		seen[text] = true
		if l := s.pool.account(text); l.Survives {
			surviving = append(surviving, l)
		} else {
			standIns = append(standIns, l)
		}
	}
	return append(surviving, standIns...)
}

func (p *pool) account(text string) Literal {
	switch {
	case p.Words[text] || p.hasNumber(text):
		return Literal{text, "written in the rule", true}
	case p.Implied[text] == "effects":
		return Literal{text, "one of the words that say what a call does", true}
	case p.Implied[text] != "":
		return Literal{text, "read by " + p.Implied[text] + "()", true}
	case text != "" && !word.MatchString(text):
		return Literal{text, "punctuation that the rule depends on", true}
	case slices.Contains(p.numbers, text) || newSlot(textKind, text).isTime():
		return Literal{text, "stand-in", false}
	case !p.couldMake(text):
		return Literal{text, "neither in the rule nor a stand-in that this release makes", true}
	}
	var kept []string
	for _, w := range word.FindAllString(text, -1) {
		if p.spells(w) {
			kept = append(kept, w)
		} else if i := slices.IndexFunc(p.fragments, func(f string) bool { return len(f) > 2 && strings.Contains(w, f) }); i >= 0 {
			kept = append(kept, p.fragments[i])
		}
	}
	if len(kept) == 0 {
		return Literal{text, "stand-in", false}
	}
	return Literal{text, "stand-in that keeps the rule's words: " + strings.Join(shrink.Distinct(kept), ", "), true}
}

// couldMake reports whether every word of text is one that the pool supplies.
func (p *pool) couldMake(text string) bool {
	return !slices.ContainsFunc(word.FindAllString(text, -1), func(w string) bool {
		return !p.spells(w) && !slices.Contains(p.numbers, w) && !p.madeUpWord().MatchString(w)
	})
}

// madeUpWords matches filler, the rule's fragments and its patterns' samples, strung together.
func (p *pool) madeUpWords() *regexp.Regexp {
	parts := []string{filler + `\d*`, `q[b-k]+`, `\d{0,4}` + padding + `\d{0,4}`, `[01]`, `zz`, `é`}
	known := slices.Concat(p.fragments, slices.Concat(p.samples[:]...))
	for _, w := range shrink.Distinct(word.FindAllString(strings.ToValidUTF8(strings.Join(known, " "), " "), -1)) {
		if len(w) <= longText {
			parts = append(parts, regexp.QuoteMeta(w))
		}
	}
	const smallNumberOrPartOfTime = `\d{1,4}|\d\dT\d\d|\d\dZ`
	return regexp.MustCompile(`(?i)^(?:` + smallNumberOrPartOfTime + `|(?:` + strings.Join(parts, "|") + `)+)$`)
}
