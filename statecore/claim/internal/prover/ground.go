package prover

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/claim"
)

// ground adds the step of a premise, which is justified only if it was found.
func (p *prover) ground(premise claim.Premise) (err error) {
	id := assumptionID(premise)
	step := claim.Step{Kind: claim.Ground, Rule: "ground:" + premise.Role, Predicate: premise.Role, Description: "Grounded in " + id}
	found := true
	switch premise.Kind {
	case claim.Source:
		p.assume(id)
	case claim.FromAxiom:
		found = p.groundInAxiom(premise, id)
	case claim.PriorClaim:
		step.Cites, err = p.groundInClaim(premise)
		found = step.Cites != nil
	case claim.State:
		step.Cites, err = p.groundInState(premise)
		found = step.Cites != nil
	}
	if _, strict := p.pack.Requirement(premise.Role); strict && premise.Kind != claim.State {
		p.unsound("%s must be a wal_state premise", premise.Role)
	} else if p.derivable(premise.Role) && premise.Kind != claim.PriorClaim {
		p.unsound("%s must be derived, so only a prior claim of it can be a premise", premise.Role)
	} else if step.Cites != nil && !strict && !p.derivable(premise.Role) && premise.Role == p.claim.Assertion.Predicate {
		// The pack does not say what shows this predicate, so that the entry does is only the agent's opinion.
		p.assume(id)
	}
	if found {
		step.JustifiedBy = id
	}
	p.add(step)
	p.Assumptions = with(p.Assumptions, id)
	return err
}

func assumptionID(p claim.Premise) string {
	switch p.Kind {
	case claim.Source:
		return "source:" + p.ID
	case claim.FromAxiom:
		return "axiom:" + p.AxiomID
	case claim.PriorClaim:
		return "claim:" + p.ClaimID
	}
	id := "wal:" + p.Namespace + ":" + p.ObjectID
	if p.AtCommit != "" {
		id += fmt.Sprintf("@%.8s", p.AtCommit)
	}
	return id
}

func with(set []string, item string) []string {
	if slices.Contains(set, item) {
		return set
	}
	return append(set, item)
}

func (p *prover) assume(id string) { p.Unverified = with(p.Unverified, id) }

func (p *prover) derivable(predicate string) bool {
	return slices.ContainsFunc(p.pack.Rules, func(r claim.Rule) bool { return r.Conclusion == predicate }) ||
		slices.ContainsFunc(p.pack.Templates, func(t claim.Template) bool { return t.Conclusion == predicate })
}

func (p *prover) groundInAxiom(premise claim.Premise, id string) bool {
	if !slices.ContainsFunc(p.pack.Axioms, func(a claim.Axiom) bool { return a.ID == premise.AxiomID }) {
		p.missing("%s: %s has no axiom %s", premise.Role, p.pack.Key(), premise.AxiomID)
		return false
	}
	// That an axiom does for some other role is only the agent's opinion.
	if premise.Role != premise.AxiomID {
		p.assume(id)
	}
	return true
}

func (p *prover) groundInClaim(premise claim.Premise) (*claim.Citation, error) {
	prior, err := p.ledger.Prior(premise.ClaimID)
	if prior == nil {
		p.missing("%s: there is no claim %s in this namespace", premise.Role, premise.ClaimID)
		return nil, err
	}
	c, own := prior.Claim, p.claim.Assertion
	if c.Status != claim.Proved {
		p.unsound("%s: claim %s is %s", premise.Role, c.ID, c.Status)
	} else if p.derivable(premise.Role) && (c.Domain != p.claim.Domain || c.Assertion.Predicate != premise.Role ||
		jsonv.Name(c.Assertion.Subject) != jsonv.Name(own.Subject) || jsonv.Name(c.Assertion.Object) != jsonv.Name(own.Object)) {
		p.unsound("%s: claim %s does not assert that in %s, of the same subject and object", premise.Role, c.ID, p.claim.Domain)
	}
	if len(prior.Proof.Unverified) > 0 {
		p.assume("claim:" + c.ID)
	}
	p.Properties.Monotonic = p.Properties.Monotonic && prior.Proof.Properties.Monotonic
	return &claim.Citation{Namespace: c.Namespace, Seq: c.Seq, Commit: c.Commit}, err
}

func (p *prover) groundInState(premise claim.Premise) (*claim.Citation, error) {
	need, strict := p.pack.Requirement(premise.Role)
	live := strict || premise.AtCommit == ""
	p.Properties.Monotonic = p.Properties.Monotonic && !live

	where := fmt.Sprintf("%s: object %s of namespace %s", premise.Role, premise.ObjectID, premise.Namespace)
	v, err := p.ledger.Version(premise)
	switch {
	case v == nil && premise.AtCommit != "":
		p.missing("%s has no version with the commit %s", where, premise.AtCommit)
		return nil, err
	case v == nil:
		p.missing("%s does not exist", where)
		return nil, err
	case v.field(premise.Field) == nil:
		p.missing("%s has no value at %s", where, cmp.Or(premise.Field, "body"))
		return nil, err
	case strict:
		if fault := p.shortfall(need, premise.ObjectID, v); fault != "" {
			p.unsound("%s %s", where, fault)
		}
	}
	v.Live = live
	return &v.Citation, err
}

func (p *prover) shortfall(need claim.Requirement, id string, v *Version) string {
	named := map[string]any{"subject": p.claim.Assertion.Subject, "object": p.claim.Assertion.Object}
	switch {
	case v.Namespace != p.claim.Namespace:
		return "is not in the claim's namespace"
	case !v.Current:
		return "has changed since that commit"
	case need.Type != "" && v.Type != need.Type:
		return "is not of type " + need.Type
	case need.About != "" && id != jsonv.Name(named[need.About]):
		return "is not the claim's " + need.About
	}
	for _, predicate := range need.Must {
		if !claim.Meets(predicate, v.Body, v.Tags) {
			return "does not meet " + string(jsonv.Encode(predicate))
		}
	}
	return ""
}

// field reads tags.KEY or body.a.0.b, where "body." may be left out.
func (v *Version) field(path string) any {
	if key, ok := strings.CutPrefix(path, "tags."); ok {
		if value, tagged := v.Tags[key]; tagged {
			return value
		}
		return nil
	}
	if path == "" || path == "body" {
		return v.Body
	}
	value := v.Body
	for step := range strings.SplitSeq(strings.TrimPrefix(path, "body."), ".") {
		if n, err := strconv.Atoi(step); err == nil && jsonv.Kind(value) == "array" {
			value, _ = jsonv.Get(value, n)
		} else {
			value, _ = jsonv.Get(value, step)
		}
	}
	return value
}
