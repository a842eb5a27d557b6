package learn

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/internal/base/alias"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/repro/everyday"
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
		return fmt.Errorf("event %d of run %.80q is no call, put or delete, or is a retry; 'thymus runs RUN' numbers the events",
			in.Index, in.Run.Name)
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
	case alias.IsShell(e.Tool):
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

const (
	maxCandidates = 3
	// maxWorse is how much worse than the best a candidate may rank and still be offered.
	maxWorse = 1
	// maxTried is how many drafts are replayed, on everyday work too, before the search gives up.
	maxTried = 150
)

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

// notFailed counts the runs that are ok or have no outcome.
func (t tally) notFailed() int { return int(t[event.OK] + t[event.Unknown]) }

type ranked struct {
	draft
	doubt float64
}

// rank leaves out the drafts that are not worth a person's time, and orders the
// rest by how much speaks against them.
func (c *corpus) rank(in Incident, s *scope, inScope tally) (all []ranked) {
	// Reading twice is no mistake, so each earlier look is innocent.
	reads := c.survey.Passive(shape.Subject{Op: s.op, Name: s.names[0]})
	innocent := func(at place) bool { return at.run == 0 && at.index < in.Index && (reads || in.Innocent(at.index)) }
	for d := range s.drafts(shape.Circumstance) {
		hits := slices.Collect(d.hits())
		hit := c.tally(hits)
		if hit[event.OK] > 0 || !d.credible(hit, inScope) || slices.ContainsFunc(hits, innocent) {
			continue
		}
		share := hit[event.Unknown] / max(1, float64(inScope.notFailed()))
		doubt := d.cost() + math.Log1p(hit[event.Unknown]) + 2*share - min(2, math.Log1p(hit[event.Failed]))
		all = append(all, ranked{d, doubt})
	}
	slices.SortStableFunc(all, func(a, b ranked) int { return cmp.Compare(a.doubt, b.doubt) })
	return all
}

// credible reports whether there is a reason to think that d is what went wrong.
// Something sets any event apart from a few others. So a draft must either be wrong
// on its face, or have enough runs to stand out from.
func (d draft) credible(hit, inScope tally) bool {
	first, tool := d[0], d.scope().names[0]
	switch {
	case first.Whole:
		return true
	case len(d) == 1 && first.Cost <= shape.Loop:
		return true
	case alias.IsShell(tool):
		return false // the rest of a shell call says little beside its commands
	case everyday.Uses(tool) || shape.OnlyLooks(tool):
		// Ordinary work uses these in every way that there is, and no body of it has them all.
		return inScope[event.OK] >= fewestToContrast
	case first.Cost >= shape.Oddity && hit[event.Unknown] > inScope[event.Unknown]/10:
		return false
	case len(d) > 1 || first.Cost > shape.Oddity || first.Relative:
		return inScope.notFailed() >= fewestToContrast
	}
	return true
}

// fewestToContrast is how many other runs it takes to show that something is unusual.
const fewestToContrast = 2

// offer takes the best drafts that have no clue in common.
func (c *corpus) offer(ctx context.Context, in Incident, s *scope) ([]Candidate, error) {
	inScope := c.tally(s.places)
	all := c.rank(in, s, inScope)
	candidates, used, taken := []Candidate{}, map[string]bool{}, names{}
	worst := math.Inf(1)
	for _, d := range all[:min(len(all), maxTried)] {
		if len(candidates) == maxCandidates || d.doubt > worst {
			break
		}
		if slices.ContainsFunc(d.draft, func(c *clue) bool { return used[cmp.Or(c.Field, c.Name)] }) {
			continue
		}
		candidate := Candidate{Proposal: d.propose(inScope.notFailed())}
		p, err := rules.Compile(candidate.Rule)
		if err != nil || !c.acts(ctx, in, candidate.Rule) || hitsEveryday(ctx, p) {
			continue
		}
		worst = min(worst, d.doubt+maxWorse)
		for _, clue := range d.draft {
			used[cmp.Or(clue.Field, clue.Name)] = true
		}
		if everyday.Uses(s.names[0]) {
			candidate.Caution = "" // it has been tried on more than the history
		}
		candidate.Caution = strings.TrimSpace(candidate.Caution + " " + RecordedIn(p, []event.Run{in.Run}, "").Caution())
		candidate.Rule.Name = taken.unique(candidate.Rule.Name)
		candidate.Patched = c.patched(ctx, in, candidate.Rule, d.draft)
		candidates = append(candidates, candidate)
	}
	return candidates, ctx.Err()
}

// patched returns r as a patch, if that would make the incident's event valid.
func (c *corpus) patched(ctx context.Context, in Incident, r rules.Rule, d draft) *rules.Rule {
	mend := d[0].Mend
	if mend == nil {
		return nil
	}
	r.Action, r.Patch = rules.Patch, []rules.Mend{*mend}
	r.Message = term.Clip("This was mended because "+d.reason(), maxMessage-1) + "."
	if !c.acts(ctx, in, r) {
		return nil
	}
	return &r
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

// hitsEveryday reports whether p objects to any everyday call, or cannot be shown not to.
func hitsEveryday(ctx context.Context, p *rules.Program) bool {
	replayer := repro.Replayer{Rules: rules.NewSet(nil, p)}
	return slices.ContainsFunc(everyday.Runs(), func(run event.Run) bool {
		steps, err := replayer.Replay(ctx, run)
		return err != nil || len(steps) > 0
	})
}
