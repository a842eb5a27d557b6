package sanitize

import (
	"encoding/base64"
	"encoding/hex"
	"regexp"
	"slices"
	"strings"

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
		inScenario := slices.ContainsFunc(jsonv.Keys(out.Scenarios), func(name string) bool { return strings.HasPrefix(finding.Path, name+"[") })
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
