package statecore

import (
	"github.com/thymus-network/thymus/statecore/internal/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
)

// A Step is an event of a run, and what the gate made of it.
type Step struct {
	rules.Decision
	Index int
	// Findings are those of the rules at the gate.
	Findings []Finding
}

// A Finding is one rule's hit on an event.
type Finding struct {
	// Violation is the id that [View.Violation] takes.
	Violation     string
	Rule, Capsule string
	Action        rules.Action
}

// Steps returns up to limit events of a run, from an index on.
func (v View) Steps(ns, run string, from, limit int) ([]Step, error) {
	seqs, err := v.seqs(`SELECT seq FROM events WHERE ns = ? AND run = ? ORDER BY seq LIMIT ? OFFSET ?`, ns, run, limit, from)
	steps := make([]Step, len(seqs))
	for i, seq := range seqs {
		p, _, err := v.event(ns, seq)
		if err != nil {
			return nil, err
		}
		_, steps[i].Decision = p.decided(seq)
		steps[i].Index = from + i
		for nth, h := range p.Hits {
			if onlySnapshots := h.Snapshot && h.Action == rules.Watch; h.Error == "" && !onlySnapshots {
				steps[i].Findings = append(steps[i].Findings, Finding{ledger.HitID{Namespace: ns, Seq: seq, Nth: int64(nth)}.String(), h.Rule, h.Capsule, h.Action})
			}
		}
	}
	return steps, err
}
