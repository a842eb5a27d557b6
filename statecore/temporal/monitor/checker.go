// Package monitor follows one temporal property over events. A [Checker] takes them
// one by one and keeps only what each trace must still do. It is the one evaluator
// behind reports, live monitors and retests.
package monitor

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"github.com/zeebo/blake3"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/internal/ltl"
	"github.com/thymus-network/thymus/statecore/rules"
)

// A Key names an object or a run, and reveals neither.
type Key [16]byte

// A Checker follows one property. It is not safe for concurrent use.
type Checker struct {
	Found func(Violation)
	// Rearm goes on with a trace after a violation, if the property asks the same
	// of every step. Otherwise a trace has one violation at most.
	Rearm bool
	// Recall, if set, supplies what [Checker.Save] gave for a key, or nil.
	Recall func(Key) ([]byte, error)
	Stats

	property  rules.Reader
	formula   *ltl.Formula
	subjects  map[Key]*subject
	decided   map[Key]struct{} // the subjects that have their verdict, and need nothing else kept
	awaited   *simplelru.LRU[callID, event.Event]
	forgotten bool // an awaited call has been pushed out
}

// Stats say how much a verdict rests on.
type Stats struct {
	Steps int64
	// Untimed counts the steps that had no time, and Unpaired the results that had no call.
	Untimed, Unpaired int64
	Erased            int64
	// Backward counts the steps whose time went back by more than a window.
	Backward int64
	// Reading has the bits that any step has set.
	rules.Reading
}

func New(property rules.Reader, found func(Violation)) *Checker {
	awaited, _ := simplelru.NewLRU[callID, event.Event](2*maxAwaited, nil) // the size is positive
	return &Checker{
		Found: found, property: property, formula: FormulaOf(property.Program), awaited: awaited,
		subjects: map[Key]*subject{}, decided: map[Key]struct{}{},
	}
}

func FormulaOf(p *rules.Program) *ltl.Formula {
	formula, _ := ltl.Parse(p.Property.Formula) // compiling has checked it
	return formula
}

// Add takes the next event. Its Gate.Seq must be higher than the last one's in
// that namespace. The only errors are those of Recall.
func (c *Checker) Add(e *event.Happening) error {
	switch {
	case e.Erased:
		c.Erased++
	case e.Op == event.End && c.property.Property.Each == rules.EachRun:
		return c.end(e)
	case e.Op == event.Result && c.property.ReadsResults():
		if answered := c.answered(e); answered != nil {
			return c.step(answered, true)
		}
	case c.property.Covers(&e.Event):
		err := c.step(e, false)
		if err != nil || e.Op != event.Call || !c.property.ReadsResults() {
			return err
		}
		if e.Status() != event.Pending {
			return c.step(e, true)
		}
		c.await(e)
	}
	return nil
}

func (c *Checker) keyOf(e *event.Happening) Key {
	names := []any{e.Namespace, e.Run}
	if c.property.Property.Each == rules.EachObject {
		// Objects are shared by live runs, but each recorded run starts from empty state.
		names = append(names, e.Type, e.ID)
		if e.Gate.Live {
			names[1] = nil
		}
	}
	return hash(names)
}

func hash(v any) (key Key) {
	sum := blake3.Sum256([]byte(jsonv.Key(v)))
	return Key(sum[:len(key)])
}

func (c *Checker) step(e *event.Happening, asResult bool) error {
	slice, ok := c.property.Slice(&e.Event)
	if !ok {
		return nil
	}
	reading, fault := c.property.Read(&e.Event, asResult)
	c.True |= reading.True
	c.Decided |= reading.Decided
	c.Steps++
	if e.Time.IsZero() {
		c.Untimed++
	}
	key := c.keyOf(e)
	if _, decided := c.decided[key]; decided {
		return nil
	}
	s, err := c.subject(key)
	if err != nil {
		return err
	}
	s.observe(e)
	if !e.Time.IsZero() && c.formula.Outlasts(s.Origin.Add(s.Clock).Sub(e.Time)) {
		c.Backward++
	}
	if t := s.trace(slice, c.formula); t == nil {
		c.Found(Violation{Namespace: e.Namespace, At: Step{e.Gate.Seq, new(e.Event)}, Last: e.Gate.Seq, Err: errTooManySlices})
	} else if len(t.State) > 0 {
		c.advance(s, t, &ltl.Step{Seq: e.Gate.Seq, Index: t.Length, Clock: s.Clock, Truth: reading.True, Event: new(e.Event)}, fault)
	}
	c.tidy(key, s)
	return nil
}

func (c *Checker) advance(s *subject, t *trace, step *ltl.Step, fault error) {
	t.Length++
	if t.First == nil {
		t.First = step
	}
	t.Last = step
	var broken *ltl.Goal
	if fault == nil {
		t.State, broken, fault = c.formula.Advance(t.State, step)
	}
	switch {
	case fault != nil:
		c.Found(Violation{Namespace: s.Namespace, At: Step{step.Seq, step.Event}, Last: step.Seq, Err: fault})
		t.State = c.formula.Start()
		c.closeUnlessRearmed(t)
	case broken != nil:
		c.report(s, t, broken, Broken)
	case len(t.State) == 0:
		t.close()
	}
}

func (c *Checker) report(s *subject, t *trace, d *ltl.Goal, how Manner) {
	c.Found(c.violation(s, t, d, how))
	c.closeUnlessRearmed(t)
}

func (c *Checker) closeUnlessRearmed(t *trace) {
	if !c.Rearm || !c.formula.Standing() {
		t.close()
	}
}

// tidy forgets the traces that are as good as new. It is what keeps memory bounded.
func (c *Checker) tidy(key Key, s *subject) {
	s.Traces = slices.DeleteFunc(s.Traces, func(t *trace) bool { return len(t.State) > 0 && c.formula.Idle(t.State) })
	switch {
	case c.Recall != nil: // all must be saved, even that nothing is left
	case len(s.Traces) == 0:
		delete(c.subjects, key)
	case c.property.Property.By == "" && len(s.Traces[0].State) == 0:
		delete(c.subjects, key)
		c.decided[key] = struct{}{}
	}
}

// end closes a run. What comes later under its name is a new trace.
func (c *Checker) end(e *event.Happening) error {
	key := c.keyOf(e)
	delete(c.decided, key)
	s, err := c.subject(key)
	if err == nil {
		c.conclude(s, ltl.Forever)
		s.Traces = nil
		c.tidy(key, s)
	}
	return err
}

// conclude judges a subject's traces as they stand, and counts those that wait for a deadline.
func (c *Checker) conclude(s *subject, clock time.Duration) (waiting int) {
	for _, t := range s.Traces {
		if unmet, waits := c.formula.Unmet(t.State, clock); unmet != nil {
			c.report(s, t, unmet, Unmet)
		} else if waits {
			waiting++
		}
	}
	return waiting
}

// Finish judges every trace as if no event were to come. It returns how many live
// ones have a deadline after now, and so no verdict yet.
func (c *Checker) Finish(now time.Time) (waiting int) {
	for _, key := range c.inOrder() {
		s := c.subjects[key]
		waiting += c.conclude(s, s.clockAt(now))
	}
	return waiting
}

// Tick finds what a monitor knows by now: the deadlines that have passed in live
// traces, and what recorded ones, which are over, have left undone.
func (c *Checker) Tick(now time.Time) {
	for _, key := range c.inOrder() {
		if s := c.subjects[key]; s.Recorded {
			c.conclude(s, ltl.Forever)
		} else {
			c.expire(key, s, now)
		}
	}
}

// Expire is [Checker.Tick] for one live subject, which may have to be recalled.
func (c *Checker) Expire(key Key, now time.Time) error {
	s, err := c.subject(key)
	if err == nil {
		c.expire(key, s, now)
	}
	return err
}

func (c *Checker) expire(key Key, s *subject, now time.Time) {
	for _, t := range s.Traces {
		for i, due := c.formula.Deadline(t.State); due < s.clockAt(now); i, due = c.formula.Deadline(t.State) {
			overdue := t.State[i]
			t.State = slices.Delete(t.State, i, i+1)
			c.report(s, t, &overdue, Overdue)
		}
	}
	c.tidy(key, s)
}

func (c *Checker) inOrder() []Key {
	return slices.SortedFunc(maps.Keys(c.subjects), func(a, b Key) int { return compareSubjects(c.subjects[a], c.subjects[b]) })
}

// maxAwaited is how many calls are kept for results that may come later.
const maxAwaited = 10_000

// A callID is a call's entry in a ledger or, in a file, the id that its agent gave it.
type callID struct {
	ns, run, id string
	seq         int64
}

func (c *Checker) await(call *event.Happening) {
	for _, id := range []callID{{ns: call.Namespace, seq: call.Gate.Seq}, {ns: call.Namespace, run: call.Run, id: call.CallID}} {
		c.forgotten = c.awaited.Add(id, call.Event) || c.forgotten
	}
}

// answered returns a result's call as it stands with that result, or nil if the
// property does not look at it. A result that names its tool needs no looking up.
func (c *Checker) answered(result *event.Happening) *event.Happening {
	call := result.Event
	call.Op = event.Call
	if call.Tool == "" {
		var found bool
		call, found = c.takeAwaited(result)
		if !found {
			if c.forgotten {
				c.Unpaired++
			}
			return nil
		}
	}
	call.Result, call.Returned, call.Error = result.Result, result.Returned, result.Error
	call.Time, call.Gate = result.Time, result.Gate
	if !c.property.Covers(&call) {
		return nil
	}
	return &event.Happening{Namespace: result.Namespace, Arrived: result.Arrived, Event: call}
}

func (c *Checker) takeAwaited(result *event.Happening) (call event.Event, found bool) {
	byName := callID{ns: result.Namespace, run: result.Run, id: result.CallID}
	if result.Gate.Answers == 0 {
		call, found = c.awaited.Peek(byName)
	} else {
		call, found = c.awaited.Peek(callID{ns: result.Namespace, seq: result.Gate.Answers})
	}
	if found {
		c.awaited.Remove(byName)
		c.awaited.Remove(callID{ns: result.Namespace, seq: call.Gate.Seq})
	}
	return call, found
}

// recorded yields what went ahead in a run, with its events numbered from 1.
func recorded(run event.Run) iter.Seq2[*event.Happening, error] {
	return func(yield func(*event.Happening, error) bool) {
		for i, e := range run.Events {
			stopped := e.Gate.Stopped
			e.Run = cmp.Or(run.Name, e.Run)
			e.Gate = event.GateRecord{Seq: int64(i) + 1}
			if !stopped && !yield(&event.Happening{Event: e}, nil) {
				return
			}
		}
	}
}

type Played struct {
	Violations []Violation // their entries count the events from 1
	Stats
}

// Play checks a recorded run, or a scenario as a run with no name. Either is
// complete: what it leaves undone is never done. The only error is the cause of
// the context's end.
func Play(ctx context.Context, property rules.Reader, run event.Run) (p Played, _ error) {
	c := New(property, func(v Violation) { p.Violations = append(p.Violations, v) })
	err := Feed(ctx, recorded(run), c)
	c.Finish(time.Time{})
	p.Stats = c.Stats
	return p, err
}

func Feed(ctx context.Context, source iter.Seq2[*event.Happening, error], checkers ...*Checker) error {
	for e, err := range source {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		for _, c := range checkers {
			if only := c.property.Labels.Namespace; err == nil && (only == "" || e.Namespace == "" || only == e.Namespace) {
				err = c.Add(e)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}
