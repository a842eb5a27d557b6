package statecore

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"

	"github.com/zeebo/blake3"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/secrets/mask"
	"github.com/thymus-network/thymus/statecore/table"
)

// importTable holds, by digest, the name that each imported run was given and
// the outcome that its file gave.
const importTable table.Of[markPayload] = ledger.ImportTable

type Imported struct {
	Runs   int `json:"runs"`
	Events int `json:"events"`
	Known  int `json:"known"` // runs that were there already
}

// Import adds recorded runs to the history, all or none. They are not judged,
// their secrets are masked, and their writes do not become objects. A run that was imported before is
// passed over, one that has grown since gains its new events, and one whose
// file now gives another outcome takes it, unless a person has marked it. A
// different run under a name that is taken gets a suffix.
func (s *Store) Import(ctx context.Context, ns string, runs ...event.Run) (total Imported, err error) {
	prepared := make([]importedRun, len(runs))
	for i, run := range runs {
		if prepared[i], err = s.prepareRun(ns, run); err != nil {
			return total, fmt.Errorf("run %.80q: %w", run.Name, err)
		}
	}
	err = s.Update(ctx, func(tx *Tx) error {
		for _, run := range prepared {
			if err := tx.importRun(ns, run, &total); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return Imported{}, err
	}
	return total, nil
}

type importedRun struct {
	event.Run
	digest string
}

func (s *Store) prepareRun(ns string, run event.Run) (importedRun, error) {
	if run.Name == "" || len(run.Events) == 0 {
		return importedRun{}, ledger.Invalid("a run needs a name and an event")
	}
	if _, err := admissible(ns, event.Event{Op: event.End, Run: run.Name + "@00000000", Outcome: run.Outcome}); err != nil {
		return importedRun{}, err
	}
	// A name taken from the file's is left out, so that a copy is the same run.
	hash := blake3.NewDeriveKey("thymus import v1")
	run.Events = slices.Clone(run.Events)
	var masked mask.Memory
	for i, e := range run.Events {
		a, err := s.admit(ns, e)
		if err != nil {
			return importedRun{}, fmt.Errorf("event %d: %w", i, err)
		}
		if a.masker != nil {
			inClear := mask.NewSearch(a.originals, &masked)
			for earlier := max(0, i-recalled); earlier < i && !inClear.Done(); earlier++ {
				inClear.In(&run.Events[earlier])
			}
			a.Event = a.masker.Agree(a.Event, a.originals, &masked, inClear.Found)
		}
		run.Events[i] = a.Event
		masked.Note(&a.Event)
		_, _ = hash.Write(jsonv.Encode(run.Events[i].Value())) // hashing cannot fail
	}
	return importedRun{run, hex.EncodeToString(hash.Sum(nil)[:16])}, nil
}

func (tx *Tx) importRun(ns string, run importedRun, total *Imported) error {
	key := ns + "/" + run.digest
	before, known, err := importTable.Get(tx, key)
	if err != nil {
		return err
	}
	added := 0
	if known {
		run.Name = before.Run
	} else {
		before.Outcome = event.Unknown
		if run.Name, added, err = tx.addEvents(ns, run); err != nil {
			return err
		}
	}
	total.Events += added
	if added == 0 {
		total.Known++
	} else {
		total.Runs++
	}
	label := &markPayload{Run: run.Name, Outcome: cmp.Or(run.Outcome, event.Unknown)}
	if known && (label.Outcome == before.Outcome || label.Outcome == event.Unknown) {
		return nil
	}
	standing, err := tx.db.Outcome(ns, run.Name)
	if err != nil {
		return err
	}
	if standing == before.Outcome && standing != label.Outcome {
		if err := tx.append(ns, ledger.KindMark, label); err != nil {
			return err
		}
	}
	return importTable.Set(tx, key, *label)
}

// addEvents stores those of a run's events that are new, and returns the name that it goes by.
func (tx *Tx) addEvents(ns string, run importedRun) (name string, added int, _ error) {
	existing, err := tx.Run(ns, run.Name)
	if err != nil && !errors.Is(err, ErrNotFound) {
		return "", 0, err
	}
	if !tx.store.continues(ns, run.Run, existing) {
		run.Name += "@" + run.digest[:8]
		existing = event.Run{}
	}
	fresh := run.Events[min(len(existing.Events), len(run.Events)):]
	return run.Name, len(fresh), tx.appendImported(ns, run.Name, fresh)
}

// continues reports whether run and an earlier import agree as far as both go.
func (s *Store) continues(ns string, run, existing event.Run) bool {
	n := min(len(run.Events), len(existing.Events))
	return slices.EqualFunc(run.Events[:n], existing.Events[:n], func(e, stored event.Event) bool {
		e.Run = stored.Run
		if stored.Gate.Live {
			return false
		}
		if jsonv.Equal(e.Value(), stored.Value()) {
			return true
		}
		// An earlier release may have masked it less, or not at all.
		now, nowErr := s.admit(ns, e)
		then, thenErr := s.admit(ns, stored)
		return nowErr == nil && thenErr == nil && jsonv.Equal(now.Value(), then.Value())
	})
}

func (tx *Tx) appendImported(ns, name string, events []event.Event) error {
	book, err := tx.rules()
	if err != nil {
		return err
	}
	id := ledger.RunID{Namespace: ns, Name: name}
	run, err := tx.store.trails.get(tx.db, id, ledger.End)
	if err != nil {
		return err
	}
	// History should not crowd the runs under way out of memory.
	tx.store.trails.remove(id)
	for _, e := range events {
		e.Run = name
		p := newPayload(e, conditions{})
		if call, awaited := run.Awaiting(e); awaited && e.Op == event.Result {
			p.Answers = call
		}
		if err := tx.appendEvent(ns, p); err != nil {
			return err
		}
		e = p.AsSent()
		run.Add(e, rules.Decision{Action: rules.Allow, Event: e})
		if err := tx.indexCall(ns, &e, book.all); err != nil {
			return err
		}
	}
	return nil
}
