package statecore

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"

	"github.com/zeebo/blake3"

	"github.com/thymus-network/thymus/internal/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

// importTable maps the digest of each imported run to the name that it was given.
const importTable Table[string] = "import"

// Imported counts what an import added.
type Imported struct {
	Runs   int `json:"runs"`
	Events int `json:"events"`
	Known  int `json:"known"` // runs that were there already
}

// Import adds recorded runs to the history, all or none. They are not judged,
// and their writes do not become objects. A run that was imported before is
// passed over, and one that has grown since gains its new events. A different
// run under a name that is taken gets a suffix.
func (s *Store) Import(ctx context.Context, ns string, runs ...event.Run) (total Imported, err error) {
	prepared := make([]importedRun, len(runs))
	for i, run := range runs {
		if prepared[i], err = prepare(ns, run); err != nil {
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

func prepare(ns string, run event.Run) (_ importedRun, err error) {
	if run.Name == "" || len(run.Events) == 0 {
		return importedRun{}, fmt.Errorf("%w: a run needs a name and an event", ErrInvalid)
	}
	if _, err := admissible(ns, event.Event{Op: event.End, Run: run.Name + "@00000000", Outcome: run.Outcome}); err != nil {
		return importedRun{}, err
	}
	// A name taken from the file's is left out, so that a copy is the same run.
	hash := blake3.NewDeriveKey("thymus import v1")
	run.Events = slices.Clone(run.Events)
	for i := range run.Events {
		if run.Events[i], err = admissible(ns, run.Events[i]); err != nil {
			return importedRun{}, fmt.Errorf("event %d: %w", i, err)
		}
		_, _ = hash.Write(jsonv.Encode(run.Events[i].Value())) // hashing cannot fail
	}
	return importedRun{run, hex.EncodeToString(hash.Sum(nil)[:16])}, nil
}

func (tx *Tx) importRun(ns string, run importedRun, total *Imported) error {
	key := ns + "/" + run.digest
	if known, err := importTable.Has(tx.View, key); known || err != nil {
		total.Known++
		return err
	}
	existing, err := tx.Run(ns, run.Name)
	if err != nil && !errors.Is(err, ErrNotFound) {
		return err
	}
	if !continues(run.Run, existing) {
		run.Name, existing = run.Name+"@"+run.digest[:8], event.Run{}
	}
	if len(run.Events) <= len(existing.Events) {
		total.Known++
		return nil
	}
	outcome, err := tx.appendImported(ns, run.Name, run.Events[len(existing.Events):])
	if err == nil && run.Outcome != outcome && (run.Outcome == event.OK || run.Outcome == event.Failed) && len(existing.Events) == 0 {
		_, err = tx.append(ns, kindMark, &markPayload{Run: run.Name, Outcome: run.Outcome})
	}
	if err != nil {
		return err
	}
	total.Runs, total.Events = total.Runs+1, total.Events+len(run.Events)-len(existing.Events)
	return importTable.Set(tx, key, run.Name)
}

// continues reports whether run and an earlier import agree as far as both go.
func continues(run, existing event.Run) bool {
	n := min(len(run.Events), len(existing.Events))
	return slices.EqualFunc(run.Events[:n], existing.Events[:n], func(e, stored event.Event) bool {
		e.Run = stored.Run
		return !stored.Gate.Live && jsonv.Equal(e.Value(), stored.Value())
	})
}

// appendImported returns the last outcome that the events themselves gave.
func (tx *Tx) appendImported(ns, name string, events []event.Event) (outcome event.Outcome, err error) {
	book, err := tx.rules()
	if err != nil {
		return "", err
	}
	run, err := tx.store.trails.get(tx.View, ns, name, wholeRun)
	if err != nil {
		return "", err
	}
	// History should not crowd the runs under way out of memory.
	tx.store.trails.runs.Remove(runID{ns, name})
	for _, e := range events {
		e.Run = name
		p := &eventPayload{Sent: e}
		if call, awaited := run.Awaiting(e); awaited && e.Op == event.Result {
			p.Answers = call.Gate.Seq
		}
		entry, err := tx.append(ns, kindEvent, p)
		if err != nil {
			return "", err
		}
		e, _ = p.decided(entry.Seq)
		run.Record(e, rules.Decision{Action: rules.Allow, Event: e})
		if err := tx.fileCall(ns, &e, book.all); err != nil {
			return "", err
		}
		if e.Outcome != "" {
			outcome = e.Outcome
		}
	}
	return outcome, nil
}
