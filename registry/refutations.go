package registry

import (
	"fmt"

	"github.com/thymus-network/thymus/statecore"
)

// AlertRefutations raises an alert of the kind "claim" for each, in the write that made them.
func AlertRefutations(tx *statecore.Tx, refuted []statecore.Refutation) error {
	for _, r := range refuted {
		message := fmt.Sprintf("claim %s in namespace %s is refuted (%s)", r.ClaimID, r.Namespace, r.Cause)
		if r.Dependents > 0 {
			message += fmt.Sprintf(", and with it %d more", r.Dependents)
		}
		if err := alerts.Add(tx, Alert{Kind: "claim", Severity: warning, Message: message}); err != nil {
			return err
		}
	}
	return nil
}
