package checker_test

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/internal/testkit/claimtest"
	"github.com/thymus-network/thymus/internal/testkit/property"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/claim"
	"github.com/thymus-network/thymus/statecore/claim/checker"
)

func TestItNeedsNeitherTheProverNorAStore(t *testing.T) {
	deps := string(testkit.Must(exec.Command("go", "list", "-deps", ".").Output()))
	testkit.Equal(t, "the formats, the prover, SQLite", fmt.Sprint(strings.Contains(deps, "/claim\n"),
		strings.Contains(deps, "prover"), strings.Contains(deps, "sqlite")), "true false false")
}

const pack = `domain: d, version: v1, description: d, axioms: [{id: x, statement: s}],
	inference_rules: [{id: r1, premises: [a, x], conclusion: mid}, {id: r2, premises: [mid, b], conclusion: top},
		{id: r3, premises: [b], conclusion: mid}],
	claim_templates: [
		{id: long, required_premises: [a], optional_premises: [c], conclusion_predicate: top, inference_chain: [r1, r2]},
		{id: short, required_premises: [b], conclusion_predicate: top, inference_chain: [r2]},
		{id: bare, required_premises: [c], conclusion_predicate: seen}],
	evidence: [{role: c, type: t, about: subject, must: [{field: body.n, gte: 5}]}]`

// changes yields v with one thing changed, in every place and several ways.
func changes(v any, try func(where string, changed any)) {
	for path, old := range jsonv.Walk(v) {
		path = slices.Clone(path)
		if len(path) > 0 && !jsonv.Blank(old) && old != false && old != json.Number("0") {
			try(path.String(), jsonv.Delete(v, path))
		}
		switch old := old.(type) {
		case bool:
			try(path.String(), jsonv.Set(v, path, !old))
		case json.Number:
			try(path.String(), jsonv.Set(v, path, json.Number(fmt.Sprint(testkit.Must(old.Int64())+1))))
		case string:
			try(path.String(), jsonv.Set(v, path, old+"1"))
			if half := len(old) / 2; half > 0 {
				try(path.String(), jsonv.Set(v, path, old[:half]+string(old[half]^1)+old[half+1:]))
			}
		case []any:
			if len(old) > 0 {
				try(path.String(), jsonv.Set(v, path, append(slices.Clone(old), old[0])))
			}
		}
	}
}

// No signature is involved here: this is a node that lies, or a prover that errs.
func TestAnyChangeToTheReasoningOrTheEvidenceIsRefused(t *testing.T) {
	s := claimtest.New(t)
	s.Register(pack)
	commit := s.Put("p", "{n: 9}")
	prior := s.Submit("domain: d/v1, template: bare, assertion: {predicate: seen, subject: p}, " +
		"premises: [{kind: wal_state, role: c, object_id: p}]")
	r := s.Submit(`domain: d/v1, template: long, assertion: {predicate: top, subject: p, params: {k: 1}}, premises: [
		{kind: wal_state, role: a, object_id: p, field: body.n, at_commit: '%s'}, {kind: domain_axiom, role: x, axiom_id: x},
		{kind: prior_claim, role: b, claim_id: %s}, {kind: source, role: spare, id: s}],
		consequences: [{predicate: {field: body.n, lt: 99}, check_after_hours: 1}]`, commit, prior.Claim.ID)
	x := testkit.Must(s.Export(r.Claim.ID))
	testkit.Equal(t, "the commit", testkit.Must(checker.Check(x)).Claim.Commit, r.Claim.Commit)

	accepted, tried := map[string]bool{}, 0
	changes(testkit.Must(jsonv.From(x)), func(where string, changed any) {
		var forged claim.Export
		if jsonv.Unmarshal(jsonv.Encode(changed), &forged) != nil {
			return
		}
		// Encoding has sorted the keys, which alone would change the hashes.
		for i, e := range forged.Entries {
			for _, own := range x.Entries {
				if was := testkit.Must(jsonv.Decode(own.Payload)); string(jsonv.Encode(was)) == string(e.Payload) {
					forged.Entries[i].Payload = own.Payload
				}
			}
		}
		if _, err := checker.Check(&forged); err == nil {
			accepted[strings.TrimPrefix(where, "entries[0].")] = true
		}
		tried++
	})
	// These are no part of the reasoning, and only the signature covers them. A premise with no field cites all of the body.
	testkit.Equal(t, "what can change", jsonv.Keys(accepted),
		"[payload.by payload.claim.premises[0].field payload.proof.proof_id prev salt seq status unix_nanos]")
	t.Log(tried, "changes")
}

// A refuted proof is dressed up as proved, so that the checker has to find the fault itself.
func TestProverAndCheckerAgree(t *testing.T) {
	s := claimtest.New(t)
	packs := []*claim.Pack{s.Register(pack)}
	old := s.Put("p", "{n: 1}")
	s.Put("p", "{n: 9}")
	s.Put("q", "{n: 1}")
	origins := []string{"kind: source, id: s", "kind: domain_axiom, axiom_id: x", "kind: domain_axiom, axiom_id: y",
		"kind: wal_state, object_id: none",
		"kind: wal_state, object_id: p", "kind: wal_state, object_id: q, field: n", "kind: wal_state, object_id: p, field: m"}
	for _, subject := range []string{"p", "q"} {
		mid := s.Submit("domain: d/v1, assertion: {predicate: mid, subject: %s}, "+
			"premises: [{role: b, kind: wal_state, object_id: p, at_commit: '%s'}]", subject, old)
		origins = append(origins, "kind: prior_claim, claim_id: "+mid.Claim.ID)
	}
	origins = append(origins, "kind: wal_state, object_id: p, at_commit: '"+old+"'")
	shapes := [][]string{
		{"long", "top", "a", "x", "b"}, {"short", "top", "b", "mid"}, {"bare", "seen", "c"},
		{"''", "mid", "a", "x"}, {"''", "mid", "b"}, {"''", "a", "a"},
	}
	words := rapid.SampledFrom([]string{"a", "b", "c", "x", "mid", "top", "seen", "long", "bare", "''"})
	count := map[claim.Status]int{}
	property.Check(t, func(t *rapid.T) {
		for range 4 {
			shape := slices.Clone(rapid.SampledFrom(shapes).Draw(t, "shape"))
			if at := rapid.IntRange(0, 3*len(shape)).Draw(t, "at"); at < len(shape) {
				shape[at] = words.Draw(t, "word")
			} else if at == len(shape) {
				shape = append(shape, words.Draw(t, "spare"))
			}
			var premises []string
			for _, role := range shape[2:] {
				premises = append(premises, claimtest.Premises(rapid.SampledFrom(origins).Draw(t, "origin"), role))
			}
			r, err := s.Try(claimtest.Request(fmt.Sprintf(
				"domain: d/v1, template: %s, assertion: {predicate: %s, subject: p}, premises: [%s]",
				shape[0], shape[1], strings.Join(premises, ","))))
			if err != nil {
				continue // an empty name
			}
			count[r.Proof.Status]++
			if _, err := checker.Check(dressed(s, r, packs)); (err == nil) != (r.Proof.Status == claim.Proved) {
				t.Fatalf("the prover says %s (%s), and the checker %v", r.Proof.Status, r.Proof.Refutation, err)
			}
		}
	})
	testkit.Equal(t, fmt.Sprint("both came up often in ", count), min(count[claim.Proved], count[claim.Refuted]) > 20, true)
}

func dressed(s claimtest.Store, r claim.Record, packs []*claim.Pack) *claim.Export {
	r.Claim.Status, r.Proof.Status, r.Proof.Refutation, r.Proof.Confidence = claim.Proved, claim.Proved, "", claim.Certain
	r.Proof.Properties.Sound, r.Proof.Properties.Verifiable = true, true
	if len(r.Proof.Unverified) > 0 {
		r.Proof.Confidence = claim.Conditional
	}
	root := claim.Entry{Namespace: claimtest.Namespace, Seq: r.Claim.Seq, Kind: "claim", Payload: testkit.Must(jsonv.Marshal(r))}
	x, wanted := &claim.Export{ClaimID: r.Claim.ID, Packs: packs, Entries: []claim.Entry{root}}, map[int64]bool{}
	for i, premise := range r.Claim.Premises {
		if cites := r.Proof.Steps[i].Cites; cites != nil {
			wanted[cites.Seq] = true
			wanted[1] = wanted[1] || premise.Kind == claim.PriorClaim // what both priors cite
		}
	}
	testkit.OK(s.View(s.T.Context(), func(v statecore.View) error {
		x.Ledger = testkit.Must(v.Checkpoint("")).Ledger
		for e, err := range v.Ledger().Entries(claimtest.Namespace, 0) {
			if err != nil || e.Seq > 5 {
				return err
			}
			if wanted[e.Seq] {
				x.Entries = append(x.Entries, claim.Entry{
					Namespace: e.Namespace, Seq: e.Seq, Kind: e.Kind, Nanos: e.Time, Prev: e.Prev, Salt: e.Salt, Payload: e.Payload,
				})
			}
		}
		return nil
	}))
	return x
}
