package ledger

import (
	"iter"
	"slices"

	"github.com/thymus-network/thymus/statecore/chain"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger/internal/engine"
)

// A Subject is what some events are about: an op, and a tool, a type or a role.
type Subject [2]string

// Subjects returns those that occur and are wanted. It leaps from each to the
// next in the index, so its cost does not grow with the history.
func (r Reader) Subjects(wanted func(event.Op, string) bool) (subjects []Subject, _ error) {
	for _, op := range []event.Op{event.Call, event.Put, event.Delete, event.Message} {
		for from := ""; ; {
			next, err := one[*string](r, `SELECT subject FROM events WHERE op = ? AND subject >= ? ORDER BY subject LIMIT 1`, op, from)
			if err != nil {
				return nil, err
			}
			if next == nil {
				break
			}
			if wanted(op, *next) {
				subjects = append(subjects, Subject{string(op), *next})
			}
			from = justAfter(*next)
		}
	}
	return subjects, nil
}

const eventsAbout = `json_each(?) AS wanted CROSS JOIN events ON op = wanted.value ->> '$[0]' AND subject = wanted.value ->> '$[1]'`

func (r Reader) CountAbout(wanted []Subject) (int, error) {
	return one[int](r, `SELECT count(*) FROM `+eventsAbout, list(wanted))
}

// EventsAbout yields in no useful order.
func (r Reader) EventsAbout(wanted []Subject) iter.Seq2[*Event, error] {
	return r.events(selectEvents+eventsAbout+` CROSS JOIN entries USING (ns, seq)`, list(wanted))
}

type RunID struct{ Namespace, Name string }

// RunsAbout yields the runs that have an event about any of the subjects, oldest first.
func (r Reader) RunsAbout(wanted []Subject) iter.Seq2[RunID, error] {
	return each[RunID](r, `SELECT ns, run FROM `+eventsAbout+` GROUP BY ns, run ORDER BY ns, min(seq)`, list(wanted))
}

func (r Reader) RunEventsAbout(ns, run string, wanted []Subject) iter.Seq2[*Event, error] {
	return r.events(selectEvents+eventsAbout+` AND events.ns = ?2 AND run = ?3 CROSS JOIN entries USING (ns, seq)`, list(wanted), ns, run)
}

// Results yields the events that answer some calls of a run. There must be a call.
func (r Reader) Results(ns, run string, calls []int64) iter.Seq2[*Event, error] {
	return r.events(selectEvents+`events CROSS JOIN entries USING (ns, seq)
		WHERE ns = ?1 AND run = ?3 AND events.seq > ?4 AND answers > 0 AND answers IN `+listed+` ORDER BY events.seq`,
		ns, list(calls), run, slices.Min(calls))
}

// Excerpts yields runs with only their events about some subjects.
func (r Reader) Excerpts(wanted []Subject) iter.Seq2[event.Run, error] {
	// The limit has the keys sorted before the payloads are fetched.
	const inOrder = ` ORDER BY ns, run, seq LIMIT 9223372036854775807`
	keys, args := eventsAbout+inOrder, []any{list(wanted)}
	if len(wanted) == 1 { // the index has them in order
		keys, args = `events WHERE op = ? AND subject = ?`+inOrder, []any{wanted[0][0], wanted[0][1]}
	}
	query := `SELECT ns, run, ` + outcomeOfR + `, seq, payload FROM (SELECT ns, run, seq FROM ` + keys + `) AS r
		CROSS JOIN entries USING (ns, seq) ORDER BY r.ns, r.run, r.seq`
	return func(yield func(event.Run, error) bool) {
		var run event.Run
		var name, outcome string
		var entry chain.Entry
		for err := range engine.RowsAhead(r.rows, query, args, &entry.Namespace, &name, &outcome, &entry.Seq, &entry.Payload) {
			var e Event
			if err == nil {
				err = Decode(&entry, &e)
			}
			if err != nil {
				yield(run, err)
				return
			}
			if name != run.Name || e.Namespace != run.Namespace {
				if len(run.Events) > 0 && !yield(run, nil) {
					return
				}
				events := make([]event.Event, 0, len(run.Events))
				run = event.Run{Name: name, Namespace: e.Namespace, Outcome: event.Outcome(outcome), Events: events}
			}
			run.Events = append(run.Events, e.Happened())
		}
		if len(run.Events) > 0 {
			yield(run, nil)
		}
	}
}
