package migrate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
)

// A Part is as much of a source as one transaction takes.
type Part struct {
	Changes    []Change                   `json:"changes"`
	Invariants map[string]json.RawMessage `json:"invariants"`
}

type Migrated struct {
	Versions   int `json:"versions"`
	Deletes    int `json:"deletes"`
	Invariants int `json:"invariants"`

	Known    int       `json:"known"`    // there already
	Outdated int       `json:"outdated"` // older than their object's last version here
	Unneeded int       `json:"unneeded"` // deletes with no version to remove
	Erased   int       `json:"erased"`   // of an object that has been erased here
	Refused  []Refused `json:"refused"`
}

// Refused names a change that this store cannot take or, with no ID, an invariant spec.
type Refused struct {
	Namespace string `json:"ns"`
	ID        string `json:"id,omitempty"`
	Reason    string `json:"reason"`
}

func (r Refused) String() string {
	if r.ID == "" {
		return fmt.Sprintf("the invariants of %.80q: %s", r.Namespace, r.Reason)
	}
	return fmt.Sprintf("object %.80q of %.80q: %s", r.ID, r.Namespace, r.Reason)
}

func (m *Migrated) Add(more Migrated) {
	m.Versions += more.Versions
	m.Deletes += more.Deletes
	m.Invariants += more.Invariants
	m.Known += more.Known
	m.Outdated += more.Outdated
	m.Unneeded += more.Unneeded
	m.Erased += more.Erased
	m.Refused = append(m.Refused, more.Refused...)
}

func Apply(ctx context.Context, store *statecore.Store, p Part) (Migrated, error) {
	m := migration{timelines: map[[2]string][]ledger.Version{}}
	err := store.Update(ctx, func(tx *statecore.Tx) error {
		for _, c := range p.Changes {
			if err := m.unlessRefused(c.Namespace, c.ID, m.restore(tx, c)); err != nil {
				return err
			}
		}
		for _, ns := range jsonv.Keys(p.Invariants) {
			if err := m.unlessRefused(ns, "", m.setInvariants(tx, ns, p.Invariants[ns])); err != nil {
				return err
			}
		}
		return nil
	})
	return m.Migrated, err
}

type migration struct {
	Migrated
	timelines map[[2]string][]ledger.Version // by namespace and id, in order of time
}

// unlessRefused lists an error that is the record's own fault, and returns any other.
func (m *migration) unlessRefused(ns, id string, err error) error {
	ownFault := errors.Is(err, statecore.ErrInvalid) || errors.Is(err, event.ErrTooLarge)
	if !ownFault || errors.Is(err, statecore.ErrNotStored) {
		return err
	}
	m.Refused = append(m.Refused, Refused{Namespace: ns, ID: id, Reason: err.Error()})
	return nil
}

func (m *migration) restore(tx *statecore.Tx, c Change) error {
	w, err := c.Write()
	if err != nil {
		return fmt.Errorf("%w: %w", statecore.ErrInvalid, err)
	}
	erasedUntil, err := tx.ErasedUntil(c.Namespace, c.ID)
	if err != nil {
		return err
	}
	if !c.Time.After(erasedUntil) {
		m.Erased++
		return nil
	}
	key := [2]string{c.Namespace, c.ID}
	timeline, read := m.timelines[key]
	if !read {
		if err := tx.NoteMigration(c.Namespace); err != nil {
			return err
		}
		if timeline, err = tx.Ledger().Versions(c.Namespace, c.ID, ledger.End, 0); err != nil {
			return err
		}
		// AgentState's clock may have been ahead of this one.
		slices.SortFunc(timeline, func(a, b ledger.Version) int { return a.Time.Compare(b.Time) })
		m.timelines[key] = timeline
	}
	place, known := slices.BinarySearchFunc(timeline, c.Time, func(at ledger.Version, t time.Time) int {
		return at.Time.Compare(t)
	})
	switch {
	case known:
		m.Known++
		return nil
	case place < len(timeline):
		m.Outdated++
		return nil
	case c.Delete && (place == 0 || timeline[place-1].Op == event.Delete):
		m.Unneeded++
		return nil
	}
	if err := tx.Restore(c.Namespace, w); err != nil {
		return err
	}
	m.timelines[key] = append(timeline, ledger.Version{Time: c.Time, Op: w.Event.Op})
	if c.Delete {
		m.Deletes++
	} else {
		m.Versions++
	}
	return nil
}

func (c Change) Write() (statecore.Write, error) {
	// The ledger counts nanoseconds in 64 bits.
	if year := c.Time.Year(); c.ID == "" || year < 1970 || year > 2261 {
		return statecore.Write{}, errors.New("an object needs an id, and a time in the years 1970 to 2261")
	}
	if c.Delete {
		return statecore.Write{Event: event.Event{Op: event.Delete, ID: c.ID, Time: c.Time}}, nil
	}
	body, err := jsonv.Decode(c.Body)
	return statecore.Write{
		Event: event.Event{Op: event.Put, Type: c.Type, ID: c.ID, Time: c.Time, Body: body, Tags: c.Tags},
		Meta:  ledger.Meta{TTL: c.TTL, Parents: c.Parents, Cause: c.Cause},
	}, err
}

func (m *migration) setInvariants(tx *statecore.Tx, ns string, text json.RawMessage) error {
	spec, err := jsonv.Decode(text)
	if err != nil {
		return fmt.Errorf("%w: %w", statecore.ErrInvalid, err)
	}
	standing, found, err := tx.Invariants(ns)
	switch {
	case err != nil:
		return err
	case found && jsonv.Equal(standing, spec):
		m.Known++
	case found:
		m.Refused = append(m.Refused, Refused{Namespace: ns, Reason: "the namespace has another spec here, which is kept"})
	default:
		if err := tx.SetInvariants(ns, spec); err != nil {
			return err
		}
		m.Invariants++
	}
	return nil
}
