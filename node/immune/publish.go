package immune

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/base/shrink"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/repro/learn"
	"github.com/thymus-network/thymus/sanitize"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/table"
)

// Publish offers a signed document to networks, which it returns. A capsule may
// come from anywhere, so it is scanned for secrets first. One that spells out
// values from the node's runs is refused with an [UnconfirmedError].
func (s *System) Publish(ctx context.Context, envelope []byte, to ...string) (capsule.Document, []registry.Network, error) {
	return s.PublishConfirmed(ctx, envelope, nil, to...)
}

// PublishConfirmed is [System.Publish] with the values that a person has confirmed.
// They need no confirming again for the same networks.
func (s *System) PublishConfirmed(
	ctx context.Context, envelope []byte, confirmed []string, to ...string,
) (capsule.Document, []registry.Network, error) {
	d, err := capsule.OpenDocument(envelope)
	if err != nil {
		return nil, nil, err
	}
	if sealed, isCapsule := d.(*capsule.Sealed); isCapsule {
		if err := checkOutgoing(sanitize.New(sealed.Programs.All()...), sealed); err != nil {
			return nil, nil, err
		}
		// A draft from before a rotation counts only with the new key's signature.
		if s.HasKey(sealed.Capsule.Publisher) {
			if d, err = capsule.Cosign(d, s.key()); err != nil {
				return nil, nil, err
			}
		}
		if len(to) == 0 {
			to = s.settings.PublishTo
		}
		if err := s.confirm(ctx, sealed, confirmed, to); err != nil {
			return nil, nil, err
		}
	}
	networks, err := s.Registry.Publish(ctx, d, to...)
	return d, networks, err
}

// Destinations returns the networks that [System.Publish] would offer a capsule to.
func (s *System) Destinations(ctx context.Context, sealed *capsule.Sealed, to ...string) ([]registry.Network, error) {
	return s.destinations(ctx, sealed.Label(), to)
}

// DestinationsOfNew is [System.Destinations] for a capsule that has gone nowhere yet.
func (s *System) DestinationsOfNew(ctx context.Context, to ...string) ([]registry.Network, error) {
	return s.destinations(ctx, capsule.Label{Kind: capsule.KindCapsule}, to)
}

func (s *System) destinations(ctx context.Context, l capsule.Label, to []string) ([]registry.Network, error) {
	if len(to) == 0 {
		to = s.settings.PublishTo
	}
	return s.Registry.Destinations(ctx, l, to...)
}

// Import takes in documents that came by file, and passes them on to the network named by to, if any.
// With private, they are a private network's. It also returns the reason for each that it refuses.
func (s *System) Import(
	ctx context.Context, envelopes [][]byte, to string, private bool,
) (none registry.Taken, refused []string, err error) {
	var network registry.Network
	switch {
	case to != "" && s.Registry.NeedsSignOff():
		return none, nil, fmt.Errorf("%w: sign_off is set, so each capsule has to be signed and published by itself", registry.ErrUnfit)
	case to != "":
		if network, err = s.Registry.Network(ctx, to); err != nil {
			return none, nil, err
		}
	case private:
		network.ID = registry.Private
	}
	var docs []capsule.Document
	for _, envelope := range envelopes {
		doc, err := capsule.OpenDocument(envelope)
		if doc == nil {
			refused = append(refused, err.Error())
			continue
		}
		// The node's own capsules are passed on under the terms of publishing, if this release can read their rules.
		if sealed, isCapsule := doc.(*capsule.Sealed); isCapsule && err == nil && to != "" && sealed.Capsule.Publisher == s.ID() {
			values, err := s.Unconfirmed(ctx, sealed, network)
			if err != nil {
				return none, nil, err
			}
			if len(values) > 0 {
				refused = append(refused, (&UnconfirmedError{Values: values}).Error())
				continue
			}
		}
		docs = append(docs, doc)
	}
	taken, err := s.Registry.Import(ctx, network.ID, docs...)
	return taken, refused, err
}

// Revoke retracts one of this node's capsules, here and wherever it has gone.
func (s *System) Revoke(ctx context.Context, cid string) (*capsule.Revocation, []registry.Network, error) {
	stored, err := s.Registry.Get(ctx, cid)
	if err != nil {
		return nil, nil, err
	}
	key, err := s.keyOf(stored.Publisher)
	if err != nil {
		return nil, nil, fmt.Errorf("%w: only its publisher can revoke a capsule; reject it to stop using it here", registry.ErrUnfit)
	}
	revocation, err := capsule.Revoke(stored.CID, key)
	if err != nil {
		return nil, nil, err
	}
	networks, err := s.Registry.Publish(ctx, revocation)
	return revocation, networks, err
}

// attempts remembers, by fingerprint, the last violation that automatic publishing tried.
const attempts table.Of[attempt] = "auto-publish"

type attempt struct {
	Count int    `json:"count"` // violations at the time
	CID   string `json:"cid,omitempty"`
}

// autoPublish publishes each failure once. After a refusal it tries again each
// time that the violations have doubled, as a later one may build.
func (s *System) autoPublish(ctx context.Context, log *slog.Logger) error {
	due, err := statecore.Read(ctx, s.Store, dueForPublishing)
	if err != nil {
		return err
	}
	for _, c := range due {
		outcome := attempt{Count: c.Count}
		built, err := s.Capture(ctx, c.ID, Recipe{})
		if err == nil {
			outcome.CID = built.CID // if it needs a sign-off, a confirmation or a network's name, it stays as a draft
			_, _, err = s.Publish(ctx, built.Bytes)
		}
		if _, unconfirmed := errors.AsType[*UnconfirmedError](err); unconfirmed {
			// The values are left out, as no erasure reaches the log.
			log.Warn("not published", "violation", c.ID, "why", "it has values from this node's runs, which a person must confirm")
		} else if errors.Is(err, ErrRefused) || errors.Is(err, registry.ErrUnfit) {
			log.Warn("not published", "violation", c.ID, "why", err)
		} else if err != nil {
			return err
		}
		err = s.Store.Update(ctx, func(tx *statecore.Tx) error { return attempts.Set(tx, c.fingerprint, outcome) })
		if err != nil {
			return err
		}
	}
	return nil
}

type dueFailure struct {
	ledger.ViolationGroup
	fingerprint string
}

func dueForPublishing(v statecore.View) (due []dueFailure, _ error) {
	groups, err := v.Ledger().Violations()
	for _, g := range groups {
		if g.Capsule != "" || g.Count == 0 {
			continue
		}
		r, err := v.Rule("", g.Rule)
		if errors.Is(err, statecore.ErrNotFound) {
			continue
		}
		if err != nil {
			return nil, err
		}
		p, err := rules.Compile(r.Rule)
		if err != nil {
			return nil, err
		}
		last, _, err := attempts.Get(v, p.Fingerprint())
		if err != nil {
			return nil, err
		}
		if last.CID == "" && g.Count >= 2*last.Count {
			due = append(due, dueFailure{g, p.Fingerprint()})
		}
	}
	return due, err
}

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
	if err := requireConfirmed(open, confirmed); err != nil {
		return err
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

func requireConfirmed(values, confirmed []string) error {
	missing := slices.DeleteFunc(slices.Clone(values), func(value string) bool {
		return slices.ContainsFunc(confirmed, func(given string) bool { return strings.EqualFold(given, value) })
	})
	if len(missing) > 0 {
		return &UnconfirmedError{Values: missing}
	}
	return nil
}
