package node

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/thymus-network/thymus/internal/alerts"
	"github.com/thymus-network/thymus/internal/base/worker"
	"github.com/thymus-network/thymus/internal/operator/webhook"
	"github.com/thymus-network/thymus/node/internal/metrics"
)

const (
	// lookPause is the time within which a rule's violations share an alert, at the least.
	lookPause = 500 * time.Millisecond
	// countPause is the most traffic that a scrape has left to count.
	countPause = 15 * time.Second
)

// notify starts what tells the operator: alerts for what rules do, webhooks and metrics.
func (n *Node) notify(ctx context.Context) error {
	service, log := n.service, n.config.Log
	figures, err := metrics.OfLedger(ctx, service.Store)
	if err != nil {
		return err
	}
	service.Metrics.MustRegister(figures, n.network.host.Meters)
	service.Metrics.MustRegister(n.network.figures()...)
	webhooks := webhook.NewDispatcher(webhook.Book{Store: service.Store, Registry: service.Registry}, service.Metrics, log)
	lookout := alerts.NewWatcher(service.Store)
	look := func(ctx context.Context) error { return lookout.Look(ctx, time.Now()) }

	n.inBackground(webhooks.Run, func(ctx context.Context) {
		worker.RunAll(ctx, log,
			worker.Worker{Name: "alerts", Wake: worker.Always, Pause: lookPause, Work: look},
			worker.Worker{Name: "metrics", Wake: worker.Always, Pause: countPause, Work: figures.KeepUp})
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
		gauge("thymus_catchup_behind", "Documents that peers have and this node has yet to fetch.", func() int { return p.Progress().Behind }),
		prometheus.NewCounterFunc(prometheus.CounterOpts{Name: "thymus_catchup_fetched_total", Help: "Documents that catch-up has brought."}, p.fetched),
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
