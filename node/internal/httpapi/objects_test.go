package httpapi

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/ledger"
)

func TestAnObjectHasAgentStatesShape(t *testing.T) {
	s := serve(t)
	const version = `"commit":"[0-9a-f]{64}",%s"ts":"[0-9T:.-]+Z","commit_seq":\d+`
	for _, c := range [][2]string{
		{`{"type":"t","body":null,"id":null,"tags":null,"novel":1}`,
			`"id":"[0-9A-Z]{26}","ns":"n","type":"t","body":null,"tags":{},"ttl_seconds":null,"parents":\[\],` + fmt.Sprintf(version, "")},
		{object("a", "12345678901234567890123"), `.*"body":12345678901234567890123,.*`},
		{object("a", `{"z":1,"a":2}`, `"tags":{"k":"v"},"ttl_seconds":60,"parents":["p"],"cause":{"actor":"me"}`),
			`"id":"a","ns":"n","type":"t","body":{"a":2,"z":1},"tags":{"k":"v"},"ttl_seconds":60,"parents":\["p"\],` +
				fmt.Sprintf(version, `"prev_commit":"[0-9a-f]{64}",`) + `,"cause":{"actor":"me".*}`},
	} {
		got := s.expect(put, c[0], 200, "")
		if !regexp.MustCompile("^{" + c[1] + "}$").MatchString(got.body) {
			t.Errorf("%s gave %s", c[0], got.body)
		}
		s.expect("GET "+objects+"/"+got.field("id"), "", 200, got.body)
	}
}

func TestBadRequestsAreRefused(t *testing.T) {
	s := serve(t)
	for _, c := range []struct {
		route, body string
		status      int
		want        string
	}{
		{put, `{"type":`, 400, "not JSON"},
		{put, object("a", strings.Repeat("[", 500)+strings.Repeat("]", 500)), 400, "levels deep"},
		{put, object(strings.Repeat("x", 2000), "1"), 400, "limit"},
		{put, strings.Repeat(" ", 4<<20+1), 413, "4 MiB"},
		{put, `{"body":1}`, 422, `missing field \"type\"`},
		{put, `{"type":"t"}`, 422, `missing field \"body\"`},
		{put, object("a", "1", `"ttl_seconds":-1`), 422, "ttl_seconds"},
		{put, object("a", "1", `"assume":{"id":"a","hash":"absent"}`), 422, "assume"},
		{gate, `{"op":"message","assume":[{}]}`, 400, "assume"},
		{"POST /v1/@node/objects", object("a", "1"), 400, "namespace"},
		{"POST /v1/@node/query", `{}`, 400, "namespace"},
		{"GET /v1/@node/watch", "", 400, "namespace"},
		{query, `[]`, 422, "JSON object"},
		{query, `{"limit":-1}`, 400, "limit"},
		{"GET /v1/n/watch?from_commit=x", "", 400, "cursor"},
		{"GET /v1/n/state?id=%zz", "", 400, "query string"},
		{lease + "acquire", `{"key":"k","ttl":1}`, 422, "owner"},
		{lease + "acquire", `{"key":"k","owner":"o","ttl":1e30}`, 422, "ttl"},
		{"POST /v1/n/transactions", `{"writes":[]}`, 400, "at least one"},
		{"POST /v1/n/transactions", `{"writes":[{"op":"call"}]}`, 422, "write 0"},
		{"PUT " + objects, "", 405, ""},
	} {
		s.expect(c.route, c.body, c.status, c.want)
	}
	s.expect(query, `{}`, 200, "[]")
}

func TestAFailedCommitIsA503(t *testing.T) {
	s := serve(t)
	testkit.OK(s.store.Close())
	s.expect(put, object("a", "1"), 503, "error")
}

func TestQueriesFilterProjectAndForgetOldTags(t *testing.T) {
	s := serve(t)
	s.put("a", `{"n":{"m":1},"v":[1,0]}`, `"tags":{"team":"old"}`)
	s.put("a", `{"n":{"m":1},"v":[1,0]}`, `"tags":{"team":"x"}`)
	s.put("b", `{"n":{"m":2},"v":[0,1]}`, `"tags":{"team":"x","lead":"yes"}`)
	s.put("c", `{"n":{"m":2},"v":[1,1]}`)
	for body, want := range map[string]string{
		`{}`: "[a b c]", `{"limit":0}`: "[]", `{"tags":{"team":"old"}}`: "[]",
		`{"tags":{"team":"x"}}`: "[a b]", `{"tag_filter":{"team":"x"}}`: "[a b]",
		`{"tag_filter":{"team":"x"},"tags":{"lead":"yes"}}`: "[b]", `{"tag_filter":{"team":"y"},"tags":{"team":"x"}}`: "[]",
		`{"jsonpath":{"equals":{"$.n.m":2}}}`: "[b c]", `{"tags":{"team":"x"},"jsonpath":{"equals":{"$.n.m":2}}}`: "[b]",
	} {
		testkit.Equal(t, body, slices.Sorted(slices.Values(s.expect(query, body, 200, "[").ids())), want)
	}
	testkit.Equal(t, "nearest first", s.do(query, `{"vector":{"field":"v","top_k":2,"embedding":[0.1,1]}}`).ids(), "[b c]")
	s.expect(query, `{"tags":{"lead":"yes"},"fields":["n"]}`, 200, `"body":{"n":{"m":2}},`)

	first := s.do(query, `{"limit":2}`)
	rest := s.do(query, `{"limit":2}`, cursorHeader, first.header.Get(cursorHeader))
	testkit.Equal(t, "two pages", slices.Sorted(slices.Values(append(first.ids(), rest.ids()...))), "[a b c]")
	testkit.Equal(t, "the cursor after the last", rest.header.Get(cursorHeader), "")
	s.expect(query, fmt.Sprintf(`{"cursor":%q}`, first.header.Get(cursorHeader)), 200, rest.body)
}

func TestExpiryDoesNotUncoverAnOlderVersion(t *testing.T) {
	s := serve(t)
	s.put("a", "1")
	s.put("a", "2", `"ttl_seconds":1`)
	testkit.Eventually(t, "the expiry", func() bool { return !strings.Contains(s.do("GET "+objects+"/a", "").body, `"body":2`) })
	s.expect("GET "+objects+"/a", "", 404, `{"error":"object not found"}`)
	s.expect(query, `{}`, 200, "[]")
}

func TestADeleteKeepsHistory(t *testing.T) {
	s := serve(t)
	first, second := s.put("a", "1"), s.put("a", "2")
	const get = "GET " + objects + "/a?at="
	s.expect(get+"yesterday", "", 200, second.body)
	s.expect("DELETE "+objects+"/a", "", 204, "")
	s.expect(get+url.QueryEscape(first.field("ts")), "", 200, first.body)
	s.expect(get+strings.Replace(second.field("ts"), "Z", "+00:00", 1), "", 200, second.body)
	s.expect(get+"2001-01-01T00:00:00Z", "", 404, "object not found")
	s.expect(get+"2200-01-01T00:00:00Z", "", 404, "object not found")
}

func TestRetriesUnderAnIdempotencyKeyWriteOnce(t *testing.T) {
	s := serve(t)
	answers := make([]string, 16)
	var retries sync.WaitGroup
	for i := range answers {
		retries.Go(func() { answers[i] = s.expect(put, `{"type":"t","body":1}`, 200, "", "Idempotency-Key", "k").body })
	}
	retries.Wait()
	testkit.Equal(t, "distinct answers", len(slices.Compact(answers)), 1)
	s.expect(put, `{"type":"t","body":2}`, 409, `{"error":"conflict: idempotency body mismatch"}`, "Idempotency-Key", "k")
	testkit.Equal(t, "objects", len(s.do(query, `{}`).ids()), 1)

	s.expect("POST "+admin+"invariants", `{"rules":[{"field":"body.x","required":true}]}`, 200, "")
	s.expect(put, object("a", "{}"), 409, "invariant_violation", "Idempotency-Key", "other")
}

func TestAFenceStopsAFormerHolder(t *testing.T) {
	s := serve(t)
	const mine = `{"key":"k","owner":"me","ttl":60`
	old := s.expect(lease+"acquire", mine+"}", 200, "+00:00").field("token")
	s.expect(lease+"acquire", `{"key":"k","owner":"you","ttl":60}`, 409, `{"error":"conflict: lease held"}`)
	token := s.expect(lease+"acquire", mine+"}", 200, "").field("token")
	s.expect(put, object("a", "1"), 409, `{"error":"missing fence"}`, "If-Resource", "k")
	s.expect(put, object("a", "1"), 409, `{"error":"conflict: fence mismatch"}`, "If-Resource", "k", "If-Fence", old)
	s.expect(put, object("a", "1"), 200, "", "If-Resource", "k", "If-Fence", token)
	s.expect(lease+"renew", mine+`,"token":`+old+"}", 409, `{"error":"conflict: fencing"}`)
	s.expect(lease+"renew", mine+`,"token":`+token+"}", 200, `"token":`+token)
	s.expect(lease+"release", mine+`,"token":`+token+"}", 204, "")
	s.expect(lease+"release", mine+`,"token":`+token+"}", 409, `{"error":"object not found"}`)
	s.expect(put, object("a", "2"), 409, "fence mismatch", "If-Resource", "k", "If-Fence", token)
}

func TestARestartKeepsSequencesLeasesAndIdempotencyKeys(t *testing.T) {
	s := serve(t)
	token := s.expect(lease+"acquire", `{"key":"k","owner":"me","ttl":600}`, 200, "").field("token")
	before := s.expect(put, `{"type":"t","body":1}`, 200, `"commit_seq":2`, "Idempotency-Key", "once")
	s = s.restart()
	s.expect(put, `{"type":"t","body":1}`, 200, before.body, "Idempotency-Key", "once")
	s.expect(put, object("a", "1"), 200, `"commit_seq":3`, "If-Resource", "k", "If-Fence", token)
	s.expect(lease+"acquire", `{"key":"k","owner":"you","ttl":1}`, 409, "lease held")
	s.expect("GET "+admin+"chain-verify", "", 200, `"ok":true`)
}

func TestConditionalHeaders(t *testing.T) {
	s := serve(t)
	s.expect(put, object("a", "1"), 412, `"hash":"absent"`, "If-Match", "*")
	first := s.expect(put, object("a", "1"), 200, "", "If-None-Match", "*").header.Get("ETag")
	s.expect(put, object("a", "1"), 412, "stale_state", "If-None-Match", "*")
	s.expect("GET "+objects+"/a", "", 304, "", "If-None-Match", first)
	second := s.expect(put, object("a", "2"), 200, "", "If-Match", first)
	changed := fmt.Sprintf(`{"error":"stale_state","changed":[{"id":"a","hash":%q}]}`, second.field("commit"))
	s.expect(put, object("a", "3"), 412, changed, "If-Match", first)
	s.expect("DELETE "+objects+"/a", "", 412, changed, "If-Match", first)
	s.expect(put, object("a", "3"), 200, "", "If-Match", first+", "+second.header.Get("ETag"))
	s.expect(put, object("a", "4"), 200, "", "If-Match", "*")
	s.expect(put, `{"type":"t","body":1}`, 400, "If-Match", "If-Match", first)
	s.expect(put, object("a", "5"), 400, "If-None-Match", "If-None-Match", first)
	s.expect("DELETE "+objects+"/a", "", 204, "", "If-Match", s.do("GET "+objects+"/a", "").header.Get("ETag"))
}

func TestATransactionIsAllOrNothing(t *testing.T) {
	s := serve(t)
	s.addRule(`{name: solvent, match: {op: put, type: t}, when: body.n < 0, message: No debts.}`)
	s.put("a", `{"n":5}`)
	s.put("old", `{"n":0}`)
	state := s.expect("GET /v1/n/state?id=a&id=b", "", 200, `"ids":["a","b"]`).body
	move := func(n int) string {
		return fmt.Sprintf(`{"assume":[%s],"writes":[%s,%s,{"op":"delete","id":"old"}]}`,
			state, object("b", fmt.Sprintf(`{"n":%d}`, n), `"op":"put"`), object("a", fmt.Sprintf(`{"n":%d}`, 5-n), `"op":"put"`))
	}
	s.expect("POST /v1/n/transactions", move(9), 409, `"rule":"solvent"`)
	s.expect("GET "+objects+"/b", "", 404, "")
	s.expect("POST /v1/n/transactions", move(2), 200, `,null]}`)
	s.expect("GET "+objects+"/a", "", 200, `{"n":3}`)
	s.expect(put, object("c", `{"n":1}`, `"assume":`+state), 412, `"id":"a"`)
}

func TestTheGateAndPermitsRefuseStaleState(t *testing.T) {
	s := serve(t)
	s.put("a", "1")
	const call, permits = `{"op":"call","tool":"pay","args":{"n":1},`, "POST /v1/n/permits"
	assuming := call + `"assume":` + s.expect("GET /v1/n/state", "", 200, `"ids":[]`).body + "}"
	s.expect(gate, assuming, 200, `"decision":"allow"`)
	permit := func() string {
		return call + `"permit":"` + s.expect(permits, assuming, 200, "expires_at").field("permit") + `"}`
	}
	used, late := permit(), permit()
	s.expect(permits+"/redeem", strings.Replace(used, `"n":1`, `"n":2`, 1), 409, "conflict")
	redeemed := s.expect(permits+"/redeem", used, 200, `"decision":"allow"`)
	s.expect(gate+"/"+redeemed.field("id")+"/result", `{"result":1}`, 200, `"status":"ok"`)
	s.expect(permits+"/redeem", used, 409, "conflict")
	s.expect(permits+"/redeem", call+`"permit":"made-up"}`, 404, "not found")

	s.put("a", "2")
	for route, body := range map[string]string{gate: assuming, permits: assuming, permits + "/redeem": late} {
		r := s.expect(route, body, 200, `"decision":"deny"`)
		if r.field("changed") == "" || r.field("permit") != "" {
			t.Errorf("%s gave %s", route, r.body)
		}
	}
}

func TestAnAskCanBePolled(t *testing.T) {
	s := serve(t)
	s.addRule(`{name: big, match: {tool: pay}, when: args.n > 5, action: ask, message: Too much.}`)
	id := s.expect(gate, `{"op":"call","tool":"pay","args":{"n":6}}`, 200, `"decision":"ask"`).field("id")
	s.expect("GET /v1/n/gate/"+id, "", 200, `"decision":"ask","rule":"big"`)
	s.expect("GET /v1/n/gate/99", "", 404, "not found")
}

func TestInvariantsAreValidatedTypedAndUseRealPatterns(t *testing.T) {
	s := serve(t)
	const set, get = "POST " + admin + "invariants", "GET " + admin + "invariants"
	s.expect(set, `{}`, 400, `{"error":"spec must have a 'rules' array"}`)
	for _, rule := range []string{`{"required":true}`, `{"field":"body.a","gte":"x"}`, `{"field":"body.a","regex":"("}`} {
		s.expect(set, `{"rules":[`+rule+`]}`, 400, "invalid request")
	}
	s.expect(get, "", 404, `{"error":"no invariant set for namespace"}`)
	const spec = `{"rules":[{"field":"body.n","gte":0},{"field":"body.code","regex":"^[A-Z]{2}\\d+$","required":true}]}`
	s.expect(set, spec, 200, spec)
	s.expect(get, "", 200, spec)
	s.put("a", `{"n":0,"code":"AB12"}`)
	s.expect(put, object("a", `{"n":"-5","code":"AB12"}`), 409, "field 'body.n'")
	s.expect(put, object("a", `{"code":"ab"}`), 409, "does not match regex")
	s.expect(put, object("a", `{"n":-1}`), 409,
		`{"error":"invariant_violation","violations":["field 'body.n' must be >= 0 but got -1",`+
			`"field 'body.code' is required but missing or null"]}`)
	groups := testkit.Must(statecore.ReadLedger(t.Context(), s.store, ledger.Reader.Violations))
	testkit.Equal(t, "refusals are violations", len(groups) > 0, true)
}

func TestNoConditionIsPassedOver(t *testing.T) {
	s := serve(t)
	const write, stale = `{"op":"put","type":"t","id":"a","body":1`, `"assume":{"ids":["a"],"hash":"absent"}}`
	s.expect(put, `{"type":"t","id":"a","body":1,"ID":"b"}`, 200, `"id":"a"`)
	s.expect(gate, write+`}`, 400, "If-Match", "If-Match", `"nope"`)
	s.expect(gate, write+`,"ttl_seconds":1}`, 400, "ttl_seconds")
	s.expect("POST /v1/n/permits/redeem", `{"op":"call","tool":"x","permit":"1.x",`+stale, 400, "its own assumptions")
	s.expect("DELETE "+objects+"/a", `{`+stale, 412, "stale_state")
	s.expect("POST /v1/n/transactions", `{"writes":[{"op":"delete","id":"a","type":"other"}]}`, 404, "object not found")
	s.expect(query, `{"tags":{"k":"1"},"tag_filter":{"k":"2"},"vector":{"field":"v","top_k":1,"embedding":[]}}`, 200, "[]")
}
