package statecore

import (
	"errors"
	"time"

	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/internal/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/temporal"
)

// Happening returns the event that an entry lets through, or nil if it has none.
func Happening(e *Entry) (*event.Happening, error) {
	if e.Kind != kindEvent {
		return nil, nil
	}
	happened := &event.Happening{Namespace: e.Namespace, Arrived: time.Unix(0, e.Time).UTC(), Erased: len(e.Payload) == 0}
	if happened.Erased {
		return happened, nil
	}
	var p eventPayload
	if err := decode(e.Namespace, e.Seq, e.Payload, &p); err != nil || p.Decision.Stops() || p.Idle {
		return nil, err
	}
	_, d := p.decided(e.Seq)
	happened.Event = d.Event
	return happened, nil
}

// Happenings yields the events that went ahead in one namespace, or in all if ns is empty.
func (v View) Happenings(ns string) temporal.Source {
	return func(yield func(*event.Happening, error) bool) {
		query, args := `SELECT ns, seq, time, payload FROM entries WHERE kind = ? ORDER BY rowid`, []any{kindEvent}
		if ns != "" {
			query, args = `SELECT ns, seq, time, payload FROM entries WHERE kind = ? AND ns = ? ORDER BY seq`, append(args, ns)
		}
		e := Entry{Kind: kindEvent}
		for err := range ledger.Rows(v.reader, query, args, &e.Namespace, &e.Seq, &e.Time, &e.Payload) {
			var happened *event.Happening
			if err == nil {
				happened, err = Happening(&e)
			}
			if (happened != nil || err != nil) && !yield(happened, err) {
				return
			}
		}
	}
}

// traceBefore returns, as a run of its own, the trace that one event is in, up to an entry.
func (v View) traceBefore(ns string, each rules.Unit, within, before int64) (event.Run, error) {
	p, _, err := v.event(ns, within)
	if err != nil {
		return event.Run{}, err
	}
	trace := event.Run{Name: p.Sent.Run, Namespace: ns, Outcome: event.Failed}
	query, name := `SELECT seq FROM events WHERE ns = ? AND run = ? AND seq < ? ORDER BY seq`, p.Sent.Run
	if each == rules.EachObject {
		query, name = `SELECT seq FROM versions WHERE ns = ? AND id = ? AND seq < ? AND op != 'idle' ORDER BY seq`, p.Sent.ID
	}
	seqs, err := v.seqs(query, ns, name, before)
	for _, seq := range seqs {
		p, _, readErr := v.event(ns, seq)
		_, d := p.decided(seq)
		trace.Events, err = append(trace.Events, d.Event), errors.Join(err, readErr)
	}
	return trace, err
}
