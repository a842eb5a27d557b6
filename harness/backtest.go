package harness

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/temporal"
	"github.com/thymus-network/thymus/statecore/temporal/monitor"
)

// maxHits is how many hits of each side a report lists before it only counts them.
const maxHits = 500

// Backtest says what rules would have done to a history.
func Backtest(ctx context.Context, set *rules.Set, history History) (*capsule.Tolerance, error) {
	c := newCounter(set)
	err := c.backtest(ctx, history)
	return c.total(), err
}

// maxKeptCalls is how many calls stay in memory for rules that look across runs.
const maxKeptCalls = 20_000

// Replayer returns a replayer that can take the runs of a history one by one.
func Replayer(ctx context.Context, set *rules.Set, history History) (*repro.Replayer, error) {
	replayer := &repro.Replayer{Rules: set}
	replayer.Objects, _ = history.(repro.Objects)
	if set.KeyScheme() == "" {
		return replayer, nil
	}
	if source, ok := history.(excerpter); ok {
		replayer.Recall, replayer.MaxKept = source.Run, maxKeptCalls
	}
	for run, err := range history.History(set) {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if err != nil {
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

func (c *counter) backtest(ctx context.Context, history History) error {
	examiner, err := newExaminer(ctx, c.set, history)
	if err != nil {
		return err
	}
	runs := history.History(c.set)
	if source, ok := history.(excerpter); ok && len(c.set.Properties()) == 0 {
		if runs, err = c.screen(ctx, examiner.Replayer, source); err != nil {
			return err
		}
	}
	for run, err := range runs {
		if err != nil {
			return err
		}
		steps, err := examiner.objections(ctx, run)
		if err != nil {
			return err
		}
		if err := c.add(run, steps); err != nil {
			return err
		}
	}
	return nil
}

// screen tallies the runs in whose excerpts the rules object to nothing. It returns
// the others, oldest first and whole, since a report says where in its run a hit is.
func (c *counter) screen(ctx context.Context, replayer *repro.Replayer, source excerpter) (iter.Seq2[event.Run, error], error) {
	type suspect struct {
		entry
		name string
	}
	var suspects []suspect
	for run, err := range source.Excerpts(replayer.Rules) {
		if err != nil {
			return nil, err
		}
		steps, err := replayer.Replay(ctx, run)
		if err != nil {
			return nil, err
		}
		if len(steps) > 0 {
			suspects = append(suspects, suspect{entry{run.Namespace, run.Events[0].Gate.Seq}, run.Name})
		} else if err := c.add(run, nil); err != nil {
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
	visit  func(event.Run)                 // if set, gets each run in scope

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

func (c *counter) add(run event.Run, steps []repro.Step) error {
	inScope := 0
	for _, e := range run.Events {
		// An event that never happened says nothing of what is healthy here.
		if !e.Gate.Stopped && c.set.Covers(&e) {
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
		return err
	}
	if c.visit != nil {
		c.visit(run)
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
	return nil
}

// listAll lists a run's hits, and reports which kinds count.
func (c *counter) listAll(run event.Run, steps []repro.Step) (matched, unjudged bool, err error) {
	for _, step := range steps {
		for _, objection := range step.Decision.Hits {
			h, counts := describeHit(run, step, objection)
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

// describeHit describes one objection, and reports whether it makes the run a hit.
func describeHit(run event.Run, step repro.Step, objection rules.Hit) (h capsule.Hit, counts bool) {
	e := &step.Event
	h = capsule.Hit{
		Namespace: run.Namespace, Run: run.Name, Index: step.Index, Seq: e.Gate.Seq, Outcome: run.Outcome,
		Subject: e.Subject(), Rule: objection.Program.Name,
	}
	switch {
	case objection.Err != nil:
		// At the gate, a rule that cannot decide stops the event, unless it only watches.
		h.Against, h.Unjudged = true, true
		h.Note = fmt.Sprintf("could not be evaluated: %.200s", objection.Err)
		return h, objection.Program.Action != rules.Watch && !e.Gate.Stopped
	case e.Gate.Stopped:
		h.Note = "already stopped here"
	case run.Outcome == event.Failed:
		h.Note = "exposure: the run failed"
		return h, true
	case objection.Program.Property != nil:
		h.Against, h.Note = true, "the monitor would have raised an alert"
	case e.Refused():
		h.Note = "the tool refused it anyway"
	case e.Status() == event.Errored:
		h.Against, h.Note = true, "its answer was lost, so it may have taken effect"
	default:
		h.Against, h.Note = true, "it went ahead here"
	}
	return h, h.Against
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

// A Ledger is a history whose objects outlive its runs. statecore.View is one.
type Ledger interface {
	Happenings(ns string) temporal.Source
}

// An examiner takes runs through rules and temporal properties alike.
type examiner struct {
	*repro.Replayer
	// lapses has what the properties find in a [Ledger], by the entry that each points at.
	lapses map[entry][]rules.Hit
}

type entry struct {
	ns  string
	seq int64
}

func newExaminer(ctx context.Context, set *rules.Set, history History) (*examiner, error) {
	replayer, err := Replayer(ctx, set, history)
	x := &examiner{Replayer: replayer}
	ledger, isLedger := history.(Ledger)
	if err != nil || !isLedger {
		return x, err
	}
	x.lapses = map[entry][]rules.Hit{}
	for _, p := range set.Properties() {
		now := time.Now()
		c := monitor.New(p, func(v monitor.Violation) {
			at := entry{v.Namespace, v.At.Seq}
			x.lapses[at] = append(x.lapses[at], hitOf(p, v))
		})
		if err := monitor.Feed(ctx, ledger.Happenings(""), c); err != nil {
			return nil, err
		}
		c.Tick(now)
	}
	return x, nil
}

func hitOf(p rules.Reader, v monitor.Violation) rules.Hit {
	if v.Err != nil {
		return rules.Hit{Program: p.Program, Action: rules.Allow, Err: v.Err}
	}
	return rules.Hit{Program: p.Program, Action: rules.Watch}
}

// objections returns the steps of a run that a rule objects to, or at which a
// property's violation points, in order.
func (x *examiner) objections(ctx context.Context, run event.Run) ([]repro.Step, error) {
	steps, err := x.Replay(ctx, run)
	if err != nil {
		return nil, err
	}
	add := func(index int, hits ...rules.Hit) {
		if e := run.Events[index]; len(hits) > 0 {
			d := rules.Decision{Action: rules.Allow, Event: e, Hits: hits}
			steps = append(steps, repro.Step{Index: index, Event: e, Decision: d})
		}
	}
	if x.lapses != nil {
		for i, e := range run.Events {
			add(i, x.lapses[entry{run.Namespace, e.Gate.Seq}]...)
		}
	} else {
		for _, p := range x.Rules.Properties() {
			played, err := monitor.Play(ctx, p, run)
			if err != nil {
				return nil, err
			}
			for _, v := range played.Violations {
				add(int(v.At.Seq)-1, hitOf(p, v))
			}
		}
	}
	slices.SortStableFunc(steps, func(a, b repro.Step) int { return cmp.Compare(a.Index, b.Index) })
	return steps, nil
}
