package webhook

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/thymus-network/thymus/internal/alerts"
	"github.com/thymus-network/thymus/internal/worker"
	"github.com/thymus-network/thymus/statecore"
)

// tellAfter is how many failures in a row raise an alert, which the other webhooks then carry.
const tellAfter = 6

// A courier serves one webhook. It never gives up on a message, and sends no later one meanwhile.
type courier struct {
	*Dispatcher
	hook Hook
	progress
}

// run returns only when ctx ends, or the node's own disk fails it.
func (c *courier) run(ctx context.Context) (err error) {
	var feed *alerts.Feed
	if c.progress, feed, err = c.resume(ctx, c.hook); err != nil {
		return err
	}
	c.count("ok", 0)
	c.count("failed", 0)
	c.show()
	for {
		page, err := feed.Await(ctx)
		for len(page) > 0 && err == nil {
			n := fit(c.hook.Format, page)
			if last := slices.IndexFunc(page, func(a alerts.Alert) bool { return a.Seq == c.Sending }); last >= 0 {
				n = last + 1
			}
			err, page = c.deliver(ctx, page[:n]), page[n:]
		}
		if err != nil {
			return err
		}
	}
}

func (c *courier) deliver(ctx context.Context, alerts []alerts.Alert) error {
	c.Sending = alerts[len(alerts)-1].Seq
	m := message{id: fmt.Sprintf("msg_%s_%d_%d", c.hook.ID, alerts[0].Seq, c.Sending), topic: "thymus.alerts", node: c.Registry.Key().ID(), alerts: alerts}
	if err := c.save(); err != nil {
		return err
	}
	for {
		asked, failure := send(ctx, c.files(c.hook), c.hook.Format, m)
		if failure == nil {
			break
		} else if ctx.Err() != nil {
			return ctx.Err()
		} else if err := c.fail(ctx, failure); err != nil {
			return err
		}
		if !worker.Sleep(ctx, c.pace.retry(c.Failures, asked)) {
			return ctx.Err()
		}
	}
	if c.Failures > 0 {
		c.log.Info("a webhook works again", "webhook", c.hook.Name)
	}
	c.count("ok", 1)
	c.delivered.WithLabelValues(c.hook.Name).Add(float64(len(alerts)))
	c.progress = progress{After: c.Sending, health: health{Delivered: time.Now().UTC()}}
	if err := c.save(); err != nil {
		return err
	}
	worker.Sleep(ctx, c.pace.gather)
	return ctx.Err()
}

func (c *courier) fail(ctx context.Context, why error) error {
	if c.count("failed", 1); why.Error() != c.Error {
		c.log.Warn("a webhook is failing, and its alerts are kept", "webhook", c.hook.Name, "error", why)
	}
	c.Failures, c.FailingSince, c.Error = c.Failures+1, cmp.Or(c.FailingSince, time.Now().UTC()), why.Error()
	if c.Failures == tellAfter {
		text := fmt.Sprintf("the webhook %s is failing: %s. Its alerts are kept, and sent when it works again", c.hook.Name, why)
		if err := c.Store.Update(ctx, func(tx *statecore.Tx) error { return alerts.Warn(tx, "webhook", text) }); err != nil {
			return err
		}
	}
	return c.save()
}

// retry is the wait after some failures. It varies a little, so that many nodes do not come back at once.
func (p pace) retry(failures int, asked time.Duration) time.Duration {
	wait := min(p.firstRetry<<min(failures-1, 16), p.lastRetry)
	return max(wait-rand.N(wait/4+1), min(asked, p.longestRest))
}

func (c *courier) save() error {
	c.show()
	return c.files(c.hook).saveProgress(c.progress)
}

func (c *courier) count(result string, n float64) {
	c.attempts.WithLabelValues(c.hook.Name, result).Add(n)
}

func (c *courier) show() {
	c.delivered.WithLabelValues(c.hook.Name)
	c.failingSince.WithLabelValues(c.hook.Name).Set(float64(max(c.FailingSince.Unix(), 0)))
}
