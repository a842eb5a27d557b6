package checker

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/claim"
	"github.com/thymus-network/thymus/statecore/event"
)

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
