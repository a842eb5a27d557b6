package repro_test

import (
	"cmp"
	"fmt"
	"iter"
	"strings"
	"testing"

	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/statecore/event"
)

// outline writes each run's name, then a line for each message and for each call with what came of it.
func outline(runs iter.Seq2[event.Run, error]) string {
	var lines []string
	for run, err := range runs {
		if err != nil {
			lines = append(lines, err.Error())
			continue
		}
		lines = append(lines, "# "+run.Name+strings.Repeat(" unread", run.Unread))
		for _, e := range repro.WithResults(run.Events) {
			switch e.Op {
			case event.Message:
				lines = append(lines, fmt.Sprintf("%s %q", e.Role, e.Text))
			case event.Call:
				shown := event.Event{Op: e.Op, Tool: e.Tool, Args: e.Args, Result: e.Result, Error: e.Error}
				lines = append(lines, strings.TrimSuffix(shown.Describe()+" in "+cmp.Or(e.Context.Server, e.Context.Cwd), " in "))
			}
		}
	}
	return strings.Join(lines, "\n")
}

func wantLines(t *testing.T, got, want string) {
	t.Helper()
	want = strings.TrimSpace(strings.ReplaceAll(want, "\t", ""))
	if got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

// wantOutline reads a log, in which a line that starts with two tabs continues the one before.
func wantOutline(t *testing.T, log, want string) {
	t.Helper()
	wantLines(t, outline(repro.Decode("f", strings.NewReader(unfolded(log)))), want)
}

func unfolded(log string) string { return strings.ReplaceAll(log, "\n\t\t", "") }
