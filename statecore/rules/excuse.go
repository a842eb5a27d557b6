package rules

import (
	"slices"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules/internal/dialect"
)

// A person can excuse one thing from one rule in two ways: by a yes, which holds for
// its run if the rule asks unapproved(), and by an allowance, which the gate brings along.

// A Thing is what a rule objects to, as a verb and its object: "run helm uninstall shop in /srv/shop", "write /etc/hosts".
type Thing = dialect.Thing

// An Objection is one rule's, to one thing.
type Objection struct {
	Rule    string `json:"rule"`
	Capsule string `json:"capsule,omitempty"`
	Thing   Thing  `json:"thing"`
}

// Whole is the thing for a call in which a rule has singled nothing out.
func Whole(call *event.Event) Thing { return dialect.Whole(call) }

// Objections lists a rule's, to each of some things.
func Objections(rule, capsule string, things ...Thing) (all []Objection) {
	for _, thing := range things {
		all = append(all, Objection{rule, capsule, thing})
	}
	return all
}

// excuses are all that hold for one event.
type excuses struct {
	answers *answers
	allowed []Objection
}

// of returns nil if there are none.
func (x excuses) of(p *Program) func(Thing, bool) bool {
	if len(x.allowed)+len(x.answers.latest) == 0 {
		return nil
	}
	return func(thing Thing, byYesToo bool) bool {
		objection := Objection{p.Name, p.Capsule, thing}
		return slices.Contains(x.allowed, objection) || byYesToo && p.Action == Ask && x.answers.latest[objection].approved()
	}
}

// coverWhole reports whether a call has been allowed as it stands.
func (x excuses) coverWhole(p *Program, call *event.Event) bool {
	return len(x.allowed) > 0 && slices.Contains(x.allowed, Objection{p.Name, p.Capsule, Whole(call)})
}

// A question is a call that was held over something in particular.
type question struct {
	call      *event.Event // the trail's own copy
	wentAhead bool
}

// approved goes by what became of the call, since a host that asks at its own prompt reports nothing else.
func (q *question) approved() bool {
	return q != nil && (q.wentAhead || q.call.Status() == event.Succeeded)
}

// answers follow a run's questions.
type answers struct {
	latest map[Objection]*question
	open   []*question
}

// maxOpen is how many of the latest questions may yet be answered.
const maxOpen = 32

func (a *answers) note(call *event.Event, d Decision) {
	if !call.Gate.Stopped && !call.Gate.Unjudged && call.Error == "" {
		for _, q := range a.open {
			q.wentAhead = q.wentAhead || q.call.Tool == call.Tool && jsonv.Equal(q.call.Args, call.Args)
		}
	}
	if d.Action != Ask || len(d.Objections) == 0 {
		return
	}
	if a.latest == nil {
		a.latest = map[Objection]*question{}
	}
	q := &question{call: call}
	a.open = append(a.open[max(0, len(a.open)+1-maxOpen):], q)
	for _, objection := range d.Objections {
		if !a.latest[objection].approved() {
			a.latest[objection] = q
		}
	}
}
