package statecore

import (
	"bytes"
	"encoding/hex"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/chain"
	"github.com/thymus-network/thymus/statecore/ledger"
)

// An Auditor verifies entries away from their store, one at a time.
type Auditor struct {
	Verification

	ledgerID string
	earlier  *Checkpoint
	pins     map[string]int64 // the earlier heads
	chains   map[string]*auditedChain
}

type auditedChain struct {
	chain.Checker
	last   int64
	head   chain.Head
	pinned []byte // the hash found where the earlier head was
}

// NewAuditor starts on a ledger. An earlier checkpoint is optional.
func NewAuditor(ledgerID string, earlier *Checkpoint) *Auditor {
	a := &Auditor{
		Verification: Verification{OK: true, Breaks: []Break{}},
		ledgerID:     ledgerID, earlier: earlier, pins: map[string]int64{}, chains: map[string]*auditedChain{},
	}
	if earlier != nil {
		for _, h := range earlier.Heads {
			a.pins[h.Namespace] = h.Seq
		}
	}
	return a
}

func (a *Auditor) chain(ns string) *auditedChain {
	if a.chains[ns] == nil {
		a.chains[ns] = &auditedChain{Checker: chain.Checker{LedgerID: a.ledgerID, Report: a.reporter(ns)}}
		a.Namespaces++
	}
	return a.chains[ns]
}

// Check takes the next entry of its namespace.
func (a *Auditor) Check(e *chain.Entry) {
	c := a.chain(e.Namespace)
	c.Check(e)
	a.Entries++
	a.Erased += int64(ledger.Bit(e.Erased()))
	c.last = max(c.last, e.Seq)
	if e.Seq == a.pins[e.Namespace] {
		c.pinned = bytes.Clone(e.Hash)
	}
}

// End takes the heads that the chains should have reached. The entries were
// those of one namespace, or of all if ns is empty.
func (a *Auditor) End(ns string, heads []ledger.Head) error {
	for _, h := range heads {
		hash, _ := hex.DecodeString(h.Hash) // what is not a hash matches none
		a.chain(h.Namespace).head = chain.Head{Seq: h.Seq, Hash: hash}
	}
	for _, name := range jsonv.Keys(a.chains) {
		a.chains[name].End(a.chains[name].head)
	}
	if a.earlier == nil {
		return nil
	}
	return a.compare(a.ledgerID, ns, *a.earlier, func(h ledger.Head) (int64, bool, error) {
		if c := a.chains[h.Namespace]; c != nil {
			return c.last, hex.EncodeToString(c.pinned) == h.Hash, nil
		}
		return 0, false, nil
	})
}
