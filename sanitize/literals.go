package sanitize

import (
	"regexp"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/internal/base/shrink"
	"github.com/thymus-network/thymus/statecore/event"
)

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
