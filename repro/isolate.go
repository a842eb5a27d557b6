package repro

import (
	"slices"
	"time"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/schema"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

// Isolate returns a scenario that ends with one event of a run and holds all
// that the rules saw of it: the run so far, and whatever they read from outside
// the run, as events of other runs. It uses the rules' names for tools and
// arguments, so it plays the same on any node.
func (r *Replayer) Isolate(run event.Run, index int) []event.Event {
	s := r.scene(run)
	for _, e := range run.Events[:index] {
		s.admit(e)
	}
	last := run.Events[index]
	outside := &outsideReads{scene: s}
	r.Rules.Judge(last, s.trail(last.Run), outside)
	last.Gate = event.GateRecord{}
	scenario := r.Rules.Translate(slices.Concat(outside.calls, happened(run.Events[:index]), outside.writes, []event.Event{last}))
	relist(scenario, last.Tool, scenario[len(scenario)-1].Tool)
	return scenario
}

// relist renames a tool in the scenario's listings, so that its schema is still found.
func relist(scenario []event.Event, local, name string) {
	for i, e := range scenario {
		if e.Tool != schema.ListTool || local == name {
			continue
		}
		for path, v := range jsonv.Walk(e.Result) {
			if v == local && path.Key() == "name" {
				scenario[i].Result = jsonv.Set(scenario[i].Result, path, name)
			}
		}
	}
}

// outsideReads notes what rules read from beyond the run.
type outsideReads struct {
	scene         *scene
	calls, writes []event.Event
	noted         []*event.Event
}

func (o *outsideReads) Object(before *event.Event, typ, id string) (any, error) {
	body, err := o.scene.Object(before, typ, id)
	alreadyNoted := slices.ContainsFunc(o.writes, func(e event.Event) bool { return e.Type == typ && e.ID == id })
	if before.Gate.Live && !alreadyNoted {
		write := event.Event{Op: event.Put, Run: before.Run + "+", Type: typ, ID: id, Body: body}
		if body == nil {
			write.Op = event.Delete
		}
		o.writes = append(o.writes, write)
	}
	return body, err
}

func (o *outsideReads) Calls(before *event.Event, key rules.Key, since time.Time) ([]*event.Event, error) {
	calls, err := o.scene.Calls(before, key, since)
	for _, call := range calls {
		if !call.Time.Before(since) && !slices.Contains(o.noted, call) {
			o.noted = append(o.noted, call)
			o.calls = append(o.calls, *call)
		}
	}
	return calls, err
}

// Explain says how p answers a scenario's last event, when all before it went ahead.
func Explain(p *rules.Program, scenario []event.Event) rules.Explanation {
	if len(scenario) == 0 {
		return rules.Explanation{}
	}
	s := newScene(rules.NewSet(nil, p))
	last := scenario[len(scenario)-1]
	for _, e := range scenario[:len(scenario)-1] {
		s.admit(e)
	}
	return p.Explain(last, s.trail(last.Run), s)
}

// SameViolation returns a test for scenarios in which p matches the last event
// for no other reason than it does in original. Without that care, dropping a
// field could slide from "the amount is too high" to "the reason is missing".
func SameViolation(p *rules.Program, original []event.Event) func([]event.Event) bool {
	want := Explain(p, original)
	return func(scenario []event.Event) bool {
		got := Explain(p, scenario)
		return got.Match && got.Facts.Within(want.Facts)
	}
}

// SameNearMiss returns a test for scenarios in which p spares the last event
// after coming at least as close to matching as it does in original.
func SameNearMiss(p *rules.Program, original []event.Event) func([]event.Event) bool {
	want := Explain(p, original)
	reached := Reached(want)
	return func(scenario []event.Event) bool {
		got := Explain(p, scenario)
		return got.InScope && !got.Match && got.Err == nil && got.Absent == want.Absent && reached.Within(got.Facts)
	}
}

// Reached returns the facts that say how far a rule got. A test that came out
// both ways counts as true: the rest is a loop passing over other elements.
func Reached(why rules.Explanation) rules.Facts {
	reached := rules.Facts{}
	for fact := range why.Facts {
		held := fact
		held.Holds = true
		if fact.Holds || !why.Facts[held] {
			reached[fact] = true
		}
	}
	return reached
}
