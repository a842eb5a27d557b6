package checker

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/claim"
	"github.com/thymus-network/thymus/statecore/event"
)

// A derivation is one claim's proof under examination.
type derivation struct {
	*checker
	*claim.Record
	pack *claim.Pack
	seq  int64

	// What the steps have shown so far, to be held against what the proof says of itself.
	assumptions, unverified set
	fired                   []string
	mayLapse                bool
}

type set map[string]bool

func setOf(items ...string) set {
	s := set{}
	for _, item := range items {
		s[item] = true
	}
	return s
}

// is reports whether a list has exactly the set's items, once each.
func (s set) is(list []string) bool { return len(list) == len(s) && maps.Equal(s, setOf(list...)) }

func same(a, b any) bool {
	x, _ := jsonv.From(a) // both were read from JSON
	y, _ := jsonv.From(b)
	return jsonv.Equal(x, y)
}

func (d *derivation) check() error {
	c, p := &d.Claim, &d.Proof
	normal, err := c.Normalize(c.Namespace)
	if err != nil {
		return err
	}
	err = all(
		condition{same(normal, c.Request), "it is not in the form that a node records"},
		condition{p.ClaimID == c.ID && p.Namespace == c.Namespace && p.Domain == c.Domain && p.Time.Equal(c.Time),
			"the proof is of another claim"},
		condition{p.Status == claim.Proved && c.Status == claim.Proved && p.Refutation+p.StatusReason == "" && len(p.Challenges) == 0,
			"it was not recorded as proved"},
		condition{same(p.Conclusion, c.Assertion), "the proof's conclusion is not the assertion"},
		condition{len(p.Steps) > len(c.Premises), "the proof has no conclusion"},
	)
	if err != nil {
		return err
	}
	d.assumptions, d.unverified = setOf("domain:"+c.Domain), set{}
	for i, step := range p.Steps {
		if err := d.step(i, step); err != nil {
			return fmt.Errorf("step %d: %w", i, err)
		}
	}
	return d.summary()
}

func (d *derivation) step(i int, s claim.Step) error {
	cited := set{}
	for n, earlier := range s.Uses {
		if earlier < 0 || earlier >= i || n > 0 && earlier <= s.Uses[n-1] {
			return errors.New("it must cite earlier steps only, in order")
		}
		cited[d.Proof.Steps[earlier].Predicate] = true
	}
	if s.ID != i {
		return errors.New("it is out of order")
	}
	if i < len(d.Claim.Premises) {
		return d.ground(d.Claim.Premises[i], s)
	}
	name, ofPack := strings.CutPrefix(s.Rule, strings.Replace(d.Claim.Domain, "/", ":", 1)+":")
	if !ofPack || s.JustifiedBy != "" || s.Cites != nil {
		return errors.New("it must be justified by the claim's pack alone")
	}
	if i == len(d.Proof.Steps)-1 {
		return d.conclusion(name, s)
	}
	rule, exists := d.pack.Rule(name)
	d.fired = append(d.fired, name)
	return all(
		condition{s.Kind == claim.Inference && exists && s.Description == "Rule: "+name, "it is no rule of the pack"},
		condition{cited.is(rule.Premises), "it does not cite exactly the rule's inputs"},
		condition{s.Predicate == rule.Conclusion, "the rule does not yield that"},
	)
}

func (d *derivation) conclusion(name string, s claim.Step) error {
	asserted, roles := d.Claim.Assertion.Predicate, set{}
	for _, premise := range d.Claim.Premises {
		roles[premise.Role] = true
	}
	err := all(
		condition{s.Kind == claim.Conclusion && len(s.Uses) == s.ID, "the last step must be a conclusion that cites all others"},
		condition{s.Predicate == asserted, "it does not conclude what was asserted"},
	)
	if err != nil {
		return err
	}
	if d.Claim.Template == "" {
		premised := len(d.fired) == 0 && roles[asserted] && !d.ruleConcludes(asserted)
		inferred := len(d.fired) == 1 && d.Proof.Steps[s.ID-1].Predicate == asserted
		return all(
			condition{name == "direct" && s.Description == "Direct: "+asserted, "it names a template, and the claim does not"},
			condition{!d.templateConcludes(asserted), "that predicate needs a template"},
			condition{premised || inferred, "no step establishes it"},
		)
	}
	t, exists := d.pack.Template(name)
	return all(
		condition{exists && name == d.Claim.Template && t.Conclusion == asserted && s.Description == "QED: "+asserted,
			"the claim's template does not conclude that"},
		condition{!slices.ContainsFunc(t.Required, func(role string) bool { return !roles[role] }), "a required premise is missing"},
		condition{slices.Equal(d.fired, t.Chain), "the rules are not those of the template"},
	)
}

func (d *derivation) templateConcludes(predicate string) bool {
	return slices.ContainsFunc(d.pack.Templates, func(t claim.Template) bool { return t.Conclusion == predicate })
}

func (d *derivation) ruleConcludes(predicate string) bool {
	return slices.ContainsFunc(d.pack.Rules, func(r claim.Rule) bool { return r.Conclusion == predicate })
}

func (d *derivation) summary() error {
	c, p := &d.Claim, &d.Proof
	confidence := claim.Conditional
	if len(d.unverified) == 0 {
		confidence = claim.Certain
	}
	return all(
		condition{d.assumptions.is(p.Assumptions), "the proof misstates its assumptions"},
		condition{d.unverified.is(p.Unverified) && p.Confidence == confidence, "the proof misstates what is unverified"},
		condition{p.Properties == claim.Properties{
			SelfConsistent: true, Verifiable: true, Sound: true,
			Minimal: d.minimal(), Predictive: len(c.Consequences) > 0, Monotonic: !d.mayLapse,
		}, "the proof misstates its properties"},
		condition{slices.EqualFunc(c.Consequences, p.Consequences, func(q claim.Consequence, k claim.Check) bool {
			return k.Predicate == string(jsonv.Encode(q.Predicate)) && k.AfterHours == q.AfterHours &&
				k.Due.Equal(c.Due(q)) && k.Status == claim.Pending
		}), "the proof misstates the consequences"},
	)
}

// minimal crosses each premise off the roles that the template or an inference asks for.
func (d *derivation) minimal() bool {
	t, _ := d.pack.Template(d.Claim.Template)
	wanted := setOf(slices.Concat(t.Required, t.Optional)...)
	if d.Claim.Template == "" && len(d.fired) == 0 {
		wanted[d.Claim.Assertion.Predicate] = true
	}
	yielded := set{}
	for _, id := range d.fired {
		rule, _ := d.pack.Rule(id)
		for _, input := range rule.Premises {
			wanted[input] = wanted[input] || !yielded[input]
		}
		yielded[rule.Conclusion] = true
	}
	for _, premise := range d.Claim.Premises {
		if !wanted[premise.Role] {
			return false
		}
		wanted[premise.Role] = false
	}
	return true
}

func (d *derivation) ground(p claim.Premise, s claim.Step) (err error) {
	var origin string
	switch p.Kind {
	case claim.Source:
		origin = "source:" + p.ID
		d.unverified[origin] = true
	case claim.FromAxiom:
		origin = "axiom:" + p.AxiomID
		if p.AxiomID != p.Role {
			d.unverified[origin] = true
		}
		if !slices.ContainsFunc(d.pack.Axioms, func(a claim.Axiom) bool { return a.ID == p.AxiomID }) {
			return errors.New("the pack has no such axiom")
		}
	case claim.PriorClaim:
		origin = "claim:" + p.ClaimID
		err = d.prior(p, s.Cites)
	case claim.State:
		origin = "wal:" + p.Namespace + ":" + p.ObjectID
		err = d.state(p, s.Cites)
		if err == nil && p.AtCommit != "" {
			origin += "@" + s.Cites.Commit[:8]
		}
	}
	if err != nil {
		return err
	}
	d.assumptions[origin] = true
	_, demanding := d.pack.Requirement(p.Role)
	if p.Role == d.Claim.Assertion.Predicate && p.Kind != claim.FromAxiom && !demanding && !d.derived(p.Role) {
		d.unverified[origin] = true
	}
	grounds := s.Kind == claim.Ground && s.Rule == "ground:"+p.Role && s.Predicate == p.Role && len(s.Uses) == 0
	return all(
		condition{grounds, "it is not the step of its premise"},
		condition{s.JustifiedBy == origin && s.Description == "Grounded in "+origin, "it misstates where its premise comes from"},
		condition{s.Cites == nil || p.Kind == claim.PriorClaim || p.Kind == claim.State, "it cites an entry for nothing"},
		condition{!demanding || p.Kind == claim.State, "the pack demands state in this role"},
		condition{!d.derived(p.Role) || p.Kind == claim.PriorClaim, "it assumes what must be derived"},
	)
}

func (d *derivation) derived(role string) bool {
	return d.ruleConcludes(role) || d.templateConcludes(role)
}

func (d *derivation) cited(cites *claim.Citation, ns string) (claim.Entry, error) {
	if cites == nil {
		return claim.Entry{}, errors.New("it cites no entry")
	}
	e, there := d.entries[cites.Commit]
	d.used[cites.Commit] = true
	return e, all(
		condition{there, "no entry has the hash that it cites"},
		condition{e.Namespace == ns && cites.Namespace == ns && cites.Seq == e.Seq, "it misstates where its entry is"},
		condition{ns != d.Claim.Namespace || e.Seq < d.seq, "it cites an entry that came later"},
	)
}

func (d *derivation) prior(p claim.Premise, cites *claim.Citation) error {
	if _, err := d.cited(cites, d.Claim.Namespace); err != nil {
		return err
	}
	prior, err := d.claim(cites.Commit)
	if err != nil {
		return err
	}
	if prior.Proof.Confidence != claim.Certain {
		d.unverified["claim:"+p.ClaimID] = true
	}
	d.mayLapse = d.mayLapse || !prior.Proof.Properties.Monotonic
	says := func(c *claim.Claim, predicate string) [4]string {
		return [4]string{c.Domain, predicate, jsonv.Name(c.Assertion.Subject), jsonv.Name(c.Assertion.Object)}
	}
	until := prior.Claim.Until()
	return all(
		condition{prior.Claim.ID == p.ClaimID && !cites.Live, "it cites another claim"},
		condition{until.IsZero() || !until.Before(d.Claim.Time), "the prior claim had run out"},
		condition{!d.derived(p.Role) || says(&prior.Claim, prior.Claim.Assertion.Predicate) == says(&d.Claim, p.Role),
			"the prior claim asserts something else"},
	)
}

func (d *derivation) state(p claim.Premise, cites *claim.Citation) error {
	e, err := d.cited(cites, p.Namespace)
	if err != nil {
		return err
	}
	var written struct {
		Event, Patched *event.Event
		Decision       string
	}
	if e.Kind != "event" || jsonv.Unmarshal(e.Payload, &written) != nil || written.Event == nil {
		return errors.New("its entry is no event")
	}
	put := cmp.Or(written.Patched, written.Event)
	demand, demanding := d.pack.Requirement(p.Role)
	d.mayLapse = d.mayLapse || cites.Live
	return all(
		condition{put.Op == event.Put && put.ID == p.ObjectID, "its entry is no version of that object"},
		condition{slices.Contains([]string{"allow", "patch", "watch"}, written.Decision), "that write never took effect"},
		condition{p.AtCommit == "" || p.Pins(cites.Commit), "its entry is not the pinned version"},
		condition{cites.Live == (p.AtCommit == "" || demanding), "it misstates whether a later write ends the claim"},
		condition{hasField(put, p.Field), "that version has no such field"},
		condition{!demanding || d.satisfies(demand, e.Namespace, put), "that version is not the evidence that the pack demands"},
	)
}

func (d *derivation) satisfies(demand claim.Requirement, ns string, put *event.Event) bool {
	return ns == d.Claim.Namespace && cmp.Or(demand.Type, put.Type) == put.Type &&
		(demand.About != "subject" || put.ID == jsonv.Name(d.Claim.Assertion.Subject)) &&
		(demand.About != "object" || put.ID == jsonv.Name(d.Claim.Assertion.Object)) &&
		!slices.ContainsFunc(demand.Must, func(predicate any) bool { return !claim.Meets(predicate, put.Body, put.Tags) })
}

func hasField(put *event.Event, field string) bool {
	root, rest, nested := strings.Cut(field, ".")
	switch {
	case root == "tags" && nested:
		_, tagged := put.Tags[rest]
		return tagged
	case field == "" || field == "body":
		return put.Body != nil
	case root == "body":
		return reaches(put.Body, strings.Split(rest, "."))
	}
	return reaches(put.Body, strings.Split(field, "."))
}

func reaches(v any, path []string) bool {
	if len(path) == 0 {
		return v != nil
	}
	switch v := v.(type) {
	case map[string]any:
		return reaches(v[path[0]], path[1:])
	case []any:
		i, err := strconv.Atoi(path[0])
		return err == nil && i >= 0 && i < len(v) && reaches(v[i], path[1:])
	}
	return false
}
