// Package metrics derives a node's figures from its ledger, so that the gate
// pays nothing for them. Anyone may read them, except for [ByName]: every other label is from a closed set.
package metrics

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/alerts"
	"github.com/thymus-network/thymus/internal/base/version"
	"github.com/thymus-network/thymus/node/immune"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/snapshot"
)

// scrapeTime is the most that a scrape spends on reading the ledger.
const scrapeTime = time.Minute

// A Ledger is a collector. Each scrape reads only what is new since the last.
type Ledger struct {
	store *statecore.Store
	// own has the series below, which are collected once they are up to date.
	own *prometheus.Registry

	decisions, violations, ruleErrors, alerts, snapshots *prometheus.CounterVec
	capsules, queued, offered                            *prometheus.GaugeVec
	restores                                             prometheus.Counter
	pending, suspended, readable, owed, latest, failSafe prometheus.Gauge

	byRule *byRule

	mu      sync.Mutex
	counted int64
	feed    *alerts.Feed
	census  registry.Census
}

// OfLedger returns a collector whose counters start from now.
func OfLedger(ctx context.Context, store *statecore.Store) (*Ledger, error) {
	l := &Ledger{store: store, own: prometheus.NewRegistry()}
	l.declare()
	var sub alerts.Subscription
	err := store.View(ctx, func(v statecore.View) error {
		end, err := v.Ledger().TrafficAfter(-1)
		if err != nil {
			return err
		}
		l.counted = end.UpTo
		sub.After, err = v.Ledger().Head(statecore.NodeNamespace)
		return err
	})
	if err != nil {
		return nil, err
	}
	l.feed, err = alerts.Subscribe(ctx, store, sub)
	return l, err
}

func counters(add promauto.Factory, name, help string, labels ...string) *prometheus.CounterVec {
	return add.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
}

func (l *Ledger) declare() {
	add := promauto.With(l.own)
	gauges := func(name, help string, labels ...string) *prometheus.GaugeVec {
		return add.NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help}, labels)
	}
	gauge := func(name, help string) prometheus.Gauge { return gauges(name, help).WithLabelValues() }
	l.decisions = counters(add, "thymus_gate_decisions_total", "Events that the gate has judged.", "decision")
	l.byRule = newByRule(add)
	gauges("thymus_build_info", "Always 1, with the release.", "version").WithLabelValues(version.Number).Set(1)
	l.violations = counters(add, "thymus_violations_total", "Objections of rules and monitors.", "action", "origin", "mode")
	l.ruleErrors = counters(add, "thymus_rule_errors_total", "Events on which a rule could not be evaluated.", "origin")
	l.alerts = counters(add, "thymus_alerts_total", "Alerts raised.", "kind", "severity")
	l.snapshots = counters(add, "thymus_snapshots_total", "Snapshots taken.", "trigger")
	l.restores = counters(add, "thymus_restores_total", "Snapshots restored.").WithLabelValues()
	l.owed = gauge("thymus_snapshots_owed", "Snapshots that rules have asked for and that are yet to be taken.")
	l.latest = gauge("thymus_snapshot_latest_seconds", "Unix time of the latest snapshot, or 0.")
	l.failSafe = gauge("thymus_agents_in_fail_safe", "Agents whose actions are refused until they are released.")
	l.capsules = gauges("thymus_capsules", "Capsules in the registry.", "status")
	l.queued = gauges("thymus_retest_queue", "Capsules that wait for a retest.", "lane")
	l.offered = gauges("thymus_documents", "Documents filed under a network.", "origin")
	l.pending = gauge("thymus_asks_pending", "Events that wait for a person.")
	l.suspended = gauge("thymus_adopted_rules_suspended", "1 while all adopted rules are suspended.")
	l.readable = gauge("thymus_ledger_readable", "0 if this scrape could not read the ledger, and so has stale figures.")

	// A series that starts at zero shows its first step as an increase.
	for _, decision := range []rules.Action{rules.Allow, rules.Deny, rules.Ask, rules.Patch} {
		l.decisions.WithLabelValues(string(decision))
	}
	classes := []ledger.HitClass{{}, {Failed: true}, {Adopted: true}, {Adopted: true, Shadow: true}, {Adopted: true, Failed: true}}
	for _, action := range []rules.Action{rules.Deny, rules.Ask, rules.Patch, rules.Watch} {
		for _, class := range classes {
			class.Action = action
			l.hits(class)
		}
	}
	for _, trigger := range []snapshot.Trigger{
		snapshot.Scheduled, snapshot.PreAction, snapshot.Anomaly, snapshot.Manual, snapshot.Shutdown,
	} {
		l.snapshots.WithLabelValues(string(trigger))
	}
	for _, kind := range alerts.Kinds() {
		for _, severity := range alerts.Severities() {
			l.alerts.WithLabelValues(kind, severity)
		}
	}
}

func (l *Ledger) hits(c ledger.HitClass) prometheus.Counter {
	origin, mode := "local", "enforced"
	if c.Adopted {
		origin = "adopted"
	}
	if c.Failed {
		return l.ruleErrors.WithLabelValues(origin)
	}
	if c.Shadow {
		mode = "shadow"
	}
	return l.violations.WithLabelValues(string(c.Action), origin, mode)
}

// KeepUp counts what has happened, so that a scrape after a long time has little left to read.
func (l *Ledger) KeepUp(ctx context.Context) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return errors.Join(l.countTraffic(ctx), l.countAlerts(ctx))
}

func (l *Ledger) countTraffic(ctx context.Context) error {
	for {
		t, err := statecore.Read(ctx, l.store, func(v statecore.View) (ledger.Traffic, error) {
			return v.Ledger().TrafficAfter(l.counted)
		})
		if err != nil {
			return err
		}
		for class, n := range t.Decisions {
			l.byRule.add(class, n)
			if !class.Unjudged {
				l.decisions.WithLabelValues(string(class.Action)).Add(float64(n))
			}
		}
		for class, n := range t.Hits {
			l.hits(class).Add(float64(n))
		}
		for trigger, n := range t.Snapshots {
			l.snapshots.WithLabelValues(string(trigger)).Add(float64(n))
		}
		l.restores.Add(float64(t.Restores))
		l.counted = t.UpTo
		if !t.More {
			return nil
		}
	}
}

func (l *Ledger) countAlerts(ctx context.Context) error {
	for {
		page, err := l.feed.Next(ctx)
		if len(page) == 0 {
			return err
		}
		for _, a := range page {
			l.alerts.WithLabelValues(a.Kind, a.Severity).Inc()
		}
	}
}

func (l *Ledger) setGauges(v statecore.View) error {
	backlog, err := v.Ledger().Backlog()
	if err != nil {
		return err
	}
	suspended, err := v.Suspended()
	if err != nil {
		return err
	}
	held, err := v.FailSafes()
	if err != nil {
		return err
	}
	if err := l.census.Update(v); err != nil {
		return err
	}
	l.pending.Set(float64(backlog.Asks))
	l.failSafe.Set(float64(len(held)))
	l.owed.Set(float64(backlog.Snapshots))
	l.latest.Set(float64(backlog.LatestSnapshot.Unix()))
	l.suspended.Set(oneIf(suspended))
	for _, status := range []registry.Status{
		registry.Draft, registry.Published, registry.Pending, registry.Shadow, registry.Enforced,
		registry.Held, registry.Rejected, registry.Superseded, registry.Revoked,
	} {
		l.capsules.WithLabelValues(string(status)).Set(float64(l.census.Capsules(status)))
	}
	l.queued.WithLabelValues("priority").Set(float64(l.census.Queued(registry.Priority)))
	l.queued.WithLabelValues("strangers").Set(float64(l.census.Queued(registry.Strangers)))
	published, received := l.census.Offered()
	l.offered.WithLabelValues("published").Set(float64(published))
	l.offered.WithLabelValues("received").Set(float64(received))
	return nil
}

func oneIf(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

func (l *Ledger) Describe(to chan<- *prometheus.Desc) { l.own.Describe(to) }

// Collect implements [prometheus.Collector]. A ledger that cannot be read is a figure too, and fails no scrape.
func (l *Ledger) Collect(to chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTime)
	defer cancel()
	l.mu.Lock()
	defer l.mu.Unlock()
	err := errors.Join(l.countTraffic(ctx), l.countAlerts(ctx), l.store.View(ctx, l.setGauges))
	l.readable.Set(oneIf(err == nil))
	l.own.Collect(to)
}

// CountCycle counts a system's retests and builds, which leave no trace of their own in the ledger.
func CountCycle(s *immune.System, r prometheus.Registerer) {
	add := promauto.With(r)
	retests := counters(add, "thymus_retests_total", "Retests of stored capsules.", "verdict")
	builds := counters(add, "thymus_capsule_builds_total", "Capsules built from violations.", "result")
	seconds := add.NewHistogram(prometheus.HistogramOpts{
		Name: "thymus_retest_duration_seconds", Help: "Time to retest a capsule.", Buckets: prometheus.ExponentialBuckets(1e-3, 4, 10),
	})
	// A series that starts at zero shows its first step as an increase.
	for _, verdict := range []capsule.Verdict{
		capsule.Passed, capsule.Untested, capsule.NeedsReview, capsule.Autoimmune, capsule.RegressionFailed,
		capsule.RepairFailed, capsule.NotReproduced, capsule.Unsupported, capsule.Invalid,
	} {
		retests.WithLabelValues(string(verdict))
	}
	built, refused, failed := builds.WithLabelValues("ok"), builds.WithLabelValues("refused"), builds.WithLabelValues("error")

	s.OnRetest = func(report *capsule.Report, took time.Duration) {
		retests.WithLabelValues(string(report.Verdict)).Inc()
		seconds.Observe(took.Seconds())
	}
	s.OnCapture = func(err error) {
		switch {
		case err == nil:
			built.Inc()
		case errors.Is(err, immune.ErrRefused):
			refused.Inc()
		default:
			failed.Inc()
		}
	}
}
