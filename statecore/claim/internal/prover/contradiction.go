package prover

import (
	"fmt"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/claim"
)

func (p *prover) findContradiction() error {
	own, opposites := p.claim.Assertion, p.opposites()
	for _, predicate := range jsonv.Keys(opposites) {
		// Claims in force of an exclusive predicate all agree, so any one speaks for them.
		exclusive := predicate == own.Predicate
		rival, err := p.ledger.InForce(claim.Assertion{Predicate: predicate, Subject: own.Subject, Object: own.Object}, exclusive)
		if err != nil {
			return err
		}
		if rival == nil || exclusive && agree(rival.Assertion, own) {
			continue
		}
		p.Properties.SelfConsistent = false
		fault := fmt.Sprintf("contradicts an existing proved claim in this namespace: %s (%s)", rival.ID, opposites[predicate])
		p.faults = append(p.faults, fault)
	}
	return nil
}

func agree(a, b claim.Assertion) bool {
	return jsonv.Name(a.Object) == jsonv.Name(b.Object) && jsonv.Equal(a.Params, b.Params)
}

// opposites returns the predicates that cannot stand beside the asserted one, each with the reason.
func (p *prover) opposites() map[string]string {
	asserted := p.claim.Assertion.Predicate
	opposites := map[string]string{"not_" + asserted: "its negation"}
	if plain, negated := strings.CutPrefix(asserted, "not_"); negated {
		opposites[plain] = "its negation"
	}
	for _, c := range p.pack.Constraints {
		guarded := p.guardedBy(c)
		if slices.Contains(guarded, asserted) {
			opposites[c.Contradicts] = "constraint " + c.ID
		} else if asserted == c.Contradicts {
			for _, predicate := range guarded {
				opposites[predicate] = "constraint " + c.ID
			}
		}
	}
	return opposites
}

func (p *prover) guardedBy(c claim.Constraint) (predicates []string) {
	if c.Predicate != "" {
		return []string{c.Predicate}
	}
	for _, t := range p.pack.Templates {
		if t.Conclusion != c.Contradicts {
			predicates = append(predicates, t.Conclusion)
		}
	}
	return predicates
}
