package node

import (
	"cmp"
	"context"

	"github.com/thymus-network/thymus/internal/base/worker"
	"github.com/thymus-network/thymus/internal/operator/feed"
)

// pollFeeds fetches the feeds at the start, and then from time to time. A feed's own trouble shows in its status.
func (n *Node) pollFeeds(ctx context.Context) {
	every := cmp.Or(n.config.FeedEvery, feed.DefaultEvery)
	if every < 0 {
		return
	}
	updater := n.service.FeedUpdater()
	updater.Conditional = true
	worker.Worker{Name: "feeds", Wake: worker.Always, Pause: every, Work: updater.Fetch}.Run(ctx, n.config.Log)
}
