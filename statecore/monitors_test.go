package statecore_test

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/thymus-network/thymus/internal/base/worker"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
)

const taskFinishes = `{name: finishes, forall: {type: task},
  leads_to: {if: {field: body.s, eq: running}, then: {eventually: {field: body.s, eq: done}, within: 1h}}}`

func (n *node) task(id, status string) {
	n.gate(fmt.Sprintf("op: put, type: task, id: %s, body: {s: %s}", id, status))
}

// lapses runs the monitors, and checks which objects or runs they raise.
func (n *node) lapses(want ...string) {
	n.t.Helper()
	var got []string
	testkit.OK(n.RunMonitors(n.t.Context(), func(_ *statecore.Tx, lapses []statecore.Lapse) error {
		for _, l := range lapses {
			got = append(got, map[rules.Unit]string{rules.EachObject: l.Event.ID, rules.EachRun: l.Event.Run}[l.Monitor.Property.Each])
		}
		return nil
	}))
	testkit.Equal(n.t, "lapses", got, want)
}

func (n *node) violationGroups() []ledger.ViolationGroup {
	return testkit.Must(statecore.ReadLedger(n.t.Context(), n.Store, ledger.Reader.Violations))
}

func (n *node) staysWhole() {
	n.t.Helper()
	if v := testkit.Must(statecore.Read(n.t.Context(), n.Store,
		func(v statecore.View) (statecore.Verification, error) { return v.Verify("") })); !v.OK {
		n.t.Error(v.Breaks)
	}
}

func TestMonitorFindsStuckTaskOnceAcrossRestarts(t *testing.T) {
	n := newNode(t, taskFinishes)
	n.task("stuck", "running")
	n.task("fine", "running")
	n.lapses()
	n.restart()
	n.task("fine", "done")
	n.Advance(59 * time.Minute)
	n.lapses()
	n.restart()
	n.Advance(61 * time.Minute)
	n.lapses("stuck")
	n.restart()
	n.Advance(3 * time.Hour)
	n.lapses()

	groups := n.violationGroups()
	if len(groups) != 1 || groups[0].Rule != "finishes" || groups[0].Count != 1 || groups[0].Shadow {
		t.Fatalf("%+v", groups)
	}
	n.staysWhole()

	// It goes on watching the task.
	n.task("stuck", "running")
	n.Advance(2 * time.Hour)
	n.task("stuck", "done")
	n.lapses("stuck")
}

func TestMonitorLosesNothingWhenItsAlertFails(t *testing.T) {
	n := newNode(t, taskFinishes)
	n.task("stuck", "running")
	n.Advance(2 * time.Hour)
	testkit.WantError(t, n.RunMonitors(t.Context(),
		func(*statecore.Tx, []statecore.Lapse) error { return statecore.ErrInvalid }), "invalid")
	n.lapses("stuck")
}

func TestNewMonitorKnowsWhatIsUnderWay(t *testing.T) {
	n := newNode(t)
	testkit.Must(n.Import(t.Context(), "default",
		testkit.Run("old", event.Failed, "op: put, type: task, id: imported, body: {s: running}")))
	n.task("was-late", "running")
	n.task("still-stuck", "running")
	n.Advance(2 * time.Hour)
	n.task("was-late", "done")
	n.install(statecore.Installed{Rule: testkit.Rule(taskFinishes).Rule})
	n.lapses("still-stuck")
}

func TestMonitorIsNotFooledByAnAgentsClock(t *testing.T) {
	n := newNode(t, taskFinishes)
	n.gate("op: put, type: task, id: behind, body: {s: running}, ts: '2001-01-01T00:00:00Z'")
	n.lapses()
	n.Advance(time.Minute)
	n.gate("op: put, type: task, id: ahead, body: {s: running}, ts: '2999-01-01T00:00:00Z'")
	n.lapses()
	n.Advance(2 * time.Hour)
	n.lapses("behind", "ahead")
}

func TestMonitorSeesOnlyWhatWentAhead(t *testing.T) {
	n := newNode(t, `{name: no-force, match: {tool: rollback}, when: has(args.force)}`,
		`{name: rolls-back, leads_to: {if: {op: result, tool: deploy, when: 'event.status == "error"'},
			then: {eventually: {tool: rollback}}}}`)
	for run, rollback := range map[string]string{"denied": "{force: true}", "fine": "{}"} {
		deploy := n.gate("op: call, tool: deploy, run: " + run)
		n.lapses()
		testkit.OK(n.Report(t.Context(), "default", deploy.Seq, event.Event{Error: "crashed"}))
		n.gate("op: call, tool: rollback, run: " + run + ", args: " + rollback)
	}
	n.lapses()
	n.gate("op: end, run: fine")
	n.gate("op: end, run: denied")
	n.lapses("denied")
}

func TestErasingAnObjectErasesItsLapses(t *testing.T) {
	n := newNode(t, taskFinishes)
	erase := func(id string) { testkit.Must(n.Erase(t.Context(), statecore.Erasure{Object: id, Reason: "asked to"})) }
	n.task("erased-before", "running")
	n.task("erased-after", "running")
	n.lapses()
	erase("erased-before")
	n.Advance(2 * time.Hour)
	n.lapses("erased-after")
	erase("erased-after")
	testkit.Equal(t, "violations", len(n.violationGroups()), 0)
	n.staysWhole()
}

func TestMonitorInShadowKeepsBoundedState(t *testing.T) {
	const tasks = 5000
	n := newNode(t)
	testkit.OK(n.Update(t.Context(), func(tx *statecore.Tx) error {
		for i := range tasks {
			testkit.OK(tx.Restore("default",
				statecore.Write{Event: event.Event{Op: event.Put, Type: "task", ID: fmt.Sprint(i), Body: map[string]any{"s": "running"}}}))
		}
		return tx.SetShadowRule(testkit.Rule(taskFinishes).From(rules.Origin{Capsule: "stranger"}))
	}))
	n.lapses()
	n.Advance(2 * time.Hour)
	testkit.OK(n.RunMonitors(t.Context(), func(*statecore.Tx, []statecore.Lapse) error { return nil }))
	g := n.violationGroups()[0]
	if !g.Shadow || g.Count < 2000 || g.Count >= tasks || !strings.Contains(g.LastError, "1 MiB of state") {
		t.Errorf("%+v", g)
	}
	t.Log(g.Count, "tasks were followed")
}

// BenchmarkGateBesideMonitors shows what monitors that follow the ledger cost an agent.
func BenchmarkGateBesideMonitors(b *testing.B) {
	for _, monitors := range []int{0, 1, 85} {
		b.Run(fmt.Sprint(monitors), func(b *testing.B) {
			s := testkit.Store(b, b.TempDir())
			testkit.OK(s.Update(b.Context(), func(tx *statecore.Tx) error {
				for i := range monitors {
					testkit.OK(tx.SetShadowRule(testkit.Rule(taskFinishes).From(rules.Origin{Capsule: fmt.Sprint(i)})))
				}
				return nil
			}))
			follower := worker.Worker{Wake: worker.Always, Pause: 200 * time.Millisecond, Work: func(ctx context.Context) error {
				return s.RunMonitors(ctx, func(*statecore.Tx, []statecore.Lapse) error { return nil })
			}}
			var following sync.WaitGroup
			following.Go(func() { follower.Run(b.Context(), slog.Default()) })
			b.Cleanup(following.Wait)
			for i := 0; b.Loop(); i++ {
				body := map[string]any{"s": []string{"running", "done"}[i/100%2]}
				testkit.Must(s.Gate(b.Context(), "default", event.Event{Op: event.Put, Type: "task", ID: fmt.Sprint(i % 100), Body: body}))
			}
		})
	}
}
