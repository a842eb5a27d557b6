package statecore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/thymus-network/thymus/statecore/actor"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/secrets/mask"
)

// decideUnstored answers for an event that has met a failure. If it is a call that could not be stored,
// the rules are still asked: judging takes no write, and a stop that cannot be stored is still a stop.
// Anything else gets the failure.
func (s *Store) decideUnstored(ctx context.Context, ns string, call event.Event, assume []Assumption, failure error) (Decision, error) {
	if call.Op != event.Call || !errors.Is(failure, ErrNotStored) {
		return Decision{}, failure
	}
	d, err := s.advise(ctx, ns, call, assume)
	if err != nil || d.Action == rules.Allow {
		return Decision{}, failure
	}
	return Decision{Decision: d}, nil
}

// Advise judges a call by the rules in a directory that cannot be written to, or whose
// holder does not answer. It takes no lock, and changes nothing. The decision is allow
// or deny, as a call that is not recorded can be neither held nor mended.
func Advise(ctx context.Context, dir, ns string, call event.Event) (rules.Decision, error) {
	if !Exists(dir) {
		return rules.Decision{}, fmt.Errorf("%w in %s", ErrNoStore, dir)
	}
	db, err := ledger.OpenToRead(ctx, filepath.Join(dir, ledgerFile))
	if err != nil {
		return rules.Decision{}, err
	}
	defer db.Close()
	s := newStore(dir)
	s.db = db
	return s.Advise(ctx, ns, call)
}

// Advise is the same for a store that is open, perhaps only to read.
func (s *Store) Advise(ctx context.Context, ns string, call event.Event) (rules.Decision, error) {
	return s.advise(ctx, ns, call, nil)
}

// advise is [Tx.judge] for a reader.
func (s *Store) advise(ctx context.Context, ns string, call event.Event, assume []Assumption) (rules.Decision, error) {
	masker, err := s.masker()
	if err != nil {
		masker = mask.Throwaway()
	}
	if call, err = admissible(ns, call); err != nil {
		return rules.Decision{}, err
	}
	if call, err = call.Unwrapped(); err != nil {
		return rules.Decision{}, err
	}
	a := arrival{masker: masker}
	a.Event, a.originals = masker.Event(call)
	a.Time = cmp.Or(a.Time, s.db.Now().UTC())
	a.Gate = event.GateRecord{Seq: ledger.End, Live: true, Afresh: true}

	d, err := Read(ctx, s, func(v View) (rules.Decision, error) {
		stopped, err := v.readFailSafes()
		if err != nil {
			return rules.Decision{}, err
		}
		if refusal := stopped.refusal(ns, newPayload(a.Event, conditions{}), actor.Of(ctx)); refusal != "" {
			return denied(call, refusal).Decision, nil
		}
		if changed, err := v.changedSince(ns, assume); err != nil || len(changed) > 0 {
			return denied(call, staleMessage).Decision, err
		}
		// The writer's rules and runs are its own.
		book, err := v.bookOf(nil, new(compiler), ruleTable)
		if err != nil {
			return rules.Decision{}, err
		}
		trail, err := readTrail(v.db, ledger.RunID{Namespace: ns, Name: a.Run}, ledger.End)
		if err != nil {
			return rules.Decision{}, err
		}
		run := v.lookBack(ns, trail, nil)
		masked, err := v.maskAgainst(ns, a, book.all, run)
		if err != nil {
			return rules.Decision{}, err
		}
		d, _, err := v.judgeAllowing(setFor(book.enforced, ns), masked, run.Trail, ns)
		return d, err
	})
	if d.Action == rules.Ask || d.Action == rules.Patch {
		d.Action = rules.Deny
		d.Message += " Thymus cannot record calls just now, so it can neither hold this one for a person nor mend it."
	}
	d.Event = call
	return d, err
}
