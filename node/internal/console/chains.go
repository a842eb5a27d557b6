package console

import (
	"time"

	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/ledger"
)

// A verification is the last that was asked for here. It reads the whole ledger, so no page does one unasked.
type verification struct {
	statecore.Verification
	Began time.Time
}

type chainList struct {
	Chains   []ledger.Chain
	Verified *verification
}

func (c *console) chains(r request) (any, error) {
	chains, err := statecore.Read(r, c.Store, func(v statecore.View) ([]ledger.Chain, error) { return v.Ledger().Chains(maxNamespaces) })
	return chainList{chains, c.verified.Load()}, err
}

func (c *console) verify(r request) (outcome, error) {
	began := time.Now()
	found, err := control.Verify.Call(r, c.operator, control.Scope{})
	if err == nil {
		c.verified.Store(&verification{found, began})
	}
	return outcome{}, err
}
