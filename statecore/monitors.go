package statecore

import (
	"context"
	"encoding/hex"

	"github.com/zeebo/blake3"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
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
