package feed

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/alerts"
	"github.com/thymus-network/thymus/internal/base/fault"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/node/immune"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/table"
)

const maxSubscriptions = 32

// A Subscription is a feed that the node keeps up with.
type Subscription struct {
	// Address is a directory, or an HTTPS address without its credentials.
	Address string `json:"address"`
	// SignedBy is the key that the operator has named. Its successors stand in for it.
	SignedBy capsule.ID `json:"signed_by"`
}

// subscriptions are by address.
const subscriptions table.Of[Subscription] = "feed"

// A State is how the last look at a feed has ended.
type State string

const (
	OK          State = "ok"
	Unchecked   State = "unchecked"
	Unreachable State = "unreachable" // a file could not be had
	Refused     State = "refused"     // it is older, forked, altered or another's
	Incomplete  State = "incomplete"  // it is sound, but the node has left out some of its documents
)

// A Check is the last look at a feed.
type Check struct {
	State   State     `json:"state"`
	Problem string    `json:"problem,omitempty"`
	Checked time.Time `json:"checked,omitzero"`
	// Current is when the node last knew that it had all of the feed.
	Current time.Time `json:"current,omitzero"`
}

type Status struct {
	Subscription
	Check
	registry.FeedTally
}

// Summary counts the capsules that are neither superseded nor revoked, in words.
func (s Status) Summary() string {
	var counts []string
	for _, status := range []registry.Status{registry.Enforced, registry.Shadow, registry.Held, registry.Rejected, registry.Pending} {
		if n := s.Capsules[status]; n > 0 {
			counts = append(counts, fmt.Sprint(n, " ", status))
		}
	}
	return cmp.Or(strings.Join(counts, ", "), "none in use")
}

// A Book is a node's subscriptions.
type Book struct{ *immune.System }

func (b Book) files() Files { return Files{b.Store.Files(), datadir.Dir(b.Store.Dir())} }

// List returns the subscriptions in the order of their addresses.
func (b Book) List(ctx context.Context) ([]Status, error) {
	return statecore.Read(ctx, b.Store, func(v statecore.View) ([]Status, error) {
		all, err := table.Values(subscriptions.Page(v, "", "", maxSubscriptions))
		if err != nil {
			return nil, err
		}
		statuses := make([]Status, len(all))
		for i, sub := range all {
			if statuses[i], err = b.status(v, sub); err != nil {
				return nil, err
			}
		}
		return statuses, nil
	})
}

func (b Book) status(v statecore.View, sub Subscription) (Status, error) {
	tally, err := b.Registry.TallyFeed(v, sub.SignedBy)
	return Status{sub, b.files().note(sub.Address).Check, tally}, err
}

func subscriptionAt(v statecore.View, address string) (Subscription, error) {
	sub, found, err := subscriptions.Get(v, address)
	if err == nil && !found {
		err = fmt.Errorf("feed %.200q: %w", address, statecore.ErrNotFound)
	}
	return sub, err
}

// Remove ends a subscription. Capsules and trust stay, and so does the memory of what the feed has listed.
func (b Book) Remove(ctx context.Context, address string) (removed Status, _ error) {
	err := b.Store.Update(ctx, func(tx *statecore.Tx) error {
		sub, err := subscriptionAt(tx.View, address)
		if err != nil {
			return err
		}
		if removed, err = b.status(tx.View, sub); err != nil {
			return err
		}
		return subscriptions.Remove(tx, address)
	})
	if err != nil {
		return removed, err
	}
	return removed, b.files().forget(address)
}

// A Report is how a look at a feed has ended.
type Report struct {
	Address string `json:"address"`
	State   State  `json:"state"`
	Problem string `json:"problem,omitempty"`
	// Stamp and Sequence are those of the index, if the state is OK.
	Stamp    Stamp `json:"stamp,omitzero"`
	Sequence int   `json:"sequence,omitempty"`
}

// Record keeps a report. It raises an alert when a feed comes to be refused.
func (b Book) Record(ctx context.Context, r Report) error {
	const maxProblem = 500
	if !slices.Contains([]State{OK, Unreachable, Refused, Incomplete}, r.State) {
		return fault.New(statecore.ErrInvalid, "a feed has no state %.20q", r.State)
	}
	_, err := statecore.Read(ctx, b.Store, func(v statecore.View) (Subscription, error) { return subscriptionAt(v, r.Address) })
	if err != nil {
		return err
	}
	last := b.files().note(r.Address)
	next := note{Check{r.State, term.Clip(r.Problem, maxProblem), time.Now().UTC(), last.Current}, r.Stamp, r.Sequence}
	if r.State == OK {
		next.Current = next.Checked
	}
	if r.State == Refused && last.State != Refused {
		message := fmt.Sprintf("the feed %s is refused: %s", r.Address, next.Problem)
		if err := b.Store.Update(ctx, func(tx *statecore.Tx) error { return alerts.Warn(tx, "feed", message) }); err != nil {
			return err
		}
	}
	return b.files().keepNote(r.Address, next)
}
