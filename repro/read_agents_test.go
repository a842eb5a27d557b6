package repro_test

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/internal/testkit/sharedtest"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
)

// gist lists each run's name and length, and each warning or error.
func gist(text string) string {
	var parts []string
	for run, err := range repro.Decode("f", strings.NewReader(text)) {
		if err != nil {
			parts = append(parts, err.Error())
		} else {
			parts = append(parts, fmt.Sprint(run.Name, ":", len(run.Events)))
		}
	}
	return strings.Join(parts, " ")
}

func TestWhatIsSkippedIsCounted(t *testing.T) {
	const (
		line = `{"type":"user","message":{"role":"user","content":"hi"}}` + "\n"
		said = `{"role":"user","content":"hi"}`
		span = `{"name":"execute_tool t","context":{"trace_id":"0xAB"},"start_time":"2026-03-02T09:00:00Z",` +
			`"attributes":{"gen_ai.operation.name":"execute_tool"}}` + "\n"
	)
	for in, want := range map[string]string{
		line + line[:30]:                                                   "f:1 skipped 1 half-written line in f",
		line + line[:15] + "\n" + line:                                     "f:2 skipped 1 half-written line in f",
		line + line[:48] + "\xc3":                                          "f:1 skipped 1 half-written line in f",
		`{"type":"new"}` + line + `{"x":1}` + "\n[\n":                      "f:1 skipped 2 unknown records and 1 half-written line in f",
		said + "\n" + said[:12] + "\n":                                     "f:1 skipped 1 half-written line in f",
		"[" + said + `,{"role":"oracle"}]` + "[" + said + "]":              "f:1 f#2:1 skipped 1 unknown record in f",
		`{"id":"a b","messages":[` + said + `,7,{}]}`:                      "a_b:1 skipped 2 unknown records in f",
		`{"type":"function_call_output","call_id":"x","output":"hi"}`:      "f:1",
		`{"role":"assistant","tool_calls":[{},{"function":{"name":"t"}}]}`: "f:1 skipped 1 unknown record in f",
		span + span + span[:40]:                                            "ab:2 skipped 1 half-written line in f",
		span + strings.Replace(span, " t", "", 1):                          "ab:1 skipped 1 unknown record in f",

		// These may have lost any amount, or are no trace at all.
		"[" + said + "," + said[:12]:          "f: line 1, record 2: the JSON is cut short",
		said + "\n" + said[:12] + "\n" + said: "f: line 2: a line ends inside a string",
		`{"type":"summary"}`:                  "f: not a known trace format",
		`{"type":"x"}{"op":"end"}`:            "f: line 1: not a known trace format",
		`{"spans":[{"name":"GET /"}]}`:        "f: read as span lists, it holds no call",
	} {
		if got := gist(in); !strings.HasPrefix(got, want) || strings.Contains(got, "skipped") != strings.Contains(want, "skipped") {
			t.Errorf("%q:\n\tgot  %.150s\n\twant %s", in, got, want)
		}
	}
}

func TestALogThatHasGrownAddsOnlyItsNewEvents(t *testing.T) {
	for _, file := range []string{"claude-code.jsonl", "codex.jsonl"} {
		store, whole := testkit.Store(t, t.TempDir()), traceFixture(t, file)
		added, want := 0, 0
		for end := strings.Index(whole, "Tidy up") + 100; end < len(whole)+50; end += 50 {
			want = 0
			for run, err := range repro.Decode(file, strings.NewReader(whole[:min(end, len(whole))])) {
				if !errors.Is(err, repro.ErrSkipped) {
					added += testkit.Must(store.Import(t.Context(), statecore.DefaultNamespace, testkit.Must(run, err))).Events
					want += len(run.Events)
				}
			}
		}
		testkit.Equal(t, file, added, want)
	}
}

func TestAHugeResultIsAbridged(t *testing.T) {
	in := `{"type":"assistant","message":{"content":[{"type":"tool_use","id":"u","name":"Bash"}]}}` + "\n" +
		`{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"u","content":"` + strings.Repeat("é ", event.MaxSize/2) +
		`"}]}}`
	testkit.Equal(t, "read", gist(in), "f:2")
}

func TestRecordedSpans(t *testing.T) {
	runs := testkit.Must(repro.ReadAll(sharedtest.Path(t, "traces", "otel-genai")))
	testkit.Equal(t, "runs", len(runs), 2)
	// The file has this id as a 39-digit integer.
	testkit.Equal(t, "name", runs[1].Name, "4bedea77bb33b9c5f280371eae21ea97")
	for _, run := range runs {
		testkit.Equal(t, "calls", []any{run.Events[0].Tool, run.Events[0].Args, run.Events[1].Tool, run.Events[1].Status()},
			"[get_current_time map[timezone:America/New_York] write_file ok]")
	}
}

func TestCallIDsThatNoEventHolds(t *testing.T) {
	for _, id := range []string{strings.Repeat("x", 5000), `\u0000`} {
		text := strings.ReplaceAll(`[{"role":"assistant","tool_calls":[{"id":"ID1","function":{"name":"a"}},`+
			`{"id":"ID2","function":{"name":"b"}}]},
			{"role":"tool","tool_call_id":"ID2","content":"of b"},{"role":"tool","tool_call_id":"ID1","content":"of a"}]`, "ID", id)
		var got []string
		for run, err := range repro.Decode("chat", strings.NewReader(text)) {
			testkit.OK(err)
			for _, e := range run.Events {
				got = append(got, fmt.Sprintf("%s %s%v", e.CallID, e.Tool, cmp.Or(e.Result, any(""))))
			}
		}
		testkit.Equal(t, "events", got, "[call#1 a call#2 b call#2 of b call#1 of a]")
	}
}

func TestALogCutAnywhereLeavesItsDirectoryReadable(t *testing.T) {
	for _, file := range []string{"claude-code.jsonl", "codex.jsonl"} {
		whole := traceFixture(t, file)
		for end := 1; end < len(whole); end += 37 {
			if _, err := repro.ReadAll(writeTraces(t, map[string]string{"live.jsonl": whole[:end], "old.jsonl": whole})); err != nil {
				t.Errorf("%s, cut at %d: %v", file, end, err)
			}
		}
	}
	_, err := repro.ReadAll(writeTraces(t, map[string]string{"run.json": `{"user_task_id":`}))
	testkit.WantError(t, err, "cut short")
}
