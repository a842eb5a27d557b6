// Package repro works with recorded runs. [Read] understands their formats, a
// [Replayer] takes them through rules as the live gate would have, and
// [Minimize] cuts a failure down to what causes it.
package repro

import (
	"context"
	"iter"
	"time"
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

	remembered map[callKey][]*filedCall
	order      map[runID]int
	runs       []runID
	kept       []*event.Event
}

type runID struct{ namespace, name string }

type callKey struct {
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
	call := happened(run.Events)[filed.nth]
	call.Run = id.name
	filed.call = weak.Make(&call)
	return &call, nil
}

// Remember files a run's calls for rules that look across runs. Call it for all
// runs before replaying any, since runs overlap in time.
func (r *Replayer) Remember(run event.Run) {
	if r.Rules.KeyScheme() == "" {
		return
	}
	if r.order == nil {
		r.order, r.remembered = map[runID]int{}, map[callKey][]*filedCall{}
	}
	id := runID{run.Namespace, run.Name}
	position := len(r.runs)
	r.order[id] = position
	r.runs = append(r.runs, id)
	for nth, call := range happened(run.Events) {
		keys := r.Rules.Keys(&call)
		if len(keys) == 0 {
			continue
		}
		filed := &filedCall{run: int32(position), nth: int32(nth), second: call.Time.Unix()}
		if r.Recall == nil || len(r.kept) < r.MaxKept {
			call.Run = run.Name
			filed.call = weak.Make(&call)
			r.kept = append(r.kept, &call)
		}
		for _, key := range keys {
			at := callKey{run.Namespace, key}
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
			steps = append(steps, Step{Index: i, Event: e, Decision: d})
			recorded = append(recorded, own)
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
	s := newScene(set)
	for _, e := range scenario {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		d, own := s.play(e)
		switch {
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

// happened returns the events that happened, each call with its result.
func happened(events []event.Event) []event.Event {
	s := newScene(noRules)
	var recorded []*event.Event
	for _, e := range events {
		if d, own := s.play(e); happens(e, d, own) {
			recorded = append(recorded, own)
		}
	}
	plain := make([]event.Event, len(recorded))
	for i, own := range recorded {
		plain[i] = *own
		plain[i].Gate = event.GateRecord{}
	}
	return plain
}

// A scene is the scratch state of one replay, and the world that its rules see.
type scene struct {
	*Replayer
	run runID

	trails  map[string]*rules.Trail
	objects map[objectID]any // bodies
	calls   map[rules.Key][]*event.Event
}

type objectID struct{ typ, id string }

func (r *Replayer) scene(run event.Run) *scene {
	return &scene{
		Replayer: r, run: runID{run.Namespace, run.Name},
		trails: map[string]*rules.Trail{}, objects: map[objectID]any{}, calls: map[rules.Key][]*event.Event{},
	}
}

func newScene(set *rules.Set) *scene { return (&Replayer{Rules: set}).scene(event.Run{}) }

func (s *scene) trail(run string) *rules.Trail {
	if s.trails[run] == nil {
		s.trails[run] = new(rules.Trail)
	}
	return s.trails[run]
}

// play judges and records one event, and returns the trail's own copy of it.
func (s *scene) play(e event.Event) (rules.Decision, *event.Event) {
	d := s.Rules.Judge(e, s.trail(e.Run), s)
	return d, s.record(e, d)
}

// admit records an event whatever the rules would say of it.
func (s *scene) admit(e event.Event) { s.record(e, noRules.Judge(e, s.trail(e.Run), s)) }

func (s *scene) record(e event.Event, d rules.Decision) *event.Event {
	own := s.trail(e.Run).Record(e, d)
	if !happens(e, d, own) {
		return own
	}
	switch e.Op {
	case event.Put:
		s.objects[objectID{e.Type, e.ID}] = own.Body
	case event.Delete:
		delete(s.objects, objectID{e.Type, e.ID})
	case event.Call:
		for _, key := range s.Rules.Keys(own) {
			s.calls[key] = append(s.calls[key], own)
		}
	}
	return own
}

// happens reports whether e is something new that went ahead.
func happens(e event.Event, d rules.Decision, own *event.Event) bool {
	return e.Op != event.Result && e.Op != event.End && !d.Retry && !own.Gate.Stopped
}

func (s *scene) Object(before *event.Event, typ, id string) (any, error) {
	if s.Objects != nil && before.Gate.Live {
		return s.Objects.ObjectBefore(s.run.namespace, before, typ, id)
	}
	return s.objects[objectID{typ, id}], nil
}

func (s *scene) Calls(before *event.Event, key rules.Key, since time.Time) (calls []*event.Event, _ error) {
	for _, call := range s.calls[key] {
		if call.Run != before.Run {
			calls = append(calls, call)
		}
	}
	own := int32(s.order[s.run])
	for _, filed := range s.remembered[callKey{s.run.namespace, key}] {
		if filed.run == own || filed.second < since.Unix() || filed.run > own && filed.second > before.Time.Unix() {
			continue
		}
		call, err := s.recall(filed)
		if err != nil {
			return nil, err
		}
		// Of two calls at the same instant, the earlier run's came first.
		if filed.run < own || call.Time.Before(before.Time) {
			calls = append(calls, call)
		}
	}
	return calls, nil
}

// A Moment is an event with what the gate knew when it came.
type Moment struct {
	Index int // within the run, from 0
	Event *event.Event
	// Past is what had happened before. Late results are written into it as
	// the run goes on, so it holds only until the next moment.
	Past []*event.Event
	// Prev is the body that a put or delete replaces, or nil.
	Prev any
}

// Moments yields the calls, puts and deletes of a run, other than retries. No
// rule has a say.
func (r *Replayer) Moments(run event.Run) iter.Seq[Moment] {
	return func(yield func(Moment) bool) {
		s := (&Replayer{Rules: noRules, Objects: r.Objects}).scene(run)
		past := map[string][]*event.Event{}
		for i, e := range run.Events {
			m := Moment{Index: i, Event: &run.Events[i], Past: past[e.Run]}
			writes := e.Op == event.Put || e.Op == event.Delete
			if writes {
				m.Prev, _ = s.Object(&e, e.Type, e.ID) // one that cannot be read is as good as new
			}
			d, own := s.play(e)
			if (writes || e.Op == event.Call) && !d.Retry && !yield(m) {
				return
			}
			if happens(e, d, own) {
				past[e.Run] = append(m.Past, own)
			}
		}
	}
}

// WithResults returns a copy of events in which each call has its result, even if that came later.
func WithResults(events []event.Event) []event.Event {
	s := newScene(noRules)
	recorded := make([]*event.Event, len(events))
	for i, e := range events {
		_, recorded[i] = s.play(e)
	}
	complete := make([]event.Event, len(events))
	for i, e := range events {
		if own := recorded[i]; e.Op == event.Call {
			e.Result, e.Returned, e.Error = own.Result, own.Returned, own.Error
		}
		complete[i] = e
	}
	return complete
}

// A Viewpoint is one event of a run as a rule would have met it. It holds only until the next.
type Viewpoint struct {
	Index int
	// Event has its result, even if that came later.
	Event event.Event
	scene *scene
}

func (v Viewpoint) Read(p *rules.Probe) rules.Probed {
	return v.scene.Rules.Read(p, v.Event, v.scene.trail(v.Event.Run), v.scene)
}

// Viewpoints yields one for each event of a run. What the replayer's rules stop
// is left out of what later ones see.
func (r *Replayer) Viewpoints(run event.Run) iter.Seq[Viewpoint] {
	return func(yield func(Viewpoint) bool) {
		s := r.scene(run)
		for i, complete := range WithResults(run.Events) {
			if !yield(Viewpoint{Index: i, Event: complete, scene: s}) {
				return
			}
			s.play(run.Events[i])
		}
	}
}
