package statecore

import (
	"cmp"
	"context"
	"encoding/hex"
	"time"

	"github.com/zeebo/blake3"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/worker"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/internal/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/table"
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
	for {
		started := time.Now()
		if more, err := s.monitorOnce(ctx, raise); !more || err != nil {
			return err
		}
		if s.Busy() && !worker.Sleep(ctx, 4*time.Since(started)) {
			return ctx.Err()
		}
	}
}

func (s *Store) monitorOnce(ctx context.Context, raise func(*Tx, []Lapse) error) (more bool, _ error) {
	s.shadowing.Lock()
	defer s.shadowing.Unlock()
	// Taken before the view, so that all which arrived by now is in it.
	r := &round{ctx: ctx, now: s.now()}
	if err := s.View(ctx, r.play); err != nil || len(r.changed)+len(r.removed) == 0 {
		return false, err
	}
	return r.more, s.Update(ctx, func(tx *Tx) (err error) {
		for _, id := range r.removed {
			err = cmp.Or(err, tx.tx.Exec(`DELETE FROM monitors WHERE id = ?`, id), tx.tx.Exec(`DELETE FROM monitor_states WHERE monitor = ?`, id))
		}
		for _, w := range r.changed {
			err = cmp.Or(err, w.save(tx, raise))
		}
		return err
	})
}

// An installedMonitor is an installed property.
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

// A bookmark is a monitor's place, as rowids of entries.
type bookmark struct {
	read, installed int64
	caughtUp        bool // it has reached the head once
}

func (v View) bookmarks() (map[string]bookmark, error) {
	all := map[string]bookmark{}
	var id string
	var b bookmark
	for err := range ledger.Rows(v.reader, `SELECT id, read, installed, caught_up FROM monitors`, nil, &id, &b.read, &b.installed, &b.caughtUp) {
		if err != nil {
			return nil, err
		}
		all[id] = b
	}
	return all, nil
}

// installedAt returns the rowid of the entry that gave a monitor its present standing.
func (v View) installedAt(m installedMonitor) (rowid int64, _ error) {
	var latest int64
	for _, installed := range []table.Of[Installed]{ruleTable, behindTable} {
		seq, _, err := installed.Latest(v, ruleKey(m.Capsule, m.Name))
		latest = max(latest, seq)
		if err != nil {
			return 0, err
		}
	}
	if m.Capsule != "" {
		seq, err := suspension.Version(v)
		latest = max(latest, seq)
		if err != nil {
			return 0, err
		}
	}
	_, err := ledger.Get(v.reader, `SELECT rowid FROM entries WHERE ns = ? AND seq = ?`, []any{NodeNamespace, latest}, &rowid)
	return rowid, err
}
