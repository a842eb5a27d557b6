package immune

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/thymus-network/thymus/internal/worker"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/rules"
)

const (
	// followPause batches the work that follows agents' traffic.
	followPause = 200 * time.Millisecond
	// tendPause is the time between two digests, and two looks at the daily limits.
	tendPause = 5 * time.Minute
)

// Run does the background work until ctx ends: retests as capsules arrive and as
// history grows, shadow rules, monitors, retention, snapshots and automatic publishing. All of it is
// queued in the store, so whatever is cut short is taken up by the next Run.
func (s *System) Run(ctx context.Context, log *slog.Logger) {
	on := func(ns string) func() <-chan struct{} { return func() <-chan struct{} { return s.Store.Changed(ns) } }
	strangers := worker.NewPacer(s.Store.Busy)
	workers := []worker.Worker{
		{Name: "retest", Wake: on(statecore.NodeNamespace), Work: s.settlePriority},
		{Name: "retest strangers", Wake: on(statecore.NodeNamespace), Work: func(ctx context.Context) error { return s.settleStrangers(ctx, strangers.Do) }},
		{Name: "shadow", Wake: on(""), Pause: followPause, Work: s.Store.RunShadow},
		{Name: "monitors", Wake: worker.Always, Pause: followPause, Work: s.Monitor},
		{Name: "requeue", Wake: on(""), Pause: followPause, Work: func(ctx context.Context) error { return s.Registry.Requeue(ctx, false) }},
		{Name: "storms", Wake: on(""), Pause: followPause, Work: newBarometer(s).read},
		{Name: "tend", Wake: worker.Always, Pause: tendPause, Work: s.tend},
		s.retention(time.Now),
		s.consequences(),
	}
	if s.settings.AutoPublish {
		publish := func(ctx context.Context) error { return s.autoPublish(ctx, log) }
		workers = append(workers, worker.Worker{Name: "auto-publish", Wake: on(""), Pause: followPause, Work: publish})
	}
	var running sync.WaitGroup
	for _, w := range append(workers, s.snapshotWorkers()...) {
		running.Go(func() { w.Run(ctx, log) })
	}
	running.Wait()
}

// Monitor brings the monitors up to now, and raises alerts for what they find.
func (s *System) Monitor(ctx context.Context) error {
	return s.Store.RunMonitors(ctx, registry.RaiseLapses)
}

// tend does what the passing of time or a new setting has made due.
func (s *System) tend(ctx context.Context) error {
	return errors.Join(s.Registry.ApplyPolicy(ctx), s.Registry.Release(ctx), s.Registry.Digest(ctx))
}

// attempts remembers, by fingerprint, the last violation that automatic publishing tried.
const attempts statecore.Table[attempt] = "auto-publish"

type attempt struct {
	Count int    `json:"count"` // violations at the time
	CID   string `json:"cid,omitempty"`
}

// autoPublish publishes each failure once. After a refusal it tries again each
// time that the violations have doubled, as a later one may build.
func (s *System) autoPublish(ctx context.Context, log *slog.Logger) error {
	type candidate struct {
		statecore.ViolationGroup
		fingerprint string
	}
	due, err := statecore.Read(ctx, s.Store, func(v statecore.View) (due []candidate, _ error) {
		groups, err := v.Violations()
		for _, g := range groups {
			if g.Capsule != "" || g.Count == 0 {
				continue
			}
			r, err := v.Rule("", g.Rule)
			if errors.Is(err, statecore.ErrNotFound) {
				continue
			}
			p, compileErr := rules.Compile(r.Rule)
			if err := errors.Join(err, compileErr); err != nil {
				return nil, err
			}
			if last, _, err := attempts.Get(v, p.Fingerprint()); err != nil {
				return nil, err
			} else if last.CID == "" && g.Count >= 2*last.Count {
				due = append(due, candidate{g, p.Fingerprint()})
			}
		}
		return due, err
	})
	for _, c := range due {
		outcome := attempt{Count: c.Count}
		built, err := s.Capture(ctx, c.ID, Recipe{})
		if err == nil {
			outcome.CID = built.CID // if it is refused for want of a sign-off, it stays as a draft
			_, err = s.Registry.Publish(ctx, built.Sealed, s.settings.PublishTo...)
		}
		if errors.Is(err, ErrRefused) || errors.Is(err, registry.ErrUnfit) {
			log.Warn("not published", "violation", c.ID, "why", err)
		} else if err != nil {
			return err
		}
		if err := s.Store.Update(ctx, func(tx *statecore.Tx) error { return attempts.Set(tx, c.fingerprint, outcome) }); err != nil {
			return err
		}
	}
	return err
}
