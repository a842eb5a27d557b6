package statecore

import (
	"time"

	"github.com/thymus-network/thymus/statecore/chain"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/temporal"
)

// Happening returns the event that an entry lets through, or nil if it has none.
func Happening(e *chain.Entry) (*event.Happening, error) {
	if e.Kind != ledger.KindEvent {
		return nil, nil
	}
	happened := &event.Happening{Namespace: e.Namespace, Arrived: time.Unix(0, e.Time).UTC(), Erased: len(e.Payload) == 0}
	if happened.Erased {
		return happened, nil
	}
	var stored ledger.Event
	if err := ledger.Decode(e, &stored); err != nil || stored.Decision.Stops() || stored.Idle {
		return nil, err
	}
	happened.Event = stored.Happened()
	return happened, nil
}

// Happenings yields the events that went ahead in one namespace, or in all if ns is empty.
func (v View) Happenings(ns string) temporal.Source {
	return func(yield func(*event.Happening, error) bool) {
		for arrival, err := range v.db.Arrivals(ns, 0) {
			var happened *event.Happening
			if err == nil {
				happened, err = Happening(&arrival.Entry)
			}
			if (happened != nil || err != nil) && !yield(happened, err) {
				return
			}
		}
	}
}
