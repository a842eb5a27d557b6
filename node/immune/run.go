package immune

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"github.com/thymus-network/thymus/internal/alerts"
	"github.com/thymus-network/thymus/internal/base/worker"
	"github.com/thymus-network/thymus/statecore"
)

const (
	// followPause batches the work that follows agents' traffic.
	followPause = 200 * time.Millisecond
	// tendPause is the time between two digests, and two looks at the daily limits.
	tendPause = 5 * time.Minute
)

// Run does the background work until ctx ends: retests as capsules arrive and as
// history grows, shadow rules, monitors and automatic publishing. All of it is
// queued in the store, so whatever is cut short is taken up by the next Run. A nil log discards.
func (s *System) Run(ctx context.Context, log *slog.Logger) {
	log = cmp.Or(log, slog.New(slog.DiscardHandler))
	on := func(ns string) func() <-chan struct{} { return func() <-chan struct{} { return s.Store.Changed(ns) } }
	strangers := worker.NewPacer(s.Store.Busy)
	workers := []worker.Worker{
		{Name: "retest", Wake: on(statecore.NodeNamespace), Work: s.settlePriority},
		{Name: "retest strangers", Wake: on(statecore.NodeNamespace), Work: func(ctx context.Context) error { return s.settleStrangers(ctx, strangers.Do) }},
		{Name: "shadow", Wake: on(""), Pause: followPause, Work: s.Store.RunShadow},
		{Name: "monitors", Wake: worker.Always, Pause: followPause, Work: func(ctx context.Context) error { return alerts.Monitor(ctx, s.Store) }},
		{Name: "requeue", Wake: on(""), Pause: followPause, Work: func(ctx context.Context) error { return s.Registry.Requeue(ctx, false) }},
		{Name: "storms", Wake: on(""), Pause: followPause, Work: s.Registry.StormWatch()},
		{Name: "tend", Wake: worker.Always, Pause: tendPause, Work: s.Registry.Maintain},
	}
	if s.settings.AutoPublish {
		publish := func(ctx context.Context) error { return s.autoPublish(ctx, log) }
		workers = append(workers, worker.Worker{Name: "auto-publish", Wake: on(""), Pause: followPause, Work: publish})
	}
	worker.RunAll(ctx, log, workers...)
}
