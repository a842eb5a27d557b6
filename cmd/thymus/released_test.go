package main

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/testkit"
)

// Each directory here has what one release stored, what it answered about that
// (answers.txtar), and a script that goes on using it (use.txtar). Nothing in one is ever
// made again. The keys in them guard nothing.
const released = "testdata/released"

var release = flag.String("release", "", "keep what this build stores in "+released+"/`NAME`")

func TestReleasedDataOpensWhole(t *testing.T) {
	t.Parallel()
	kept := testkit.Must(filepath.Glob(filepath.Join(released, "*", "use.txtar")))
	if len(kept) == 0 {
		t.Fatal("there is no release in", released)
	}
	for _, script := range kept {
		t.Run(filepath.Base(filepath.Dir(script)), func(t *testing.T) { openRelease(t, filepath.Dir(script)) })
	}
}

// The recipe must still work on the day that a format changes.
func TestMakeRelease(t *testing.T) {
	t.Parallel()
	out := filepath.Join(t.TempDir(), "release")
	var answers txtar.Archive
	var names bytes.Buffer
	made := t.Run("make", func(t *testing.T) {
		runOnRelease(t, filepath.Join(released, "make.txtar"), func(env *testscript.Env) { env.Setenv("OUT", out) }, commands{
			"keep": func(ts *testscript.TestScript, _ bool, variables []string) {
				for _, name := range variables {
					fmt.Fprintf(&names, "env %s=%s\n", name, ts.Getenv(name))
				}
			},
			"answer": func(_ *testscript.TestScript, _ bool, args []string) {
				answers.Files = append(answers.Files, txtar.File{Name: strings.Join(args, " "), Data: answerIn(t, out, args)})
			},
		})
	})
	if !made {
		return
	}
	use := testkit.Must(os.ReadFile(filepath.Join(released, "use.txtar")))
	testkit.OK(os.WriteFile(filepath.Join(out, "use.txtar"), fmt.Appendf(nil, "%s\n%s", &names, use), 0o600))
	testkit.OK(os.WriteFile(filepath.Join(out, "answers.txtar"), txtar.Format(&answers), 0o600))
	if t.Run("open", func(t *testing.T) { openRelease(t, out) }) && *release != "" {
		testkit.OK(os.CopyFS(filepath.Join(released, *release), os.DirFS(out))) // it overwrites nothing
	}
}

func openRelease(t *testing.T, dir string) {
	asked := t.TempDir()
	testkit.OK(os.CopyFS(asked, os.DirFS(dir)))
	for _, then := range testkit.Must(txtar.ParseFile(filepath.Join(dir, "answers.txtar"))).Files {
		now := answerIn(t, asked, strings.Fields(then.Name))
		for _, loss := range lost(nil, jsonLines(then.Data), jsonLines(now)) {
			t.Errorf("thymus %s: %s", then.Name, loss)
		}
	}
	runOnRelease(t, filepath.Join(dir, "use.txtar"), func(env *testscript.Env) { testkit.OK(os.CopyFS(env.WorkDir, os.DirFS(dir))) }, nil)
}

func runOnRelease(t *testing.T, script string, setup func(*testscript.Env), more commands) {
	if runtime.GOOS == "windows" {
		t.Skip("a node is stopped by a signal")
	}
	params := scriptParams(more, setup)
	params.Files = []string{script}
	testscript.Run(t, params)
}

// http METHOD PATH [BODY] asks the node on $THYMUS_DATA, and expects success.
func request(ts *testscript.TestScript, refused bool, args []string) {
	running, _ := datadir.Dir(ts.Getenv("THYMUS_DATA")).Running()
	answer, err := http.DefaultClient.Do(
		testkit.Must(http.NewRequest(args[0], running.API+args[1], strings.NewReader(strings.Join(args[2:], " ")))),
	)
	ts.Check(err)
	defer answer.Body.Close()
	testkit.Must(io.Copy(ts.Stdout(), answer.Body))
	if refused != (answer.StatusCode >= http.StatusBadRequest) {
		ts.Fatalf("answered %s", answer.Status)
	}
}

func answerIn(t *testing.T, dir string, args []string) []byte {
	cmd := (&peer{dir: "data"}).command(args...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Errorf("%s: %v\n%s", cmd, err, &stderr)
	}
	return out
}

func jsonLines(data []byte) (values []any) {
	for line := range bytes.Lines(data) {
		values = append(values, testkit.Must(jsonv.Decode(line)))
	}
	return values
}

// lost lists what an answer no longer says. It may say more: new keys, and new items after the old.
func lost(at jsonv.Path, then, now any) (losses []string) {
	switch then := then.(type) {
	case map[string]any:
		if now, ok := now.(map[string]any); ok {
			for _, key := range jsonv.Keys(then) {
				losses = append(losses, lost(at.With(key), then[key], now[key])...)
			}
			return losses
		}
	case []any:
		if now, ok := now.([]any); ok && len(now) >= len(then) {
			for i := range then {
				losses = append(losses, lost(at.With(i), then[i], now[i])...)
			}
			return losses
		}
	default:
		if jsonv.Equal(then, now) {
			return nil
		}
	}
	return []string{fmt.Sprintf("%s was %.200s, and is %.200s", at, jsonv.Encode(then), jsonv.Encode(now))}
}

func TestLossesAreToldFromAdditions(t *testing.T) {
	then := jsonLines([]byte(`{"a":[1,{"b":"x"}]}`))
	for now, want := range map[string]int{
		`{"a":[1,{"b":"x","c":2},3],"d":4}`: 0, `{"a":[1,{"b":"y"}]}`: 1, `{"a":[1,{"B":"x"}]}`: 1, `{"a":[1]}`: 1, `{"a":["1",{}]}`: 2,
		`[]`: 1,
	} {
		testkit.Equal(t, now, len(lost(nil, then, jsonLines([]byte(now)))), want)
	}
}
