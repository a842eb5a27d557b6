package statecore

import (
	"bytes"
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/zeebo/blake3"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/temporal/monitor"
)

// A Lapse is a violation that a monitor has found.
type Lapse struct {
	ID      string // as [View.Violation] takes it
	Monitor Installed
	// Event is the step that it points at.
	Event  event.Event
	Reason string
}

// RunMonitors takes the installed properties over the live events that are new
// to them, and over the deadlines that have passed. A new monitor starts from the
// first entry, so that it knows what is under way, but is silent about what was
// settled before it came.
//
// It runs behind the ledger. What a monitor has found, how far it has read and
// what each trace still owes commit together, along with whatever raise writes
// of one monitor's lapses, so a restart neither loses nor repeats any.
func (s *Store) RunMonitors(ctx context.Context, raise func(*Tx, []Lapse) error) error {
	return s.catchUp(ctx, func(ctx context.Context) (bool, error) { return s.monitorOnce(ctx, raise) })
}

func (s *Store) monitorOnce(ctx context.Context, raise func(*Tx, []Lapse) error) (more bool, _ error) {
	s.shadowing.Lock()
	defer s.shadowing.Unlock()
	// Taken before the view, so that all which arrived by now is in it.
	r := &round{ctx: ctx, now: s.db.Now()}
	if err := s.View(ctx, r.play); err != nil || len(r.changed)+len(r.removed) == 0 {
		return false, err
	}
	return r.more, s.Update(ctx, func(tx *Tx) error {
		for _, id := range r.removed {
			if err := tx.w.RemoveMonitor(id); err != nil {
				return err
			}
		}
		for _, w := range r.changed {
			if err := w.save(tx, raise); err != nil {
				return err
			}
		}
		return nil
	})
}

type installedMonitor struct {
	Installed
	property rules.Reader
	// id changes with anything that makes its stored state unfit, or its lapses count differently.
	id string
}

func newMonitor(r Installed, p *rules.Program, aliases []rules.Alias) installedMonitor {
	identity, _ := jsonv.Marshal([]any{r.Capsule, r.Name, p.Fingerprint(), r.Shadow, r.Namespaces}) // text and a flag
	sum := blake3.Sum256(identity)
	return installedMonitor{r, rules.NewSet(aliases, p).Properties()[0], hex.EncodeToString(sum[:12])}
}

// installedAt returns the position of the entry that gave a monitor its present standing.
func (v View) installedAt(m installedMonitor) (_ int64, err error) {
	var latest int64
	if m.Capsule != "" {
		if latest, err = suspension.Version(v); err != nil {
			return 0, err
		}
	}
	for _, installed := range ruleTables {
		seq, _, err := installed.Latest(v, ruleKey(m.Capsule, m.Name))
		if err != nil {
			return 0, err
		}
		latest = max(latest, seq)
	}
	stamp, err := v.db.Stamp(NodeNamespace, latest)
	return stamp.Position, err
}

const (
	// A group's turn ends after [shadowTurn], or with this many states and lapses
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
	head int64 // the last position

	changed []*watch
	removed []string
	more    bool
}

// A watch is one monitor in one round.
type watch struct {
	installedMonitor
	ledger.Bookmark
	checker  *monitor.Checker
	recalled map[monitor.Key][]byte
	silent   bool

	found  []monitor.Violation
	states []monitor.Saved
}

func (r *round) play(v View) error {
	r.View = v
	book, err := v.sharedRuleBook()
	if err != nil {
		return err
	}
	stored, err := v.db.Bookmarks()
	if err != nil {
		return err
	}
	if r.head, err = v.db.LastPosition(); err != nil {
		return err
	}
	marks := map[string]ledger.Bookmark{}
	for _, mark := range stored {
		marks[mark.Monitor] = mark
	}
	// A group reads the ledger together. One that is catching up, or in shadow,
	// takes no time from the others' turn.
	var groups [4][]*watch
	for _, m := range book.monitors {
		mark, known := marks[m.id]
		delete(marks, m.id)
		if !known {
			mark.Monitor = m.id
			if mark.InstalledAt, err = v.installedAt(m); err != nil {
				return err
			}
		}
		i := 2*ledger.Bit(m.Shadow) + ledger.Bit(!mark.CaughtUp)
		groups[i] = append(groups[i], r.watch(m, mark))
	}
	r.removed = jsonv.Keys(marks)
	for _, group := range groups {
		if err := r.turn(group); err != nil {
			return err
		}
	}
	return nil
}

func (r *round) watch(m installedMonitor, mark ledger.Bookmark) *watch {
	w := &watch{installedMonitor: m, Bookmark: mark, recalled: map[monitor.Key][]byte{}}
	w.checker = monitor.New(m.property, func(v monitor.Violation) {
		if !w.silent {
			w.found = append(w.found, v)
		}
	})
	w.checker.Rearm = true
	w.checker.Recall = func(key monitor.Key) ([]byte, error) {
		state, err := r.db.MonitorState(m.id, key[:])
		w.recalled[key] = state
		return state, err
	}
	return w
}

func writesOf(group []*watch) (n int) {
	for _, w := range group {
		n += w.checker.Held() + len(w.found)
	}
	return n
}

func (r *round) turn(group []*watch) error {
	if len(group) == 0 {
		return nil
	}
	read, err := r.read(group)
	if err != nil {
		return err
	}
	r.more = r.more || read < r.head
	for _, w := range group {
		moved := read > w.Read
		w.Read = max(w.Read, read)
		w.silent = false
		if err := r.finish(w, max(writesInTurn-writesOf(group), 1)); err != nil {
			return fmt.Errorf("monitor %q: %w", w.Name, err)
		}
		if moved || len(w.found)+len(w.states) > 0 {
			r.changed = append(r.changed, w)
		}
	}
	return nil
}

// finish ends a monitor's turn. It may look at as many stored deadlines as room says.
func (r *round) finish(w *watch, room int) error {
	// Until it has read everything, the awaited step may be among the rest.
	if w.Read == r.head {
		w.CaughtUp = true
		if err := r.expire(w, room); err != nil {
			return err
		}
	}
	return r.gather(w)
}

// read shows a group the next entries, and returns the position that it came to.
func (r *round) read(group []*watch) (int64, error) {
	from := slices.MinFunc(group, func(a, b *watch) int { return cmp.Compare(a.Read, b.Read) }).Read
	needCalls := slices.ContainsFunc(group, func(w *watch) bool { return w.property.ReadsResults() })
	started := time.Now()
	for arrival, err := range r.db.Arrivals("", from) {
		if err != nil {
			return 0, err
		}
		if err := r.show(group, &arrival, needCalls); err != nil {
			return 0, err
		}
		if time.Since(started) > shadowTurn || writesOf(group) >= writesInTurn || r.ctx.Err() != nil {
			return arrival.Position, r.ctx.Err()
		}
	}
	return r.head, nil
}

func (r *round) show(group []*watch, arrival *ledger.Arrival, needCalls bool) error {
	e, err := Happening(&arrival.Entry)
	if e == nil || !e.Gate.Live {
		return err
	}
	if needCalls && e.Gate.Answers != 0 {
		call, err := r.happened(e.Namespace, e.Gate.Answers)
		if err != nil && !errors.Is(err, ErrNotFound) {
			return err
		}
		e.Tool, e.Args = call.Tool, call.Args
	}
	for _, w := range group {
		w.silent = arrival.Position < w.InstalledAt
		if arrival.Position > w.Read && w.AppliesIn(e.Namespace) {
			if err := w.checker.Add(e); err != nil {
				return fmt.Errorf("monitor %q: %w", w.Name, err)
			}
		}
	}
	return nil
}

func (v View) happened(ns string, seq int64) (event.Event, error) {
	e, err := v.db.Event(ns, seq)
	return e.Happened(), err
}

// expire looks at the deadlines in memory, and at up to limit of those stored.
func (r *round) expire(w *watch, limit int) error {
	w.checker.Tick(r.now)
	overdue, err := r.db.OverdueTraces(w.id, r.now, limit)
	for _, stored := range overdue {
		var key monitor.Key
		copy(key[:], stored)
		if err := w.checker.Expire(key, r.now); err != nil {
			return err
		}
	}
	r.more = r.more || len(overdue) == limit
	return err
}

var errNoRoom = fmt.Errorf("it is in shadow and keeps %d MiB of state, so it follows no more traces", shadowStateLimit>>20)

// gather notes the states that have changed. In shadow, those that find no room are dropped.
func (r *round) gather(w *watch) error {
	all, err := w.checker.Save()
	w.states = slices.DeleteFunc(all, func(s monitor.Saved) bool { return bytes.Equal(s.State, w.recalled[s.Key]) })
	if err != nil || !w.Shadow || len(w.states) == 0 {
		return err
	}
	used, err := r.db.MonitorBytes(w.id)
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
	if err := tx.w.SaveBookmark(w.Bookmark); err != nil {
		return err
	}
	for _, s := range w.states {
		if err := tx.w.SaveMonitorState(w.id, s.Key[:], s.State, s.Due); err != nil {
			return err
		}
	}
	var lapses []Lapse
	for _, v := range w.found {
		lapse, err := w.record(tx, v)
		if errors.Is(err, ErrNotFound) {
			continue // the events that it is about have been erased
		}
		if err != nil {
			return err
		}
		if v.Err == nil {
			lapses = append(lapses, lapse)
		}
	}
	if len(lapses) == 0 {
		return nil
	}
	return raise(tx, lapses)
}

func (w *watch) record(tx *Tx, v monitor.Violation) (Lapse, error) {
	e, err := tx.happened(v.Namespace, v.At.Seq)
	if errors.Is(err, ErrNotFound) {
		e, err = tx.happened(v.Namespace, v.Last)
	}
	if err != nil {
		return Lapse{}, err
	}
	hit := rules.Hit{Program: w.property.Program, Action: rules.Watch, Err: v.Err}
	p := &lapsePayload{Event: e.Gate.Seq, Run: e.Run, Hits: storedHits([]rules.Hit{hit}), Shadow: w.Shadow, Reason: v.Reason()}
	for _, step := range v.Steps {
		p.Steps = append(p.Steps, step.Seq)
	}
	entry, err := tx.w.Append(v.Namespace, ledger.KindLapse, p)
	id := ledger.HitID{Namespace: v.Namespace, Seq: entry.Seq}
	return Lapse{ID: id.String(), Monitor: w.Installed, Event: e, Reason: p.Reason}, err
}
