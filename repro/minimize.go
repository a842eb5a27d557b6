package repro

import (
	"slices"

	"github.com/thymus-network/thymus/internal/jsonv"
	"github.com/thymus-network/thymus/internal/shrink"
	"github.com/thymus-network/thymus/statecore/event"
)

// Minimize removes events, then fields, for as long as holds stays true, which
// it must be for scenario. The last event stays. No single event or field of
// the result can be removed.
func Minimize(scenario []event.Event, holds func([]event.Event) bool) []event.Event {
	if len(scenario) == 0 {
		return nil
	}
	for size := -1; size != weigh(scenario); {
		size = weigh(scenario)
		last := scenario[len(scenario)-1:]
		earlier := shrink.Slice(scenario[:len(scenario)-1], func(earlier []event.Event) bool {
			return holds(slices.Concat(earlier, last))
		})
		scenario = slices.Concat(earlier, last)
		for i := range scenario {
			scenario[i] = pruneEvent(scenario, i, holds)
		}
		scenario = pruneTogether(scenario, holds)
	}
	return scenario
}

func weigh(scenario []event.Event) (members int) {
	for range jsonv.Walk(values(scenario)) {
		members++
	}
	return members
}

func values(scenario []event.Event) []any {
	trees := make([]any, len(scenario))
	for i := range scenario {
		trees[i] = scenario[i].Value()
	}
	return trees
}

func pruneEvent(scenario []event.Event, i int, holds func([]event.Event) bool) event.Event {
	best, trial := scenario[i], slices.Clone(scenario)
	prune(best.Value(), func(tree any) bool {
		var err error
		if trial[i], err = event.FromValue(tree); err != nil || !holds(trial) {
			return false
		}
		best = trial[i]
		return true
	})
	return best
}

// prune returns v with only the members, at any depth, that holds needs.
func prune(v any, holds func(any) bool) any {
	var steps []any
	switch whole := v.(type) {
	case []any:
		items := shrink.Slice(whole, func(items []any) bool { return holds(append([]any{}, items...)) })
		v = append([]any{}, items...)
		for i := range items {
			steps = append(steps, i)
		}
	case map[string]any:
		only := func(keys []string) map[string]any {
			kept := make(map[string]any, len(keys))
			for _, key := range keys {
				kept[key] = whole[key]
			}
			return kept
		}
		keys := shrink.Slice(jsonv.Keys(whole), func(keys []string) bool { return holds(only(keys)) })
		v = only(keys)
		for _, key := range keys {
			steps = append(steps, key)
		}
	}
	for _, step := range steps {
		member, _ := jsonv.Get(v, step)
		member = prune(member, func(smaller any) bool { return holds(jsonv.Set(v, jsonv.Path{step}, smaller)) })
		v = jsonv.Set(v, jsonv.Path{step}, member)
	}
	return v
}

// pruneTogether drops a field from all events at once. When a rule compares
// whole arguments, or events share a run, no event can lose it alone.
func pruneTogether(scenario []event.Event, holds func([]event.Event) bool) []event.Event {
	var paths []jsonv.Path
	for path := range jsonv.Walk(scenario[len(scenario)-1].Value()) {
		paths = append(paths, slices.Clone(path))
	}
	// Backward, so that dropping a list's item leaves the remaining paths right.
	for _, path := range slices.Backward(paths[1:]) {
		trial, valid := make([]event.Event, len(scenario)), true
		for i := range scenario {
			e, err := event.FromValue(jsonv.Delete(scenario[i].Value(), path))
			trial[i], valid = e, valid && err == nil
		}
		if valid && holds(trial) {
			scenario = trial
		}
	}
	return scenario
}
