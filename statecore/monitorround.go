package statecore

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/internal/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/temporal/monitor"
)

const (
	// A pack's turn ends after [shadowTurn], or with this many states and lapses
	// to write, for which the gate will wait.
	writesInTurn = 500
	// shadowStateLimit is how many bytes of state a monitor in shadow may keep.
	shadowStateLimit = 1 << 20
)

// A round gives each monitor one turn, in one view.
type round struct {
	View
	ctx  context.Context
	now  time.Time
	head int64 // the last rowid

	changed []*watch
	removed []string
	more    bool
}

// A watch is one monitor in one round.
type watch struct {
	installedMonitor
	bookmark
	checker  *monitor.Checker
	recalled map[monitor.Key][]byte
	silent   bool

	found  []monitor.Violation
	states []monitor.Saved
}

func (r *round) play(v View) error {
	r.View = v
	book, bookErr := v.sharedRuleBook()
	marks, err := v.bookmarks()
	if err = cmp.Or(bookErr, err); err != nil || len(book.monitors)+len(marks) == 0 {
		return err
	}
	if _, err := ledger.Get(v.reader, `SELECT max(rowid) FROM entries`, nil, &r.head); err != nil {
		return err
	}
	// A pack reads the ledger together. One that is catching up, or in shadow,
	// takes no time from the others' turn.
	var packs [4][]*watch
	for _, m := range book.monitors {
		mark, known := marks[m.id]
		delete(marks, m.id)
		if !known {
			if mark.installed, err = v.installedAt(m); err != nil {
				return err
			}
		}
		pack := &packs[2*flag(m.Shadow)+flag(!mark.caughtUp)]
		*pack = append(*pack, r.watch(m, mark))
	}
	r.removed = jsonv.Keys(marks)
	for _, pack := range packs {
		if err := r.turn(pack); err != nil {
			return err
		}
	}
	return nil
}

func (r *round) watch(m installedMonitor, mark bookmark) *watch {
	w := &watch{installedMonitor: m, bookmark: mark, recalled: map[monitor.Key][]byte{}}
	w.checker = monitor.New(m.property, func(v monitor.Violation) {
		if !w.silent {
			w.found = append(w.found, v)
		}
	})
	w.checker.Rearm = true
	w.checker.Recall = func(key monitor.Key) (state []byte, err error) {
		_, err = ledger.Get(r.reader, `SELECT state FROM monitor_states WHERE monitor = ? AND key = ?`, []any{m.id, key[:]}, &state)
		w.recalled[key] = state
		return state, err
	}
	return w
}

func writesOf(pack []*watch) (n int) {
	for _, w := range pack {
		n += w.checker.Held() + len(w.found)
	}
	return n
}

func (r *round) turn(pack []*watch) error {
	if len(pack) == 0 {
		return nil
	}
	read, err := r.read(pack)
	if err != nil {
		return err
	}
	r.more = r.more || read < r.head
	for _, w := range pack {
		moved := read > w.read
		w.read, w.silent = max(w.read, read), false
		// Until it has read everything, the awaited step may be among the rest.
		if w.read == r.head {
			w.caughtUp, err = true, r.expire(w, max(writesInTurn-writesOf(pack), 1))
		}
		if err = cmp.Or(err, r.gather(w)); err != nil {
			return fmt.Errorf("monitor %q: %w", w.Name, err)
		}
		if moved || len(w.found)+len(w.states) > 0 {
			r.changed = append(r.changed, w)
		}
	}
	return nil
}

// read shows a pack the next entries, and returns how far it came.
func (r *round) read(pack []*watch) (rowid int64, _ error) {
	from, started := slices.MinFunc(pack, func(a, b *watch) int { return cmp.Compare(a.read, b.read) }).read, time.Now()
	needCalls := slices.ContainsFunc(pack, func(w *watch) bool { return w.property.ReadsResults() })
	e := Entry{Kind: kindEvent}
	for err := range ledger.Rows(r.reader, `SELECT rowid, ns, seq, time, payload FROM entries WHERE rowid > ? AND kind = ? AND payload IS NOT NULL ORDER BY rowid`,
		[]any{from, kindEvent}, &rowid, &e.Namespace, &e.Seq, &e.Time, &e.Payload) {
		if err = cmp.Or(err, r.ctx.Err()); err == nil {
			err = r.show(pack, rowid, &e, needCalls)
		}
		if err != nil || time.Since(started) > shadowTurn || writesOf(pack) >= writesInTurn {
			return rowid, err
		}
	}
	return r.head, nil
}

func (r *round) show(pack []*watch, rowid int64, entry *Entry, needCalls bool) error {
	e, err := Happening(entry)
	if e == nil || !e.Gate.Live {
		return err
	}
	if needCalls && e.Gate.Answers != 0 {
		call, err := r.happened(e.Namespace, e.Gate.Answers)
		e.Tool, e.Args = call.Tool, call.Args
		if err != nil && !errors.Is(err, ErrNotFound) {
			return err
		}
	}
	for _, w := range pack {
		w.silent = rowid < w.installed
		if rowid > w.read && w.AppliesIn(e.Namespace) {
			if err := w.checker.Add(e); err != nil {
				return fmt.Errorf("monitor %q: %w", w.Name, err)
			}
		}
	}
	return nil
}

func (v View) happened(ns string, seq int64) (event.Event, error) {
	p, _, err := v.event(ns, seq)
	_, d := p.decided(seq)
	return d.Event, err
}

// expire looks at the deadlines in memory, and at up to limit of those stored.
func (r *round) expire(w *watch, limit int) error {
	w.checker.Tick(r.now)
	var key []byte
	for err := range ledger.Rows(r.reader, `SELECT key FROM monitor_states WHERE monitor = ? AND due < ? ORDER BY due LIMIT ?`, []any{w.id, nanos(r.now), limit}, &key) {
		var due monitor.Key
		copy(due[:], key)
		if err == nil {
			err = w.checker.Expire(due, r.now)
		}
		limit--
		if err != nil {
			return err
		}
	}
	r.more = r.more || limit == 0
	return nil
}

var errNoRoom = fmt.Errorf("it is in shadow and keeps %d MiB of state, so it follows no more traces", shadowStateLimit>>20)

// gather notes the states that have changed. In shadow, those that find no room are dropped.
func (r *round) gather(w *watch) error {
	all, err := w.checker.Save()
	w.states = slices.DeleteFunc(all, func(s monitor.Saved) bool { return bytes.Equal(s.State, w.recalled[s.Key]) })
	if err != nil || !w.Shadow || len(w.states) == 0 {
		return err
	}
	var used int
	_, err = ledger.Get(r.reader, `SELECT coalesce(sum(length(state)), 0) FROM monitor_states WHERE monitor = ?`, []any{w.id}, &used)
	var dropped *monitor.Saved
	for i, s := range w.states {
		used -= len(w.recalled[s.Key])
		if used+len(s.State) > shadowStateLimit {
			w.states[i].State, dropped = nil, &s
		}
		used += len(w.states[i].State)
	}
	if dropped != nil {
		w.found = append(w.found, monitor.Violation{Namespace: dropped.Namespace, Last: dropped.Last, Err: errNoRoom})
	}
	return err
}

func (w *watch) save(tx *Tx, raise func(*Tx, []Lapse) error) error {
	err := tx.tx.Exec(`REPLACE INTO monitors VALUES (?, ?, ?, ?)`, w.id, w.read, w.installed, w.caughtUp)
	for _, s := range w.states {
		if s.State == nil {
			err = cmp.Or(err, tx.tx.Exec(`DELETE FROM monitor_states WHERE monitor = ? AND key = ?`, w.id, s.Key[:]))
			continue
		}
		var due any
		if !s.Due.IsZero() {
			due = nanos(s.Due)
		}
		err = cmp.Or(err, tx.tx.Exec(`REPLACE INTO monitor_states VALUES (?, ?, ?, ?)`, w.id, s.Key[:], s.State, due))
	}
	var lapses []Lapse
	for _, v := range w.found {
		lapse, recorded, recordErr := w.record(tx, v)
		err = cmp.Or(err, recordErr)
		if recorded && v.Err == nil {
			lapses = append(lapses, lapse)
		}
	}
	if err != nil || len(lapses) == 0 {
		return err
	}
	return raise(tx, lapses)
}

// record appends a violation, unless the events that it is about have been erased.
func (w *watch) record(tx *Tx, v monitor.Violation) (l Lapse, recorded bool, err error) {
	l = Lapse{Monitor: w.Installed, Reason: v.Reason()}
	if l.Event, err = tx.happened(v.Namespace, v.At.Seq); errors.Is(err, ErrNotFound) {
		l.Event, err = tx.happened(v.Namespace, v.Last)
	}
	if errors.Is(err, ErrNotFound) {
		return l, false, nil
	} else if err != nil {
		return l, false, err
	}
	hit := rules.Hit{Program: w.property.Program, Action: rules.Watch, Err: v.Err}
	p := &lapsePayload{Event: l.Event.Gate.Seq, Run: l.Event.Run, Hits: hitPayloads([]rules.Hit{hit}), Shadow: w.Shadow, Reason: l.Reason}
	for _, step := range v.Steps {
		p.Steps = append(p.Steps, step.Seq)
	}
	entry, err := tx.append(v.Namespace, kindLapse, p)
	l.ID = ledger.HitID{Namespace: v.Namespace, Seq: entry.Seq}.String()
	return l, err == nil, err
}
