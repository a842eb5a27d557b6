package statecore

import (
	"time"

	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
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
	seqs, err := w.db.FiledCalls(w.ns, key, since, before)
	for _, seq := range seqs {
		call, err := w.db.SettledCall(w.ns, seq, before.Gate.Seq)
		if err != nil {
			return nil, err
		}
		calls = append(calls, call)
	}
	return calls, err
}

// fileCall indexes a call for the rules that look across runs.
func (tx *Tx) fileCall(ns string, call *event.Event, set *rules.Set) error {
	return tx.w.Insert(ns, call.Gate.Seq, callKeyRows(call, set))
}

func callKeyRows(call *event.Event, set *rules.Set) (rows []ledger.Row) {
	if call.Op != event.Call || call.Gate.Stopped {
		return nil
	}
	for _, key := range set.Keys(call) {
		rows = append(rows, ledger.CallKeys.Row(key[:], call.Time.Unix(), call.Run))
	}
	return rows
}

// refileCalls rebuilds that index if the rules now ask for other keys, so that a
// new rule sees the calls made before it.
func (tx *Tx) refileCalls(set *rules.Set) error {
	if scheme, err := tx.db.KeyScheme(); err != nil || scheme == set.KeyScheme() {
		return err
	}
	if err := tx.w.SetKeyScheme(set.KeyScheme()); err != nil {
		return err
	}
	tools, err := tx.db.Subjects(func(op event.Op, tool string) bool { return op == event.Call && set.Remembers(tool) })
	if err != nil {
		return err
	}
	for call, err := range tx.db.EventsAbout(tools) {
		if err != nil {
			return err
		}
		if err := tx.fileCall(call.Namespace, new(call.Happened()), set); err != nil {
			return err
		}
	}
	return nil
}
