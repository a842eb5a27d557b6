// Package prover builds the proof of a claim, or says why there is none.
package prover

import (
	"fmt"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/claim"
)

// A Ledger answers for a namespace as it is now. What is not there is nil.
type Ledger interface {
	// Version returns the version that a state premise pins, or else the current one.
	Version(claim.Premise) (*Version, error)
	// Prior returns a claim, with its standing.
	Prior(id string) (*claim.Record, error)
	// InForce returns a claim of the assertion's predicate and subject, and of its object unless any will do.
	InForce(a claim.Assertion, anyObject bool) (*claim.Claim, error)
}

// A Version is an object as one ledger entry left it.
type Version struct {
	claim.Citation
	Type    string
	Body    any
	Tags    map[string]string
	Current bool
}

type prover struct {
	claim.Proof
	claim  *claim.Claim
	pack   *claim.Pack
	ledger Ledger

	known  map[string][]int // predicate → the steps that establish it
	faults []string
}

// Prove returns the proof of a normalized claim. Its only errors are the ledger's.
func Prove(c *claim.Claim, pack *claim.Pack, ledger Ledger) (claim.Proof, error) {
	p := &prover{claim: c, pack: pack, ledger: ledger, known: map[string][]int{}, Proof: claim.Proof{
		ClaimID: c.ID, Namespace: c.Namespace, Domain: c.Domain, Pack: pack.Digest(), Conclusion: c.Assertion, Stamp: c.Stamp,
		Steps: []claim.Step{}, Assumptions: []string{"domain:" + c.Domain}, Unverified: []string{},
		Consequences: []claim.Check{}, Challenges: []string{},
		Properties: claim.Properties{
			SelfConsistent: true, Verifiable: true, Sound: true, Monotonic: true, Predictive: len(c.Consequences) > 0,
		},
	}}
	for _, premise := range c.Premises {
		if err := p.ground(premise); err != nil {
			return p.Proof, err
		}
	}
	// What the claim lacks as a whole is told before what is wrong with its premises.
	ofPremises := p.faults
	p.faults = nil
	p.derive()
	p.faults = append(p.faults, ofPremises...)
	if err := p.findContradiction(); err != nil {
		return p.Proof, err
	}
	for _, q := range c.Consequences {
		p.Consequences = append(p.Consequences, claim.Check{
			Predicate: string(jsonv.Encode(q.Predicate)), AfterHours: q.AfterHours, Due: c.Due(q), Status: claim.Pending,
		})
	}
	p.Status, p.Confidence = claim.Proved, claim.Certain
	switch {
	case len(p.faults) > 0:
		p.Status, p.Confidence, p.Refutation = claim.Refuted, claim.None, strings.Join(p.faults, "; ")
	case len(p.Unverified) > 0:
		p.Confidence = claim.Conditional
	}
	return p.Proof, nil
}

// unsound notes something that is there, and does not do.
func (p *prover) unsound(format string, args ...any) {
	p.Properties.Sound = false
	p.faults = append(p.faults, fmt.Sprintf(format, args...))
}

// missing notes something that is not there to be checked.
func (p *prover) missing(format string, args ...any) {
	p.Properties.Verifiable = false
	p.unsound(format, args...)
}

func (p *prover) add(s claim.Step) {
	s.ID, s.Uses = len(p.Steps), append([]int{}, s.Uses...)
	p.Steps, p.known[s.Predicate] = append(p.Steps, s), append(p.known[s.Predicate], s.ID)
}

func (p *prover) unknown(predicates []string) []string {
	return slices.DeleteFunc(slices.Clone(predicates), func(name string) bool { return p.known[name] != nil })
}

func (p *prover) derive() {
	t, found := p.template()
	if !found {
		return
	}
	spare := slices.Concat(p.pack.Needs(t), t.Optional)
	p.Properties.Minimal = !slices.ContainsFunc(p.claim.Premises, func(premise claim.Premise) bool {
		return len(p.known[premise.Role]) > 1 || !slices.Contains(spare, premise.Role)
	})
	if absent := p.unknown(t.Required); len(absent) > 0 {
		p.missing("missing required premises: %s", strings.Join(absent, ", "))
		return
	}
	prefix := p.pack.Domain + ":" + p.pack.Version + ":"
	for _, id := range t.Chain {
		rule, _ := p.pack.Rule(id)
		if len(p.unknown(rule.Premises)) > 0 {
			p.missing("rule %s cannot fire; the claim lacks premises in the roles: %s", id, strings.Join(p.unknown(p.pack.Needs(t)), ", "))
			return
		}
		step := claim.Step{Kind: claim.Inference, Rule: prefix + id, Predicate: rule.Conclusion, Description: "Rule: " + id}
		for _, input := range rule.Premises {
			step.Uses = append(step.Uses, p.known[input]...)
		}
		slices.Sort(step.Uses)
		p.add(step)
	}
	asserted := p.claim.Assertion.Predicate
	last := claim.Step{Kind: claim.Conclusion, Rule: prefix + t.ID, Predicate: t.Conclusion, Description: "QED: " + t.Conclusion}
	if p.claim.Template == "" {
		last.Description = "Direct: " + asserted
	}
	for _, earlier := range p.Steps {
		last.Uses = append(last.Uses, earlier.ID)
	}
	p.add(last)
	if t.Conclusion != asserted {
		p.unsound("template %s concludes %s, not %s", t.ID, t.Conclusion, asserted)
	}
}

// template returns the claim's template. A claim that names none gets one made
// of a single rule, or else of a premise whose role is the predicate.
func (p *prover) template() (claim.Template, bool) {
	asserted := p.claim.Assertion.Predicate
	if name := p.claim.Template; name != "" {
		t, found := p.pack.Template(name)
		if !found {
			p.missing("unknown template: %s; %s has %s", name, p.pack.Key(), strings.Join(p.pack.Summary().Templates, ", "))
		}
		return t, found
	}
	if i := slices.IndexFunc(p.pack.Templates, func(t claim.Template) bool { return t.Conclusion == asserted }); i >= 0 {
		p.missing("%s is proved only by a template, such as %s", asserted, p.pack.Templates[i].ID)
		return claim.Template{}, false
	}
	direct := claim.Template{ID: "direct", Required: []string{asserted}, Conclusion: asserted}
	for _, rule := range p.pack.Rules {
		if rule.Conclusion == asserted && (direct.Chain == nil || len(p.unknown(direct.Required)) > 0) {
			direct.Required, direct.Chain = rule.Premises, []string{rule.ID}
		}
	}
	return direct, true
}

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
