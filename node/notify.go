package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/thymus-network/thymus/internal/alerts"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/base/worker"
	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/operator/webhook"
	"github.com/thymus-network/thymus/node/internal/metrics"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/table"
)

const (
	// lookPause is the time within which a rule's violations share an alert, at the least.
	lookPause = 500 * time.Millisecond
	// countPause is the most traffic that a scrape has left to count.
	countPause = 15 * time.Second
)

// notify starts what tells the operator: webhooks and metrics.
func (n *Node) notify(ctx context.Context) error {
	service, log := n.service, n.config.Log
	webhooks := webhook.NewDispatcher(webhook.Book{Store: service.Store, Registry: service.Registry}, service.Metrics, log)
	n.inBackground(webhooks.Run)
	if n.onDemand {
		return nil // nobody can scrape it
	}
	figures, err := metrics.OfLedger(ctx, service.Store)
	if err != nil {
		return err
	}
	service.Metrics.MustRegister(figures, n.network.host.Meters)
	service.Metrics.MustRegister(n.network.figures()...)
	n.inBackground(func(ctx context.Context) {
		worker.Worker{Name: "metrics", Wake: worker.Always, Pause: countPause, Work: figures.KeepUp}.Run(ctx, log)
	})
	return nil
}

// watch starts the alerts for what rules do. Their links need the address that the node serves.
func (n *Node) watch(context.Context) error {
	url := cmp.Or(n.config.PublicURL, n.api)
	look := func(ctx context.Context) error { return n.service.NoticeViolations(ctx, url) }
	n.inBackground(func(ctx context.Context) {
		worker.Worker{Name: "alerts", Wake: worker.Always, Pause: lookPause, Work: look}.Run(ctx, n.config.Log)
	})
	return nil
}

func (p *peering) figures() []prometheus.Collector {
	gauge := func(name, help string, value func() int) prometheus.Collector {
		return prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 { return float64(value()) })
	}
	return []prometheus.Collector{
		gauge("thymus_peers", "Connected members of this node's networks.", p.Peers),
		gauge("thymus_networks", "Networks that this node takes part in.", func() int { return len(p.joined()) }),
		gauge("thymus_catchup_behind", "Documents that peers have and this node has yet to fetch.",
			func() int { return p.Progress().Behind }),
		prometheus.NewCounterFunc(prometheus.CounterOpts{
			Name: "thymus_catchup_fetched_total", Help: "Documents that catch-up has brought.",
		}, p.fetched),
	}
}

func (p *peering) fetched() float64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	total := p.fetchedBefore
	for _, n := range p.networks {
		total += n.Fetched()
	}
	return float64(total)
}

const outagePause = 5 * time.Second

// alertedUnchecked has, for each count, how many unchecked calls have been told of.
const alertedUnchecked table.Of[int64] = "unchecked"

// An outageWatch tells of failing storage, and of the calls that went by meanwhile.
type outageWatch struct {
	store *statecore.Store
	dir   datadir.Dir
	log   *slog.Logger
	// untold is a fault whose alert could not be stored yet.
	untold  error
	failing bool
}

func (w *outageWatch) run(ctx context.Context) {
	worker.Worker{Name: "storage", Wake: worker.Always, Work: w.look, Pause: outagePause}.Run(ctx, w.log)
}

func (w *outageWatch) look(ctx context.Context) error {
	fault := w.store.CheckStorage(ctx)
	if fault != nil && !w.failing && ctx.Err() == nil {
		w.log.Error("the node cannot store what it is sent", "error", fault)
		w.untold = fault
	}
	w.failing = fault != nil
	// The log's file may have room of its own, so the alert is tried at once, and until it is stored.
	if err := w.tell(ctx); !errors.Is(err, statecore.ErrNotStored) {
		return err
	}
	return nil
}

// key names the directory's count. Each of a node's processes has its own.
func (w *outageWatch) key() string {
	if w.store.Term() == nil {
		return "calls"
	}
	machine, _ := os.Hostname() // at worst two share a key, and an alert is repeated
	return "calls/" + machine + "/" + string(w.dir)
}

func (w *outageWatch) tell(ctx context.Context) error {
	unchecked := w.dir.Unchecked()
	if w.untold == nil && unchecked.Calls == 0 {
		return nil
	}
	err := w.store.Update(ctx, func(tx *statecore.Tx) error {
		if w.untold != nil {
			if err := alerts.Alarm(tx, "storage", "the node's storage has failed: "+w.untold.Error()); err != nil {
				return err
			}
		}
		told, _, err := alertedUnchecked.Get(tx.View, w.key())
		if err != nil || told == unchecked.Calls {
			return err
		}
		// A count that is lower has been started afresh.
		if told > unchecked.Calls {
			told = 0
		}
		calls := term.Count(unchecked.Calls-told, "call")
		message := fmt.Sprintf("%s went unchecked or unrecorded, the last at %s", calls, unchecked.Last.Format(time.RFC3339))
		if err := alerts.Alarm(tx, "storage", message); err != nil {
			return err
		}
		return alertedUnchecked.Set(tx, w.key(), unchecked.Calls)
	})
	if err == nil {
		w.untold = nil
	}
	return err
}
