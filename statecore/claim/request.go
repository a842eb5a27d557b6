package claim

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/timetext"
)

// MaxSize is the largest claim or pack, in bytes of JSON.
const MaxSize = 256 << 10

const (
	maxPremises     = 64
	maxConsequences = 16
	maxDepth        = 32
	maxName         = 1024 // bytes
	maxHours        = 100 * 365 * 24
	maxObjection    = 16 << 10 // bytes
)

var commitSyntax = regexp.MustCompile(`^[0-9a-f]{8,64}$`)

// Normalize returns the request as it is recorded in a namespace, or what is wrong with its form.
func (r Request) Normalize(ns string) (Request, error) {
	data, err := jsonv.Marshal(r)
	if err != nil || len(data) > MaxSize {
		return r, cmp.Or(err, fmt.Errorf("the claim is larger than the limit of %d KiB", MaxSize>>10))
	} else if v, err := jsonv.Decode(data); err != nil || jsonv.Depth(v) > maxDepth {
		return r, fmt.Errorf("the claim is nested more than %d levels deep", maxDepth)
	}
	var own Request // shares nothing with the caller's, and has only JSON's types
	if err := jsonv.Unmarshal(data, &own); err != nil {
		return r, err
	}
	return own, own.normalize(ns)
}

func (r *Request) normalize(ns string) error {
	a := r.Assertion
	switch {
	case len(r.Premises) > maxPremises || len(r.Consequences) > maxConsequences:
		return fmt.Errorf("a claim has at most %d premises and %d consequences", maxPremises, maxConsequences)
	case len(r.RequiredSigners) > 0:
		return errors.New("required_signers is not supported; to have a person approve a call, use a rule that asks")
	case r.Scope != nil && r.Scope.Namespace != "" && r.Scope.Namespace != ns:
		return fmt.Errorf("scope.namespace is %.80q, but the claim is submitted to %q", r.Scope.Namespace, ns)
	}
	err := cmp.Or(required("domain", r.Domain), required("assertion.predicate", a.Predicate), optional("template", r.Template),
		optional("assertion.subject", jsonv.Name(a.Subject)), optional("assertion.object", jsonv.Name(a.Object)), normalizeTime(&r.ValidUntil))
	if r.Scope != nil {
		r.Scope.Namespace, err = ns, cmp.Or(err, normalizeTime(&r.Scope.ValidUntil))
	}
	r.Premises, r.Consequences = append([]Premise{}, r.Premises...), append([]Consequence{}, r.Consequences...)
	for i := range r.Premises {
		err = cmp.Or(err, numbered("premise", i, r.Premises[i].normalize(ns)))
	}
	for i := range r.Consequences {
		err = cmp.Or(err, numbered("consequence", i, r.Consequences[i].normalize(a)))
	}
	return err
}

func (p *Premise) normalize(ns string) error {
	role := required("role", p.Role)
	switch kind := Kind(strings.ToLower(string(p.Kind))); kind {
	case Source:
		*p = Premise{Kind: kind, Role: p.Role, ID: p.ID}
		return cmp.Or(role, required("id", p.ID))
	case FromAxiom:
		*p = Premise{Kind: kind, Role: p.Role, AxiomID: p.AxiomID}
		return cmp.Or(role, required("axiom_id", p.AxiomID))
	case PriorClaim:
		*p = Premise{Kind: kind, Role: p.Role, ClaimID: strings.ToUpper(p.ClaimID)}
		return cmp.Or(role, required("claim_id", p.ClaimID))
	case State:
		*p = Premise{Kind: kind, Role: p.Role, Namespace: cmp.Or(p.Namespace, ns), ObjectID: p.ObjectID, Field: p.Field, AtCommit: p.AtCommit}
		if commit := strings.ToLower(p.AtCommit); commitSyntax.MatchString(commit) {
			p.AtCommit = commit
		}
		return cmp.Or(role, required("ns", p.Namespace), required("object_id", p.ObjectID), optional("field", p.Field), optional("at_commit", p.AtCommit))
	}
	return fmt.Errorf("kind %.40q is not source, domain_axiom, prior_claim or wal_state", p.Kind)
}

// Pins reports whether the premise's at_commit is this commit, or 8 or more of its first digits.
func (p *Premise) Pins(commit string) bool {
	return commitSyntax.MatchString(p.AtCommit) && strings.HasPrefix(commit, p.AtCommit)
}

func (q *Consequence) normalize(a Assertion) error {
	q.Status = Pending // only the store can say otherwise
	if hours, err := cmp.Or(q.AfterHours, "0").Float64(); err != nil || hours < 0 || hours > maxHours {
		return fmt.Errorf("check_after_hours must be from 0 to %d", maxHours)
	} else if q.ObjectID == "" && jsonv.Name(a.Subject) == "" {
		return errors.New("it is about no object: give it an object_id, or the assertion a subject")
	}
	_, err := compile(q.Predicate)
	return cmp.Or(err, optional("object_id", q.ObjectID))
}

// Until returns the earlier of the claim's two valid_until, or the zero time.
func (r *Request) Until() (until time.Time) {
	for _, text := range []string{r.ValidUntil, cmp.Or(r.Scope, &Scope{}).ValidUntil} {
		if t, err := time.Parse(time.RFC3339, text); err == nil && (until.IsZero() || t.Before(until)) {
			until = t
		}
	}
	return until
}

func normalizeTime(text *string) error {
	if *text == "" {
		return nil
	}
	t, _, err := timetext.Parse(*text)
	if err != nil {
		return fmt.Errorf("valid_until: %w", err)
	} else if t.Unix() < 0 {
		return errors.New("valid_until is before 1970; leave it out for a claim that does not run out")
	}
	*text = t.UTC().Format(time.RFC3339Nano)
	return nil
}

// Validate says what is wrong with an objection to a proof.
func (o Objection) Validate(p *Proof) error {
	size := len(strings.Join(slices.Concat(o.CounterEvidence, []string{o.Reason}), " "))
	switch {
	case strings.TrimSpace(o.Reason) == "":
		return errors.New("a challenge needs a reason")
	case size > maxObjection:
		return fmt.Errorf("the reason and counter evidence are larger than the limit of %d KiB", maxObjection>>10)
	case o.Step != nil && (*o.Step < 0 || *o.Step >= len(p.Steps)):
		return fmt.Errorf("there is no step %d: the proof has %d, numbered from 0", *o.Step, len(p.Steps))
	}
	return nil
}

func required(key, name string) error {
	if strings.TrimSpace(name) == "" {
		return fmt.Errorf("%s is missing", key)
	}
	return optional(key, name)
}

func optional(key, name string) error {
	if len(name) > maxName || strings.ContainsRune(name, 0) {
		return fmt.Errorf("%s must have at most %d bytes, and no NUL character", key, maxName)
	}
	return nil
}

func numbered(what string, i int, err error) error {
	if err != nil {
		return fmt.Errorf("%s %d: %w", what, i+1, err)
	}
	return nil
}
