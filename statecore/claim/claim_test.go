package claim_test

import (
	"strings"
	"testing"

	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/internal/testkit/claimtest"
	"github.com/thymus-network/thymus/statecore/claim"
)

// Proofs name their pack by digest, so a change to one must be a new version.
func TestBuiltInPacksNeverChange(t *testing.T) {
	for key, digest := range map[string]string{
		"finance/v1": "47f829d6a254efe4", "healthcare/v1": "8a74087080030dc9", "legal/v1": "4e96947433d5cc26", "tax/v1": "5e5fd16f6125f3c3",
	} {
		testkit.Equal(t, key, claim.BuiltIn()[key].Digest()[:16], digest)
	}
}

func TestAWrongManifestIsRefusedWithItsCause(t *testing.T) {
	const head = "domain: d, version: v1, description: d, "
	const rule = "inference_rules: [{id: r, premises: [a], conclusion: b}, {id: s, premises: [b], conclusion: c}], "
	template := func(rest string) string {
		return head + rule + "claim_templates: [{id: t, conclusion_predicate: c, " + rest + "}]"
	}
	testkit.Must(claim.ParsePack(claimtest.JSON(template("required_premises: [a], inference_chain: [r, s]"))))
	for fields, cause := range map[string]string{
		"domain: a/b, version: v1, description: d":                           `"a/b" must be`,
		"domain: d, version: v1":                                             "description is missing",
		"domain: d, version: 1":                                              `"version" cannot hold this number`,
		"format: 2, version: []":                                             "upgrade thymus",
		head + "evidense: []":                                                `unknown field "evidense"`,
		head + "axioms: [{id: a}, {id: a}]":                                  "occurs twice",
		head + "axioms: [" + strings.Repeat("{id: a},", 257) + "]":           "more than 256",
		head + "inference_rules: [{id: r, conclusion: c}]":                   "has no premises",
		head + "inference_rules: [{id: r, premises: [c], conclusion: c}]":    "occurs twice",
		head + rule + "evidence: [{role: z}]":                                "no template or rule has that role",
		head + rule + "evidence: [{role: a, about: it}]":                     "subject or object",
		head + rule + "evidence: [{role: a, must: [{field: body, gt3: 1}]}]": "gt3",
		template("required_premises: [" + strings.Repeat("a,", 65) + "]"):    "more than the 64",
		template(""): "would prove anything",
		template("required_premises: [a], inference_chain: [q]"):    "there is no rule",
		template("required_premises: [a], inference_chain: [r]"):    "its last rule yields",
		template("required_premises: [a], inference_chain: [s, r]"): "must come after",
		"description: " + strings.Repeat("x", claim.MaxSize):        "larger than the limit",
	} {
		_, err := claim.ParsePack(claimtest.JSON(fields))
		testkit.WantError(t, err, cause)
	}
	_, err := claim.ParsePack([]byte("{\n\"domain\": \"d\",\n}"))
	testkit.WantError(t, err, "line 3")
}

func TestAMalformedClaimIsRefusedWithItsCause(t *testing.T) {
	const head = "domain: d, assertion: {predicate: p, subject: s}, "
	for fields, cause := range map[string]string{
		"domain: d": "assertion.predicate is missing",
		"domain: d, assertion: {predicate: p}, consequences: [{predicate: {field: body}}]": "about no object",
		head + "premises: [{kind: rumour, role: r}]":                                       "premise 1: kind",
		head + "premises: [{kind: source, role: r}]":                                       "premise 1: id is missing",
		head + "premises: [" + strings.Repeat("{},", 65) + "]":                             "at most 64",
		head + "consequences: [{predicate: {field: body, equals: 1}}]":                     "equals",
		head + "consequences: [{predicate: {field: body, eq: null}}]":                      "cannot be null",
		head + "consequences: [{predicate: {field: body, regex: '('}}]":                    "consequence 1",
		head + "consequences: [{}]":                                                        "consequence 1",
		head + "consequences: [{predicate: {field: body}, check_after_hours: -1}]":         "check_after_hours",
		head + "scope: {namespace: other}":                                                 "scope.namespace",
		head + "valid_until: 01/02/2030":                                                   "valid_until",
		head + "valid_until: '0001-01-01T00:00:00Z'":                                       "before 1970",
		head + "required_signers: [a]":                                                     "not supported",
		head + "cause: " + strings.Repeat("[", 32) + strings.Repeat("]", 32):               "nested",
		head + "cause: " + strings.Repeat("x", claim.MaxSize):                              "larger than the limit",
	} {
		_, err := claimtest.Request(fields).Normalize("n")
		testkit.WantError(t, err, cause)
	}
	r := testkit.Must(claimtest.Request(head + "valid_until: 2031-01-01, scope: {valid_until: '2030-01-02 03:04:05'}, " +
		"consequences: [{predicate: {field: body}, status: holds}]").Normalize("n"))
	testkit.Equal(t, "the earlier end", r.Until(), "2030-01-02 03:04:05 +0000 UTC")
	testkit.Equal(t, "a status that the agent gave", r.Consequences[0].Status, claim.Pending)
}
