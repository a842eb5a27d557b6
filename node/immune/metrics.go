package immune

import (
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/thymus-network/thymus/capsule"
)

// meters count the work that leaves no trace of its own in the ledger.
type meters struct {
	retests, builds *prometheus.CounterVec
	retestSeconds   prometheus.Histogram
}

func newMeters(r prometheus.Registerer) meters {
	add := promauto.With(r)
	m := meters{
		retests: add.NewCounterVec(prometheus.CounterOpts{Name: "thymus_retests_total", Help: "Retests of stored capsules."}, []string{"verdict"}),
		builds:  add.NewCounterVec(prometheus.CounterOpts{Name: "thymus_capsule_builds_total", Help: "Capsules built from violations."}, []string{"result"}),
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
	for _, result := range []string{"ok", "refused", "error"} {
		m.builds.WithLabelValues(result)
	}
	return m
}

func (m meters) retested(verdict capsule.Verdict, started time.Time) {
	m.retests.WithLabelValues(string(verdict)).Inc()
	m.retestSeconds.Observe(time.Since(started).Seconds())
}

func (m meters) built(err error) {
	result := "ok"
	if errors.Is(err, ErrRefused) {
		result = "refused"
	} else if err != nil {
		result = "error"
	}
	m.builds.WithLabelValues(result).Inc()
}
