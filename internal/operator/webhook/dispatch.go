package webhook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"slices"
	"sort"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/thymus-network/thymus/internal/alerts"
	"github.com/thymus-network/thymus/internal/base/worker"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/table"
)

type pace struct {
	// gather follows a delivery. A burst of alerts then shares a message, and Slack's limit is kept.
	gather time.Duration
	// The wait after a failure doubles from firstRetry to lastRetry. A receiver can ask for up to longestRest.
	firstRetry, lastRetry, longestRest time.Duration
}

// A Dispatcher serves a node's webhooks, each on its own, so that none waits for another.
type Dispatcher struct {
	Book
	log  *slog.Logger
	pace pace

	attempts, delivered *prometheus.CounterVec
	failingSince        *prometheus.GaugeVec

	// stops has, by webhook ID, what ends its sender.
	stops   map[string]func()
	version int64
}

// NewDispatcher returns a dispatcher, and registers its metrics.
func NewDispatcher(b Book, metrics prometheus.Registerer, log *slog.Logger) *Dispatcher {
	add, byName := promauto.With(metrics), []string{"webhook"}
	return &Dispatcher{
		Book: b, log: log, stops: map[string]func(){},
		pace: pace{gather: time.Second, firstRetry: time.Second, lastRetry: time.Minute, longestRest: 15 * time.Minute},
		attempts: add.NewCounterVec(prometheus.CounterOpts{
			Name: "thymus_webhook_requests_total", Help: "Requests to a webhook.",
		}, []string{"webhook", "result"}),
		delivered: add.NewCounterVec(prometheus.CounterOpts{
			Name: "thymus_webhook_alerts_total", Help: "Alerts that a webhook has taken.",
		}, byName),
		failingSince: add.NewGaugeVec(prometheus.GaugeOpts{
			Name: "thymus_webhook_failing_since_seconds", Help: "Unix time from which a webhook has failed, or 0.",
		}, byName),
	}
}

// Run sends alerts until ctx ends, and follows the adding and removing of webhooks.
func (d *Dispatcher) Run(ctx context.Context) {
	worker.Worker{
		Name: "webhooks", Pause: 100 * time.Millisecond, Work: d.follow,
		Wake: func() <-chan struct{} { return d.Store.Changed(statecore.NodeNamespace) },
	}.Run(ctx, d.log)
	for _, stop := range d.stops {
		stop()
	}
}

func (d *Dispatcher) follow(ctx context.Context) error {
	version, err := statecore.Read(ctx, d.Store, func(v statecore.View) (int64, error) { return hooks.Version(v) })
	if version == d.version || err != nil {
		return err
	}
	all, err := d.all(ctx)
	if err != nil {
		return err
	}
	for id, stop := range d.stops {
		if !slices.ContainsFunc(all, func(r table.Record[Hook]) bool { return r.Value.ID == id }) {
			stop()
			delete(d.stops, id)
			// Its sender may have saved its progress once more.
			err = errors.Join(err, d.files(Hook{ID: id}).remove())
		}
	}
	for _, r := range all {
		if d.stops[r.Value.ID] == nil {
			d.stops[r.Value.ID] = d.start(ctx, r.Value)
		}
	}
	d.version = version
	return err
}

func (d *Dispatcher) start(ctx context.Context, h Hook) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		c := &sender{Dispatcher: d, hook: h}
		worker.Worker{Name: "webhook " + h.Name, Wake: worker.Always, Work: c.run}.Run(ctx, d.log)
	}()
	return func() {
		cancel()
		<-done
		for _, metric := range []*prometheus.MetricVec{d.attempts.MetricVec, d.delivered.MetricVec, d.failingSince.MetricVec} {
			metric.DeletePartialMatch(prometheus.Labels{"webhook": h.Name})
		}
	}
}

// tellAfter is how many failures in a row raise an alert, which the other webhooks then carry.
const tellAfter = 6

// A sender serves one webhook. It sends no alert until the one before has been taken.
type sender struct {
	*Dispatcher
	hook Hook
	progress
}

var (
	errGone    = errors.New("the receiver answered 410 Gone, so it is sent nothing more; remove the webhook, and add one that works")
	errTooMany = errors.New("the receiver refuses these alerts together")
)

// run returns only when ctx ends, or the node's own disk fails it.
func (c *sender) run(ctx context.Context) (err error) {
	var feed *alerts.Feed
	if c.progress, feed, err = c.resume(ctx, c.hook); err != nil {
		return err
	}
	c.count("ok", 0)
	c.count("failed", 0)
	c.show()
	for !c.Gone {
		page, err := feed.Await(ctx)
		if err != nil {
			return err
		}
		if err := c.deliverAll(ctx, page); err != nil && !errors.Is(err, errGone) {
			return err
		}
	}
	<-ctx.Done()
	return ctx.Err()
}

// deliverAll sends alerts in messages that are as large as the receiver takes.
func (c *sender) deliverAll(ctx context.Context, waiting []alerts.Alert) error {
	most := len(waiting)
	for len(waiting) > 0 {
		m := c.next(waiting[:min(most, len(waiting))])
		err := c.deliver(ctx, m)
		switch {
		case errors.Is(err, errTooMany):
			most = len(m.alerts) / 2
		case err != nil:
			return err
		default:
			waiting = waiting[len(m.alerts):]
		}
		if !worker.Sleep(ctx, c.pace.gather) {
			return ctx.Err()
		}
	}
	return nil
}

// next makes a message of the first few alerts. One that was under way at a restart keeps those that it had.
func (c *sender) next(waiting []alerts.Alert) message {
	if last := slices.IndexFunc(waiting, func(a alerts.Alert) bool { return a.Seq == c.Sending }); last >= 0 {
		waiting = waiting[:last+1]
	}
	n := sort.Search(fit(c.hook.Format, waiting), func(last int) bool {
		return len(c.messageOf(waiting[:last+1]).encode(c.hook.Format)) > maxBody
	})
	if n == 0 {
		return c.messageOf(waiting[:1]).shortened()
	}
	return c.messageOf(waiting[:n])
}

func (c *sender) messageOf(some []alerts.Alert) message {
	id := fmt.Sprintf("msg_%s_%d_%d", c.hook.ID, some[0].Seq, some[len(some)-1].Seq)
	return message{id: id, topic: "thymus.alerts", node: c.Registry.Key().ID(), alerts: some}
}

// deliver tries until a message is taken, or it is plain that it never will be.
func (c *sender) deliver(ctx context.Context, m message) error {
	c.Sending = m.alerts[len(m.alerts)-1].Seq
	if err := c.save(); err != nil {
		return err
	}
	for {
		failure := c.attempt(ctx, m)
		if c.refusesContent(failure) {
			if len(m.alerts) > 1 {
				return errTooMany
			}
			failure = c.attempt(ctx, m.shortened())
		}
		switch {
		case failure == nil:
			return c.succeed(m)
		case ctx.Err() != nil:
			return ctx.Err()
		case refusalIn(failure).status == http.StatusGone:
			return c.giveUp(ctx)
		}
		if err := c.fail(ctx, failure); err != nil {
			return err
		}
		if !worker.Sleep(ctx, c.pace.retry(c.Failures, refusalIn(failure).rest)) {
			return ctx.Err()
		}
	}
}

func (c *sender) attempt(ctx context.Context, m message) error {
	err := send(ctx, c.files(c.hook), c.hook.Format, m)
	if err == nil {
		c.count("ok", 1)
	} else if ctx.Err() == nil {
		c.count("failed", 1)
	}
	return err
}

// refusesContent reports whether the message itself is what the receiver will not take.
func (c *sender) refusesContent(failure error) bool {
	switch refusalIn(failure).status {
	case http.StatusRequestEntityTooLarge:
		return true
	case http.StatusBadRequest, http.StatusUnprocessableEntity:
		return c.Failures >= tellAfter // receivers also give these for troubles that pass
	}
	return false
}

func (c *sender) succeed(m message) error {
	if c.Failures > 0 {
		c.log.Info("a webhook works again", "webhook", c.hook.Name)
	}
	c.delivered.WithLabelValues(c.hook.Name).Add(float64(len(m.alerts)))
	c.progress = progress{After: c.Sending, health: health{Delivered: time.Now().UTC()}}
	return c.save()
}

func (c *sender) fail(ctx context.Context, why error) error {
	c.noteFailure(why)
	if c.Failures == tellAfter {
		text := fmt.Sprintf("the webhook %s is failing: %s. Its alerts are kept, and sent when it works again", c.hook.Name, why)
		if err := c.tell(ctx, text); err != nil {
			return err
		}
	}
	return c.save()
}

// giveUp stops a webhook for good, as Standard Webhooks asks after a 410. It then returns errGone.
func (c *sender) giveUp(ctx context.Context) error {
	c.noteFailure(errGone)
	if err := c.tell(ctx, fmt.Sprintf("the webhook %s has ended: %s", c.hook.Name, errGone)); err != nil {
		return err
	}
	c.Gone = true
	if err := c.save(); err != nil {
		return err
	}
	return errGone
}

func (c *sender) noteFailure(why error) {
	if why.Error() != c.Error {
		c.log.Warn("a webhook is failing, and its alerts are kept", "webhook", c.hook.Name, "error", why)
	}
	c.Failures++
	c.FailingSince = cmp.Or(c.FailingSince, time.Now().UTC())
	c.Error = why.Error()
}

func (c *sender) tell(ctx context.Context, text string) error {
	return c.Store.Update(ctx, func(tx *statecore.Tx) error { return alerts.Warn(tx, "webhook", text) })
}

// retry is the wait after some failures. It varies a little, so that many nodes do not come back at once.
func (p pace) retry(failures int, asked time.Duration) time.Duration {
	wait := min(p.firstRetry<<min(failures-1, 16), p.lastRetry)
	return max(wait-rand.N(wait/4+1), min(asked, p.longestRest))
}

func (c *sender) save() error {
	c.show()
	return c.files(c.hook).saveProgress(c.progress)
}

func (c *sender) count(result string, n float64) {
	c.attempts.WithLabelValues(c.hook.Name, result).Add(n)
}

func (c *sender) show() {
	c.delivered.WithLabelValues(c.hook.Name)
	c.failingSince.WithLabelValues(c.hook.Name).Set(float64(max(c.FailingSince.Unix(), 0)))
}
