package statecore

import (
	"context"

	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

// Preview returns what [Store.Gate] would decide now, and records nothing.
func (s *Store) Preview(ctx context.Context, ns string, e event.Event) (rules.Decision, error) {
	// Only the writer has the runs under way at hand.
	r, err := s.rule(ctx, ns, e, func(tx *Tx, e event.Event) (Decision, error) { return tx.judge(ns, &eventPayload{Sent: e}) })
	return r.Decision, err
}
