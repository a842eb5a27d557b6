package repro

import (
	"context"
	"weak"

	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

// A Step is one replayed event that some rule objected to.
type Step struct {
	Index int // within the run, from 0
	// Event is as recorded, with its result even if that came later.
	Event    event.Event
	Decision rules.Decision
}

// Objects tells what an object held before an event that a node recorded live.
type Objects interface {
	ObjectBefore(namespace string, before *event.Event, typ, id string) (any, error)
}

// A Replayer takes recorded runs through rules. It is deterministic, and
// touches nothing but its own memory.
type Replayer struct {
	Rules *rules.Set
	// Objects, if set, serves events that went through a live gate. Every other
	// run starts from empty state.
	Objects Objects

	// Recall, if set, reads a remembered run again. Past the first MaxKept calls,
	// only their places are then kept in memory.
	Recall  func(namespace, name string) (event.Run, error)
	MaxKept int

	remembered map[filing][]*filedCall
	order      map[runID]int
	runs       []runID
	kept       []*event.Event
}

type runID struct{ namespace, name string }

type filing struct {
	namespace string
	key       rules.Key
}

type filedCall struct {
	run, nth int32
	second   int64 // of its time
	// call is weak, so that it is the same for as long as a rule can compare it.
	call weak.Pointer[event.Event]
}

// recall returns a filed call, which it reads again if it has been dropped.
func (r *Replayer) recall(filed *filedCall) (*event.Event, error) {
	if call := filed.call.Value(); call != nil {
		return call, nil
	}
	id := r.runs[filed.run]
	run, err := r.Recall(id.namespace, id.name)
	if err != nil {
		return nil, err
	}
	call := settled(run.Events)[filed.nth]
	call.Run, filed.call = id.name, weak.Make(&call)
	return &call, nil
}

// Remember files a run's calls for rules that look across runs. Call it for all
// runs before replaying any, since runs overlap in time.
func (r *Replayer) Remember(run event.Run) {
	if r.Rules.KeyScheme() == "" {
		return
	}
	if r.order == nil {
		r.order, r.remembered = map[runID]int{}, map[filing][]*filedCall{}
	}
	id, position := runID{run.Namespace, run.Name}, len(r.runs)
	r.order[id], r.runs = position, append(r.runs, id)
	for nth, call := range settled(run.Events) {
		keys := r.Rules.Keys(&call)
		if len(keys) == 0 {
			continue
		}
		filed := &filedCall{run: int32(position), nth: int32(nth), second: call.Time.Unix()}
		if r.Recall == nil || len(r.kept) < r.MaxKept {
			call.Run, filed.call, r.kept = run.Name, weak.Make(&call), append(r.kept, &call)
		}
		for _, key := range keys {
			at := filing{run.Namespace, key}
			r.remembered[at] = append(r.remembered[at], filed)
		}
	}
}

// Replay returns the steps of one run that rules objected to. A stopped event
// is left out of what later ones see, and a patched one goes on as patched.
// The only error is the cause of the context's end.
func (r *Replayer) Replay(ctx context.Context, run event.Run) (steps []Step, _ error) {
	s := r.scene(run)
	var recorded []*event.Event
	for i, e := range run.Events {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if d, own := s.play(e); len(d.Hits) > 0 {
			steps, recorded = append(steps, Step{Index: i, Event: e, Decision: d}), append(recorded, own)
		}
	}
	for i, own := range recorded {
		e := &steps[i].Event
		e.Result, e.Returned, e.Error = own.Result, own.Returned, own.Error
	}
	return steps, nil
}

// Play replays a scenario: events that stand alone, such as a capsule's
// reproduction. They may belong to several runs, which then share objects and
// see each other's calls, as they would in one namespace of a node.
func Play(set *rules.Set, scenario []event.Event) []Step {
	steps, _ := (&Replayer{Rules: set}).Replay(context.Background(), event.Run{Events: scenario})
	return steps
}

// Passed returns the events of a scenario that set lets through, as patched.
func Passed(ctx context.Context, set *rules.Set, scenario []event.Event) (passed []event.Event, _ error) {
	s := (&Replayer{Rules: set}).scene(event.Run{})
	for _, e := range scenario {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		switch d, own := s.play(e); {
		case own != nil && own.Gate.Stopped:
		case d.Action == rules.Patch && !d.Retry:
			passed = append(passed, d.Event)
		default:
			passed = append(passed, e)
		}
	}
	return passed, nil
}

var noRules = rules.NewSet(nil)

// settled returns the events that happened, each call with its result.
func settled(events []event.Event) []event.Event {
	s := (&Replayer{Rules: noRules}).scene(event.Run{})
	var recorded []*event.Event
	for _, e := range events {
		if d, own := s.play(e); happens(e, d, own) {
			recorded = append(recorded, own)
		}
	}
	plain := make([]event.Event, len(recorded))
	for i, own := range recorded {
		plain[i] = *own
		plain[i].Gate = event.Passage{}
	}
	return plain
}
