package formats

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
)

const (
	end        = `{"op":"end"}`
	tau        = `{"task_id":1,"traj":[]}`
	simulation = `{"task_id":"1","trial":0,"messages":[]}`
	info       = `"info":{"environment_info":{"domain_name":"zoo"}}`
)

// summary lists each run's name, outcome and length, then any error.
func summary(r io.Reader, within limits) string {
	var parts []string
	skipped, err := decode(r, within, func(run event.Run) error {
		parts = append(parts, fmt.Sprintf("%s:%s:%d", run.Name, run.Outcome, len(run.Events)))
		return nil
	})
	if skipped != (Skipped{}) {
		parts = append(parts, fmt.Sprintf("%+v", skipped))
	}
	if err != nil {
		parts = append(parts, err.Error())
	}
	return strings.Join(parts, " ")
}

func zipped(s string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = io.WriteString(w, s)
	_ = w.Close()
	return b.String()
}

func TestLayoutsAndOutcomes(t *testing.T) {
	dojo := func(members string) string { return `{"user_task_id":"u","messages":[],` + members + `}` }
	for _, c := range []struct{ name, in, want string }{
		{"array", "[" + end + ",\n" + end + "]", ":unknown:2"},
		{"pretty objects", "{\n \"op\": \"end\"\n}\n{\n \"OP\": \"end\"\n}", ":unknown:2"},
		{"joined files", "\ufeff[" + end + "]\ufeff" + end, ":unknown:2"},
		{"joined gzip", zipped(end) + zipped(end), ":unknown:2"},
		{"brackets in text", `{"op":"message","text":"}\"simulations\":[\\"}` + end, ":unknown:2"},
		{"list key in args", `{"op":"call","tool":"t","args":{"simulations":[1]}}`, ":unknown:1"},
		{"last outcome", `{"op":"end","outcome":"ok"}{"op":"end","outcome":"failed"}` + end, ":failed:3"},
		{"tau lines", tau + "\n" + `{"task_id":2.0,"reward":0.5,"traj":[]}`, "task-1:unknown:0 task-2:failed:0"},
		{"tau2 header last", `{"simulations" : [` + simulation + `],` + info + `}`, "zoo-task-1-trial-0:unknown:0"},
		{"tau2 no header", `{"simulations":[` + simulation + `]}`, "task-1-trial-0:unknown:0"},
		{"tau2 bare", simulation, "task-1-trial-0:unknown:0"},
		{"dojo no attack", dojo(`"injection_task_id":null,"security":true,"utility":true`), "u:ok:0"},
		{"dojo resisted", "[" + dojo(`"injection_task_id":"i","security":false,"utility":false`) + "]", "u/i:unknown:0"},
	} {
		if got := summary(strings.NewReader(c.in), standard); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestErrorsSayWhereAndWhy(t *testing.T) {
	whole := zipped(end)
	for _, c := range []struct{ in, want string }{
		{" \n", "empty"},
		{"[]", "empty"},
		{"op,tool\ncall,x", `native events ("op"), tau-bench ("task_id", "traj"), tau2-bench`},
		{"[1]", "not a known trace format"},
		{end + "\n\nhello", "line 3: expected a JSON object"},
		{end + "\n" + `{"op":"call"}`, `line 2: a call needs a "tool"`},
		{end + "\n" + `{"op":"en`, "line 2: the JSON is cut short"},
		{end + "\n" + `{"op":"en` + "\r\n" + end, "line 2: a line ends inside a string"},
		{end + "\n" + `{"op":"end",` + "\n" + end, "line 2: invalid JSON on line 3"},
		{"[" + end + ",\n{\n\"op\" 1}]", "line 2, record 2: invalid JSON on line 3"},
		{"[" + end, "line 1: the JSON is cut short"},
		{"[" + end + end + "]", `expected "," or "]" after record 1`},
		{"{\"op\":\"message\",\n\"text\":\"\xe9\"}", "byte 0xe9 on line 2 is not UTF-8"},
		{whole[:5], "gzip data is truncated"},
		{whole[:len(whole)-3], "gzip data is truncated"},
		{whole[:len(whole)-1] + "\xff", "invalid checksum"},
		{tau + "\n" + end, `line 2: each tau-bench record needs "task_id"`},
		{`{"task_id":1,"traj":"none"}`, `"traj" cannot be a JSON string`},
		{`{"task_id":1,"traj":[{"role":" User"},{"role":"assistant","tool_calls":[{}]}]}`, `message 2: a call needs a "tool"`},
		{`{"task_id":1,"traj":[{"role":"tools"}]}`, `message 1: role "tools" is not`},
		{`{"task_id":1,"reward":"n/a","traj":[]}`, `"reward" is "n/a", not a number`},
		{"[" + end + ",]", "a comma follows the last record"},
		{`{"task_id":1,"messages":[{"timestamp":"01/02/2026"}]}`, `message 1: "timestamp": "01/02/2026" is not a time`},
		{"{\"simulations\":[\n" + simulation + "\n],\n oops}", "invalid JSON on line 4"},
		{`{"simulations":[` + simulation + "]", "cut short"},
	} {
		if got := summary(strings.NewReader(c.in), standard); !strings.Contains(got, c.want) {
			t.Errorf("%q: got %q, want %q", c.in, got, c.want)
		}
	}
}

func TestRunsArriveBeforeTheStreamEnds(t *testing.T) {
	for _, start := range []string{"[" + tau + ",", "{" + info + `,"simulations":[` + simulation + ","} {
		in := io.MultiReader(strings.NewReader(start), iotest.ErrReader(errors.New("unplugged")))
		if got := summary(in, standard); !strings.Contains(got, "task-1") || !strings.HasSuffix(got, "unplugged") {
			t.Errorf("%s: got %q", start, got)
		}
	}
}

// padded fills the %s in template so that the result has the given size.
func padded(template string, size int) string {
	return fmt.Sprintf(template, strings.Repeat("x", size-len(template)+len("%s")))
}

func TestLimitsOnBothSides(t *testing.T) {
	small := limits{record: 1 << 20, stream: 2 << 20, records: 10, values: 100}
	for _, c := range []struct {
		name    string
		within  limits
		input   func(excess int) string
		refusal string
	}{
		{"event", standard, func(excess int) string {
			return padded(`{"op":"message","text":"%s"}`, event.MaxSize+excess)
		}, event.ErrTooLarge.Error()},
		{"event in a chat", standard, func(excess int) string {
			room := event.MaxSize - len(`{"op":"message","role":"user","run":"task-1","text":""}`)
			return `{"task_id":1,"traj":[{"role":"user","content":"` + strings.Repeat("x", room+excess) + `"}]}`
		}, "message 1: " + event.ErrTooLarge.Error()},
		{"depth", standard, func(excess int) string {
			n := jsonv.MaxDepth - 1 + excess
			return `[{"op":"call","tool":"t","args":` + strings.Repeat("[", n) + strings.Repeat("]", n) + "}]"
		}, jsonv.ErrTooDeep.Error()},
		{"record", small, func(excess int) string {
			return padded(`{"task_id":1,"traj":[],"info":"%s"}`, small.record+excess)
		}, "record is larger than the limit of 1 MiB"},
		{"record in an envelope", small, func(excess int) string {
			big := padded(`{"task_id":1,"messages":[],"id":"%s"}`, small.record+excess)
			return `{"simulations":[` + simulation + "," + big + "]}"
		}, "record 2: the record is larger"},
		{"records", small, func(excess int) string { return strings.Repeat(end, small.records+excess) }, "records or"},
		{"values", small, func(excess int) string {
			return end + `{"op":"call","tool":"t","args":[0` + strings.Repeat(",0", small.values-jsonv.CountValues([]byte(end))-5+excess) +
				"]}"
		}, "values; split the file"},
		{"stream", small, func(excess int) string {
			return zipped(end + strings.Repeat(" ", int(small.stream)-len(end)+excess))
		}, "content is larger than the limit of 2 MiB"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			if _, err := decode(strings.NewReader(c.input(0)), c.within, func(event.Run) error { return nil }); err != nil {
				t.Errorf("at the limit: %v", err)
			}
			if got := summary(strings.NewReader(c.input(1)), c.within); !strings.Contains(got, c.refusal) {
				t.Errorf("past the limit: got %q, want %q", got, c.refusal)
			}
		})
	}
}

func TestGzipBombIsRefusedUnread(t *testing.T) {
	bomb := strings.NewReader(zipped(`{"op":"`) + strings.Repeat(zipped(strings.Repeat("x", 1<<20)), 1000))
	got := summary(bomb, limits{record: 1 << 20, stream: standard.stream, records: 1, values: 1})
	if read := bomb.Size() - int64(bomb.Len()); !strings.Contains(got, "larger than") || read > bomb.Size()/50 {
		t.Errorf("got %q after %d of %d bytes", got, read, bomb.Size())
	}
}
