package formats

import (
	"slices"
	"time"

	"github.com/thymus-network/thymus/statecore/event"
)

// histories reads records that each hold a run under "history": OpenHands's events, as its benchmarks write them, or messages.
type histories struct{}

func newHistories() reader { return histories{} }

func (histories) add(rec record) ([]event.Run, error) {
	r, err := rec.object()
	if err != nil {
		return nil, err
	}
	var entries []any
	for _, entry := range r.list("history") {
		if pair, isPair := entry.([]any); isPair { // an action and its observation
			entries = append(entries, pair...)
		} else {
			entries = append(entries, entry)
		}
	}
	h := startOpenHands(runName(shared(r["instance_id"])))
	if !slices.ContainsFunc(entries, func(e any) bool { return objectOf(e)["role"] != nil }) {
		err = each(entries, h.event)
		return h.runs(), err
	}
	t := transcript{run: h.run}
	err = each(entries, func(m object) error { return t.addItem(m, time.Time{}) })
	return t.runs(), err
}

func (histories) finish() []event.Run { return nil }
