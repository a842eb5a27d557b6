package bundle_test

import (
	"bytes"
	"crypto/ed25519"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/internal/testkit/property"
	"github.com/thymus-network/thymus/statecore/bundle"
	"github.com/thymus-network/thymus/statecore/event"
)

// parse reads JSON that is written with single quotes.
func parse(text string) *bundle.Bundle {
	return testkit.Must(bundle.Parse([]byte(strings.ReplaceAll(text, "'", `"`))))
}

const header = `{'schemaVersion': '1.0', 'format': 'agnostic-agents-state-bundle', `

// with makes a bundle whose run, and which itself, have some more members.
func with(run, rest string) *bundle.Bundle {
	members := func(more string) string { return strings.TrimSuffix(", "+more, ", ") }
	return parse(header + `'run': {'id': 'r', 'metadata': {'lineage': {'rootRunId': 'r'}}` + members(run) + `}` + members(rest) + `}`)
}

func outline(b *bundle.Bundle) string {
	run := testkit.Must(b.Run())
	var parts []string
	for _, e := range run.Events {
		switch {
		case e.Op != event.Call:
			parts = append(parts, e.Role)
		case e.Status() == event.Pending:
			parts = append(parts, fmt.Sprintf("%s %s", e.Tool, jsonv.Key(e.Args)))
		default:
			parts = append(parts, fmt.Sprintf("%s %s → %s%s", e.Tool, jsonv.Key(e.Args), e.Error, jsonv.Name(e.Result)))
		}
	}
	return fmt.Sprintf("%s %s: %s", run.Name, run.Outcome, strings.Join(parts, ", "))
}

func TestIntegrity(t *testing.T) {
	const lineage = "run.metadata.lineage.rootRunId is required for portable restoration."
	for i, c := range []struct {
		b    *bundle.Bundle
		want string
	}{
		{with(``, ``), "|"},
		{with(`'messages': null`, ``), "|"},
		{parse(`[]`), "State bundle payload must be an object.|"},
		{parse(`{}`), `Unsupported state bundle format. Unsupported state bundle schemaVersion "undefined". run is required.|`},
		{with(``, `'schemaVersion': '2.0'`), `Unsupported state bundle schemaVersion "2.0".|`},
		{with(``, `'run': null`), lineage + "|"},
		{with(``, `'run': {}`), lineage + " run.id is required for portable restoration.|"},
		{with(`'steps': {}`, ``), "run.steps must be an array.|"},
		{with(`'metrics': {'childRuns': {'items': [{}]}}`, ``), "run.metrics.childRuns.count does not match childRuns.items length.|"},
		{with(`'pendingApproval': {}, 'pendingPause': {}`, ``),
			"|Run has pendingApproval but status is not waiting_for_approval. Run has pendingPause but status is not paused."},
		{with(`'status': 'paused', 'pendingPause': {}`, ``), "|"},
		{with(``, `'memory': {'a': 1, 'b': 2}, 'summary': {'runId': 'r', 'status': 'pending', 'checkpointCount': 0.0, `+
			`'messageCount': 0, 'toolCallCount': 0, 'memoryLayers': ['b', 'a']}`), "|"},
		{with(``, `'summary': {'runId': 'x', 'checkpointCount': 1, 'messageCount': '0', 'toolCallCount': 0, 'memoryLayers': ['a']}`),
			"summary.runId does not match run.id. summary.status does not match run.status. " +
				"summary.checkpointCount does not match run.checkpoints length. " +
				"summary.messageCount does not match run.messages length. summary.memoryLayers does not match memory layers.|"},
	} {
		got := c.b.Integrity()
		testkit.Equal(t, fmt.Sprint("case ", i), strings.Join(got.Errors, " ")+"|"+strings.Join(got.Warnings, " "), c.want)
		testkit.Equal(t, "valid, and ready", []bool{got.Valid, c.b.Plan("", "").ReadyToRestore}, slices.Repeat([]bool{c.want[0] == '|'}, 2))
		testkit.Equal(t, "has a summary", got.Summary != nil, c.b.Validate().Valid)
	}
}

func TestConsistencyFindsEachFaultInOrder(t *testing.T) {
	got := with(`'status': 'running', 'input': 'Ship it', `+
		`'state': {'jobId': 'gone', 'scheduler': {'jobId': 'j'}, 'recovery': {'required': 1}}, 'pendingPause': {'jobId': 'j'}`,
		`'metadata': {'jobs': [7, {}, {'id': 'j', 'runId': 'other'}, {'id': 'j'}]}, 'memory': {'working': {}}, `+
			`'memoryGovernance': {'accessContracts': {'runtime': {}}}`).Consistency()
	testkit.Equal(t, "errors", got.Errors, `[Referenced job "gone" is missing from bundle metadata.jobs.]`)
	testkit.Equal(t, "jobs", []any{got.Valid, got.Summary.ReferencedJobIDs, got.Summary.ResolvedJobIDs}, "[false [gone j] [j]]")
	testkit.Equal(t, "warnings", strings.Join(got.Warnings, "\n"), `bundle metadata.jobs contains a non-object entry.
bundle metadata.jobs contains an entry without an id.
bundle metadata.jobs contains duplicate job id "j".
Run is active but the portable state bundle has no working-memory context.
Portable state bundle includes memory layers but no memory governance audit trail.
memoryGovernance.accessContracts does not cover all core surfaces: runtime, workflow, coordination, learning, operator.
Run requires recovery but semantic memory does not record the last incident context.
Job "j" references run "other" instead of "r".`)

	audited := `, 'memoryGovernance': {'audit': [{'key': 'active_task'}]}`
	for i, c := range [][3]string{
		{``, `'metadata': {'jobs': {}}`, "bundle metadata.jobs should be an array when provided."},
		{`'input': 'Please SHIP it'`, `'memory': {'working': {'active_task': 'ship it'}}` + audited, ""},
		{`'input': 'Ship it'`, `'memory': {'working': {'active_task': {'value': 'Sink it'}}}` + audited,
			"working.active_task does not appear to align with the current run input."},
		{``, `'memory': {'policy': {'a': 1, 'z': 1}, 'working': {'z': 1}, 'semantic': {'s': 1}}` + audited,
			`Memory key "z" exists in the bundle without a matching governance audit record. ` +
				`Memory key "a" exists in the bundle without a matching governance audit record.`},
		{`'status': 'completed', 'state': {'jobId': 1}`, `'metadata': {'jobs': [{'id': 1, 'status': 'failed'}]}`,
			"Run is completed but a referenced background job is marked failed."},
		{`'status': 'failed', 'state': {'jobId': 1}`, `'metadata': {'jobs': [{'id': 1, 'status': 'completed'}]}`,
			"Run is failed but a referenced background job is marked completed."},
		{`'status': 'failed'`, `'metadata': {'jobs': [{'id': 1, 'status': 'completed'}]}`, ""},
	} {
		testkit.Equal(t, fmt.Sprint("case ", i), strings.Join(with(c[0], c[1]).Consistency().Warnings, " "), c[2])
	}
}

func TestKeysComeInJavaScriptsOrder(t *testing.T) {
	b := with(``, `'memory': {'z': 1, '10': 1, 'a': 1, '02': 1, '9': 1, 'z': 2, '4294967295': 1}`)
	testkit.Equal(t, "layers", b.Summary().MemoryLayers, "[9 10 z a 02 4294967295]")
	testkit.Equal(t, "after an export", testkit.Must(bundle.New(b.Parts(), time.Time{})).Summary().MemoryLayers, b.Summary().MemoryLayers)
}

func TestAWaitingRunsPlanAndIncident(t *testing.T) {
	b := with(`'status': 'paused', 'pendingApproval': {}, 'pendingPause': {'stage': 'workflow_replay', 'jobId': 'gone'},
		'errors': [{}], 'steps': [{'status': 'failed'}],
		'metrics': {'childRuns': {'count': 2, 'items': [{'cost': 0.5, 'tokenUsage': {'total': 3}, 'timings': {'toolMs': 1e308}},
		{'cost': 1, 'timings': {'toolMs': 1e308, 'x': 2}}]}}`, ``)
	var steps []string
	scenario := b.Suite("").Scenarios[0]
	for _, s := range scenario.Steps[4:] {
		steps = append(steps, fmt.Sprint(s.Action, " ", s.Required, " ", s.Status))
	}
	testkit.Equal(t, "last steps", steps, "[reconnect_approval_flow true ready resume_or_replay_from_restored_state false ready "+
		"restore_workflow_progress true blocked]")
	testkit.Equal(t, "ready by the plan, and by the suite", []bool{b.Plan("", "").ReadyToRestore, scenario.ReadyToRestore}, "[true false]")
	in := b.Incident()
	testkit.Equal(t, "advice", in.Recommendations, "[Reconnect approval handling before attempting to resume this run. "+
		"Use the restored pause metadata to choose resume versus replay. "+
		"Inspect the last error from the bundle: Unknown error. Investigate the last failed step captured in state: undefined.]")
	testkit.Equal(t, "children", string(testkit.Must(jsonv.Marshal(in.Summary["childRunAggregate"]))),
		`{"cost":1.5,"count":2,"timings":{"toolMs":null,"x":2},"tokenUsage":{"completion":0,"prompt":0,"total":3}}`)
	testkit.Equal(t, "with nothing wrong", with(``, ``).Incident().Recommendations,
		"[No active incident signals detected in this portable state bundle.]")
}

func TestDiffGoesDownToValues(t *testing.T) {
	d := bundle.Diff(with(`'state': {'n': 1, 'same': 2, 'old': 1, 'list': [{'a': 1}, 2]}`, ``),
		with(`'state': {'z': null, 'n': 2, 'same': 2.0, 'b': 1, 'list': [{'a': '1'}]}`, ``))
	testkit.Equal(t, "keys", []any{d.StateKeysAdded, d.StateKeysRemoved}, "[[z b] [old]]")
	testkit.Equal(t, "changes", d.Changes,
		"[{run.state.b added <nil> 1} {run.state.list[0].a changed 1 1} {run.state.list[1] removed 2 <nil>} "+
			"{run.state.n changed 1 2} {run.state.old removed 1 <nil>} {run.state.z added <nil> <nil>}]")
	d = bundle.Diff(with(``, ``), with(`'messages': [`+strings.Repeat("1,", 10_000)+`1]`, ``))
	testkit.Equal(t, "listed and counted", []int{len(d.Changes), d.ChangeCount}, "[10000 10001]")
}

func TestContractsAddAndOverride(t *testing.T) {
	own := bundle.Contracts{"state_bundle": {Derived: []string{"a"}}, "mine": {Derived: []string{"b"}}}
	testkit.Equal(t, "contracts", []any{own.Describe("").Derived, own.Describe("mine").Derived, own.Describe("other") == nil},
		"[[a] [b] true]")
}

func TestForeignCallsStandWhereTheyWereAskedFor(t *testing.T) {
	call := func(n int) string { return fmt.Sprintf(`{'toolName': 'pay', 'arguments': {'n': %d}}`, n) }
	b := with(`'output': 'Bye', 'toolCalls': [`+call(1)+`,`+call(2)+`,`+call(3)+`], 'toolResults': [{'toolName': 'pay', 'result': 'paid'}],
		'steps': [{'type': 'tool', 'status': 'failed', 'payload': `+call(1)+`, 'error': {'message': 'no'}}],
		'messages': [{'role': 'user', 'content': [{'text': 'Pay'}]}, {'role': 'assistant', 'function_call': {'name': 'pay'}},
		{'role': 'user', 'content': 'Again'},
			{'role': 'assistant', 'tool_calls': [{'function': {'name': 'pay'}}]}, {'role': 'function', 'content': 'paid'},
			{'role': 'user', 'content': 'More'}]`, ``)
	testkit.Equal(t, "run", outline(b), `r unknown: user, pay {"n":1} → no, user, pay {"n":2} → paid, user, pay {"n":3}, assistant`)
}

var key = ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))

func sealed(run event.Run, held int64) *bundle.Bundle {
	return testkit.Must(testkit.Must(bundle.FromRun(run, held, time.Unix(0, 0))).Seal(key))
}

func TestAnyRunComesBackFromItsBundle(t *testing.T) {
	kinds := []string{
		`op: call, tool: a, args: {n: 12345678901234567890}, result: {x: [1.50]}`,
		`op: call, tool: b, call_id: c, ts: 2026-01-02T03:04:05.123456789Z`,
		`op: result, call_id: c, error: late`, `op: call, tool: a, error: "<no>"`, `op: put, type: t, id: i, body: {a: 1}, tags: {k: v}`,
		`op: delete, type: t, id: i`, `op: message, role: user, text: hi, agent: x`, `op: message, role: assistant, text: "\u202e"`,
		`op: end`,
	}
	property.Check(t, func(t *rapid.T) {
		outcome := rapid.SampledFrom([]event.Outcome{event.OK, event.Failed, event.Unknown}).Draw(t, "outcome")
		run := testkit.Run("r", outcome, rapid.SliceOfN(rapid.SampledFrom(kinds), 1, 12).Draw(t, "events")...)
		for i := range run.Events {
			run.Events[i].Run = run.Name
		}
		b := sealed(run, 0)
		got, want := testkit.Must(jsonv.Marshal(testkit.Must(b.Run()))), testkit.Must(jsonv.Marshal(run))
		if faults := b.Integrity(); !bytes.Equal(got, want) || !faults.Valid || len(faults.Warnings) > 0 || !b.Consistency().Valid {
			t.Fatalf("got %s\nwant %s\n%v", got, want, faults)
		}
	})
}

func TestAnExportShowsWhatTheGateKnew(t *testing.T) {
	run := testkit.Run("r", event.Unknown, `op: call, tool: slow`, `op: call, tool: quick`, `op: result, result: late`,
		`op: call, tool: denied`, `op: call, tool: held`)
	for i := range run.Events {
		run.Events[i].Gate = event.GateRecord{Seq: int64(i + 1), Stopped: i >= 3}
	}
	run.Events[2].Gate.Answers = 1
	b := sealed(run, 5)
	in := b.Incident()
	var statuses []any
	for _, s := range in.Summary["steps"].([]any) {
		statuses = append(statuses, get(s, "status"))
	}
	testkit.Equal(t, "the run", []any{in.Status, statuses, get(in.PendingApproval, "toolName")},
		"[waiting_for_approval [completed running failed paused] held]")
	back := testkit.Must(b.Run()).Events
	testkit.Equal(t, "ids", []string{back[0].CallID, back[1].CallID, back[2].CallID}, "[call#1  call#1]")
}

func TestASealCoversEveryValue(t *testing.T) {
	plain := with(`'input': 'x', 'messages': [{'role': 'user', 'content': 'x'}]`,
		`'metadata': {'a': 1}, 'memory': {'working': {'k': 1}}, 'memoryGovernance': {'audit': [{'key': 'k'}]}`)
	b := testkit.Must(plain.Seal(key))
	signer := testkit.Must(b.Signer())
	testkit.Equal(t, "the seal is stable", get(b.Summary().Metadata, "thymusSeal", "sha256"),
		"6297b44429dd8893ceb262f187f1b869719c93811637251488f754f3ba7edc0a")
	doc, edits := testkit.Must(jsonv.From(b)), 0
	for path, v := range jsonv.Walk(doc) {
		sealed := []any{"run", "memory", "memoryGovernance", "metadata"}
		if kind := jsonv.Kind(v); kind == "object" || kind == "array" || !slices.Contains(sealed, path[0]) {
			continue
		}
		edited := testkit.Must(bundle.Parse(jsonv.Encode(jsonv.Set(doc, path, "edited"))))
		if _, err := edited.Run(); err == nil || edited.Integrity().Valid {
			t.Errorf("an edit of %s goes unnoticed", path)
		}
		edits++
	}
	testkit.Equal(t, "edits", edits, 12)

	// The original fills defaults, and writes the rest anew.
	passed := jsonv.Set(jsonv.Set(doc, jsonv.Path{"run", "steps"}, []any{}), jsonv.Path{"exportedAt"}, "later")
	testkit.Equal(t, "after a pass", testkit.Must(testkit.Must(bundle.Parse(jsonv.Encode(passed))).Signer()), signer)
	_, err := parse(`{'metadata': {'thymusSeal': {'version': 2}}}`).Signer()
	testkit.WantError(t, err, "version 2", "upgrade")
}

func TestParseRefusesWhatIsPastALimit(t *testing.T) {
	for want, text := range map[string]string{
		"line 2":       "{\n,}",
		"empty":        "",
		"levels deep":  strings.Repeat("[", 200),
		"of 64 MiB":    strings.Repeat(" ", bundle.MaxSize) + "1",
		"run.id is lo": `{"run": {"id": "` + strings.Repeat("x", 1025) + `"}}`,
	} {
		_, err := bundle.Parse([]byte(text))
		testkit.WantError(t, err, want)
	}
}

func TestASealCoversStateThatIsNoObject(t *testing.T) {
	text := string(testkit.Must(testkit.Must(with(`'state': {}`, ``).Seal(key)).MarshalJSON()))
	_, err := parse(strings.Replace(text, `"state":{}`, `"state":["planted"]`, 1)).Signer()
	testkit.WantError(t, err, "does not match")
}

func TestAReportListsAThousandFindings(t *testing.T) {
	for jobs, want := range map[int]int{1000: 1000, 1001: 1001, 5000: 1001} {
		b := with(``, `'metadata': {'jobs': [0`+strings.Repeat(",0", jobs-1)+`]}`)
		testkit.Equal(t, "warnings", len(b.Consistency().Warnings), want)
	}
}

func FuzzBundle(f *testing.F) {
	f.Add(testkit.Must(sealed(testkit.Run("r", event.OK, testkit.Refund("a")), 0).MarshalJSON()))
	f.Add(testkit.Must(with(`'toolCalls': [{'toolName': 'a'}], 'steps': [{'type': 'tool'}], `+
		`'messages': [{'tool_calls': [{'name': 'a'}]}], 'pendingPause': {'jobId': []}`,
		`'metadata': {'jobs': [{'id': []}]}, 'memory': {'working': {'active_task': {}}}, 'summary': {'memoryLayers': [1]}`).MarshalJSON()))
	f.Fuzz(func(t *testing.T, data []byte) {
		b, err := bundle.Parse(data)
		if err != nil {
			return
		}
		_, _ = b.Run()
		testkit.Must(jsonv.Marshal([]any{b.Incident(), b.Suite(""), b.Plan("", "")}))
		if again, err := b.Seal(key); err == nil {
			testkit.Must(again.Signer())
			testkit.Equal(t, "changes made by a seal", bundle.Diff(b, again).Changes, "[]")
		}
	})
}
