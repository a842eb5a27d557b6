package node

import (
	"cmp"
	"context"
	"time"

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
	polling := worker.Worker{Name: "feeds", Wake: worker.Always, Pause: every, Work: updater.Fetch}
	// A node on demand may start many times a day, and its machine may sleep, so it goes by the time of the last update.
	if files := (feed.Files{Dir: n.dir()}); n.onDemand {
		polling.Pause = time.Second
		polling.Work = func(ctx context.Context) error {
			if !files.Any() || !files.Due(every) {
				return nil
			}
			return updater.Fetch(ctx)
		}
	}
	polling.Run(ctx, n.config.Log)
}
