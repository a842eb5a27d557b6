package claim_test

import (
	"testing"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/internal/testkit/claimtest"
	"github.com/thymus-network/thymus/statecore/claim"
	"github.com/thymus-network/thymus/statecore/claim/checker"
)

const fuzzedPack = `domain: d, version: v1, description: d, axioms: [{id: x, statement: s}],
  inference_rules: [{id: r, premises: [a, b], conclusion: c}],
  claim_templates: [{id: t, description: t, required_premises: [a], optional_premises: [o], conclusion_predicate: c, inference_chain: [r]}],
  consistency_constraints: [{id: k, description: k, contradicts_predicate: z}],
  evidence: [{role: a, type: t, about: subject, must: [{field: body.n, gte: 1}]}]`

func FuzzPack(f *testing.F) {
	f.Add(claimtest.JSON(fuzzedPack))
	f.Fuzz(func(t *testing.T, manifest []byte) {
		p, err := claim.ParsePack(manifest)
		if err != nil {
			return
		}
		testkit.Equal(t, "its digest, once stored", testkit.Must(claim.ParsePack(testkit.Must(jsonv.Marshal(p)))).Digest(), p.Digest())
		for _, template := range p.Templates {
			if len(p.Needs(template)) == 0 {
				t.Errorf("%s proves anything", template.ID)
			}
		}
	})
}

func FuzzClaim(f *testing.F) {
	f.Add(claimtest.JSON(`domain: d/v1, template: t, assertion: {predicate: c, subject: p, object: 7},
	  valid_until: 1 Jan 2999, scope: {valid_until: 2998-01-01},
	  premises: [{kind: WAL_state, role: a, object_id: p, field: body.n}, {kind: domain_axiom, role: b, axiom_id: x},
	    {kind: source, role: o, id: s}],
	  consequences: [{predicate: {field: body.n, eq: 1}, check_after_hours: 1.5}]`))
	f.Add(claimtest.JSON("domain: d/v1, assertion: {predicate: seen}, premises: [{kind: source, role: seen, id: s}]"))
	s := claimtest.New(f)
	s.Register(fuzzedPack)
	s.Put("p", "{n: 1}")
	f.Fuzz(func(t *testing.T, data []byte) {
		var r claim.Request
		if claim.Decode(data, &r) != nil {
			return
		}
		normal, err := r.Normalize(claimtest.Namespace)
		if err != nil {
			return
		}
		again := testkit.Must(normal.Normalize(claimtest.Namespace))
		testkit.Equal(t, "normalized again", string(testkit.Must(jsonv.Marshal(again))), string(testkit.Must(jsonv.Marshal(normal))))
		s.T = t
		if record, err := s.Try(r); err == nil && record.Proof.Status == claim.Proved {
			if _, err := checker.Check(testkit.Must(s.Export(record.Claim.ID))); err != nil {
				t.Fatalf("it is proved, and the checker says: %v", err)
			}
		}
	})
}
