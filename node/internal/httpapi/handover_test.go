package httpapi

import (
	"strings"
	"testing"

	"github.com/thymus-network/thymus/internal/operator/captoken"
)

const (
	takeSnapshot = "POST /v1/n/snapshots"
	ownHandover  = "GET /v1/n/handover?agent=a"
)

func TestARestartLearnsWhichCallsFinished(t *testing.T) {
	t.Parallel()
	s := serve(t)
	s.addRule("{name: no-rm, match: {tool: rm}}")
	s.expect(ownHandover, "", 404, "hand-over")
	for _, call := range []string{
		`"tool":"pay","agent":"a"`, `"tool":"pay","call_id":"c2"`, `"tool":"rm"`, `"tool":"pay","agent":"b","result":"private"`,
	} {
		s.expect(gate, `{"op":"call","run":"r",`+call+`}`, 200, "")
	}
	token := s.expect(lease+"acquire", `{"key":"k","owner":"a","ttl":60}`, 200, "").field("token")
	s.expect(takeSnapshot, `{"agent":"a","trigger":"shutdown","version":{"code":"c0de"},
		"release":[{"key":"k","owner":"a","token":`+token+`},{"key":"gone","owner":"a","token":1}],
		"handover":{"working_memory":{"n":12345678901234567890},
			"environment":{"TZ":"UTC","HOME":"/root","DB_REGION":"postgres://u:Xk29fjq8Lm3z@db/x"},
			"in_flight":[{"id":"1"},{"run":"r","call_id":"c2","finished":true},{"id":"3"},{"id":"4"},{"id":"99"}]}}`,
		200, `"dropped":["DB_REGION","HOME"]`)
	s.expect(gate+"/1/result", `{"result":"paid"}`, 200, "")

	s = s.restart()
	s.expect(lease+"acquire", `{"key":"k","owner":"b","ttl":60}`, 200, "")
	const unknown = `"status":"unknown","finished":false,"uncertain":false}`
	s.expect(ownHandover, "", 200,
		`"version":{"code":"c0de"},"handover":{"working_memory":{"n":12345678901234567890},"memory_pointers":null,"in_flight":[`+
			`{"id":"1","status":"ok","finished":true,"uncertain":false,"result":"paid"},`+
			`{"run":"r","call_id":"c2","status":"pending","finished":false,"uncertain":true},`+
			`{"id":"3","status":"stopped","finished":false,"uncertain":false},`+
			`{"id":"4",`+unknown+`,{"id":"99",`+unknown+`],"environment":{"TZ":"UTC"}}}`)
	s.expect("POST /operator/v1/snapshots/list", "", 200, `"last_good":false`, "Authorization", "Bearer "+operatorToken)
}

func TestAHandoverIsItsTokensAlone(t *testing.T) {
	t.Parallel()
	s := serve(t, func(a *api) {
		a.guard = captoken.NewGuard(captoken.Keys{Active: "one", Next: "two"}, "shared", operatorToken)
	})
	as := func(key, secret, id string) []string {
		return []string{"Authorization", "Bearer " + captoken.Mint(key, secret, captoken.Claims{ID: id, Verbs: []string{captoken.Put}})}
	}
	mine, other := as("active", "one", "mine"), as("active", "one", "other")
	s.expect(gate, `{"op":"call","tool":"read","result":"private"}`, 200, "", other...)
	s.expect(takeSnapshot, `{"agent":"a","handover":{"working_memory":"mine","in_flight":[{"id":"1"}]}}`, 200, "", mine...)
	s.expect(ownHandover, "", 404, "", other...)
	s.expect(ownHandover, "", 404, "", "Authorization", "Bearer shared")
	s.expect(takeSnapshot, `{"agent":"a","handover":{"working_memory":"planted"}}`, 200, "", other...)
	s.expect(ownHandover, "", 200, `"mine","memory_pointers":null,"in_flight":[{"id":"1","status":"unknown"`, as("next", "two", "mine")...)
	s.expect(takeSnapshot, `{"release":[{"key":"k"}]}`, 403, "verb denied", mine...)
	s.expect("POST /operator/v1/snapshots/list", "", 401, "", mine...)
}

func TestBadSnapshotRequestsAreRefused(t *testing.T) {
	t.Parallel()
	s := serve(t)
	for body, want := range map[string]string{
		`{"trigger":"whim"}`:                                  "is not scheduled",
		`{"scope":"all"}`:                                     "neither",
		`{"handover":{}}`:                                     "agent's name",
		`{"agent":"a\u0000"}`:                                 "printable",
		`{"version":{"prompt":"You are a…"}}`:                 "hashes",
		`{"release":[` + strings.Repeat(`{},`, 1000) + `{}]}`: "1000",
	} {
		s.expect(takeSnapshot, body, 400, want)
	}
	s.expect("GET /v1/n/handover", "", 400, "?agent=")
	s.expect("POST /operator/v1/snapshots/list", "", 200, "[]", "Authorization", "Bearer "+operatorToken)
}
