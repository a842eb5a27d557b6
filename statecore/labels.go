package statecore

import (
	"context"
	"errors"

	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
)

// MaxLabels is how many outcomes go in one transaction, which the gate waits for.
const MaxLabels = 1000

// A Label is a run's outcome, from a rating or an evaluation.
type Label struct {
	Run     string        `json:"run"`
	Outcome event.Outcome `json:"outcome"`
}

// Labelled says what has become of some labels.
type Labelled struct {
	Changed   int `json:"changed"`
	Unchanged int `json:"unchanged"`
	// Kept counts the runs that a person has marked otherwise.
	Kept int `json:"kept"`
	// Missing names the runs that are not in the history.
	Missing []string `json:"missing"`
}

// Label sets the outcomes of many runs, all or none. A label overrules what the agent has
// said or will say, and an earlier label, but not a person's [Store.Mark]. With no namespace,
// each run is looked for in all. With liveOnly, imported runs count as missing.
func (s *Store) Label(ctx context.Context, ns string, labels []Label, liveOnly bool) (Labelled, error) {
	if len(labels) > MaxLabels {
		return Labelled{}, ledger.Invalid("at most %d outcomes can be sent at once", MaxLabels)
	}
	return writeAndWait(ctx, s, func(tx *Tx) (Labelled, error) {
		total := Labelled{Missing: []string{}}
		for _, label := range labels {
			if err := tx.label(ns, label, liveOnly, &total); err != nil {
				return total, err
			}
		}
		return total, nil
	})
}

func (tx *Tx) label(ns string, label Label, liveOnly bool, total *Labelled) error {
	outcome, err := event.ParseOutcome(string(label.Outcome))
	if err != nil {
		return ledger.Invalid("run %.80q: %w", label.Run, err)
	}
	ns, err = tx.db.Locate(ns, label.Run)
	if err == nil && liveOnly {
		err = tx.checkLive(ns, label.Run)
	}
	if errors.Is(err, ErrNotFound) {
		total.Missing = append(total.Missing, label.Run)
		return nil
	}
	if err != nil {
		return err
	}
	mark, err := tx.db.StandingMark(ns, label.Run)
	switch {
	case err != nil:
		return err
	case mark.Outcome == outcome:
		total.Unchanged++
		return nil
	case mark.Personal:
		total.Kept++
		return nil
	}
	total.Changed++
	return tx.append(ns, ledger.KindMark, &markPayload{Run: label.Run, Outcome: outcome})
}

// checkLive goes by a run's first event.
func (v View) checkLive(ns, run string) error {
	for first, err := range v.db.RunPage(ns, run, 0, 1) {
		if err != nil || first.Decision != "" {
			return err
		}
	}
	return ErrNotFound
}
