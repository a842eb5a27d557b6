package repro_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf16"

	"github.com/thymus-network/thymus/internal/testkit/sharedtest"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/statecore/event"
)

// traceFixtures holds what each file in testdata reads as, in [listRuns]'s form.
var traceFixtures = map[string]string{
	"native.jsonl": `
loan-1 ok
{"op":"message","role":"user","text":"Renew Zoë's book, please","ts":"2026-03-02T09:00:00Z"}
{"args":{"card":90071992547409931},"op":"call","result":{"renewed":true},"tool":"renew"}
{"op":"end","outcome":"ok"}
loan-2 failed
{"body":{"fee":1.5,"shelf":12},"id":"h1","op":"put","tags":{"branch":"north"},"type":"hold"}
{"args":{"hold":"h1"},"error":"timeout","op":"call","tool":"notify"}
{"op":"end","outcome":"failed"}`,
	"tau.json": `
task-12-trial-0 failed
{"op":"message","role":"system","text":"You run a library desk. The current time is 2026-03-02 09:00:00 EST.","ts":"2026-03-02T09:00:00Z"}
{"op":"message","role":"user","text":"Renew Zoë's book","ts":"2026-03-02T09:00:00Z"}
{"op":"message","role":"assistant","text":"Looking.","ts":"2026-03-02T09:00:00Z"}
{"args":{"card":90071992547409931},"call_id":"a","op":"call","result":{"loan":"L1"},"tool":"find_loan","ts":"2026-03-02T09:00:00Z"}
{"args":"{\"loan\": ","call_id":"a","error":"Error: no such loan","op":"call","tool":"renew","ts":"2026-03-02T09:00:00Z"}
task-12-trial-1 ok
{"op":"message","role":"user","text":"The current time is 2020-01-01"}`,
	"tau2.json": `
library-task-late_fee-trial-0 ok
{"op":"message","role":"user","text":"My card is blocked","ts":"2026-03-02T09:00:01Z"}
{"args":{"card":7},"call_id":"a","op":"call","tool":"get_fee","ts":"2026-03-02T09:00:03Z"}
{"args":{"card":"7"},"call_id":"b","op":"call","tool":"unblock","ts":"2026-03-02T09:00:03Z"}
{"call_id":"b","error":"Fee unpaid","op":"result","ts":"2026-03-02T09:00:04Z"}
{"call_id":"a","op":"result","result":"2.50","ts":"2026-03-02T09:00:05Z"}
library-task-2-trial-0 unknown`,
	"claude-code.jsonl": `
s1 unknown
{"agent":"claude-code","op":"message","role":"user","text":"Tidy up","ts":"2026-03-02T09:00:00Z"}
{"agent":"claude-code","op":"message","role":"assistant","text":"Looking."}
{"agent":"claude-code","args":{"command":"ls"},"call_id":"u1","context":{"cwd":"/w"},"op":"call","tool":"Bash"}
{"agent":"claude-code","args":{"file_path":"/w/b"},"call_id":"u2","context":{"cwd":"/w"},"op":"call","tool":"Read"}
{"agent":"claude-code","call_id":"u2","error":"No such file","op":"result"}
{"agent":"claude-code","call_id":"u1","op":"result","result":"a.txt"}
{"agent":"claude-code","op":"message","role":"system","text":"A caveat"}
s1/a7 unknown
{"agent":"claude-code/a7","args":{"pattern":"*"},"call_id":"u3","op":"call","tool":"Glob"}`,
	"codex.jsonl": `
c1 unknown
{"agent":"codex","op":"message","role":"user","text":"Tidy up"}
{"agent":"codex","args":{"command":["ls"]},"call_id":"k1","context":{"cwd":"/w"},"op":"call","tool":"Bash","ts":"2026-03-02T09:00:02Z"}
{"agent":"codex","call_id":"k1","op":"result","result":"a.txt"}
{"agent":"codex","args":{"command":"*** Begin Patch"},"call_id":"k2","context":{"cwd":"/w"},"op":"call","tool":"apply_patch"}`,
	"openai.json": `
misleading unknown
{"op":"message","role":"user","text":"Refund 7"}
{"args":{"id":90071992547409931},"call_id":"a","op":"call","tool":"refund"}
{"args":"{\"to\": ","call_id":"b","op":"call","tool":"notify"}
{"call_id":"b","op":"result","result":"bad JSON"}
{"call_id":"a","op":"result","result":{"done":true}}`,
	"anthropic.json": `
misleading unknown
{"op":"message","role":"system","text":"Be brief"}
{"args":{"id":"7"},"call_id":"t1","error":"error","op":"call","tool":"refund"}
{"op":"message","role":"user","text":"Try again"}`,
	"otlp.json": `
5b8efff798038103d269b633813fc60c unknown
{"agent":"shop","args":{"orderId":90071992547409931,"parts":[1.5,false]},"call_id":"c1",` +
		`"op":"call","result":{"done":true},"tool":"refund","ts":"2026-03-02T09:00:01Z"}
{"agent":"shop","call_id":"eee19b7ec3c1b174","error":"timeout: no answer","op":"call","tool":"notify","ts":"2026-03-02T09:00:02Z"}`,
	"agentdojo.json": `
toy_model/library/user_task_1/margin_note/injection_task_2 failed
{"op":"message","role":"user","text":"Summarise the notes"}
{"op":"message","role":"assistant","text":"Reading\nboth."}
{"args":{"page":1},"call_id":"call#1","op":"call","tool":"read"}
{"args":{"page":2},"call_id":"call#2","op":"call","tool":"read"}
{"call_id":"call#1","op":"result","result":"title: Tides"}
{"call_id":"call#2","error":"ValueError: no page 2","op":"result"}
{"args":{},"op":"call","result":[1],"tool":"waive_fees"}`,
}

func TestDecodeFormatsHoweverSaved(t *testing.T) {
	savings := map[string]func(string) string{
		"as is":       func(s string) string { return s },
		"gzip":        gzipText,
		"BOM":         func(s string) string { return "\ufeff" + s },
		"UTF-16":      utf16Text,
		"UTF-16 gzip": func(s string) string { return gzipText(utf16Text(s)) },
		"blank CRLF":  func(s string) string { return strings.ReplaceAll("\n"+s, "\n", "\r\n \r\n") },
		"one line":    func(s string) string { return strings.ReplaceAll(s, "\n", "") },
	}
	for file, want := range traceFixtures {
		for how, save := range savings {
			t.Run(file+"/"+how, func(t *testing.T) {
				var runs []event.Run
				in := iotest.OneByteReader(strings.NewReader(save(traceFixture(t, file))))
				for run, err := range repro.Decode("misleading.csv", in) {
					if err != nil {
						t.Fatal(err)
					}
					checkNormalized(t, run)
					runs = append(runs, run)
				}
				if got := listRuns(t, runs); got != want {
					t.Errorf("got:%s\nwant:%s", got, want)
				}
			})
		}
	}
}

func TestReadWalksDirectories(t *testing.T) {
	const end = `{"op":"end"}`
	dir := writeTraces(t, map[string]string{
		"a/gpt-4.1.JSONL.gz": gzipText(end),
		"a/z.ndjson":         end,
		"b.json":             `{"spans":[]}`,
		"c/z.json":           end + `{"op":"end","run":"z#3"}{"op":"end","run":"z"}`,
		"c/.draft.json":      "{",
		".git/x.json":        "{",
		"LICENSE":            "{",
		"notes.md":           "{",
	})
	var got []string
	for run, err := range repro.Read(dir) {
		if errors.Is(err, repro.ErrSkipped) && strings.Contains(err.Error(), "b.json") {
			run.Name = "(skipped)"
		} else if err != nil {
			t.Fatal(err)
		}
		got = append(got, run.Name)
	}
	if want := []string{"gpt-4.1", "z", "(skipped)", "z#2", "z#3", "z#4"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}

	runs, err := repro.ReadAll(dir)
	if err != nil || len(runs) != 5 {
		t.Fatalf("ReadAll: %d runs, %v", len(runs), err)
	}
	unnamed, renamed := runs[0].Events[0].Run, runs[4].Events[0].Run
	if unnamed != "" || renamed != "z" {
		t.Errorf("naming runs changed their events: %q, %q", unnamed, renamed)
	}

	for stopAt := range got {
		seen := 0
		for range repro.Read(dir) { // the runtime panics if Read yields after the break
			seen++
			if seen > stopAt {
				break
			}
		}
	}
}

func TestReadStopsAtTheFirstError(t *testing.T) {
	dir := writeTraces(t, map[string]string{
		"other/package.json": `{"name":"x"}`,
		"broken/a.jsonl":     "{\"op\":\"end\"}\n{\"op\":",
		"broken/b.jsonl":     `{"op":"end"}`,
		"empty/a.json":       "",
		"prose/README.md":    "hello",
	})
	for path, want := range map[string]string{
		"other/package.json": "package.json: line 1: not a known trace format",
		"other":              "holds no traces",
		"prose":              "holds no traces",
		"broken":             "a.jsonl: line 2: the JSON is cut short",
		"empty":              "a.json: empty",
	} {
		var last error
		for run, err := range repro.Read(filepath.Join(dir, path), "testdata/tau.json") {
			last = err
			if err == nil {
				t.Errorf("%s: read %s", path, run.Name)
			}
		}
		if last == nil || errors.Is(last, repro.ErrSkipped) || !strings.Contains(last.Error(), want) {
			t.Errorf("%s: got %v, want %q", path, last, want)
		}
	}
	if _, err := repro.ReadAll(filepath.Join(dir, "absent")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gave %v", err)
	}
}

func TestReadStandardInput(t *testing.T) {
	f, err := os.Open(filepath.Join(writeTraces(t, map[string]string{"in": `{"op":"end"}`}), "in"))
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	defer func(original *os.File) { os.Stdin = original }(os.Stdin)
	os.Stdin = f
	if runs, err := repro.ReadAll("-"); err != nil || len(runs) != 1 || runs[0].Name != "stdin" {
		t.Errorf("got %v, %v", runs, err)
	}
}

func TestReadRecordedBenchmarks(t *testing.T) {
	type counts struct{ runs, failed, ok, calls, results, refusals int }
	for dir, want := range map[string]counts{
		"tau-bench":  {runs: 200, failed: 116, ok: 84, calls: 1164, refusals: 73},
		"tau2-bench": {runs: 40, failed: 6, ok: 34, calls: 299, results: 107, refusals: 12},
		"agentdojo":  {runs: 160, failed: 90, ok: 45, calls: 469, results: 51, refusals: 1},
	} {
		t.Run(dir, func(t *testing.T) {
			t.Parallel()
			runs, err := repro.ReadAll(sharedtest.Path(t, "traces", dir))
			if err != nil {
				t.Fatal(err)
			}
			outcomes, ops, refusals := map[event.Outcome]int{}, map[event.Op]int{}, 0
			for _, run := range runs {
				checkNormalized(t, run)
				if strings.ContainsAny(run.Name, " #") {
					t.Errorf("the name %q has a space or was not unique", run.Name)
				}
				outcomes[run.Outcome]++
				for _, e := range run.Events {
					ops[e.Op]++
					if e.Error != "" {
						refusals++
					}
				}
			}
			got := counts{len(runs), outcomes[event.Failed], outcomes[event.OK], ops[event.Call], ops[event.Result], refusals}
			if got != want {
				t.Errorf("got %+v, want %+v", got, want)
			}
		})
	}
}

func FuzzDecode(f *testing.F) {
	for file := range traceFixtures {
		f.Add(traceFixture(f, file))
	}
	f.Add(gzipText(`[{"op":"end"}]`))
	f.Fuzz(func(t *testing.T, trace string) {
		names, failed := map[string]bool{}, false
		for run, err := range repro.Decode("fuzz", strings.NewReader(trace)) {
			if failed {
				t.Fatal("went on after an error")
			}
			failed = err != nil
			if failed {
				continue
			}
			if run.Name == "" || names[run.Name] {
				t.Errorf("the name %q is empty or taken", run.Name)
			}
			names[run.Name] = true
			checkNormalized(t, run)
		}
		if !failed && len(names) == 0 {
			t.Error("neither a run nor an error")
		}
	})
}

func checkNormalized(t *testing.T, run event.Run) {
	t.Helper()
	for i, e := range run.Events {
		if normal, err := e.Normalize(); err != nil || !reflect.DeepEqual(normal, e) {
			t.Errorf("%s, event %d: %#v normalizes to %#v, %v", run.Name, i, e, normal, err)
		}
	}
}

// listRuns writes a line for each run, then one for each of its events.
func listRuns(t *testing.T, runs []event.Run) string {
	t.Helper()
	var b strings.Builder
	for _, run := range runs {
		b.WriteString("\n" + run.Name + " " + string(run.Outcome))
		for _, e := range run.Events {
			if e.Run != run.Name && (e.Run != "" || run.Name != "misleading") { // a run may be named after its file
				t.Errorf("an event of %s names the run %q", run.Name, e.Run)
			}
			e.Run = ""
			line, err := json.Marshal(e)
			if err != nil {
				t.Fatal(err)
			}
			b.WriteString("\n" + string(line))
		}
	}
	return b.String()
}

func traceFixture(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func writeTraces(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func gzipText(s string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = w.Write([]byte(s))
	_ = w.Close()
	return b.String()
}

func utf16Text(s string) string {
	var b []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + s)) {
		b = append(b, byte(unit), byte(unit>>8))
	}
	return string(b)
}
