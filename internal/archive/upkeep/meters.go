package upkeep

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/thymus-network/thymus/statecore/snapshot"
)

// meters count the work that leaves no trace of its own in the ledger.
type meters struct{ pushes, checks, parts *prometheus.CounterVec }

func newMeters(r prometheus.Registerer) meters {
	counter := func(name, help string, results ...string) *prometheus.CounterVec {
		c := promauto.With(r).NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, []string{"result"})
		// A series that starts at zero shows its first step as an increase.
		for _, result := range results {
			c.WithLabelValues(result)
		}
		return c
	}
	return meters{
		pushes: counter("thymus_mirror_pushes_total", "Pushes to mirrors.", "ok", "error"),
		checks: counter("thymus_snapshot_checks_total", "Passes of the scrubber, and the operator's checks.", "ok", "error"),
		parts:  counter("thymus_snapshot_bad_parts_total", "Parts that a check found bad.", "healed", "damaged"),
	}
}

func (m meters) checked(c snapshot.Checkup, err error) {
	m.checks.WithLabelValues(resultOf(err)).Inc()
	m.parts.WithLabelValues("healed").Add(float64(len(c.Healed)))
	m.parts.WithLabelValues("damaged").Add(float64(len(c.Damaged)))
}

func resultOf(err error) string {
	if err != nil {
		return "error"
	}
	return "ok"
}
