package harness

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

// maxHits is how many hits of each side a report lists before it only counts them.
const maxHits = 500

// Backtest says what rules would have done to a history.
func Backtest(ctx context.Context, set *rules.Set, history History) (*capsule.Tolerance, error) {
	return newCounter(set).backtest(ctx, history, func(event.Run) {})
}

// maxKeptCalls is how many calls stay in memory for rules that look across runs.
const maxKeptCalls = 20_000

// Replayer returns a replayer that can take the runs of a history one by one.
func Replayer(ctx context.Context, set *rules.Set, history History) (*repro.Replayer, error) {
	replayer := &repro.Replayer{Rules: set}
	replayer.Objects, _ = history.(repro.Objects)
	if set.KeyScheme() == "" {
		return replayer, nil
	} else if source, ok := history.(excerpter); ok {
		replayer.Recall, replayer.MaxKept = source.Run, maxKeptCalls
	}
	for run, err := range history.History(set) {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		} else if err != nil {
			return nil, err
		}
		replayer.Remember(run)
	}
	return replayer, nil
}

// An excerpter can leave out the events that rules do not read. statecore.View is one.
type excerpter interface {
	Excerpts(set *rules.Set) iter.Seq2[event.Run, error]
	Run(ns, name string) (event.Run, error)
}

func (c *counter) backtest(ctx context.Context, history History, visit func(event.Run)) (*capsule.Tolerance, error) {
	examiner, err := newExaminer(ctx, c.set, history)
	if err != nil {
		return c.total(), err
	}
	tally := func(run event.Run, steps []repro.Step) error {
		inScope, err := c.add(run, steps)
		if inScope {
			visit(run)
		}
		return err
	}
	runs := history.History(c.set)
	if source, ok := history.(excerpter); ok && len(c.set.Properties()) == 0 {
		if runs, err = screen(ctx, examiner.Replayer, source, tally); err != nil {
			return c.total(), err
		}
	}
	for run, err := range runs {
		var steps []repro.Step
		if err == nil {
			steps, err = examiner.objections(ctx, run)
		}
		if err == nil {
			err = tally(run, steps)
		}
		if err != nil {
			return c.total(), err
		}
	}
	return c.total(), nil
}

// screen tallies the runs in whose excerpts the rules object to nothing. It returns
// the others, oldest first and whole, since a report says where in its run a hit is.
func screen(ctx context.Context, replayer *repro.Replayer, source excerpter, tally func(event.Run, []repro.Step) error) (iter.Seq2[event.Run, error], error) {
	type suspect struct {
		entry
		name string
	}
	var suspects []suspect
	for run, err := range source.Excerpts(replayer.Rules) {
		var steps []repro.Step
		if err == nil {
			steps, err = replayer.Replay(ctx, run)
		}
		if len(steps) > 0 {
			suspects = append(suspects, suspect{entry{run.Namespace, run.Events[0].Gate.Seq}, run.Name})
		} else if err == nil {
			err = tally(run, nil)
		}
		if err != nil {
			return nil, err
		}
	}
	slices.SortFunc(suspects, func(a, b suspect) int { return cmp.Or(cmp.Compare(a.ns, b.ns), cmp.Compare(a.seq, b.seq)) })
	return func(yield func(event.Run, error) bool) {
		for _, s := range suspects {
			if !yield(source.Run(s.ns, s.name)) {
				return
			}
		}
	}, nil
}

type counter struct {
	capsule.Tolerance
	set    *rules.Set
	waived func(capsule.Hit) (bool, error) // may be nil

	against, harmless []capsule.Hit
	// onlyUnjudged counts, by outcome, the runs that are hit only where a rule could not be evaluated.
	onlyUnjudged map[event.Outcome]int
}

// judged returns the tallies without those runs.
func (c *counter) judged() *capsule.Tolerance {
	t := c.Tolerance
	t.OK.Hit -= c.onlyUnjudged[event.OK]
	t.Failed.Hit -= c.onlyUnjudged[event.Failed]
	t.Unknown.Hit -= c.onlyUnjudged[event.Unknown]
	return &t
}

func newCounter(set *rules.Set) *counter {
	return &counter{set: set, onlyUnjudged: map[event.Outcome]int{}}
}

func (c *counter) total() *capsule.Tolerance {
	c.Hits = append(append([]capsule.Hit{}, c.against...), c.harmless...)
	return &c.Tolerance
}

// add counts a run, and reports whether it has an event in scope.
func (c *counter) add(run event.Run, steps []repro.Step) (bool, error) {
	inScope := 0
	for _, e := range run.Events {
		// An event that never happened says nothing of what is healthy here.
		if !e.Gate.Stopped && c.set.InScope(e.Op, e.Subject()) {
			inScope++
		}
	}
	tally := &c.Unknown
	switch run.Outcome {
	case event.OK:
		tally = &c.OK
	case event.Failed:
		tally = &c.Failed
	}
	matched, unjudged, err := c.listAll(run, steps)
	if inScope == 0 || err != nil {
		return false, err
	}
	tally.Runs++
	if matched || unjudged {
		tally.Hit++
	}
	if unjudged && !matched {
		c.onlyUnjudged[cmp.Or(run.Outcome, event.Unknown)]++
	}
	if run.Outcome != event.Failed {
		c.Events += inScope
	}
	return true, nil
}

// listAll lists a run's hits, and reports which kinds count.
func (c *counter) listAll(run event.Run, steps []repro.Step) (matched, unjudged bool, err error) {
	for _, step := range steps {
		for _, objection := range step.Decision.Hits {
			h, counts := judge(run, step, objection)
			if h.Against && c.waived != nil {
				if h.Waived, err = c.waived(h); err != nil {
					return false, false, err
				}
			}
			switch {
			case h.Waived:
				h.Against, h.Note = false, "waived by the operator"
				c.Waived++
			case h.Unjudged:
				unjudged = unjudged || counts
				c.Errors++
			default:
				matched = matched || counts
			}
			c.list(h)
		}
	}
	return matched, unjudged, nil
}

// judge describes one objection, and reports whether it makes the run a hit.
func judge(run event.Run, step repro.Step, objection rules.Hit) (h capsule.Hit, counts bool) {
	e := &step.Event
	h = capsule.Hit{
		Namespace: run.Namespace, Run: run.Name, Index: step.Index, Seq: e.Gate.Seq, Outcome: run.Outcome,
		Subject: e.Subject(), Rule: objection.Program.Name,
	}
	switch {
	case objection.Err != nil:
		// At the gate, a rule that cannot decide stops the event, unless it only watches.
		h.Against, h.Unjudged = true, true
		counts = objection.Program.Action != rules.Watch && !e.Gate.Stopped
		h.Note = fmt.Sprintf("could not be evaluated: %.200s", objection.Err)
	case e.Gate.Stopped:
		h.Note = "already stopped here"
	case run.Outcome == event.Failed:
		h.Note, counts = "exposure: the run failed", true
	case objection.Program.Property != nil:
		h.Against, h.Note, counts = true, "the monitor would have raised an alert", true
	case e.Refused():
		h.Note = "the tool refused it anyway"
	case e.Status() == event.Errored:
		h.Against, h.Note, counts = true, "its answer was lost, so it may have taken effect", true
	default:
		h.Against, h.Note, counts = true, "it went ahead here", true
	}
	return h, counts
}

func (c *counter) list(h capsule.Hit) {
	side := &c.harmless
	if h.Against {
		side = &c.against
	}
	if len(*side) < maxHits {
		*side = append(*side, h)
	} else {
		c.MoreHits++
	}
}
