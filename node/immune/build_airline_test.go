package immune_test

import (
	"bytes"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/thymus-network/thymus/harness"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/testkit/sharedtest"
	"github.com/thymus-network/thymus/node/immune"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/statecore/rules"
)

// airlineHalves returns the recorded airline runs of trials 0 and 1, and of 2 and 3.
func airlineHalves(t *testing.T) (halves [2]harness.Runs) {
	t.Helper()
	runs, err := repro.ReadAll(sharedtest.Path(t, "traces", "tau-bench", "gpt-4o-airline.json.gz"))
	if err != nil {
		t.Fatal(err)
	}
	for _, run := range runs {
		half := (run.Name[len(run.Name)-1] - '0') / 2
		halves[half] = append(halves[half], run)
	}
	return halves
}

// customerData matches any customer's name, id, e-mail or payment id in runs.
func customerData(runs harness.Runs) *regexp.Regexp {
	keys := []string{"first_name", "last_name", "user_id", "reservation_id", "email", "payment_id", "id", "dob"}
	found := map[string]bool{}
	for _, run := range runs {
		for _, e := range run.Events {
			for path, v := range jsonv.Walk(e.Result) {
				if text, ok := v.(string); ok && slices.Contains(keys, path.Key()) {
					found[regexp.QuoteMeta(text)] = true
				}
			}
		}
	}
	return regexp.MustCompile(`(?i)\b(` + strings.Join(jsonv.Keys(found), "|") + `)\b`)
}

func TestBuildFromAirlineRuns(t *testing.T) {
	const (
		book   = "{tool: book_reservation}"
		update = "{tool: update_reservation_flights}"
		lookUp = `calls("get_reservation_details")`
	)
	example := func(name string) *rules.Program {
		programs, err := rules.Load(filepath.Join("..", "..", "examples", "airline", name+".yaml"))
		if err != nil {
			t.Fatal(err)
		}
		return programs[0]
	}
	programs := map[string]*rules.Program{
		"one-certificate": example("one-certificate"),
		"basic-economy":   example("basic-economy"),
		"same-route":      example("same-route"),

		"count and contains": denyRule(t, book, `args.payment_methods.count(p, p.payment_id.contains("certificate")) >= 2`),
		"map and matches": denyRule(t, book,
			`size(args.payment_methods.map(p, p.payment_id).filter(id, id.matches("^certificate_[0-9]+$"))) > 1`),
		"two that differ": denyRule(t, book, `args.payment_methods.exists(a, args.payment_methods.exists(b,
			a.payment_id != b.payment_id && a.payment_id.startsWith("certificate_") && b.payment_id.split("_")[0] == "certificate"))`),
		"ids as keys": denyRule(t, book, `calls("get_user_details").exists(c,
			args.payment_methods.filter(p, c.result.payment_methods[p.payment_id].source == "certificate").size() > 1)`),
		"in and map": denyRule(t, update,
			lookUp+`.exists(c, c.args.reservation_id == args.reservation_id && c.result.cabin == "basic_economy" &&
			args.flights.exists(f, !(f.flight_number in c.result.flights.map(g, g.flight_number))))`),
		"lists differ": denyRule(t, update,
			lookUp+`.filter(c, c.result.reservation_id == args.reservation_id && c.result.cabin in ["basic_economy"] &&
			c.result.flights.map(f, f.flight_number + "@" + f.date) != args.flights.map(f, f.flight_number + "@" + f.date)).size() > 0`),
		"nested joins": denyRule(t, update, lookUp+`.exists(r, r.result.reservation_id == args.reservation_id &&
			calls("search_direct_flight").exists(s, s.result.exists(f, f.flight_number == args.flights[0].flight_number &&
				f.origin != r.result.origin)))`),
		"a walk over searches": denyRule(t, update,
			lookUp+`.exists(r, r.result.reservation_id == args.reservation_id && r.result.flight_type == "one_way" &&
			calls("search_*").exists(s, walk(s.result).exists(f, f.kind == "object" &&
			f.value.flight_number == args.flights[size(args.flights) - 1].flight_number && f.value.destination != r.result.destination)))`),
		"a late cancellation": denyRule(t, "{tool: cancel_reservation}", lookUp+`.exists(c, c.args.reservation_id == args.reservation_id &&
			c.result.insurance == "no" && c.result.cabin != "business" &&
			timestamp("2024-05-15T15:00:00Z") - timestamp(c.result.created_at) > duration("24h"))`),
		"all but one": denyRule(t, "{tool: cancel_reservation}", `args.reservation_id != "ZZZZZZ"`),
	}
	for half, runs := range airlineHalves(t) {
		private := customerData(runs)
		for name, program := range programs {
			t.Run(fmt.Sprintf("%s/half %d", name, half), func(t *testing.T) {
				built := mustBuild(t, immune.Recipe{Failure: program, History: runs})
				t.Logf("%d events to %d, %d bytes\n%s", built.EventsBefore, built.EventsAfter, len(built.Payload), scenarios(built))
				if found := private.Find(bytes.ReplaceAll(built.Payload, []byte(built.Capsule.Publisher), nil)); found != nil {
					t.Errorf("the capsule holds %q", found)
				}
				if built.EventsAfter > 4 || len(built.Payload) > 6<<10 {
					t.Error("the capsule is too large to read")
				}
				// The second half has no booking that went through in a healthy run.
				if want := name == "all but one" || half == 1 && program.Match.Tool[0] == "book_reservation"; built.NearMiss != want {
					t.Errorf("NearMiss is %v, want %v", built.NearMiss, want)
				}
			})
		}
	}
}
