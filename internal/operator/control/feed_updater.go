package control

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/thymus-network/thymus/internal/operator/feed"
	"github.com/thymus-network/thymus/statecore"
)

// feedTime is how long the fetching of one feed may take.
const feedTime = 10 * time.Minute

// A FeedUpdater fetches feeds in its own process, and reaches the node only to hand over what has
// come. So a slow server keeps nobody from the store, and no route makes the node fetch an address.
type FeedUpdater struct {
	Files feed.Files
	// Visit lends out a client for one step.
	Visit func(use func(*Client) error) error
	// Conditional lets a server answer that an index has not changed.
	Conditional bool
}

// FeedUpdater returns one for use inside the process that has the service.
func (s *Service) FeedUpdater() FeedUpdater {
	files := feed.Files{Kept: s.Store.Files(), Dir: s.dir()}
	return FeedUpdater{Files: files, Visit: func(use func(*Client) error) error { return use(s.Client()) }}
}

func step[In, Out any](ctx context.Context, u FeedUpdater, op Op[In, Out], in In) (out Out, _ error) {
	err := u.Visit(func(c *Client) (err error) {
		out, err = op.Call(ctx, c, in)
		return err
	})
	return out, err
}

// An UpdatedFeed is a subscription after an update.
type UpdatedFeed struct {
	feed.Status
	// New counts the documents that the update has brought.
	New int `json:"new"`
}

// Add subscribes to a feed, and returns once its capsules are retested. One that cannot be had, or is refused, is not added.
func (u FeedUpdater) Add(ctx context.Context, source feed.Source, terms feed.Terms) (none UpdatedFeed, _ error) {
	files := u.Files
	turn, err := files.TakeTurn(ctx)
	if err != nil {
		return none, err
	}
	defer turn.Close()

	report, brought, err := u.fetch(ctx, source, &terms, feed.Stamp{})
	if err != nil {
		return none, fmt.Errorf("%s: %w", source, err)
	}
	if err := errors.Join(files.KeepSource(source), files.MarkStarted()); err != nil {
		return none, err
	}
	if _, err := step(ctx, u, reportOnFeed, report); err != nil {
		return none, err
	}
	all, err := step(ctx, u, retestFeeds, None{})
	if err != nil {
		return none, err
	}
	i := slices.IndexFunc(all, func(s feed.Status) bool { return s.Address == report.Address })
	if i < 0 {
		return none, fmt.Errorf("%s was removed meanwhile", source)
	}
	return UpdatedFeed{all[i], brought}, nil
}

// Update fetches every feed, and returns once what is new is retested. A feed's trouble is in its status, and holds up no other.
func (u FeedUpdater) Update(ctx context.Context) (updated []UpdatedFeed, _ error) {
	err := u.inTurn(ctx, func(files feed.Files) error {
		brought, err := u.checkAll(ctx, files)
		if err != nil {
			return err
		}
		all, err := step(ctx, u, retestFeeds, None{})
		for _, s := range all {
			updated = append(updated, UpdatedFeed{s, brought[s.Address]})
		}
		return err
	})
	return updated, err
}

// Fetch is Update that leaves the retests to a running node.
func (u FeedUpdater) Fetch(ctx context.Context) error {
	return u.inTurn(ctx, func(files feed.Files) error {
		_, err := u.checkAll(ctx, files)
		return err
	})
}

// inTurn does an update when no other is under way. On a node with no feed, it does nothing.
func (u FeedUpdater) inTurn(ctx context.Context, update func(feed.Files) error) error {
	if all, err := step(ctx, u, Feeds, None{}); len(all) == 0 || err != nil {
		return err
	}
	files := u.Files
	turn, err := files.TakeTurn(ctx)
	if err != nil {
		return err
	}
	defer turn.Close()
	if err := files.MarkStarted(); err != nil {
		return err
	}
	return update(files)
}

// checkAll counts the new documents by each feed's address.
func (u FeedUpdater) checkAll(ctx context.Context, files feed.Files) (map[string]int, error) {
	all, err := step(ctx, u, Feeds, None{})
	if err != nil {
		return nil, err
	}
	brought := map[string]int{}
	for _, s := range all {
		var report feed.Report
		report, brought[s.Address] = u.check(ctx, files, s)
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if _, err := step(ctx, u, reportOnFeed, report); err != nil && !errors.Is(err, statecore.ErrNotFound) {
			return nil, err
		}
	}
	return brought, nil
}

// check fetches one subscription, and says how that has ended.
func (u FeedUpdater) check(ctx context.Context, files feed.Files, s feed.Status) (_ feed.Report, brought int) {
	source, err := files.Source(s.Address)
	if err != nil {
		return feed.Report{Address: s.Address, State: feed.Unreachable, Problem: err.Error()}, 0
	}
	var known feed.Stamp
	if u.Conditional {
		known = files.Stamp(s)
	}
	report, brought, err := u.fetch(ctx, source, nil, known)
	switch {
	case err == nil:
		return report, brought
	case errors.Is(err, feed.ErrUnchanged):
		return feed.Report{Address: s.Address, State: feed.OK, Stamp: known, Sequence: s.Sequence}, 0
	case IsFinding(err):
		return feed.Report{Address: s.Address, State: feed.Refused, Problem: err.Error()}, brought
	}
	return feed.Report{Address: s.Address, State: feed.Unreachable, Problem: err.Error()}, brought
}

// fetch delivers a feed's index, and then the documents that the node asks for.
func (u FeedUpdater) fetch(
	ctx context.Context, from feed.Source, terms *feed.Terms, known feed.Stamp,
) (r feed.Report, brought int, _ error) {
	fetching, cancel := context.WithTimeoutCause(ctx, feedTime, fmt.Errorf("the feed did not arrive within %v", feedTime))
	defer cancel()
	index, stamp, err := from.Index(fetching, known)
	if err != nil {
		return r, 0, err
	}
	delivery := feed.Delivery{Address: from.String(), Subscribe: terms, Edition: feed.Edition{Index: index}}
	for {
		receipt, err := step(ctx, u, deliverFeed, delivery)
		if err != nil {
			return r, brought, err
		}
		brought += receipt.New
		if len(receipt.Wanted) == 0 {
			return receipt.Report(delivery.Address, stamp), brought, nil
		}
		more, err := from.Documents(fetching, receipt.Wanted)
		if err != nil {
			return r, brought, err
		}
		delivery.Envelopes = append(delivery.Envelopes, more...)
	}
}
