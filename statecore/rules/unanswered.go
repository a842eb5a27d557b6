package rules

import (
	"cmp"
	"slices"

	"github.com/thymus-network/thymus/statecore/event"
)

// Unanswered returns a node's calls of a tool that have no result, stopped ones too, oldest first.
func (t *Trail) Unanswered(tool string) (calls []event.Event) {
	for _, o := range t.bySeq {
		if o.call.Tool == tool {
			calls = append(calls, *o.call)
		}
	}
	slices.SortFunc(calls, func(a, b event.Event) int { return cmp.Compare(a.Gate.Seq, b.Gate.Seq) })
	return calls
}

// Recently reports whether any of the last n events that were let through passes a test.
func (t *Trail) Recently(n int, test func(*event.Event) bool) bool {
	return slices.ContainsFunc(t.events[max(len(t.events)-n, 0):], test)
}
