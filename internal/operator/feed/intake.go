package feed

import (
	"context"
	"fmt"
	"slices"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/base/fault"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/table"
)

// Terms are what an operator subscribes on.
type Terms struct {
	SignedBy capsule.ID `json:"signed_by"`
	// Trust also trusts that key.
	Trust bool `json:"trust,omitempty"`
	// StartOver accepts the feed though it lacks what the node has seen in it.
	StartOver bool `json:"start_over,omitempty"`
}

// A Delivery is as much of a feed as has been fetched.
type Delivery struct {
	Address string `json:"address"`
	// Subscribe is set to begin a subscription, or to change one.
	Subscribe *Terms `json:"subscribe,omitempty"`
	Edition
}

// A Receipt asks for more of the feed, or says what has been taken in.
type Receipt struct {
	// Wanted are the documents to deliver next, together with the same index and all so far.
	Wanted   []capsule.Digest `json:"wanted"`
	Sequence int              `json:"sequence"`
	registry.Taken
	// Unread has the reason for each document that this release cannot open.
	Unread []string `json:"unread"`
}

// Report is that of a feed which has been taken in. If anything was left out,
// it has no stamp, so that the next update asks for that again.
func (r Receipt) Report(address string, stamp Stamp) Report {
	incomplete := Report{Address: address, State: Incomplete}
	switch {
	case len(r.Unread) > 0:
		incomplete.Problem = fmt.Sprintf("%s could not be read: %s", term.Count(len(r.Unread), "document"), r.Unread[0])
	case r.NoRoom > 0:
		incomplete.Problem = fmt.Sprintf("%s found no room, as strangers have used their share of the disk; "+
			"trust the publisher, or raise stranger_disk_mib", term.Count(r.NoRoom, "document"))
	default:
		return Report{Address: address, State: OK, Stamp: stamp, Sequence: r.Sequence}
	}
	return incomplete
}

// Deliver takes in a feed once all that is new in it is at hand. Until then it changes nothing.
func (b Book) Deliver(ctx context.Context, d Delivery) (r Receipt, _ error) {
	terms, err := b.termsOf(ctx, d)
	if err != nil {
		return r, err
	}
	index, err := capsule.OpenFeed(d.Index)
	if err != nil {
		return r, err
	}
	r.Sequence = index.Sequence
	fetched := byDigest(d.Envelopes)

	aboutKeys, wanted, err := b.newAmong(ctx, index.Keys, fetched)
	if len(wanted) > 0 || err != nil {
		r.Wanted = wanted
		return r, err
	}
	keyNews, err := b.screen(ctx, terms, index, opened(aboutKeys))
	if err != nil {
		return r, err
	}
	fresh, wanted, err := b.newAmong(ctx, index.Served(), fetched)
	if len(wanted) > 0 || err != nil {
		r.Wanted = wanted
		return r, err
	}

	// This stays even if the index is then refused, as it will be if the news is that its key is revoked.
	if r.Taken, err = b.Registry.Import(ctx, "", keyNews...); err != nil {
		return r, err
	}
	if err := b.accept(ctx, d, terms, index, fetched); err != nil {
		return r, err
	}
	// They are offered to no network: a feed behind a password is not for strangers.
	taken, unread, err := b.Import(ctx, capsule.TakingBackFirst(fresh), "", false)
	r.Taken, r.Unread = r.Add(taken), unread
	return r, err
}

// screen refuses an unfit index before its documents are fetched. If there is news of the
// publisher's key, it returns that instead, as the index can be judged only in its light.
func (b Book) screen(ctx context.Context, terms Terms, index *capsule.Feed, aboutKeys []capsule.Document) ([]capsule.Document, error) {
	return statecore.Read(ctx, b.Store, func(v statecore.View) ([]capsule.Document, error) {
		news, err := registry.KeyNewsAmong(v, terms.SignedBy, aboutKeys)
		if len(news) > 0 || err != nil {
			return news, err
		}
		return nil, registry.CheckFeed(v, terms.SignedBy, index, terms.StartOver)
	})
}

func (b Book) termsOf(ctx context.Context, d Delivery) (Terms, error) {
	if d.Subscribe == nil {
		sub, err := statecore.Read(ctx, b.Store, func(v statecore.View) (Subscription, error) { return subscriptionAt(v, d.Address) })
		return Terms{SignedBy: sub.SignedBy}, err
	}
	if source, err := ParseSource(d.Address); err != nil || source.String() != d.Address {
		return Terms{}, fault.New(statecore.ErrInvalid, "a feed's address must be an absolute path, or an https URL with no credentials")
	}
	terms := *d.Subscribe
	id, err := capsule.ParseID(string(terms.SignedBy))
	if err != nil {
		return terms, fault.New(statecore.ErrInvalid, "%v", err)
	}
	terms.SignedBy = id
	return terms, nil
}

// newAmong sorts the documents that the node lacks into those that have been fetched, and those still wanted.
func (b Book) newAmong(
	ctx context.Context, digests []capsule.Digest, fetched map[capsule.Digest][]byte,
) (envelopes [][]byte, wanted []capsule.Digest, _ error) {
	lacking, err := b.Registry.Lacking(ctx, digests)
	for _, digest := range lacking {
		if envelope, has := fetched[digest]; has {
			envelopes = append(envelopes, envelope)
		} else {
			wanted = append(wanted, digest)
		}
	}
	return envelopes, wanted, err
}

// opened passes over what cannot be opened, which the import that follows reports.
func opened(envelopes [][]byte) (docs []capsule.Document) {
	for _, envelope := range envelopes {
		if doc, err := capsule.OpenDocument(envelope); err == nil {
			docs = append(docs, doc)
		}
	}
	return docs
}

// accept comes before the documents are taken in, so that no retest misses the trust or the exemption.
// If those are then cut short, the next update finds that the node lacks them.
func (b Book) accept(ctx context.Context, d Delivery, terms Terms, index *capsule.Feed, fetched map[capsule.Digest][]byte) error {
	err := b.Store.Update(ctx, func(tx *statecore.Tx) error {
		if d.Subscribe != nil {
			if err := subscribe(tx, Subscription{d.Address, terms.SignedBy}); err != nil {
				return err
			}
		}
		return registry.AcceptFeed(tx, terms.SignedBy, index, fetched, terms.StartOver)
	})
	if err != nil || !terms.Trust {
		return err
	}
	return b.Registry.Trust(ctx, terms.SignedBy, "")
}

func subscribe(tx *statecore.Tx, sub Subscription) error {
	all, err := subscriptions.List(tx.View, "")
	if err != nil {
		return err
	}
	known := slices.ContainsFunc(all, func(other table.Record[Subscription]) bool { return other.Key == sub.Address })
	if !known && len(all) >= maxSubscriptions {
		return fault.New(statecore.ErrInvalid, "a node can follow %d feeds; remove one first", maxSubscriptions)
	}
	return subscriptions.Set(tx, sub.Address, sub)
}
