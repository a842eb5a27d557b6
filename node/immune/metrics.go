package immune

import (
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/statecore/snapshot"
)

// meters count the work that leaves no trace of its own in the ledger.
type meters struct {
	retests, builds, pushes, checks, parts *prometheus.CounterVec
	retestSeconds                          prometheus.Histogram
}

func newMeters(r prometheus.Registerer) meters {
	add := promauto.With(r)
	m := meters{
		retests: add.NewCounterVec(prometheus.CounterOpts{Name: "thymus_retests_total", Help: "Retests of stored capsules."}, []string{"verdict"}),
		builds:  add.NewCounterVec(prometheus.CounterOpts{Name: "thymus_capsule_builds_total", Help: "Capsules built from violations."}, []string{"result"}),
		pushes:  add.NewCounterVec(prometheus.CounterOpts{Name: "thymus_mirror_pushes_total", Help: "Pushes to mirrors."}, []string{"result"}),
		checks:  add.NewCounterVec(prometheus.CounterOpts{Name: "thymus_snapshot_checks_total", Help: "Passes of the scrubber, and the operator's checks."}, []string{"result"}),
		parts:   add.NewCounterVec(prometheus.CounterOpts{Name: "thymus_snapshot_bad_parts_total", Help: "Parts that a check found bad."}, []string{"result"}),
		retestSeconds: add.NewHistogram(prometheus.HistogramOpts{
			Name: "thymus_retest_duration_seconds", Help: "Time to retest a capsule.", Buckets: prometheus.ExponentialBuckets(1e-3, 4, 10),
		}),
	}
	// A series that starts at zero shows its first step as an increase.
	for _, verdict := range []capsule.Verdict{
		capsule.Passed, capsule.Untested, capsule.NeedsReview, capsule.Autoimmune, capsule.RegressionFailed,
		capsule.RepairFailed, capsule.NotReproduced, capsule.Unsupported, capsule.Invalid,
	} {
		m.retests.WithLabelValues(string(verdict))
	}
	for _, result := range []string{"ok", "error"} {
		m.builds.WithLabelValues(result)
		m.pushes.WithLabelValues(result)
		m.checks.WithLabelValues(result)
	}
	m.builds.WithLabelValues("refused")
	m.parts.WithLabelValues("healed")
	m.parts.WithLabelValues("damaged")
	return m
}

func (m meters) retested(verdict capsule.Verdict, started time.Time) {
	m.retests.WithLabelValues(string(verdict)).Inc()
	m.retestSeconds.Observe(time.Since(started).Seconds())
}

func (m meters) built(err error) { m.builds.WithLabelValues(resultOf(err)).Inc() }

func (m meters) checked(c snapshot.Checkup, err error) {
	m.checks.WithLabelValues(resultOf(err)).Inc()
	m.parts.WithLabelValues("healed").Add(float64(len(c.Healed)))
	m.parts.WithLabelValues("damaged").Add(float64(len(c.Damaged)))
}

func resultOf(err error) string {
	if errors.Is(err, ErrRefused) {
		return "refused"
	} else if err != nil {
		return "error"
	}
	return "ok"
}
