package sanitize

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/internal/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
)

// A Literal is one value or key in a capsule's scenarios, and why it is there.
type Literal struct {
	Text string `json:"text"`
	Why  string `json:"why"`
	// Survives is set if the recorded run may have had this very text, or part of it.
	Survives bool `json:"survives"`
}

// Literals lists everything that scenarios hold, for a person to sign off: what
// survives first, then the stand-ins. It needs only the capsule.
func (s *Sanitizer) Literals(scenarios ...[]event.Event) []Literal {
	literals, seen := []Literal{}, map[string]bool{}
	for text := range contents(slices.Concat(scenarios...)) {
		if !seen[text] {
			seen[text], literals = true, append(literals, s.pool.account(text))
		}
	}
	slices.SortStableFunc(literals, func(a, b Literal) int {
		if a.Survives == b.Survives {
			return 0
		} else if a.Survives {
			return -1
		}
		return 1
	})
	return literals
}

func (p *pool) account(text string) Literal {
	isBound := func(n json.Number) bool { return jsonv.Equal(n, json.Number(text)) }
	switch {
	case p.Words[text], jsonv.IsNumber(text) && slices.ContainsFunc(p.Numbers, isBound):
		return Literal{text, "written in the rule", true}
	case p.Implied[text] != "":
		return Literal{text, "read by " + p.Implied[text] + "()", true}
	case text != "" && !word.MatchString(text):
		return Literal{text, "punctuation that the rule depends on", true}
	case jsonv.IsNumber(text) || newSlot(textKind, text).layout != "":
		return Literal{text, "stand-in", false}
	}
	var kept []string
	for _, w := range word.FindAllString(text, -1) {
		if p.spells(w) || strings.EqualFold(p.skeleton(w, ""), w) {
			kept = append(kept, w)
		} else if i := slices.IndexFunc(p.fragments, func(f string) bool { return len(f) > 2 && strings.Contains(w, f) }); i >= 0 {
			kept = append(kept, p.fragments[i])
		}
	}
	if len(kept) == 0 {
		return Literal{text, "stand-in", false}
	}
	return Literal{text, "stand-in that keeps the rule's words: " + strings.Join(distinct(kept), ", "), true}
}
