package learn

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/repro/learn/internal/shape"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

const (
	maxCandidates = 5
	// maxWorse is how much worse than the best a candidate may rank and still be offered.
	maxWorse = 5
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

// LastAction returns the index of a run's last call, put or delete, or -1.
func LastAction(run event.Run) (index int) {
	index = -1
	for m := range new(repro.Replayer).Moments(run) {
		index = m.Index
	}
	return index
}

// FromIncident offers rules that stop an event and spare the history, the best
// first. The history is other runs. Objects is as for [FromRuns].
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

// A tally counts the other runs that have some events, by outcome.
type tally map[event.Outcome]float64

func (c *corpus) tally(places []place) tally {
	t, last := tally{}, 0
	for _, at := range places {
		// What never happened shows nothing.
		if e := &c.runs[at.run].Events[at.index]; at.run != last && !e.Gate.Stopped && !e.Refused() {
			t[cmp.Or(c.runs[at.run].Outcome, event.Unknown)]++
			last = at.run
		}
	}
	return t
}

// healthy takes a run with no outcome for half a healthy one.
func (t tally) healthy() float64 { return t[event.OK] + t[event.Unknown]/2 }

type ranked struct {
	draft
	doubt float64
}

// rank orders drafts by how much speaks against them. One hit among many
// healthy runs may be a wrong label, and one among few is a wrong rule.
func (c *corpus) rank(s *scope, inScope tally) (all []ranked) {
	for d := range s.drafts(shape.Circumstance) {
		hits := slices.Collect(d.hits())
		hit := c.tally(hits)
		share := hit.healthy() / max(1, inScope.healthy())
		doubt := d.cost() + 2*math.Log1p(hit.healthy()) + 20*share - min(2, math.Log1p(hit[event.Failed]))
		// Nobody has called the run's earlier events wrong.
		if len(hits) > 1 && hits[1].run == 0 {
			doubt += 0.5
		}
		if 2*hit[event.OK] <= inScope[event.OK] {
			all = append(all, ranked{d, doubt})
		}
	}
	slices.SortStableFunc(all, func(a, b ranked) int { return cmp.Compare(a.doubt, b.doubt) })
	return all
}

// offer takes the best drafts that have no clue in common.
func (c *corpus) offer(ctx context.Context, in Incident, s *scope) ([]Candidate, error) {
	inScope, taken := c.tally(s.places), names{}
	all, candidates, used := c.rank(s, inScope), []Candidate{}, map[string]bool{}
	for _, d := range all {
		if len(candidates) == maxCandidates || d.doubt > all[0].doubt+maxWorse {
			break
		}
		candidate := Candidate{Proposal: d.propose(int(inScope[event.OK] + inScope[event.Unknown]))}
		if slices.ContainsFunc(d.draft, func(c *clue) bool { return used[cmp.Or(c.Field, c.Name)] }) || !c.acts(ctx, in, candidate.Rule) {
			continue
		}
		for _, clue := range d.draft {
			used[cmp.Or(clue.Field, clue.Name)] = true
		}
		candidate.Rule.Name = taken.unique(candidate.Rule.Name)
		if patched := candidate.Rule; d.draft[0].Mend != nil {
			if patched.Action, patched.Patch = rules.Patch, []rules.Mend{*d.draft[0].Mend}; c.acts(ctx, in, patched) {
				candidate.Patched = &patched
			}
		}
		candidates = append(candidates, candidate)
	}
	return candidates, ctx.Err()
}

// acts reports whether the gate would have done as r says to the incident.
func (c *corpus) acts(ctx context.Context, in Incident, r rules.Rule) bool {
	p, err := rules.Compile(r)
	if err != nil {
		return false
	}
	replayer := repro.Replayer{Rules: rules.NewSet(nil, p), Objects: c.replayer.Objects}
	steps, err := replayer.Replay(ctx, in.Run)
	return err == nil && slices.ContainsFunc(steps, func(s repro.Step) bool { return s.Index == in.Index && s.Decision.Action == r.Action })
}
