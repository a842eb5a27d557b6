package rules

import (
	"slices"
	"strings"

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

// allowedWhole reports whether a call has been allowed as it stands.
func allowedWhole(allowed []Objection, p *Program, call *event.Event) bool {
	return len(allowed) > 0 && slices.Contains(allowed, Objection{p.Name, p.Capsule, Whole(call)})
}

// A question is a call that was held over something in particular.
type question struct {
	tool string
	args [32]byte // their digest
	// wentAhead goes by what became of the call, since a host that asks at its own prompt reports nothing else.
	wentAhead bool
}

func (q *question) approved() bool { return q != nil && q.wentAhead }

func (o *Outline) approved(objection Objection) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.answers.latest[objection].approved()
}

// answers follow a run's questions.
type answers struct {
	latest map[Objection]*question
	open   []*question
}

// maxOpen is how many of the latest questions may yet be answered.
const maxOpen = 32

// note returns the question that a call is, or nil.
func (a *answers) note(call *event.Event, d Decision) *question {
	mayAnswer := func(q *question) bool { return !q.wentAhead && q.tool == call.Tool }
	if !call.Gate.Stopped && !call.Gate.Unjudged && call.Error == "" && slices.ContainsFunc(a.open, mayAnswer) {
		args := digest(call.Args)
		for _, q := range a.open {
			q.wentAhead = q.wentAhead || q.tool == call.Tool && q.args == args
		}
	}
	if d.Action != Ask || len(d.Objections) == 0 {
		return nil
	}
	if a.latest == nil {
		a.latest = map[Objection]*question{}
	}
	q := &question{tool: strings.Clone(call.Tool), args: digest(call.Args), wentAhead: call.Status() == event.Succeeded}
	a.open = append(a.open[max(0, len(a.open)+1-maxOpen):], q)
	for _, objection := range d.Objections {
		if !a.latest[objection].approved() {
			a.latest[objection] = q
		}
	}
	return q
}
