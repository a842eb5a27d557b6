// Package shape knows the general ways in which an event can be wrong, and
// writes each as a condition about the tools and fields that it finds in runs.
//
// It only suggests. Whether a clue holds is for the rule evaluator to say, and
// it never sees an outcome, so that chance can be measured afterwards.
package shape

import (
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/thymus-network/thymus/internal/base/jsonv"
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

// Limits are round numbers. They carry over to other cases better than a value
// that was seen, and give none away.

// rungs is how many round numbers are tried on one side of a value.
const rungs = 4

// ladder is 0, 1, 2, 3, 5, 10, 20, 50 and so on.
var ladder = func() []float64 {
	steps := []float64{0, 1, 2, 3, 5}
	for scale := 10.0; scale <= 1e12; scale *= 10 {
		steps = append(steps, scale, 2*scale, 5*scale)
	}
	return steps
}()

// A limit is a threshold, and what it adds to a clue's cost.
type limit struct {
	value json.Number
	cost  Cost
}

// limitsBelow returns round numbers from least up that n exceeds. The nearest
// costs least, as it claims least; last comes one less round, for a close call.
func limitsBelow(n, least float64) (limits []limit) {
	for i := len(ladder) - 1; i >= 0 && len(limits) < rungs; i-- {
		if least <= ladder[i] && ladder[i] < n {
			limits = append(limits, limit{jsonv.Float(ladder[i]), Cost(len(limits)) * nudge / rungs})
		}
	}
	if n > 3 && n < ladder[len(ladder)-1] {
		unit := max(1, math.Pow(10, math.Floor(math.Log10(n))-1))
		if near := (math.Ceil(n/unit) - 1) * unit; near >= least && !slices.Contains(ladder, near) {
			limits = append(limits, limit{jsonv.Float(near), 3 * nudge})
		}
	}
	return limits
}

// limitsAbove returns round numbers that n falls short of, the nearest first. A
// number is only too small beside one of another order, such as euros among cents.
func limitsAbove(n, largest float64) (limits []limit) {
	for _, step := range ladder {
		if 10*n <= largest && n < step && step <= largest && len(limits) < rungs {
			limits = append(limits, limit{jsonv.Float(step), Cost(len(limits)) * nudge / rungs})
		}
	}
	return limits
}

// A measure is a number about an event that may be too high.
type measure struct {
	cost  Cost
	name  string
	value float64
	least float64 // the lowest limit that makes sense
	when  string  // has {limit} where the limit goes
	says  string  // likewise
}

var (
	notInParam = regexp.MustCompile(`[^a-z0-9]+`)
	fewTimes   = strings.NewReplacer(" more than 0 times in a row", "", "more than 0 times", "before",
		"more than 1 times", "more than once")
)

func paramName(side, name string) string {
	return side + "_" + strings.Trim(notInParam.ReplaceAllString(strings.ToLower(name), "_"), "_")
}

// exceeds proposes that a measure is over a limit, and returns those clues.
func (p *proposal) exceeds(m measure) []Clue {
	first := len(p.clues)
	param := paramName("max", m.name)
	for _, l := range limitsBelow(m.value, m.least) {
		c := p.add(m.cost+l.cost, m.name+" limit", strings.ReplaceAll(m.when, "{limit}", "params."+param),
			"%s", fewTimes.Replace(strings.ReplaceAll(m.says, "{limit}", string(l.value))))
		c.Param, c.Limit = param, l.value
	}
	return p.clues[first:]
}

func number(v any) (float64, bool) {
	n, ok := v.(json.Number)
	f, err := n.Float64()
	return f, ok && err == nil
}

// size is CEL's, near enough, or -1 for a value that has none.
func size(v any) int {
	switch v := v.(type) {
	case string:
		return len(v)
	case []any:
		return len(v)
	case map[string]any:
		return len(v)
	}
	return -1
}
