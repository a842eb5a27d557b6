package metrics

import (
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/node/immune"
)

// CountCycle counts a system's retests and builds, which leave no trace of their own in the ledger.
func CountCycle(s *immune.System, r prometheus.Registerer) {
	add := promauto.With(r)
	retests := add.NewCounterVec(prometheus.CounterOpts{Name: "thymus_retests_total", Help: "Retests of stored capsules."}, []string{"verdict"})
	builds := add.NewCounterVec(prometheus.CounterOpts{Name: "thymus_capsule_builds_total", Help: "Capsules built from violations."}, []string{"result"})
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
