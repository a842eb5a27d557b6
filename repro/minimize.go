package repro

import (
	"slices"
	"time"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/schema"
	"github.com/thymus-network/thymus/internal/base/shrink"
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

// minimizeBudget bounds the total weight of the scenarios that are replayed. It
// is spent only when thousands of values are all needed, as by a sum over them.
const minimizeBudget = 4 << 20

// Minimize removes events, then fields, for as long as holds stays true, which
// it must be for scenario. The last event stays. No single event or field of
// the result can be removed, unless it is so large that the search was cut short.
func Minimize(scenario []event.Event, holds func([]event.Event) bool) []event.Event {
	if len(scenario) == 0 {
		return nil
	}
	m := &minimizer{best: scenario, holds: holds, budget: minimizeBudget}
	for m.shrunk = true; m.shrunk; {
		m.shrunk = false
		m.dropEvents()
		m.dropParts()
		for i := range m.best {
			m.pruneEvent(i)
		}
		m.pruneTogether()
	}
	return m.best
}

type minimizer struct {
	best   []event.Event
	holds  func([]event.Event) bool
	budget int
	shrunk bool
}

// try adopts a smaller scenario if it holds.
func (m *minimizer) try(scenario []event.Event) bool {
	if m.budget < 0 {
		return false
	}
	for i := range scenario {
		e := &scenario[i]
		m.budget -= costOf(e.Args) + costOf(e.Result) + costOf(e.Body) + costOf(e.Text)
	}
	if !m.holds(scenario) {
		return false
	}
	m.best, m.shrunk = scenario, true
	return true
}

func costOf(v any) int {
	weight := 1
	switch v := v.(type) {
	case string:
		weight += len(v) >> 7
	case []any:
		for _, item := range v {
			weight += costOf(item)
		}
	case map[string]any:
		for _, member := range v {
			weight += costOf(member)
		}
	}
	return weight
}

func (m *minimizer) dropEvents() {
	earlier, last := m.best[:len(m.best)-1], m.best[len(m.best)-1:]
	shrink.Slice(earlier, func(earlier []event.Event) bool { return m.try(slices.Concat(earlier, last)) })
}

// dropParts takes the parts of the format from all events at once: it is quick,
// and events that share a run cannot lose it one by one.
func (m *minimizer) dropParts() {
	for _, part := range []string{"result", "error", "args", "body", "text", "tags", "context", "agent", "call_id", "ts", "run"} {
		m.dropEverywhere(jsonv.Path{part})
	}
}

// pruneTogether drops each field of the last event from all events at once.
// When a rule compares whole arguments, no event can lose one alone.
func (m *minimizer) pruneTogether() {
	if len(m.best) == 1 {
		return
	}
	var paths []jsonv.Path
	for path := range jsonv.Walk(m.best[len(m.best)-1].Value()) {
		paths = append(paths, slices.Clone(path))
	}
	// Backward, so that dropping a list's item leaves the remaining paths right.
	for _, path := range slices.Backward(paths[1:]) {
		if m.budget >= 0 {
			m.dropEverywhere(path)
		}
	}
}

func (m *minimizer) dropEverywhere(path jsonv.Path) {
	trial, changed := slices.Clone(m.best), false
	for i := range trial {
		tree := trial[i].Value()
		if _, has := jsonv.Get(tree, path...); has {
			if e, err := event.FromValue(jsonv.Delete(tree, path)); err == nil {
				trial[i], changed = e, true
			}
		}
	}
	if changed {
		m.try(trial)
	}
}

func (m *minimizer) pruneEvent(i int) {
	m.prune(m.best[i].Value(), func(tree any) bool {
		e, err := event.FromValue(tree)
		return err == nil && m.try(slices.Concat(m.best[:i], []event.Event{e}, m.best[i+1:]))
	})
}

// prune returns v with only the members, at any depth, that holds needs.
func (m *minimizer) prune(v any, holds func(any) bool) any {
	if m.budget < 0 {
		return v
	}
	switch whole := v.(type) {
	case []any:
		items := slices.Clone(shrink.Slice(whole, func(items []any) bool { return m.budget >= 0 && holds(items) }))
		for i, item := range items {
			items[i] = m.prune(item, func(smaller any) bool { return holds(jsonv.Set(items, jsonv.Path{i}, smaller)) })
		}
		return items
	case map[string]any:
		only := func(keys []string) map[string]any {
			kept := make(map[string]any, len(keys))
			for _, key := range keys {
				kept[key] = whole[key]
			}
			return kept
		}
		keys := shrink.Slice(jsonv.Keys(whole), func(keys []string) bool { return m.budget >= 0 && holds(only(keys)) })
		fields := only(keys)
		for _, key := range keys {
			fields[key] = m.prune(fields[key], func(smaller any) bool { return holds(jsonv.Set(fields, jsonv.Path{key}, smaller)) })
		}
		return fields
	}
	return v
}
