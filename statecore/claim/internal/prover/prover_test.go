package prover_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/internal/testkit/claimtest"
	"github.com/thymus-network/thymus/statecore/claim"
	"github.com/thymus-network/thymus/statecore/claim/checker"
)

const (
	source   = "kind: source, id: s"
	lab      = "domain: healthcare/v1, template: lab_normal, assertion: {predicate: lab_value_normal, subject: p}, premises: [%s]"
	labRange = "{role: reference_range, " + source + "}, "
)

func expect(t *testing.T, r claim.Record, refutation string) {
	t.Helper()
	if proved := r.Proof.Status == claim.Proved; proved != (refutation == "") || !strings.Contains(r.Proof.Refutation, refutation) {
		t.Errorf("it is %s (%s), want the refutation %q", r.Proof.Status, r.Proof.Refutation, refutation)
	}
}

// The roles are written out, so that a slip in a pack shows.
func TestEachTemplateProvesWithItsRolesAndWithNoFewer(t *testing.T) {
	s, templates := claimtest.New(t), 0
	state := "kind: wal_state, object_id: file, at_commit: '" + s.Put("file", "{a: 1}") + "'"
	const drugRoles = "allergy_history current_medications dosage_evidence drug_class_membership interaction_database"
	for line := range strings.Lines(`healthcare drug_safety safe_to_prescribe ` + drugRoles + `
		healthcare contraindication not_safe_to_prescribe contraindication_evidence
		healthcare diagnosis diagnosis_supported symptom_evidence test_result
		healthcare lab_normal lab_value_normal lab_result reference_range
		finance solvency_claim entity_solvent audited_balance_sheet fair_value_adjustments
		finance capital_adequacy_claim capital_adequate cet1_ratio tier1_ratio total_capital_ratio
		finance aml_clearance_claim aml_cleared sanctions_screen_result transaction_pattern_analysis
		finance collateral_adequacy_claim collateral_adequate collateral_valuation exposure_amount haircut_schedule
		tax deduction_validity deduction_valid expense_documentation statutory_eligibility_check
		tax filing_status filing_status_determined marital_status_evidence household_composition
		tax liability_estimate tax_liability_estimated total_income applicable_deductions tax_rate_schedule
		legal contract_validity contract_valid offer_evidence acceptance_evidence consideration_evidence capacity_evidence legality_evidence
		legal jurisdiction_claim jurisdiction_determined governing_law_clause forum_mandatory_law
		legal limitation_claim claim_within_limitation accrual_date limitation_period tolling_events
		legal regulatory_compliance_claim regulatory_compliant compliance_checklist regulatory_instrument`) {
		words := strings.Fields(line)
		submit := func(roles []string) claim.Record {
			return s.Submit("domain: %s/v1, template: %s, assertion: {predicate: %s, subject: %[2]s}, premises: [%[4]s]",
				words[0], words[1], words[2], claimtest.Premises(state, roles...))
		}
		roles := words[3:]
		for i, role := range roles {
			expect(t, submit(slices.Delete(slices.Clone(roles), i, i+1)), ": "+role)
		}
		whole := submit(roles)
		expect(t, whole, "")
		testkit.Equal(t, words[1], fmt.Sprint(whole.Proof.Confidence, whole.Proof.Properties), "certain{true true false true true true}")
		testkit.Must(checker.Check(testkit.Must(s.Export(whole.Claim.ID))))
		templates++
	}
	for _, pack := range claim.BuiltIn() {
		templates -= len(pack.Templates)
	}
	testkit.Equal(t, "templates that were not tried", templates, 0)
}

func TestEachPropertyCanBeFalse(t *testing.T) {
	s := claimtest.New(t)
	pinned := "kind: wal_state, object_id: p, at_commit: '" + s.Put("p", "{a: 1}") + "'"
	s.Submit("domain: healthcare/v1, assertion: {predicate: not_lab_value_normal, subject: p, object: sodium}, "+
		"premises: [{role: not_lab_value_normal, %s}]", source)
	const predicts = "consequences: [{predicate: {field: body.a, eq: 1}}]"
	for _, c := range []struct{ assertion, result, rest, status, want string }{
		{"predicate: lab_value_normal", pinned, predicts, "proved", "{true true true true true true}"},
		{"predicate: lab_value_normal, object: sodium", pinned, predicts, "refuted", "{false true true true true true}"},
		{"predicate: lab_value_normal", pinned + "}, {role: horoscope, " + source, predicts, "proved", "{true false true true true true}"},
		{"predicate: lab_value_normal", pinned + "}, {role: lab_result, " + source, predicts, "proved", "{true false true true true true}"},
		{"predicate: lab_value_normal", pinned, "", "proved", "{true true false true true true}"},
		{"predicate: lab_value_normal", pinned + ", field: body.b", predicts, "refuted", "{true true true false false true}"},
		{"predicate: cured", pinned, predicts, "refuted", "{true true true true false true}"},
		{"predicate: lab_value_normal", "kind: wal_state, object_id: p", predicts, "proved", "{true true true true true false}"},
	} {
		r := s.Submit("domain: healthcare/v1, template: lab_normal, assertion: {subject: p, %s}, premises: [%s {role: lab_result, %s}], %s",
			c.assertion, labRange, c.result, c.rest)
		testkit.Equal(t, c.want, fmt.Sprint(r.Proof.Status, r.Proof.Properties), c.status+c.want)
	}
}

func TestPremisesAreResolved(t *testing.T) {
	s := claimtest.New(t)
	first, other := s.Put("p", "{old: [0, false], gone: null}"), s.Put("q", "{old: 1}")
	s.Put("p", "{new: 1}")
	refuted := s.Submit(lab, "").Claim.ID
	for origin, refutation := range map[string]string{
		"kind: wal_state, object_id: p, field: body.new":                                 "",
		"kind: wal_state, object_id: p, field: body.old":                                 "has no value at body.old",
		"kind: wal_state, object_id: p, field: old.1, at_commit: '" + first + "'":        "",
		"kind: WAL_STATE, object_id: p, at_commit: '" + strings.ToUpper(first[:8]) + "'": "",
		"kind: wal_state, object_id: p, at_commit: '" + first[:7] + "'":                  "has no version",
		"kind: wal_state, object_id: p, field: body.gone, at_commit: '" + first + "'":    "has no value",
		"kind: wal_state, object_id: p, field: body.new, at_commit: '" + first + "'":     "has no value",
		"kind: wal_state, object_id: p, at_commit: '" + other + "'":                      "has no version",
		"kind: wal_state, object_id: p, field: tags.team":                                "has no value",
		"kind: wal_state, object_id: p, ns: elsewhere":                                   "does not exist",
		"kind: wal_state, object_id: invented":                                           "does not exist",
		"kind: domain_axiom, axiom_id: lab_reference_range":                              "",
		"kind: domain_axiom, axiom_id: solvency_definition":                              "has no axiom",
		"kind: prior_claim, claim_id: invented":                                          "there is no claim",
		"kind: prior_claim, claim_id: " + refuted:                                        "is refuted",
	} {
		expect(t, s.Submit(lab, labRange+claimtest.Premises(origin, "lab_result")), refutation)
	}
}

func TestNothingIsProvedForFree(t *testing.T) {
	s := claimtest.New(t)
	const drug = "domain: healthcare/v1, assertion: {predicate: safe_to_prescribe, subject: p, object: d}, "
	from := func(roles ...string) string { return "premises: [" + claimtest.Premises(source, roles...) + "]" }
	cleared := func(subject string) string {
		r := s.Submit("domain: healthcare/v1, assertion: {predicate: no_adverse_interaction, subject: %s}, %s",
			subject, from("current_medications", "interaction_database"))
		return "premises: [{kind: prior_claim, role: no_adverse_interaction, claim_id: " + r.Claim.ID + "}]"
	}
	for _, c := range [][2]string{
		// As in AgentState's README, which shows it as proved.
		{drug + "template: drug_safety, " + from("evidence", "patient_record"),
			"missing required premises: allergy_history, current_medications, dosage_evidence"},
		{drug + "template: drug_safety, " + from("allergy_history", "current_medications", "dosage_evidence"),
			"allergy_clearance cannot fire; the claim lacks premises in the roles: drug_class_membership, interaction_database"},
		{drug + "template: invented, " + from("a"), "unknown template: invented"},
		{drug + from("safe_to_prescribe"), "only by a template"},
		{drug + "template: lab_normal, " + from("lab_result", "reference_range"), "concludes lab_value_normal, not safe_to_prescribe"},
		{drug + cleared("q"), "does not assert that in healthcare/v1, of the same subject"},
		{"domain: tax/v1, assertion: {predicate: rich}", "missing required premises: rich"},
		{"domain: tax/v1, assertion: {predicate: rich}, " + from("hearsay"), "missing required premises: rich"},
		{"domain: tax/v1, assertion: {predicate: withholding_adequate}, " + from("withholding_adequate"), "must be derived"},
		{"domain: tax/v1, assertion: {predicate: withholding_adequate}, " + from("w2_or_1099_data", "liability_estimate"), ""},
	} {
		expect(t, s.Submit("%s", c[0]), c[1])
	}
}

func TestWhatIsAssumedIsSaidAndInherited(t *testing.T) {
	s := claimtest.New(t)
	s.Put("p", "1")
	const found = "{role: reference_range, kind: wal_state, object_id: p}, "
	onWord := s.Submit(lab, found+claimtest.Premises(source, "lab_result"))
	for origin, unverified := range map[string]string{
		source: "source:s",
		"kind: domain_axiom, axiom_id: lab_reference_range": "axiom:lab_reference_range",
		"kind: prior_claim, claim_id: " + onWord.Claim.ID:   "claim:" + onWord.Claim.ID,
	} {
		p := s.Submit(lab, found+claimtest.Premises(origin, "lab_result")).Proof
		testkit.Equal(t, origin, fmt.Sprint(p.Status, p.Confidence, p.Unverified), "provedconditional["+unverified+"]")
	}
}

func TestConstraintsCountBothWays(t *testing.T) {
	s := claimtest.New(t)
	aml := func(subject string) claim.Record {
		return s.Submit("domain: finance/v1, template: aml_clearance_claim, "+
			"assertion: {predicate: aml_cleared, subject: %s}, premises: [%s]",
			subject, claimtest.Premises(source, "sanctions_screen_result", "transaction_pattern_analysis"))
	}
	flag := func(subject string) claim.Record {
		return s.Submit("domain: finance/v1, assertion: {predicate: aml_flagged, subject: %s}, premises: [{role: aml_flagged, %s}]",
			subject, source)
	}
	filing := func(about string) claim.Record {
		return s.Submit("domain: tax/v1, template: filing_status, assertion: {predicate: filing_status_determined, %s}, premises: [%s]",
			about, claimtest.Premises(source, "marital_status_evidence", "household_composition"))
	}
	for _, r := range []claim.Record{
		aml("a"), aml("a"), flag("7"), filing("subject: a, object: single"),
		filing("subject: a, object: single"), filing("subject: b, object: joint"),
	} {
		expect(t, r, "")
	}
	expect(t, flag("a"), "no_dual_aml")
	expect(t, aml("'7'"), "no_dual_aml")
	expect(t, filing("subject: a, object: joint"), "no_dual_filing_status")
	expect(t, filing("subject: a, object: single, params: {head: true}"), "no_dual_filing_status")

	s.Register(`domain: d, version: v1, description: d, consistency_constraints: [{id: k, contradicts_predicate: shut}],
		claim_templates: [{id: t, required_premises: [r], conclusion_predicate: open}]`)
	expect(t, s.Submit("domain: d/v1, assertion: {predicate: shut}, premises: [{role: shut, %s}]", source), "")
	expect(t, s.Submit("domain: d/v1, template: t, assertion: {predicate: open}, premises: [{role: r, %s}]", source), "constraint k")
}

func TestAPackCanDemandItsEvidence(t *testing.T) {
	s := claimtest.New(t)
	s.Register(`domain: d, version: v1, description: d, claim_templates: [{id: t, required_premises: [r], conclusion_predicate: ok}],
		evidence: [{role: r, type: t, about: subject, must: [{field: body.n, gte: 5}]}]`)
	stale := s.Put("low", "{n: 9}")
	s.Put("low", "{n: 1}")
	s.Put("high", "{n: 9}")
	s.Put("blank", "{}")
	testkit.Must(s.Gate(t.Context(), claimtest.Namespace, testkit.Event("op: put, type: note, id: note, body: {n: 9}")))
	testkit.Must(s.Gate(t.Context(), "mine", testkit.Event("op: put, type: t, id: low, body: {n: 9}")))
	for _, c := range [][3]string{
		{"high", "kind: wal_state, object_id: high", ""},
		{"low", "kind: wal_state, object_id: low", "does not meet"},
		{"blank", "kind: wal_state, object_id: blank", "does not meet"},
		{"low", "kind: wal_state, object_id: high", "is not the claim's subject"},
		{"low", "kind: wal_state, object_id: low, at_commit: '" + stale + "'", "has changed"},
		{"low", "kind: wal_state, object_id: low, ns: mine", "not in the claim's namespace"},
		{"note", "kind: wal_state, object_id: note", "is not of type t"},
		{"low", source, "must be a wal_state premise"},
	} {
		expect(t, s.Submit("domain: d/v1, template: t, assertion: {predicate: ok, subject: %s}, premises: [{role: r, %s}]",
			c[0], c[1]), c[2])
	}
}

func TestNamingARoleAfterThePredicateMakesNothingCertain(t *testing.T) {
	s := claimtest.New(t)
	s.Register("domain: d, version: v1, description: d, axioms: [{id: x, statement: s}], " +
		"inference_rules: [{id: r, premises: [a, b], conclusion: c}], evidence: [{role: a, type: t}]")
	s.Put("p", "1")
	const state = "kind: wal_state, object_id: p"
	direct := func(predicate, origin string) claim.Record {
		return s.Submit("domain: d/v1, assertion: {predicate: %s}, premises: [%s]", predicate, claimtest.Premises(origin, predicate))
	}
	for _, c := range []struct{ predicate, origin, want string }{
		{"invented", state, "conditional"},
		{"b", state, "conditional"},
		{"invented", "kind: prior_claim, claim_id: " + direct("a", state).Claim.ID, "conditional"},
		{"invented", "kind: domain_axiom, axiom_id: x", "conditional"},
		{"x", "kind: domain_axiom, axiom_id: x", "certain"},
		{"a", state, "certain"},
	} {
		checked := testkit.Must(checker.Check(testkit.Must(s.Export(direct(c.predicate, c.origin).Claim.ID))))
		testkit.Equal(t, c.predicate+" from "+c.origin, checked.Proof.Confidence, c.want)
	}
}
