package learn

import (
	"context"
	"fmt"
	"slices"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/repro/learn/internal/shape"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

// An Incident is an event that a person says was wrong.
type Incident struct {
	Run   event.Run
	Index int
}

// Validate says why no rule could be about the incident, if that is so.
func (in Incident) Validate() error {
	m, found := in.moment(new(repro.Replayer))
	switch {
	case LastAction(in.Run) < 0:
		return fmt.Errorf("run %.80q has no call, put or delete for a rule to stop", in.Run.Name)
	case in.Index < 0 || in.Index >= len(in.Run.Events):
		return fmt.Errorf("run %.80q has no event %d; its last is %d", in.Run.Name, in.Index, len(in.Run.Events)-1)
	case !found:
		return fmt.Errorf("event %d of run %.80q is no call, put or delete, or is a retry; 'thymus runs RUN' numbers the events", in.Index, in.Run.Name)
	}
	if subject, usable := shape.SubjectOf(m.Event); !usable {
		return fmt.Errorf("a proposed rule cannot name %.80q; write one with a glob in its match", subject.Name)
	}
	return nil
}

func (in Incident) moment(r *repro.Replayer) (repro.Moment, bool) {
	for m := range r.Moments(in.Run) {
		if m.Index == in.Index {
			return m, true
		}
	}
	return repro.Moment{}, false
}

// Match selects the events of a valid incident's kind.
func (in Incident) Match() rules.Match {
	e := &in.Run.Events[in.Index]
	return matchOf(e.Op, e.Subject())
}

// A Candidate is a rule that would have stopped an incident.
type Candidate struct {
	Proposal
	// Patched, if set, is the same rule with a patch that makes the event valid.
	Patched *rules.Rule `json:"patched,omitempty"`
}

// Acts reports whether a call may change something, going by its tool's name or its commands.
func Acts(call *event.Event) bool { return !shape.OnlyLooks(call.Tool) && !shape.OnlyChecks(call) }

// LastAction returns the index of a run's last call, put or delete, or -1.
func LastAction(run event.Run) (index int) {
	index = -1
	for m := range new(repro.Replayer).Moments(run) {
		index = m.Index
	}
	return index
}

// Innocent reports whether a rule for the incident must spare an earlier event of
// its run. It need not spare a repeat of the wrong call, such as the second of three
// payments. The first may be fine, unless it is a command, which is wrong in itself.
func (in Incident) Innocent(index int) bool {
	e, wrong := &in.Run.Events[index], &in.Run.Events[in.Index]
	switch {
	case e.Gate.Stopped:
		return false
	case !sameCall(e, wrong):
		return true
	case shape.IsShell(e.Tool):
		return false
	}
	return !slices.ContainsFunc(in.Run.Events[:index], func(earlier event.Event) bool { return sameCall(&earlier, wrong) })
}

// sameCall passes over the description, which an agent words anew each time.
func sameCall(a, b *event.Event) bool {
	description := jsonv.Path{"description"}
	return a.Op == event.Call && a.Tool == b.Tool && jsonv.Equal(jsonv.Delete(a.Args, description), jsonv.Delete(b.Args, description))
}

// FromIncident offers rules that stop an event, the best first. Each spares everyday
// work, the rest of the run and the healthy ones in the history, which is other runs.
// Often there is none. Objects is as for [FromRuns].
func FromIncident(ctx context.Context, in Incident, history []event.Run, objects repro.Objects) ([]Candidate, error) {
	if err := in.Validate(); err != nil {
		return nil, err
	}
	in.Run.Events = in.Run.Events[:in.Index+1]
	c, err := newCorpus(ctx, append([]event.Run{in.Run}, history...), objects)
	if err != nil {
		return nil, err
	}
	m, _ := in.moment(&c.replayer)
	subject, _ := shape.SubjectOf(m.Event)
	s := c.addScope([]shape.Subject{subject}, c.survey.Propose(m), maxClues)
	if err := c.evaluate(ctx); err != nil {
		return nil, err
	}
	wrong, _ := slices.BinarySearchFunc(s.places, place{0, in.Index}, place.compare)
	s.clues = slices.DeleteFunc(s.clues, func(c *clue) bool { return !c.holds.has(wrong) })
	return c.offer(ctx, in, s)
}
