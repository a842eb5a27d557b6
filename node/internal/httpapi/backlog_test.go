package httpapi

import (
	"strings"
	"testing"

	"github.com/thymus-network/thymus/internal/testkit"
)

func TestBacklogsAndTriesAreChecked(t *testing.T) {
	s := serve(t)
	const backlog = "POST /v1/n/backlog"
	s.expect(backlog, `{"version":2,"events":[]}`, 400, "has the version 1")
	s.expect(backlog, `{"version":1,"events":3}`, 422, "events")
	s.expect(backlog, `{"version":1,"events":[{}`+strings.Repeat(",{}", maxBacklogEvents)+`]}`, 400, "at most 1000")
	// One unfit event keeps no other out.
	r := s.expect(backlog, `{"version":1,"events":[{"event_id":"a","event":{"op":"dance"}},{"event":{"op":"end","outcome":"ok"}},
		{"event_id":"c","event":{"run":"r","op":"call","tool":"t"}}]}`, 200, "needs a run")
	testkit.Equal(t, "recorded", r.field("recorded"), "1")

	s.expect(gate, `{"op":"call","tool":"t","event_id":7}`, 400, "event_id")
	s.expect(gate, `{"op":"call","tool":"t","event_id":"`+strings.Repeat("x", 65)+`"}`, 400, "at most 64")
	s.expect(gate, `{"op":"call","tool":"t","resumes":true}`, 400, "call_id")
}

func TestAnAgentCannotLabelImportedRuns(t *testing.T) {
	s := serve(t)
	testkit.Must(s.store.Import(t.Context(), "n", testkit.HealthyRefunds(1)...))
	name := testkit.HealthyRefunds(1)[0].Name
	s.expect("POST /v1/n/outcomes", `{"outcomes":[{"run":"`+name+`","outcome":"failed"}]}`, 200, `"missing":["`+name+`"]`)
	s.expect("POST /v1/n/outcomes", `{"outcomes":[{"run":"r","outcome":"great"}]}`, 400, "not ok, failed or unknown")
}
