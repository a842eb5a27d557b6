package main

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/harness"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/incident"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/internal/testkit/sharedtest"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
)

// airlineHalves splits the recorded airline runs by trial: 0 and 1, then 2 and 3.
func airlineHalves(t *testing.T) (halves [2][]byte) {
	f := testkit.Must(os.Open(sharedtest.Path(t, "traces", "tau-bench", "gpt-4o-airline.json.gz")))
	defer f.Close()
	var all []json.RawMessage
	testkit.OK(json.NewDecoder(testkit.Must(gzip.NewReader(f))).Decode(&all))
	for _, record := range all {
		var run struct{ Trial int }
		testkit.OK(json.Unmarshal(record, &run))
		halves[run.Trial/2] = append(append(halves[run.Trial/2], jsonv.Encode(testkit.Must(jsonv.Decode(record)))...), '\n')
	}
	return halves
}

// customerData gathers the names, ids, e-mails and payment ids in runs.
func customerData(runs []event.Run) (private []string) {
	keys := []string{"first_name", "last_name", "user_id", "reservation_id", "email", "payment_id", "id", "dob", "address1"}
	for _, run := range runs {
		for _, e := range run.Events {
			for path, v := range jsonv.Walk([]any{e.Args, e.Result}) {
				if text, ok := v.(string); ok && text != "" && slices.Contains(keys, path.Key()) {
					private = append(private, text)
				}
			}
		}
	}
	slices.Sort(private)
	return slices.Compact(private)
}

const noCancellations = `{name: no-cancelling, match: {op: call, tool: cancel_reservation}, when: 'args.reservation_id != "ZZZZZZ"'}`

// Run with -v, this prints the figures in docs/results.md.
func TestAirlineFailuresImmuniseAnotherNode(t *testing.T) {
	t.Parallel()
	halves := airlineHalves(t)
	a := startPeer(t)
	b, stranger := startPeer(t, a), startPeer(t, a)
	ours, theirs := a.write("runs.jsonl", halves[0]), b.write("runs.jsonl", halves[1])
	for p, file := range map[*peer]string{a: ours, b: theirs, stranger: theirs} {
		testkit.Equal(t, "runs imported", ask[statecore.Imported](p, "import", file).Runs, 100)
	}
	b.do("trust", "add", string(a.ID))
	a.awaitPeers(2)

	private := customerData(testkit.Must(repro.ReadAll(ours)))
	if len(private) < 100 {
		t.Fatalf("found only %d private values to look for", len(private))
	}
	const examples = "../../examples/airline/"
	for _, c := range []struct {
		rules, atB, atStranger string
	}{
		{examples + "one-certificate.yaml", "untested shadow", "untested shadow"},
		{examples + "basic-economy.yaml", "passed enforced", "passed shadow"},
		{examples + "same-route.yaml", "passed enforced", "passed shadow"},
		{a.write("harmful.yaml", []byte(noCancellations)), "autoimmune rejected", "autoimmune rejected"},
	} {
		file := a.write("out.capsule", nil)
		built := ask[incident.Built](a, "capsule", "build", "--rules", c.rules, "--trace", ours, "--out", file)
		published := time.Now()
		a.do("publish", file)
		e, other := b.retested(built.CID), stranger.retested(built.CID)
		testkit.Equal(t, c.rules+" at B", fmt.Sprint(e.Verdict, " ", e.Status), c.atB)
		testkit.Equal(t, c.rules+" where A is not trusted", fmt.Sprint(other.Verdict, " ", other.Status), c.atStranger)

		received := testkit.Must(capsule.Open(testkit.Must(b.command("capsule", "show", "--envelope", built.CID).Output())))
		for _, value := range private {
			if regexp.MustCompile(`\b` + regexp.QuoteMeta(value) + `\b`).Match(received.Payload) {
				t.Errorf("the capsule for %s holds %q", c.rules, value)
			}
		}
		report := ask[capsule.Report](b, "retest", file, "--history", theirs)
		testkit.Equal(
			t,
			"stages passed before tolerance",
			slices.IndexFunc(report.Stages, func(s capsule.Stage) bool { return !s.OK || s.Name == "tolerance" }),
			4,
		)
		t.Logf("%s: %d events to %d, %d bytes; at B, failed runs %+v, ok runs %+v; %s %s after publish",
			e.Title, built.EventsBefore, built.EventsAfter, len(received.Bytes), report.Tolerance.Failed, report.Tolerance.OK,
			e.Status, e.Changed.Sub(published).Round(time.Millisecond))
	}

	// What B has adopted must hold after a crash.
	b.kill()
	b.start()
	testkit.Equal(t, "capsules enforced after a crash", len(slices.DeleteFunc(ask[[]registry.Entry](b, "capsule", "list"),
		func(e registry.Entry) bool { return e.Status != registry.Enforced })), 2)
	checkLiveGate(t, b, stranger, theirs)
	testkit.Equal(t, "B's ledger", ask[statecore.Verification](b, "verify").OK, true)
}

// checkLiveGate has agents repeat B's recorded runs, a failed one and a healthy one.
func checkLiveGate(t *testing.T, b, stranger *peer, trace string) {
	const tool = "update_reservation_flights"
	runs := testkit.Must(repro.ReadAll(trace))
	decision := func(p *peer, run event.Run, last int) (answer struct{ Decision, Rule string }) {
		for _, e := range run.Events[:last+1] {
			e.Run = "again-" + run.Name
			testkit.OK(json.Unmarshal([]byte(testkit.Must(postEvent(p.API, e))), &answer))
		}
		return answer
	}
	violations := ask[harness.Checked](b, "check", trace).Violations
	breach := violations[slices.IndexFunc(violations, func(v harness.Violation) bool { return v.Outcome == event.Failed })]
	failed := runs[slices.IndexFunc(runs, func(r event.Run) bool { return r.Name == breach.Run })]
	testkit.Equal(t, "the breach at B", decision(b, failed, breach.Index), fmt.Sprint("{deny ", breach.Rule, "}"))
	testkit.Equal(t, "the breach in shadow", decision(stranger, failed, breach.Index), "{allow }")
	testkit.Eventually(t, "the shadow count", func() bool {
		return slices.ContainsFunc(ask[[]ledger.ViolationGroup](stranger, "violations"), func(g ledger.ViolationGroup) bool {
			return g.Shadow && g.Rule == breach.Rule && g.Count > 0
		})
	})

	wentThrough := func(e event.Event) bool { return e.Tool == tool && e.Status() == event.Succeeded }
	healthy := runs[slices.IndexFunc(runs, func(r event.Run) bool {
		return r.Outcome == event.OK && slices.ContainsFunc(r.Events, wentThrough)
	})]
	testkit.Equal(t, "a healthy change at B", decision(b, healthy, slices.IndexFunc(healthy.Events, wentThrough)), "{allow }")
}
