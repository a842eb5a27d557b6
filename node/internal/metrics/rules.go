package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/thymus-network/thymus/statecore/ledger"
)

// ByName is the one metric whose labels hold what agents and peers have sent.
const ByName = "thymus_decisions_total"

// Agents name namespaces, and peers name rules, so only the first so many get series of their own.
const (
	maxNamespaces = 50
	maxPairs      = 500 // of a namespace and a rule
	// overflow stands for the rest. It is no valid name.
	overflow = "@other"
)

// byRule counts decisions by namespace and rule.
type byRule struct {
	counts     *prometheus.CounterVec
	namespaces map[string]bool
	pairs      map[[2]string]bool
}

func newByRule(add promauto.Factory) *byRule {
	return &byRule{
		counts:     counters(add, ByName, "Events by the rule that decided, if any did.", "ns", "rule", "decision"),
		namespaces: map[string]bool{}, pairs: map[[2]string]bool{},
	}
}

func (b *byRule) add(class ledger.DecisionClass, n int) {
	ns, rule, decision := class.Namespace, class.Rule, string(class.Action)
	if !admit(b.namespaces, ns, maxNamespaces) {
		ns = overflow
	}
	if rule != "" && !admit(b.pairs, [2]string{ns, rule}, maxPairs) {
		rule = overflow
	}
	if class.Unjudged {
		decision = "unjudged"
	}
	b.counts.WithLabelValues(ns, rule, decision).Add(float64(n))
}

func admit[K comparable](known map[K]bool, key K, limit int) bool {
	if len(known) < limit {
		known[key] = true
	}
	return known[key]
}
