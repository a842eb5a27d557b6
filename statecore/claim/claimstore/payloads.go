package claimstore

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/zeebo/blake3"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/claim"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
)

// EmptyPayload returns what an entry of this kind decodes into, or nil if it is not about a claim.
func EmptyPayload(kind string) ledger.Payload {
	switch kind {
	case ledger.KindClaim:
		return new(claimPayload)
	case ledger.KindChallenge, ledger.KindConsequence:
		return new(followUp)
	}
	return nil
}

// A claimPayload is a claim and its proof as they were made.
type claimPayload struct{ claim.Record }

func (p *claimPayload) Rows(seq int64) []ledger.Row {
	c := &p.Claim
	until := int64(ledger.End)
	if p.Proof.Status != claim.Proved {
		until = 0
	} else if end := c.Until(); !end.IsZero() {
		until = ledger.Nanos(end)
	}
	a := c.Assertion
	variant := blake3.Sum256(jsonv.Encode([]any{a.Object, a.Params}))
	rows := []ledger.Row{ledger.Claims.Row(c.ID, c.Domain, a.Predicate, jsonv.Name(a.Subject), jsonv.Name(a.Object), variant[:16], until)}
	if p.Proof.Status != claim.Proved {
		return append(rows, refutationRow(seq, c.ID, unproved))
	}
	for _, prior := range p.priors() {
		rows = append(rows, ledger.Priors.Row(prior))
	}
	return rows
}

// priors returns the entries of the claims that it cites.
func (p *claimPayload) priors() (seqs []int64) {
	for i, step := range p.Proof.Steps {
		citesClaim := step.Cites != nil && i < len(p.Claim.Premises) && p.Claim.Premises[i].Kind == claim.PriorClaim
		if citesClaim && !slices.Contains(seqs, step.Cites.Seq) {
			seqs = append(seqs, step.Cites.Seq)
		}
	}
	return seqs
}

// sane keeps an edited payload from sending its reader out of bounds or in circles.
func (p *claimPayload) sane(seq int64) bool {
	if len(p.Proof.Steps) < len(p.Claim.Premises) || len(p.Proof.Consequences) != len(p.Claim.Consequences) {
		return false
	}
	for i, premise := range p.Claim.Premises {
		cited := premise.Kind == claim.PriorClaim || premise.Kind == claim.State
		if cited && p.Proof.Status == claim.Proved && p.Proof.Steps[i].Cites == nil {
			return false
		}
	}
	return !slices.ContainsFunc(p.priors(), func(prior int64) bool { return prior >= seq })
}

func (r Reader) load(ns string, seq int64) (*claimPayload, error) {
	p := new(claimPayload)
	entry, err := r.db.Load(ns, seq, p)
	if err != nil {
		return nil, err
	}
	if !p.sane(seq) {
		return nil, errDamaged(ns, seq)
	}
	p.Claim.Commit, p.Claim.Seq = hex.EncodeToString(entry.Hash), seq
	p.Proof.Stamp = p.Claim.Stamp
	return p, nil
}

func errDamaged(ns string, seq int64) error {
	return fmt.Errorf("entry %d of namespace %q is damaged; run thymus verify", seq, ns)
}

// A followUp is what later happens to a claim: a challenge as it is made
// or resolved, or else the outcome of a consequence.
type followUp struct {
	Claim       int64            `json:"claim_seq"`
	ClaimID     string           `json:"claim_id"`
	Challenge   *claim.Challenge `json:"challenge,omitempty"`
	Consequence int              `json:"consequence,omitempty"` // from 1
	Outcome     claim.Outcome    `json:"outcome,omitempty"`
}

// cause is empty unless it refutes its claim.
func (p *followUp) cause() string {
	switch {
	case p.Outcome == claim.Violated:
		return consequenceFailed
	case p.Challenge != nil && p.Challenge.Status == claim.Upheld:
		return challengeUpheld
	}
	return ""
}

func (p *followUp) Rows(seq int64) []ledger.Row {
	rows := []ledger.Row{ledger.FollowUps.Row(p.Claim, cmp.Or(p.Challenge, &claim.Challenge{}).ID, p.Consequence)}
	if cause := p.cause(); cause != "" {
		rows = append(rows, refutationRow(seq, p.ClaimID, cause))
	}
	return rows
}

func refutationRow(seq int64, claimID, cause string) ledger.Row {
	return ledger.HitRows([]ledger.Hit{{Rule: cause, Action: rules.Watch}}, seq, claimID, false)[0]
}
