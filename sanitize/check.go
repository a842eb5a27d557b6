package sanitize

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"iter"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/secrets"
)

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
