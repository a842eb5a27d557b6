package claimstore

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/zeebo/blake3"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/claim"
	"github.com/thymus-network/thymus/statecore/ledger"
)

var errNoClaim = fmt.Errorf("claim %w", ledger.ErrNotFound)

// An assessor works out the standing of a namespace's claims at one moment.
// Standing is never stored, so it cannot lag behind what it follows from.
type assessor struct {
	Reader
	ns  string
	now time.Time
	// horizon is the position of the first entry not to be seen.
	horizon  int64
	assessed map[int64]assessment
	disputed map[ledger.Topic]map[basis][]assessment
	bases    map[int64]basis
}

type assessment struct {
	claim.Record
	challenges []claim.Challenge
	followUps  []int64
	borrowed   []int64 // the entries of its disputed copies, and their follow-ups
}

func (r Reader) assess(ns string, now time.Time) *assessor {
	return &assessor{
		Reader: r, ns: ns, now: now, horizon: ledger.End,
		assessed: map[int64]assessment{}, disputed: map[ledger.Topic]map[basis][]assessment{}, bases: map[int64]basis{},
	}
}

// trimmed bounds what is remembered in a pass over all claims.
func (a *assessor) trimmed() *assessor {
	if len(a.assessed) > 16*maxPriors {
		clear(a.assessed)
		clear(a.disputed)
		clear(a.bases)
	}
	return a
}

func (a *assessor) byID(id string) (assessment, error) {
	seq, err := a.db.ClaimWithID(a.ns, strings.ToUpper(id))
	if err != nil {
		return assessment{}, err
	}
	if seq == 0 {
		return assessment{}, errNoClaim
	}
	return a.claim(seq)
}

func (a *assessor) recorded(seq int64) (s assessment, _ error) {
	p, err := a.load(a.ns, seq)
	if err != nil {
		return s, err
	}
	s.Record = p.Record
	if s.followUps, err = a.db.FollowUps(a.ns, seq, a.horizon); err != nil {
		return s, err
	}
	for _, later := range s.followUps {
		var p followUp
		if _, err := a.db.Load(a.ns, later, &p); err != nil {
			return s, err
		}
		if !s.add(&p) {
			return s, errDamaged(a.ns, later)
		}
	}
	return s, nil
}

func (a *assessor) claim(seq int64) (assessment, error) {
	if known, ok := a.assessed[seq]; ok {
		return known, nil
	}
	s, err := a.recorded(seq)
	if err != nil {
		return s, err
	}
	proved := s.Proof.Status == claim.Proved
	if proved {
		if err := a.applyConsequences(&s); err != nil {
			return s, err
		}
		if err := a.applyPremises(&s); err != nil {
			return s, err
		}
	}
	for _, c := range s.challenges {
		s.Proof.Challenges = append(s.Proof.Challenges, c.ID)
		switch c.Status {
		case claim.Open:
			s.lower(claim.Challenged, "challenge %s is open", c.ID)
		case claim.Upheld:
			s.lower(claim.Refuted, "challenge %s was upheld", c.ID)
		}
	}
	if proved {
		if err := a.applyCopies(&s); err != nil {
			return s, err
		}
	}
	if until := s.Claim.Until(); !until.IsZero() && a.now.After(until) {
		s.lower(claim.Expired, "it was valid until %s", until.Format(time.RFC3339))
	}
	a.assessed[seq] = s
	return s, nil
}

var bestToWorst = []claim.Status{claim.Proved, claim.Challenged, claim.Expired, claim.Refuted}

// lower gives the claim a status, unless it has one as bad.
func (s *assessment) lower(to claim.Status, format string, args ...any) {
	if slices.Index(bestToWorst, to) <= slices.Index(bestToWorst, s.Proof.Status) {
		return
	}
	p := &s.Proof
	s.Claim.Status, p.Status = to, to
	p.StatusReason = fmt.Sprintf(format, args...)
	if to == claim.Refuted {
		p.Confidence = claim.None
		p.Refutation, p.StatusReason = p.StatusReason, ""
	}
}

// add takes in a follow-up, and reports whether it fits the claim.
func (s *assessment) add(p *followUp) bool {
	if p.Challenge == nil {
		if p.Consequence < 1 || p.Consequence > len(s.Proof.Consequences) {
			return false
		}
		s.Proof.Consequences[p.Consequence-1].Status = p.Outcome
	} else if i := s.challenge(p.Challenge.ID); i >= 0 {
		s.challenges[i] = *p.Challenge
	} else {
		s.challenges = append(s.challenges, *p.Challenge)
	}
	return true
}

func (s *assessment) challenge(id string) int {
	return slices.IndexFunc(s.challenges, func(c claim.Challenge) bool { return c.ID == id })
}

// applyConsequences does not wait for an outcome to be recorded: no node may be running.
func (a *assessor) applyConsequences(s *assessment) (err error) {
	for i, q := range s.Claim.Consequences {
		check := &s.Proof.Consequences[i]
		if check.Status == claim.Pending && !check.Due.After(a.now) {
			if check.Status, err = a.outcomeOf(&s.Claim, q); err != nil {
				return err
			}
		}
		s.Claim.Consequences[i].Status = check.Status
		if check.Status == claim.Violated {
			s.lower(claim.Refuted, "consequence %d failed: when it was due, object %s was absent or did not meet %s",
				i+1, s.Claim.About(q), check.Predicate)
		}
	}
	return nil
}

func (a *assessor) applyPremises(s *assessment) error {
	for i, premise := range s.Claim.Premises {
		cites := s.Proof.Steps[i].Cites
		switch premise.Kind {
		case claim.PriorClaim:
			prior, err := a.claim(cites.Seq)
			if err != nil {
				return err
			}
			s.lower(prior.Claim.Status, "it rests on claim %s, which is %s", prior.Claim.ID, prior.Claim.Status)
		case claim.State:
			fate, err := a.fateOf(premise.ObjectID, cites)
			if err != nil {
				return err
			}
			if fate != "" {
				s.lower(claim.Expired, "its %s, object %s, %s", premise.Role, premise.ObjectID, fate)
			}
		}
	}
	return nil
}

// fateOf says why a cited version no longer counts, if it does not.
func (a *assessor) fateOf(id string, cited *claim.Citation) (string, error) {
	fate, err := a.db.VersionFate(cited.Namespace, id, cited.Seq, a.horizon)
	switch {
	case !fate.Kept:
		return "was erased", err
	case cited.Live && fate.Replaced:
		return "has changed", err
	case cited.Live && !cited.Expires.IsZero() && a.now.After(cited.Expires):
		return "has expired", err
	}
	return "", err
}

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
