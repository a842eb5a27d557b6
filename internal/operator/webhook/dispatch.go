package webhook

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/thymus-network/thymus/internal/base/worker"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/table"
)

// A pace is how soon a webhook is sent to again.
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

	// stops has, by webhook ID, what ends its courier.
	stops   map[string]func()
	version int64
}

// NewDispatcher returns a dispatcher, and registers its metrics.
func NewDispatcher(b Book, metrics prometheus.Registerer, log *slog.Logger) *Dispatcher {
	add, byName := promauto.With(metrics), []string{"webhook"}
	return &Dispatcher{
		Book: b, log: log, stops: map[string]func(){},
		pace:         pace{gather: time.Second, firstRetry: time.Second, lastRetry: time.Minute, longestRest: 15 * time.Minute},
		attempts:     add.NewCounterVec(prometheus.CounterOpts{Name: "thymus_webhook_requests_total", Help: "Requests to a webhook."}, []string{"webhook", "result"}),
		delivered:    add.NewCounterVec(prometheus.CounterOpts{Name: "thymus_webhook_alerts_total", Help: "Alerts that a webhook has taken."}, byName),
		failingSince: add.NewGaugeVec(prometheus.GaugeOpts{Name: "thymus_webhook_failing_since_seconds", Help: "Unix time from which a webhook has failed, or 0."}, byName),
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
			// Its courier may have saved its progress once more.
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
		c := &courier{Dispatcher: d, hook: h}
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
