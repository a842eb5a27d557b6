package rules

import (
	"slices"
	"strings"

	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules/internal/dialect"
	"github.com/thymus-network/thymus/statecore/rules/internal/survey"
)

// A Survey finds what rules name and events lack. Add the events, and then ask for
// Unseen. It is not safe for concurrent use.
type Survey struct{ *survey.Survey }

// Unseen is a tool, type, role or field that a rule names, and that never occurred.
type Unseen = survey.Unseen

// Survey starts one for the set's rules and properties, under its aliases.
func (s *Set) Survey() Survey {
	var wants []survey.Want
	for _, p := range s.programs {
		for _, w := range p.wants() {
			w.Rule = p.Name
			wants = append(wants, w)
		}
	}
	return Survey{survey.New(s.aliases, VocabularyOf(s.programs...).Words, wants)}
}

func (p *Program) wants() (all []survey.Want) {
	own := p.Match.scope()
	all = subjectWants(own, false)
	if p.Invariant != nil {
		return append(all, survey.Want{Scope: own, Path: p.Invariant.steps()})
	}
	for _, m := range p.condition.Mentions() {
		all = append(all, p.wantsOf(m)...)
	}
	for _, mend := range p.Patch {
		steps := strings.Split(mend.Path, ".")
		if i := slices.Index(steps, "*"); i >= 0 {
			steps = steps[:i]
		}
		// What is to be dropped is best not there at all.
		all = append(all, fieldWants(own, steps, mend.Op == "drop")...)
	}
	if p.logic != nil {
		all = append(all, fieldWants(own, p.logic.by, false)...)
		for _, t := range p.logic.tests {
			all = append(all, t.wants()...)
		}
	}
	return all
}

func (p *Program) wantsOf(m dialect.Mention) []survey.Want {
	scope := p.Match.scope()
	switch {
	case m.Names != nil:
		scope = Match{Op: Globs{string(m.Op)}, Tool: m.Names, Type: m.Names, Role: m.Names}.scope()
	case m.Op != "":
		scope = Match{Op: Globs{string(m.Op)}, Type: p.Match.Type}.scope()
	}
	if len(m.Path) == 0 {
		return subjectWants(scope, m.Optional)
	}
	return []survey.Want{{Scope: scope, Path: m.Path, Optional: m.Optional, Kind: m.Kind}}
}

func fieldWants(scope survey.Scope, path []string, optional bool) []survey.Want {
	if len(path) < 2 {
		return nil
	}
	return []survey.Want{{Scope: scope, Path: path, Optional: optional}}
}

// subjectWants wants an event in a scope. Any one name of a list will do for that,
// and another is reported only if it looks like a slip.
func subjectWants(scope survey.Scope, optional bool) []survey.Want {
	all := []survey.Want{{Scope: scope, Optional: optional}}
	for _, op := range []event.Op{event.Call, event.Put, event.Message} {
		for _, name := range scope[op] {
			if len(scope[op]) > 1 {
				all = append(all, survey.Want{Scope: survey.Scope{op: {name}}, Optional: true})
			}
		}
	}
	return all
}

func (m Match) scope() survey.Scope {
	scope := survey.Scope{}
	for _, op := range judgedOps {
		if names := m.subjects(op); names != nil {
			scope[op] = names
		}
	}
	return scope
}

// A Mention is some tools that a rule names or, with a Path, a field of their calls.
type Mention struct {
	Tools []string // globs
	Path  []string // such as args, flights, date
}

func (s *Set) Mentions() (all []Mention) {
	for _, p := range s.programs {
		for _, w := range p.wants() {
			all = append(all, Mention{w.Scope[event.Call], w.Path})
		}
	}
	return all
}
