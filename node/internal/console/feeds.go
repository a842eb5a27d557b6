package console

import (
	"fmt"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/operator/feed"
	"github.com/thymus-network/thymus/internal/operator/httpx"
)

func (c *console) feeds(r request) (any, error) {
	return control.Feeds.Call(r, c.operator, control.None{})
}

func (c *console) addFeed(r request) (outcome, error) {
	source, err := feed.ParseSource(r.typed("address"))
	if err != nil {
		return outcome{}, httpx.BadRequest(err)
	}
	signer, err := capsule.ParseID(r.typed("signed_by"))
	if err != nil {
		return outcome{}, httpx.BadRequest(err)
	}
	added, err := c.FeedUpdater().Add(r, source, feed.Terms{SignedBy: signer, Trust: r.Has("trust")})
	return outcome{Notice: "Subscribed. Its capsules: " + added.Summary() + "."}, err
}

func (c *console) updateFeeds(r request) (outcome, error) {
	all, err := c.FeedUpdater().Update(r)
	brought, current := 0, 0
	for _, f := range all {
		brought += f.New
		if f.State == feed.OK {
			current++
		}
	}
	notice := fmt.Sprintf("%d of %s up to date, with %s.", current, count(len(all), "feed"), count(brought, "new document"))
	return outcome{Notice: notice}, err
}

func (c *console) removeFeed(r request) (outcome, error) {
	_, err := control.RemoveFeed.Call(r, c.operator, feed.Subscription{Address: r.Get("address")})
	return outcome{Notice: "No longer following that feed. Its capsules stay."}, err
}
