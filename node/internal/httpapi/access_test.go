package httpapi

import (
	"database/sql"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/thymus-network/thymus/internal/operator/captoken"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/testkit"
	figures "github.com/thymus-network/thymus/node/internal/metrics"
)

const auth = "Authorization"

func guarded(a *api) {
	keys := captoken.Keys{Active: "secret", NextID: "k2", Next: "newer", Region: "eu"}
	a.guard = captoken.NewGuard(keys, "for-agents", operatorToken)
}

type claims = map[string]any

func token(c any) string { return "Bearer " + captoken.Mint("active", "secret", c) }

func TestTokensAreCheckedStrictly(t *testing.T) {
	s := serve(t, guarded)
	for _, c := range []struct {
		header string
		status int
		want   string
	}{
		{"", 401, "missing token"},
		{"Bearer ", 401, "bad token"},
		{"Bearer a.b.c.d", 401, "bad token"},
		{"Bearer active.!.!", 401, "bad b64"},
		{"Bearer " + captoken.Mint("next", "", claims{}), 401, "unknown kid"},
		{"Bearer " + captoken.Mint("active", "newer", claims{}), 401, "bad sig"},
		{token("text"), 401, "bad claims"},
		{token(claims{"ns": "other"}), 401, "bad claims"},
		{token(claims{"verbs": "get"}), 401, "bad claims"},
		{token(claims{"verbs": nil}), 401, "bad claims"},
		{token(claims{"ns": []string{"*"}, "exp": 1}), 403, "ns denied"},
		{token(claims{"verbs": []string{"admin"}, "exp": 1}), 403, "verb denied"},
		{token(claims{"exp": 1}), 401, "expired"},
		{token(claims{"max_qps": 0}), 429, "rate_limited"},
		{token(claims{"region": "us"}), 451, "region_mismatch"},
		{token(claims{"max_bytes": 10}), 413, "too_large"},
		{token(claims{"ns": []string{"n"}, "verbs": []string{"put"}, "region": "eu", "max_bytes": 99, "exp": 1 << 62}), 200, "commit"},
		{"Bearer " + captoken.Mint("k2", "newer", captoken.Claims{}), 200, "commit"},
		{"bearer for-agents", 200, "commit"},
		{"Bearer " + operatorToken, 200, "commit"},
	} {
		s.expect(put, object("a", "1"), c.status, c.want, auth, c.header)
	}
	s.expect("GET /metrics", "", 200, "")
	s.expect(query, `{}`, 200, "", auth, token(claims{"max_qps": 0, "region": "us", "max_bytes": 0}))
}

func TestOnlyOperatorsAndSubscribersSeeNamesInTheMetrics(t *testing.T) {
	s := serve(t, guarded)
	byName := promauto.With(s.service.Metrics).NewCounterVec(prometheus.CounterOpts{Name: figures.ByName}, []string{"ns"})
	byName.WithLabelValues("a-customer").Inc()
	for header, want := range map[string]bool{
		"":                                     false,
		"Bearer wrong":                         false,
		token(claims{"ns": []string{"other"}}): false,
		"Bearer for-agents":                    false,
		"Bearer " + operatorToken:              true,
		"Bearer " + captoken.SubscriberToken(operatorToken): true,
	} {
		served := s.expect("GET /metrics", "", 200, "wal_records_total", auth, header).body
		testkit.Equal(t, "names for "+header, strings.Contains(served, "a-customer"), want)
	}
}

func TestARateIsPerTokenWithABurstOfTwice(t *testing.T) {
	s := serve(t, guarded)
	limited, allowed := token(claims{"jti": "a", "max_qps": 1}), 0
	testkit.Eventually(t, "a refusal", func() bool {
		allowed++
		return s.do(put, object("a", "1"), auth, limited).status == http.StatusTooManyRequests
	})
	testkit.Equal(t, "the burst was allowed", allowed > 2, true)
	s.expect(put, object("a", "1"), 200, "", auth, token(claims{"jti": "b", "max_qps": 1}))
}

func TestAChunkedBodyCountsTowardsATokensSize(t *testing.T) {
	s := serve(t, guarded)
	resp := s.send(put, io.MultiReader(strings.NewReader(object("a", "1"))), auth, token(claims{"max_bytes": 10}))
	defer resp.Body.Close()
	testkit.Equal(t, "the status", resp.StatusCode, 413)
}

func TestEveryRouteNeedsItsVerb(t *testing.T) {
	s := serve(t, guarded)
	const body = `{"op":"call","tool":"t","permit":"p","ns":"n","writes":[{"op":"put","type":"t","body":1}]}`
	fill := strings.NewReplacer("{ns}", "n", "{id}", "1", "{id...}", "a")
	for _, r := range routes {
		route := fill.Replace(r.pattern)
		s.expect(route, body, 401, "missing token")
		s.expect(route, body, 403, "verb denied", auth, token(claims{"verbs": []string{}}))
		s.expect(route, body, 403, "ns denied", auth, token(claims{"ns": []string{"other"}}))
		if strings.Contains(route, "/admin/") {
			s.expect(route, body, 403, "verb denied", auth, "Bearer for-agents")
		}
	}
	for _, route := range control.Routes() {
		s.expect(route, "", 401, "bad token", auth, token(claims{}))
		s.expect(route, "", 401, "bad token", auth, "Bearer for-agents")
	}
	putOnly := token(claims{"verbs": []string{"put"}})
	s.expect(gate, `{"op":"delete","type":"t","id":"a"}`, 403, "verb denied", auth, putOnly)
	s.expect("POST /v1/n/transactions", `{"writes":[{"op":"put","type":"t","body":1},{"op":"delete","id":"a"}]}`,
		403, "verb denied", auth, putOnly)
	s.expect("GET "+admin+"chain-verify", "", 403, "ns denied", auth, token(claims{"ns": []string{"n"}}))
	s.expect("GET "+admin+"chain-verify", "", 200, "", auth, token(claims{"ns": []string{captoken.Global}}))
}

func TestPollingShowsAWriteOnlyToAReader(t *testing.T) {
	s := serve(t, guarded)
	s.expect(put, object("a", `"private"`), 200, "", auth, "Bearer for-agents")
	s.expect("GET /v1/n/gate/1", "", 200, `"message":""}`, auth, token(claims{"verbs": []string{"put"}}))
	s.expect("GET /v1/n/gate/1", "", 200, "private", auth, "Bearer for-agents")
	s.expect("POST "+admin+"invariants", `{"rules":[{"field":"body","one_of":[1]}]}`, 200, "", auth, "Bearer "+operatorToken)
	s.expect(put, object("a", `"private"`), 409, "private", auth, "Bearer for-agents")
	s.expect("GET /v1/n/gate/2", "", 200, `"message":""}`, auth, token(claims{"verbs": []string{"put"}}))
}

func TestAWatchEndsWithItsToken(t *testing.T) {
	t.Parallel()
	w := serve(t, guarded).watch("", auth, token(claims{"exp": time.Now().Unix() + 2}))
	testkit.Equal(t, "what came before the end", w.next(), "")
}

func TestABodyThatNeverArrivesIsGivenUpOn(t *testing.T) {
	s := serve(t, func(a *api) { a.patience = 20 * time.Millisecond })
	body, sender := io.Pipe()
	defer sender.Close()
	resp := s.send(put, io.MultiReader(strings.NewReader("{"), body))
	defer resp.Body.Close()
	testkit.Equal(t, "the status", resp.StatusCode, 408)
}

func TestTheLedgerNamesWhoWroteAndWhoRead(t *testing.T) {
	s := serve(t, guarded)
	operator, bot := "Bearer "+operatorToken, token(claims{"jti": "bot"})
	s.expect("POST "+control.Prefix+"audit/reads", `{"ns":"n","on":true}`, 200, "", auth, operator)
	s.expect(put, object("a", "1"), 200, "", auth, "Bearer for-agents")
	s.expect("GET "+objects+"/a", "", 200, "", auth, bot)
	s.expect("GET /v1/n/state", "", 200, "", auth, bot)
	s.expect(query, `{"tags":{"k":"v"}}`, 200, "", auth, bot)
	s.watch("", auth, bot)
	s.expect("GET /admin/dump", "", 200, "", auth, bot)
	s.stop()

	db := testkit.Must(sql.Open("sqlite", s.dir.Path(ledgerFile)))
	defer db.Close()
	for actor, want := range map[string]int{"operator": 1, "agent": 1, "token:active/bot": 5} {
		var got int
		testkit.OK(db.QueryRow(`SELECT count(*) FROM entries WHERE instr(CAST(payload AS TEXT), ?)`, `"by":"`+actor+`"`).Scan(&got))
		testkit.Equal(t, "entries by "+actor, got, want)
	}
}

func TestTheLocalAgentTokenWritesNoStateAndReadsNoOtherRun(t *testing.T) {
	s, hooks := serve(t), "Bearer "+captoken.LocalAgentToken(operatorToken)
	for _, route := range []string{"hooks/judge", "mcp/gate"} {
		for _, fields := range []string{`"op":"put","type":"t","id":"1","body":1`, `"op":"end","outcome":"ok"`} {
			s.expect("POST "+control.Prefix+route, `{"ns":"n","event":{"run":"r",`+fields+`}}`, 400, "only a call", auth, hooks)
		}
	}
	s.expect("POST /v1/n/gate", `{"run":"r","op":"call","tool":"t"}`, 200, `"id":"1"`)
	for run, status := range map[string]int{"r": 200, "other": 404} {
		poll := `{"ns":"n","seq":1,"event":{"op":"call","tool":"t","run":"` + run + `"}}`
		s.expect("POST "+control.Prefix+"mcp/poll", poll, status, "", auth, hooks)
	}
}

func TestOnlyTheLocalAgentTokenOpensTheAgentsOperations(t *testing.T) {
	s := serve(t, func(a *api) { a.guard = captoken.NewGuard(captoken.Keys{Active: "key"}, "the-agent", operatorToken) })
	status := func(route, token string) int {
		resp := s.send(route, nil, "Authorization", "Bearer "+token)
		resp.Body.Close()
		return resp.StatusCode
	}
	var opened []string
	for _, route := range control.Routes() {
		if status(route, captoken.LocalAgentToken(operatorToken)) != http.StatusUnauthorized {
			opened = append(opened, strings.TrimPrefix(route, "POST "+control.Prefix))
		}
		for _, token := range []string{"", "the-agent", captoken.Mint("active", "key", captoken.Claims{})} {
			testkit.Equal(t, route, status(route, token), http.StatusUnauthorized)
		}
	}
	testkit.Equal(t, "opened", opened, "[hooks/catch-up hooks/judge hooks/witness mcp/gate mcp/poll mcp/preview mcp/result mcp/witness]")
	testkit.Equal(t, "an admin route", status("GET /admin/dump", captoken.LocalAgentToken(operatorToken)), http.StatusUnauthorized)
}
