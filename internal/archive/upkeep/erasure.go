package upkeep

import (
	"context"
	"errors"
	"time"

	"github.com/thymus-network/thymus/internal/archive/backup"
	"github.com/thymus-network/thymus/internal/archive/dump"
	"github.com/thymus-network/thymus/internal/archive/replica"
	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/snapshot/mirror"
)

// Erased is what an erasure did in the store, and where else the payloads still are.
type Erased struct {
	statecore.Erased
	Copies []MissedCopy `json:"copies,omitempty"`
	// OnServer is set if the ledger is on PostgreSQL, whose own copies are out of reach.
	OnServer bool `json:"on_server,omitempty"`
}

// A MissedCopy is a copy that an erasure could not reach. It has one of LockedUntil and Error.
type MissedCopy struct {
	Where       string    `json:"where"`
	LockedUntil time.Time `json:"locked_until,omitzero"`
	Error       string    `json:"error,omitempty"`
}

// Erase is [statecore.Store.Erase] that also reaches the node's copies of its ledger.
func (k *Keeper) Erase(ctx context.Context, e statecore.Erasure) (Erased, error) {
	erased, err := k.store.Erase(ctx, e)
	if err != nil {
		return Erased{Erased: erased}, err
	}
	return k.followUp(ctx, erased)
}

// followUp takes an erasure to the copies that can be changed, and names the others.
func (k *Keeper) followUp(ctx context.Context, erased statecore.Erased) (Erased, error) {
	done := Erased{Erased: erased, OnServer: k.store.Term() != nil}
	copies, err := replica.Copies(k.store, k.Mirrors())
	if err != nil {
		return done, err
	}
	for _, c := range copies {
		if !c.LockedUntil.IsZero() && c.Has(erased) {
			done.Copies = append(done.Copies, MissedCopy{Where: c.Mirror, LockedUntil: c.LockedUntil})
		}
	}
	// Even if this erasure found nothing, an earlier one may have missed a copy.
	if !erased.DryRun {
		done.Copies = append(done.Copies, k.purge(ctx, copies, erased)...)
	}
	return done, ctx.Err()
}

// purge takes all that has been erased out of the copies that have no lock, and returns those where it failed.
// A former mirror may be long gone, so it is missed only if it had some of the latest erasure.
func (k *Keeper) purge(ctx context.Context, copies []replica.Copy, latest statecore.Erased) (missed []MissedCopy) {
	dir := datadir.Dir(k.store.Dir())
	if err := errors.Join(dump.Purge(ctx, k.store), backup.RemoveLeftovers(dir)); err != nil {
		missed = append(missed, MissedCopy{Where: string(dir), Error: err.Error()})
	}
	for _, c := range copies {
		if !c.LockedUntil.IsZero() {
			continue
		}
		if err := k.purgeMirror(ctx, c); err != nil && (c.Configured || c.Has(latest)) {
			missed = append(missed, MissedCopy{Where: c.Mirror, Error: err.Error()})
		}
	}
	return missed
}

func (k *Keeper) purgeMirror(ctx context.Context, c replica.Copy) error {
	erasures, err := statecore.ReadLedger(ctx, k.store, ledger.Reader.CountErasures)
	if err != nil || erasures == c.Purged {
		return err
	}
	m, err := mirror.Open(c.Mirror)
	if err != nil {
		return err
	}
	// One that the operator has emptied is not filled again for an erasure's sake.
	if empty, err := replica.IsEmpty(ctx, m); empty || err != nil {
		return err
	}
	_, err = k.push(ctx, m, false)
	return err
}

// finishErasures is for the background. It completes an erasure that a crash or a long
// read cut short, or that a program made through the store, and warns of a copy that it missed.
func (k *Keeper) finishErasures() func(context.Context) error {
	var finished int64
	return func(ctx context.Context) error {
		if err := k.store.Scrub(ctx); err != nil {
			return err
		}
		erasures, err := statecore.ReadLedger(ctx, k.store, ledger.Reader.CountErasures)
		if err != nil || erasures == finished {
			return err
		}
		if err := k.purgeOrWarn(ctx, statecore.Erased{}); err != nil {
			return err
		}
		finished = erasures
		return nil
	}
}

func (k *Keeper) purgeOrWarn(ctx context.Context, latest statecore.Erased) error {
	copies, err := replica.Copies(k.store, k.Mirrors())
	if err != nil {
		return err
	}
	for _, missed := range k.purge(ctx, copies, latest) {
		message := "what was erased may still be in " + missed.Where + ": " + missed.Error
		if err := k.warn(ctx, "erasure", message); err != nil {
			return err
		}
	}
	return nil
}
