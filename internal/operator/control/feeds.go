package control

import (
	"context"
	"errors"

	"github.com/thymus-network/thymus/internal/operator/feed"
)

var (
	Feeds = define("feeds/list", func(s *Service, ctx context.Context, _ None) ([]feed.Status, error) {
		return s.feeds().List(ctx)
	})
	RemoveFeed = define("feeds/remove", func(s *Service, ctx context.Context, sub feed.Subscription) (feed.Status, error) {
		return s.feeds().Remove(ctx, sub.Address)
	})
	PublishFeed = define("feeds/publish", onSystem(feed.Publish))
)

// The steps of an update, which a [FeedUpdater] takes.
var (
	deliverFeed = define("feeds/deliver", func(s *Service, ctx context.Context, d feed.Delivery) (feed.Receipt, error) {
		return s.feeds().Deliver(ctx, d)
	})
	reportOnFeed = define("feeds/report", func(s *Service, ctx context.Context, r feed.Report) (None, error) {
		return None{}, s.feeds().Record(ctx, r)
	})
	retestFeeds = define("feeds/retest", (*Service).retestFeeds)
)

func (s *Service) feeds() feed.Book { return feed.Book{System: s.System} }

// retestFeeds returns the subscriptions once every retest is done, however long that takes.
func (s *Service) retestFeeds(ctx context.Context, _ None) ([]feed.Status, error) {
	// With no node, nothing else would take up what has waited for the daily limit, or for more history.
	if s.unattended() {
		if err := errors.Join(s.Registry.Maintain(ctx), s.Registry.Requeue(ctx, false)); err != nil {
			return nil, err
		}
	}
	if err := s.Settle(ctx); err != nil {
		return nil, err
	}
	return s.feeds().List(ctx)
}
