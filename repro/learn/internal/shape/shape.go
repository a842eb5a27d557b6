// Package shape knows the general ways in which an event can be wrong, and
// writes each as a condition about the tools and fields that it finds in runs.
//
// It only suggests. Whether a clue holds is for the rule evaluator to say, and
// it never sees an outcome, so that chance can be measured afterwards.
package shape

import (
	"encoding/json"
	"fmt"
	"regexp"
	"sync"

	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

// A Clue is one test of an event.
type Clue struct {
	When string
	// Earlier defines the name "earlier", if When uses it.
	Earlier string
	// Param names the threshold in When, if it has one, and Limit is its value.
	Param string
	Limit json.Number

	// Whole is set if the clue is a rule by itself, which no other narrows. Only then
	// may it have named parts and parameters of its own, and Tools for its match.
	Whole  bool
	Let    map[string]string
	Params map[string]any
	Tools  []string

	Name string // a few words for the rule's name
	Says string // in plain words, to follow "when"
	Cost Cost
	// Relative is set if it says nothing until there are other runs to compare with.
	Relative bool
	// Mend is a patch that may make the event valid.
	Mend *rules.Mend
	// Field, if set, is an argument for which the clue makes sense in any tool.
	Field string
}

// A Cost is how unlikely a clue is to be the reason for a failure, before any
// evidence.
type Cost float64

// The costs, from the likeliest. A clue that costs Circumstance or more says
// nothing is wrong, so it only narrows another.
const (
	Blunder      Cost = 1   // wrong wherever it happens
	Loop         Cost = 1.5 // the dearest limit on a call that goes nowhere
	Breach       Cost = 2   // wrong in many lines of work
	Oddity       Cost = 3   // wrong if a policy says so
	Guess        Cost = 4
	Circumstance Cost = 10

	// nudge puts a clue behind its equals.
	nudge Cost = 0.25
)

// A Subject is what a rule's match names.
type Subject struct {
	Op   event.Op
	Name string
}

// usableName leaves out names that a match would read as a glob.
var usableName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL\pN_./:@ -]{1,100}$`) })

// SubjectOf returns e's subject, and whether a rule can name it.
func SubjectOf(e *event.Event) (Subject, bool) {
	return Subject{e.Op, e.Subject()}, usableName().MatchString(e.Subject())
}

// A proposal gathers the clues about one moment.
type proposal struct {
	repro.Moment
	survey *Survey
	usage  *usage
	fields []field
	clues  []Clue
}

// Propose returns clues that may hold at a moment which the survey has seen.
func (s *Survey) Propose(m repro.Moment) []Clue {
	subject, _ := SubjectOf(m.Event)
	p := &proposal{Moment: m, survey: s, usage: s.subjects[subject]}
	if p.usage == nil {
		return nil
	}
	p.fields = s.public(ownFields(m.Event))
	p.values()
	p.lists()
	p.texts()
	p.times()
	if m.Event.Op == event.Call {
		p.sources()
		p.joins()
		p.repeats()
		p.commands()
		p.files()
	} else {
		p.changes()
	}
	p.order()
	return p.clues
}

// add proposes a clue, and returns it for any further details.
func (p *proposal) add(cost Cost, name, when, says string, args ...any) *Clue {
	p.clues = append(p.clues, Clue{Cost: cost, Name: name, When: when, Says: fmt.Sprintf(says, args...)})
	return &p.clues[len(p.clues)-1]
}
