package sanitize

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"iter"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/thymus-network/thymus/internal/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/secrets"
)

// How long a value must be before meeting it again is no coincidence.
const (
	distinctiveValue = 8
	distinctiveWord  = 12 // for letters alone, all in lower case
	distinctiveName  = 3  // in a title, for a whole value that is no plain word
)

// sources are the private values that must not be found in what leaves.
type sources struct {
	values map[string]bool // in lower case
	names  map[string]bool
}

func (s sources) within(text string) bool {
	if len(text) < distinctiveValue {
		return false
	}
	text = strings.ToLower(text)
	for value := range s.values {
		if strings.Contains(text, value) {
			return true
		}
	}
	return false
}

// Protect tells Check of private events, beyond those given to Scenario: the
// whole runs that the scenarios were cut from.
func (s *Sanitizer) Protect(events []event.Event) {
	for text := range contents(events) {
		s.protect(text)
		if len(text) >= distinctiveName && len(text) < 64 && !plainWord(text) && !s.inRule(text) {
			s.sources.names[text] = true
		}
		for field := range strings.FieldsSeq(text) {
			if strings.ContainsAny(field, "0123456789@") {
				s.protect(strings.Trim(field, punctuation))
			}
		}
	}
}

func (s *Sanitizer) protect(text string) {
	if len(text) >= distinctiveWord || len(text) >= distinctiveValue && !plainWord(text) {
		if lower := strings.ToLower(text); !s.sources.values[lower] && !s.inRule(text) {
			s.sources.values[lower] = true
		}
	}
}

func (s *Sanitizer) inRule(text string) bool {
	return strings.Contains(s.pool.ruleText, strings.ToLower(text)) || len(text) < 1024 && s.pool.explains(text)
}

func plainWord(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsLower(r) })
}

// contents yields the agent's data in events: values, and keys other than the format's.
func contents(events []event.Event) iter.Seq2[string, jsonv.Path] {
	return func(yield func(string, jsonv.Path) bool) {
		for i := range events {
			for inner, v := range jsonv.Walk(events[i].Value()) {
				path := append(jsonv.Path{i}, inner...)
				if key, ok := path[len(path)-1].(string); ok && !isFormatKey(path) && !yield(key, path) {
					return
				}
				text, ok := v.(string)
				if n, isNumber := v.(json.Number); isNumber {
					text, ok = string(n), true
				}
				if ok && !slices.Equal(inner, jsonv.Path{"op"}) && !yield(text, path) {
					return
				}
			}
		}
	}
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
	if s.leaks(out.Title) {
		return leak("title")
	}
	for name := range s.sources.names {
		if slices.ContainsFunc(wholeWords(name)(out.Title), func(at []int) bool { return out.Title[at[0]:at[1]] == name }) {
			return leak("title")
		}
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
		inScenario := slices.ContainsFunc(jsonv.Keys(out.Scenarios), func(name string) bool { return strings.HasPrefix(finding.Path, name+"[") })
		// A stand-in for a secret has to look like one.
		standIn := inScenario && s.madeStandIns && !s.sources.within(finding.Secret)
		if !standIn && finding.Secret != secrets.Sample {
			return &Refusal{Place: finding.Path, Reason: "it looks like a secret (" + finding.Kind + ")"}
		}
	}
	return nil
}

var encodedRun = regexp.MustCompile(`[A-Za-z0-9+/_-]{11,}`)

func (s *Sanitizer) leaks(text string) bool {
	readings := []string{text}
	if decoded, err := url.QueryUnescape(text); err == nil {
		readings = append(readings, decoded)
	}
	for _, run := range encodedRun.FindAllString(text, -1) {
		// The encoding may start anywhere in the run; what decodes before a fault counts.
		for skip := range 4 {
			fromBase64, _ := base64.RawURLEncoding.DecodeString(strings.NewReplacer("+", "-", "/", "_").Replace(run[skip:]))
			fromHex, _ := hex.DecodeString(run[skip:])
			readings = append(readings, string(fromBase64), string(fromHex))
		}
	}
	return slices.ContainsFunc(readings, s.sources.within)
}
