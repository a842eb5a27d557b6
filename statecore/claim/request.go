package claim

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/timetext"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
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
	if err != nil {
		return r, err
	}
	if len(data) > MaxSize {
		return r, fmt.Errorf("the claim is larger than the limit of %d KiB", MaxSize>>10)
	}
	if v, err := jsonv.Decode(data); err != nil || jsonv.Depth(v) > maxDepth {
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
	err := checkNames(required("domain", r.Domain), required("assertion.predicate", a.Predicate), optional("template", r.Template),
		optional("assertion.subject", jsonv.Name(a.Subject)), optional("assertion.object", jsonv.Name(a.Object)))
	if err != nil {
		return err
	}
	if err := normalizeTime(&r.ValidUntil); err != nil {
		return err
	}
	if r.Scope != nil {
		r.Scope.Namespace = ns
		if err := normalizeTime(&r.Scope.ValidUntil); err != nil {
			return err
		}
	}
	r.Premises = append([]Premise{}, r.Premises...)
	for i := range r.Premises {
		if err := r.Premises[i].normalize(ns); err != nil {
			return fmt.Errorf("premise %d: %w", i+1, err)
		}
	}
	r.Consequences = append([]Consequence{}, r.Consequences...)
	for i := range r.Consequences {
		if err := r.Consequences[i].normalize(a); err != nil {
			return fmt.Errorf("consequence %d: %w", i+1, err)
		}
	}
	return nil
}

func (p *Premise) normalize(ns string) error {
	given, role := *p, required("role", p.Role)
	*p = Premise{Kind: Kind(strings.ToLower(string(given.Kind))), Role: given.Role}
	switch p.Kind {
	case Source:
		p.ID = given.ID
		return checkNames(role, required("id", p.ID))
	case FromAxiom:
		p.AxiomID = given.AxiomID
		return checkNames(role, required("axiom_id", p.AxiomID))
	case PriorClaim:
		p.ClaimID = strings.ToUpper(given.ClaimID)
		return checkNames(role, required("claim_id", p.ClaimID))
	case State:
		p.Namespace = cmp.Or(given.Namespace, ns)
		p.ObjectID, p.Field, p.AtCommit = given.ObjectID, given.Field, given.AtCommit
		if commit := strings.ToLower(p.AtCommit); commitSyntax.MatchString(commit) {
			p.AtCommit = commit
		}
		return checkNames(role, required("ns", p.Namespace), required("object_id", p.ObjectID),
			optional("field", p.Field), optional("at_commit", p.AtCommit))
	}
	return fmt.Errorf("kind %.40q is not source, domain_axiom, prior_claim or wal_state", given.Kind)
}

// Pins reports whether the premise's at_commit is this commit, or 8 or more of its first digits.
func (p *Premise) Pins(commit string) bool {
	return commitSyntax.MatchString(p.AtCommit) && strings.HasPrefix(commit, p.AtCommit)
}

func (q *Consequence) normalize(a Assertion) error {
	q.Status = Pending // only the store can say otherwise
	if hours, err := cmp.Or(q.AfterHours, "0").Float64(); err != nil || hours < 0 || hours > maxHours {
		return fmt.Errorf("check_after_hours must be from 0 to %d", maxHours)
	}
	if q.ObjectID == "" && jsonv.Name(a.Subject) == "" {
		return errors.New("it is about no object: give it an object_id, or the assertion a subject")
	}
	if _, err := compile(q.Predicate); err != nil {
		return err
	}
	return checkNames(optional("object_id", q.ObjectID))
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
	}
	if t.Unix() < 0 {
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

type name struct {
	key, text string
	required  bool
}

func required(key, text string) name { return name{key, text, true} }
func optional(key, text string) name { return name{key, text, false} }

func checkNames(names ...name) error {
	for _, n := range names {
		if n.required && strings.TrimSpace(n.text) == "" {
			return fmt.Errorf("%s is missing", n.key)
		}
		if len(n.text) > maxName || strings.ContainsRune(n.text, 0) {
			return fmt.Errorf("%s must have at most %d bytes, and no NUL character", n.key, maxName)
		}
	}
	return nil
}

// compiled lets a predicate be compiled while a request is validated, and not
// again when the gate is waiting.
var compiled, _ = lru.New[string, *rules.Set](1024) // fails only for a size below 1

// compile makes a rule of a predicate. Unlike an invariant's, its field must be
// there unless it says otherwise: a prediction does not come true for want of data.
func compile(predicate any) (*rules.Set, error) {
	key := string(jsonv.Encode(predicate))
	if set, known := compiled.Get(key); known {
		return set, nil
	}
	inv, err := rules.ParseInvariant(predicate)
	if err != nil {
		return nil, fmt.Errorf("its predicate: %w", err)
	}
	if eq, given := jsonv.Get(predicate, "eq"); given && eq == nil {
		return nil, errors.New("its predicate: eq cannot be null")
	}
	if required, _ := jsonv.Get(predicate, "required"); required != false {
		inv.Required = true
	}
	rule := rules.Rule{Name: "predicate", Match: rules.Match{Op: rules.Globs{"put"}}, Invariant: inv, Action: rules.Deny}
	program, err := rules.Compile(rule)
	if err != nil {
		return nil, fmt.Errorf("its predicate: %w", err)
	}
	set := rules.NewSet(nil, program)
	compiled.Add(key, set)
	return set, nil
}

// Meets reports whether an object meets a predicate that has been validated.
func Meets(predicate, body any, tags map[string]string) bool {
	set, err := compile(predicate)
	if err != nil {
		return false
	}
	put := event.Event{Op: event.Put, Type: "object", ID: "object", Body: body, Tags: tags}
	return !set.Judge(put, new(rules.Trail), nil).Action.Stops()
}

// About returns the id of the object that a consequence is checked on.
func (c *Claim) About(q Consequence) string {
	return cmp.Or(q.ObjectID, jsonv.Name(c.Assertion.Subject))
}
