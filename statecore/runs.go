package statecore

import (
	"strconv"
	"time"

	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
)

// place gives an event its entry's number, a time and a run, and returns the run so far.
func (tx *Tx) place(ns string, e *event.Event) (run runSoFar, err error) {
	if e.Gate.Seq, err = tx.w.NextSeq(ns); err != nil {
		return run, err
	}
	e.Gate.Live = true
	if e.Time.IsZero() {
		e.Time = tx.db.Now()
	}
	if solo := soloRun(e.Gate.Seq); e.Run == "" || e.Run == solo {
		e.Run = solo
		return tx.lookBack(ns, noEvents, tx.rehearsal), nil
	}
	e.Run, run, err = tx.liveRun(ns, e.Run)
	return run, err
}

// noEvents is the past of every event that stands alone. Nothing is added to it.
var noEvents = newCachedTrail()

func soloRun(seq int64) string { return ledger.SoloPrefix + strconv.FormatInt(seq, 10) }

const liveSuffix = "@live"

// liveRun returns the run that an agent's event belongs to. An agent may carry on
// an imported run, but one that has its outcome is over, and only shares the name.
func (tx *Tx) liveRun(ns, name string) (string, runSoFar, error) {
	t, err := tx.store.trails.get(tx.db, ledger.RunID{Namespace: ns, Name: name}, ledger.End)
	if err != nil {
		return name, runSoFar{}, err
	}
	run := tx.lookBack(ns, t, tx.rehearsal)
	if !t.isImported() {
		return name, run, nil
	}
	if outcome, err := tx.db.Outcome(ns, name); err != nil || outcome == event.Unknown {
		return name, run, err
	}
	return tx.liveRun(ns, name+liveSuffix)
}

func (t *cachedTrail) isImported() bool { return t.events.Load() > 0 && !t.live.Load() }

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

// indexCall indexes a call for the rules that look across runs.
func (tx *Tx) indexCall(ns string, call *event.Event, set *rules.Set) error {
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

// reindexCalls rebuilds that index if the rules now ask for other keys, so that a
// new rule sees the calls made before it.
func (tx *Tx) reindexCalls(set *rules.Set) error {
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
		if err := tx.indexCall(call.Namespace, new(call.Happened()), set); err != nil {
			return err
		}
	}
	return nil
}
