package immune

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/base/shrink"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/repro/learn"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/table"
)

const (
	// confirmations has the values that a person has let go, by network and value.
	confirmations table.Of[bool] = "confirmed-value"
	// tracedValues has, by CID, what a draft spells out of runs that are not in the history.
	tracedValues table.Of[[]string] = "traced-values"
)

func confirmationKey(network, value string) string { return network + "/" + strings.ToLower(value) }

// An UnconfirmedError refuses a capsule that spells out values from the node's runs.
// It wraps [ErrRefused].
type UnconfirmedError struct{ Values []string }

func (e *UnconfirmedError) Error() string {
	var flags []string
	for _, value := range e.Values {
		flags = append(flags, "--confirm", value)
	}
	return fmt.Sprintf("%v: its rule, message or title has %s from this node's runs; reword it or, if that may leave, publish it with: %s",
		ErrRefused, term.Quoted(e.Values), term.Command(flags...))
}

func (*UnconfirmedError) Unwrap() error { return ErrRefused }

// KeepTraced is for a draft that was built from runs outside the history. It notes
// what [learn.Disclosed] has found in those, to be confirmed like the history's own values.
func (s *System) KeepTraced(ctx context.Context, cid string, values []string) error {
	if len(values) == 0 {
		return nil
	}
	return s.Store.Update(ctx, func(tx *statecore.Tx) error { return tracedValues.Set(tx, cid, values) })
}

// Unconfirmed returns the values from this node's runs that a capsule's title and
// rules spell out, and that no person has yet confirmed for all of some networks.
// It reads the whole history.
func (s *System) Unconfirmed(ctx context.Context, sealed *capsule.Sealed, to ...registry.Network) ([]string, error) {
	return statecore.Read(ctx, s.Store, func(v statecore.View) ([]string, error) {
		recorded, err := learn.Disclosed(sealed.Capsule.Title, sealed.Programs.All(), allRuns(v))
		if err != nil {
			return nil, err
		}
		traced, _, err := tracedValues.Get(v, sealed.CID)
		if err != nil {
			return nil, err
		}
		open := []string{}
		for _, value := range shrink.Distinct(append(recorded, traced...)) {
			confirmed, err := isConfirmed(v, value, to)
			if err != nil {
				return nil, err
			}
			if !confirmed {
				open = append(open, value)
			}
		}
		return open, nil
	})
}

// isConfirmed takes a value that may go to the public network as fit for any.
func isConfirmed(v statecore.View, value string, to []registry.Network) (bool, error) {
	public, err := confirmations.Has(v, confirmationKey(registry.Public, value))
	if public || err != nil {
		return public, err
	}
	for _, n := range to {
		if confirmed, err := confirmations.Has(v, confirmationKey(n.ID, value)); !confirmed || err != nil {
			return false, err
		}
	}
	return len(to) > 0, nil
}

func allRuns(v statecore.View) iter.Seq2[event.Run, error] {
	return func(yield func(event.Run, error) bool) {
		listed, err := v.Ledger().Runs()
		if err != nil {
			yield(event.Run{}, err)
			return
		}
		for _, info := range listed {
			if !yield(v.Run(info.Namespace, info.Name)) {
				return
			}
		}
	}
}

// confirm refuses a capsule unless each value that it spells out has been confirmed
// before or is confirmed now, which it remembers.
func (s *System) confirm(ctx context.Context, sealed *capsule.Sealed, confirmed, to []string) error {
	networks, err := s.Registry.Destinations(ctx, sealed.Label(), to...)
	if err != nil {
		return err
	}
	open, err := s.Unconfirmed(ctx, sealed, networks...)
	if err != nil || len(open) == 0 {
		return err
	}
	missing := slices.DeleteFunc(slices.Clone(open), func(value string) bool {
		return slices.ContainsFunc(confirmed, func(given string) bool { return strings.EqualFold(given, value) })
	})
	if len(missing) > 0 {
		return &UnconfirmedError{Values: missing}
	}
	return s.Store.Update(ctx, func(tx *statecore.Tx) error {
		for _, n := range networks {
			for _, value := range open {
				if err := confirmations.Set(tx, confirmationKey(n.ID, value), true); err != nil {
					return err
				}
			}
		}
		return nil
	})
}
