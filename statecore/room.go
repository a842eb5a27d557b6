package statecore

import (
	"context"
	"time"

	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/table"
)

// A Bound keeps a ledger from growing for ever with what nobody will ask for. The zero Bound is none.
type Bound struct {
	// ResultBytes is how much tools' results may take, as they are stored. While it is
	// set, objects are also erased once they have been expired for [ExpiredGrace].
	ResultBytes int64 `json:"result_bytes"`
}

// LaptopBound is that of a new data directory for coding agents.
var LaptopBound = Bound{ResultBytes: 512 << 20}

const (
	// ExpiredGrace leaves time to find out what an object was, and to put a wrong clock right.
	ExpiredGrace = 7 * 24 * time.Hour
	// trimmedShare of the bound is left by a pass, so that the next is not soon.
	trimmedShare = 0.8

	boundKey = "ledger"
)

const bounds table.Of[Bound] = "bound"

func (v View) Bound() (Bound, error) {
	b, _, err := bounds.Get(v, boundKey)
	return b, err
}

// SetBound sets one, for a caller of [Store.ApplyBound] to apply.
func (tx *Tx) SetBound(b Bound) error {
	if b.ResultBytes < 0 {
		return ledger.Invalid("a bound cannot be negative")
	}
	return bounds.Set(tx, boundKey, b)
}

// BoundIfNew sets [LaptopBound], unless an agent has used the ledger or its operator has chosen.
func (tx *Tx) BoundIfNew() error {
	chosen, err := bounds.Has(tx, boundKey)
	if chosen || err != nil {
		return err
	}
	if used, err := tx.db.Namespaces(2); len(used) > 0 || err != nil {
		return err
	}
	return tx.SetBound(LaptopBound)
}

// A Usage is how much the results up to a position take, or at least no less than that.
type Usage struct {
	Position int64 `json:"position"`
	Bytes    int64 `json:"bytes"`
}

// UsageSince returns it as it is now. That costs only what has come meanwhile.
func (v View) UsageSince(u Usage) (Usage, error) {
	last, err := v.db.LastPosition()
	if u.Position > last {
		u = Usage{} // it is of a later ledger than this one, which was restored
	}
	for result, err := range v.db.ResultsAfter(u.Position) {
		if err != nil {
			return u, err
		}
		u.Bytes += result.Bytes
	}
	return Usage{last, u.Bytes}, err
}

// ApplyBound erases the oldest results until the rest are well within a bound, and returns what those take.
// It spares, and does not count, those before a violation in their run, and those of a run that has failed or has an incident.
func (s *Store) ApplyBound(ctx context.Context, b Bound, dryRun bool) (erased Erased, left Usage, err error) {
	erased, err = s.erase(ctx, Erasure{Reason: "the bound on results", DryRun: dryRun, cause: ledger.ForRoom},
		func(v View) (chosen selection, err error) {
			chosen, left, err = v.pastBound(b)
			return chosen, err
		})
	return erased, left, err
}

func (v View) pastBound(b Bound) (chosen selection, left Usage, err error) {
	if left.Position, err = v.db.LastPosition(); err != nil || b.ResultBytes == 0 {
		return nil, left, err
	}
	isSpared, err := v.sparing()
	if err != nil {
		return nil, left, err
	}
	chosen = selection{}
	var total int64
	for result, err := range v.db.ResultsAfter(0) {
		if err != nil {
			return nil, left, err
		}
		if spared, err := isSpared(result); err != nil {
			return nil, left, err
		} else if spared {
			continue
		}
		if total += result.Bytes; float64(total) <= trimmedShare*float64(b.ResultBytes) {
			left.Bytes = total
		} else {
			chosen[result.Namespace] = append(chosen[result.Namespace], result.Seq)
		}
	}
	if total <= b.ResultBytes {
		return nil, Usage{left.Position, total}, nil
	}
	return chosen, left, nil
}

func (v View) sparing() (isSpared func(ledger.StoredResult) (bool, error), _ error) {
	violations, err := v.db.LastViolations()
	whole := map[ledger.RunID]bool{}
	return func(result ledger.StoredResult) (bool, error) {
		run := ledger.RunID{Namespace: result.Namespace, Name: result.Run}
		if _, known := whole[run]; !known {
			outcome, err := v.db.Outcome(run.Namespace, run.Name)
			if err != nil {
				return false, err
			}
			notes, err := v.db.NotesOnRun(run.Namespace, run.Name)
			if err != nil {
				return false, err
			}
			whole[run] = outcome == event.Failed || len(notes) > 0
		}
		return whole[run] || result.Seq < int64(violations[run]), nil
	}, err
}

// SweepExpired erases the objects that have been expired for [ExpiredGrace] by a time, with their earlier versions.
func (s *Store) SweepExpired(ctx context.Context, now time.Time, dryRun bool) (Erased, error) {
	return s.erase(ctx, Erasure{Reason: "expired", DryRun: dryRun, cause: ledger.ForRoom}, func(v View) (selection, error) {
		puts, err := v.db.ExpiredBefore(now.Add(-ExpiredGrace))
		chosen := selection{}
		for _, put := range puts {
			chosen[put.Namespace] = append(chosen[put.Namespace], put.Seq)
		}
		return chosen, err
	})
}
