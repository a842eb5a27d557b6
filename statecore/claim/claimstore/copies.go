package claimstore

import (
	"fmt"
	"slices"

	"github.com/zeebo/blake3"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/claim"
	"github.com/thymus-network/thymus/statecore/ledger"
)

func topicOf(domain string, a claim.Assertion) ledger.Topic {
	return ledger.Topic{Domain: domain, Predicate: a.Predicate, Subject: jsonv.Name(a.Subject)}
}

// A basis stands for a claim's topic and the evidence in the roles that it needs.
// Claims with the same one are copies. Object, params and spare premises are left
// out, since an agent can vary them at will and still meet a rule.
type basis [32]byte

// applyCopies holds a claim to the challenges of its copies, or else submitting
// it again would undo one.
func (a *assessor) applyCopies(s *assessment) error {
	disputed, err := a.disputedOn(topicOf(s.Claim.Domain, s.Claim.Assertion))
	if len(disputed) == 0 || err != nil {
		return err
	}
	own, err := a.basisOf(s.Claim.Seq)
	for _, other := range disputed[own] {
		if other.Claim.Seq == s.Claim.Seq {
			continue
		}
		s.borrowed = append(append(s.borrowed, other.Claim.Seq), other.followUps...)
		for _, c := range other.challenges {
			switch c.Status {
			case claim.Open:
				s.lower(claim.Challenged, "it has the same evidence as claim %s, whose challenge %s is open", c.ClaimID, c.ID)
			case claim.Upheld:
				s.lower(claim.Refuted, "it has the same evidence as claim %s, whose challenge %s was upheld", c.ClaimID, c.ID)
			}
		}
	}
	return err
}

// disputedOn returns a topic's claims that were proved and have a challenge that is not rejected.
func (a *assessor) disputedOn(t ledger.Topic) (map[basis][]assessment, error) {
	if known, ok := a.disputed[t]; ok {
		return known, nil
	}
	seqs, err := a.db.ChallengedOn(a.ns, t)
	if err != nil {
		return nil, err
	}
	disputed := map[basis][]assessment{}
	for _, seq := range seqs {
		s, err := a.recorded(seq)
		if err != nil {
			return nil, err
		}
		stands := func(c claim.Challenge) bool { return c.Status != claim.Rejected }
		if s.Proof.Status != claim.Proved || !slices.ContainsFunc(s.challenges, stands) {
			continue
		}
		b, err := a.basisOf(seq)
		if err != nil {
			return nil, err
		}
		disputed[b] = append(disputed[b], s)
	}
	a.disputed[t] = disputed
	return disputed, nil
}

// basisOf is for a claim that was proved.
func (a *assessor) basisOf(seq int64) (basis, error) {
	if known, ok := a.bases[seq]; ok {
		return known, nil
	}
	p, err := a.load(a.ns, seq)
	if err != nil {
		return basis{}, err
	}
	needed, err := a.neededBy(&p.Record)
	if err != nil {
		return basis{}, err
	}
	evidence := map[string]bool{}
	for i, premise := range p.Claim.Premises {
		if !slices.Contains(needed, premise.Role) {
			continue
		}
		origin := p.Proof.Steps[i].JustifiedBy
		cites := p.Proof.Steps[i].Cites
		switch premise.Kind {
		case claim.State:
			origin = cites.Commit
		case claim.PriorClaim:
			prior, err := a.basisOf(cites.Seq)
			if err != nil {
				return basis{}, err
			}
			origin = string(prior[:])
		}
		evidence[premise.Role+"\x00"+origin] = true
	}
	t := topicOf(p.Claim.Domain, p.Claim.Assertion)
	a.bases[seq] = blake3.Sum256(fmt.Appendf(nil, "%q", append([]string{t.Domain, t.Predicate, t.Subject}, jsonv.Keys(evidence)...)))
	return a.bases[seq], nil
}

// neededBy returns the roles that a claim could not have been proved without.
func (a *assessor) neededBy(r *claim.Record) ([]string, error) {
	roles := []string{r.Claim.Assertion.Predicate}
	if r.Claim.Template == "" {
		// It has one inference at most.
		steps := r.Proof.Steps
		if i := slices.IndexFunc(steps, func(s claim.Step) bool { return s.Kind == claim.Inference }); i >= 0 {
			roles = nil
			for _, s := range steps {
				if slices.Contains(steps[i].Uses, s.ID) {
					roles = append(roles, s.Predicate)
				}
			}
		}
		return roles, nil
	}
	pack, err := a.Pack(r.Claim.Domain)
	if err != nil {
		return nil, err
	}
	t, _ := pack.Template(r.Claim.Template)
	return pack.Needs(t), nil
}
