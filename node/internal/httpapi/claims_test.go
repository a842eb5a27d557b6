package httpapi

import (
	"database/sql"
	"fmt"
	"strings"
	"testing"

	"github.com/thymus-network/thymus/internal/alerts"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/operator/captoken"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/testkit"
)

const submit = "POST " + admin + "claims"

func labClaim(ns string) string {
	return `{"domain":"healthcare/v1","template":"lab_normal","assertion":{"predicate":"lab_value_normal","subject":"a"},
		"unknown":1,"premises":[
		{"kind":"wal_state","role":"lab_result","ns":"` + ns + `","object_id":"a","field":"body","at_commit":null},
		{"kind":"source","role":"reference_range","id":"s"}],
		"consequences":[{"predicate":{"field":"body","eq":1},"check_after_hours":24,"status":"pending"}],
		"scope":{"namespace":"n"},"cause":{"actor":"x"}}`
}

func (r reply) claimID() string { return reply{body: r.field("claim")}.field("id") }

func TestClaimsHaveAgentStatesShapes(t *testing.T) {
	s := serve(t)
	s.put("a", "1")
	made := s.expect(submit, labClaim("n"), 200, `"status":"proved"`)
	one := admin + "claims/" + made.claimID()
	testkit.Equal(t, "the claim", s.do("GET "+one, "").body, made.field("claim"))
	testkit.Equal(t, "the proof", s.do("GET "+one+"/proof", "").body, made.field("proof"))
	for _, part := range []string{
		`"assumptions":["domain:healthcare/v1","wal:n:a","source:s"],"unverified":["source:s"]`,
		`{"step_id":1,"kind":"ground","rule":"ground:reference_range","premises_used":[],"conclusion_predicate":"reference_range",` +
			`"conclusion_desc":"Grounded in source:s","justified_by":"source:s"}`,
		`{"step_id":2,"kind":"conclusion","rule":"healthcare:v1:lab_normal","premises_used":[0,1],` +
			`"conclusion_predicate":"lab_value_normal","conclusion_desc":"QED: lab_value_normal"}`,
		`"consequences_checked":[{"predicate_desc":"{\"eq\":1,\"field\":\"body\"}","check_after_hours":24,`,
		`"challenges":[]`, `"commit_seq":2`,
	} {
		s.expect("GET "+one+"/proof", "", 200, part)
	}
	refuted := s.expect(submit, `{"domain":"tax/v1","assertion":{"predicate":"rich"}}`, 200, `"premises":[],"consequences":[]`)
	testkit.Equal(t, "the list", s.do("GET "+admin+"claims", "").ids(), []string{made.claimID(), refuted.claimID()})
	testkit.Equal(t, "a page", s.do("GET "+admin+"claims?after=2&limit=1", "").ids(), []string{refuted.claimID()})
	s.expect("GET "+admin+"claims?limit=-1", "", 400, "whole numbers")
	s.expect("GET /admin/namespaces/other/claims", "", 200, "[]")

	s.expect(submit, `{"domain":"x/v1","assertion":{"predicate":"p"}}`, 400, `{"error":"unknown domain: x/v1"}`)
	s.expect(submit, `{"domain":"tax/v1"}`, 422, "assertion")
	s.expect("GET "+admin+"claims/none", "", 404, `{"error":"claim not found"}`)
	s.expect("GET "+admin+"claims/none/proof", "", 404, `{"error":"proof not found"}`)
	s.expect("POST "+admin+"claims/none/challenge", `{"reason":"r"}`, 404, `{"error":"proof not found"}`)
	s.expect("POST "+one+"/challenge", `{"reason":"r","challenged_step":3}`, 400, "there is no step 3")
	doubt := s.expect("POST "+one+"/challenge", `{"reason":"r","challenged_step":2,"counter_evidence":null}`, 200, `"counter_evidence":[]`)
	s.expect("GET "+one+"/proof", "", 200, `"status":"challenged"`)
	s.expect("GET "+one+"/challenges", "", 200, doubt.body)

	resolution := fmt.Sprintf(`{"ns":"n","id":%q,"status":"resolved","reason":"so it is"}`, doubt.field("challenge_id"))
	s.expect("POST "+control.Prefix+"claims/resolve", resolution, 200, "", auth, "Bearer "+operatorToken)
	s.expect("GET "+admin+"challenges", "", 200, `"status":"resolved"`)
	s.expect("GET "+one+"/proof", "", 200, `"confidence":"none"`)
	feed := testkit.Must(alerts.Subscribe(t.Context(), s.service.Store, alerts.Subscription{}))
	alerts := testkit.Must(feed.Next(t.Context()))
	testkit.Equal(t, "the second alert", alerts[1].Message, "claim "+made.claimID()+" in namespace n is refuted (claim:challenge-upheld)")
}

func TestEveryPartOfAClaimIsInTheChain(t *testing.T) {
	for _, edit := range []string{
		`UPDATE entries SET payload = replace(payload, '"subject":"a"', '"subject":"b"')`,
		`UPDATE entries SET payload = replace(payload, '"monotonic":false', '"monotonic":true')`,
		`UPDATE entries SET payload = replace(payload, '"open"', '"rejected"')`,
		`UPDATE entries SET payload = json_set(payload, '$.proof.steps[0].cites.commit_seq', 3) WHERE seq = 3`,
		`UPDATE entries SET payload = json_set(payload, '$.proof.steps', json('[]'))`,
		`UPDATE claims SET subject = 'b'`, `DELETE FROM sequels`, `DELETE FROM dues`, `DELETE FROM priors`,
	} {
		s := serve(t)
		s.put("a", "1")
		id := s.do(submit, labClaim("n")).claimID()
		s.expect(submit, `{"domain":"tax/v1","assertion":{"predicate":"p"},"premises":[{"kind":"prior_claim",`+
			`"role":"p","claim_id":"`+id+`"}]}`, 200, `"proved"`)
		s.expect("POST "+admin+"claims/"+id+"/challenge", `{"reason":"r"}`, 200, "")
		s.expect("GET "+admin+"chain-verify", "", 200, `"ok":true`)
		db := testkit.Must(sql.Open("sqlite", s.dir.Path(ledgerFile)))
		testkit.Must(db.Exec(edit))
		testkit.OK(db.Close())
		s.expect("GET "+admin+"chain-verify", edit, 200, `"ok":false`)
		if listed := s.do("GET "+admin+"claims", ""); listed.status != 200 && !strings.Contains(listed.body, "run thymus verify") {
			t.Errorf("%s: %s", edit, listed.body)
		}
	}
}

func TestClaimsNeedAdminOnEachNamespaceThatTheyRead(t *testing.T) {
	s := serve(t, guarded)
	on := func(namespaces ...string) string { return token(claims{"ns": namespaces, "verbs": []string{"admin"}}) }
	s.expect(submit, labClaim("n"), 200, "", auth, on("n"))
	s.expect(submit, labClaim("n"), 403, "ns denied", auth, on(captoken.Global))
	s.expect(submit, labClaim("other"), 403, "ns denied", auth, on("n"))
	s.expect(submit, labClaim("other"), 200, "", auth, on("n", "other"))
	s.expect("POST /admin/domains", "{}", 403, "ns denied", auth, on("n"))
}

func TestAPackIsRegisteredOnceAndForGood(t *testing.T) {
	s := serve(t)
	const manifest = `{"domain":"d","version":"v1","description":"one"}`
	s.expect("POST /admin/domains/validate", manifest, 200, `{"valid":true,"key":"d/v1"}`)
	s.expect("POST /admin/domains/validate", `{"domain":"d","version":"v1"}`, 422, `{"valid":false,"issues":["description is missing"]}`)
	s.expect("POST /admin/domains/validate", `{`, 400, `"valid":false`)
	s.expect("POST /admin/domains", `{"domain":"d"}`, 400, "version")
	s.expect("POST /admin/domains", manifest, 200, `{"key":"d/v1","status":"registered"}`)
	s = s.restart()
	s.expect("POST /admin/domains", manifest, 200, "registered")
	s.expect("POST /admin/domains", strings.Replace(manifest, "one", "two", 1), 400, "new version")
	s.expect("POST /admin/domains", strings.Replace(manifest, `"d"`, `"tax"`, 1), 400, "new version")
	packs := testkit.Must(jsonv.Decode([]byte(s.expect("GET /admin/domains", "", 200,
		`{"domain":"d","version":"v1","description":"one","templates":[]}`).body)))
	testkit.Equal(t, "packs", len(packs.([]any)), 5)
}
