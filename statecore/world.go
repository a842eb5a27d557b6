package statecore

import (
	"time"

	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/internal/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
)

// A world shows rules one namespace as it stood before an event.
type world struct {
	View
	ns string
}

func (w world) Object(before *event.Event, typ, id string) (any, error) {
	return w.ObjectBefore(w.ns, before, typ, id)
}

func (w world) Calls(before *event.Event, key rules.Key, since time.Time) (calls []*event.Event, _ error) {
	var seq int64
	for err := range ledger.Rows(w.reader, `SELECT seq FROM call_keys WHERE ns = ? AND key = ? AND at >= ? AND seq < ? AND run != ?`,
		[]any{w.ns, key[:], since.Unix(), before.Gate.Seq, before.Run}, &seq) {
		if err != nil {
			return nil, err
		}
		call, err := w.settledCall(seq, before.Gate.Seq)
		if err != nil {
			return nil, err
		}
		calls = append(calls, call)
	}
	return calls, nil
}

// settledCall returns a call with its result, if that came before the given entry.
func (w world) settledCall(seq, before int64) (*event.Event, error) {
	p, _, err := w.event(w.ns, seq)
	_, d := p.decided(seq)
	call := &d.Event
	if err != nil || call.Status() != event.Pending {
		return call, err
	}
	answered, err := ledger.Get(w.reader, `SELECT seq FROM events WHERE ns = ?1 AND run = ?2 AND seq > ?3 AND seq < ?4 AND answers = ?3`,
		[]any{w.ns, call.Run, seq, before}, &seq)
	if answered {
		p, _, err = w.event(w.ns, seq)
		call.Result, call.Returned, call.Error = p.Sent.Result, p.Sent.Returned, p.Sent.Error
	}
	return call, err
}

// fileCall indexes a call for the rules that look across runs.
func (tx *Tx) fileCall(ns string, call *event.Event, set *rules.Set) error {
	return tx.insert(ns, call.Gate.Seq, callKeyRows(call, set))
}

func callKeyRows(call *event.Event, set *rules.Set) (rows []row) {
	if call.Gate.Stopped {
		return nil
	}
	for _, key := range set.Keys(call) {
		rows = append(rows, row{"call_keys", []any{key[:], call.Time.Unix(), call.Run}})
	}
	return rows
}

// refileCalls rebuilds that index if the rules now ask for other keys, so that a
// new rule sees the calls made before it.
func (tx *Tx) refileCalls(set *rules.Set) error {
	var scheme string
	if _, err := ledger.Get(tx.reader, `SELECT value FROM meta WHERE key = 'key_scheme'`, nil, &scheme); err != nil || scheme == set.KeyScheme() {
		return err
	}
	if err := tx.tx.Exec(`REPLACE INTO meta VALUES ('key_scheme', ?)`, set.KeyScheme()); err != nil {
		return err
	}
	if err := tx.tx.Exec(`DELETE FROM call_keys`); err != nil {
		return err
	}
	tools, err := tx.subjects(func(op event.Op, tool string) bool { return op == event.Call && set.Remembers(tool) })
	if err != nil {
		return err
	}
	var ns string
	var seq int64
	for err := range ledger.Rows(tx.reader, `SELECT ns, seq FROM `+eventsAbout, []any{tools.json()}, &ns, &seq) {
		if err != nil {
			return err
		}
		p, _, err := tx.event(ns, seq)
		if _, d := p.decided(seq); err == nil {
			err = tx.fileCall(ns, &d.Event, set)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
