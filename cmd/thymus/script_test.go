package main

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/testkit"
)

// TestMain puts this test binary on PATH as thymus, so tests run real processes.
func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"thymus": main}) }

func TestScripts(t *testing.T) {
	t.Parallel()
	params := scriptParams(nil, func(*testscript.Env) {})
	params.Dir = "testdata/script"
	testscript.Run(t, params)
}

type commands = map[string]func(ts *testscript.TestScript, negated bool, args []string)

func scriptParams(more commands, setup func(*testscript.Env)) testscript.Params {
	all := commands{"exits": exits, "await": await, "pick": pick, "post": post, "age": age, "http": request}
	maps.Copy(all, more)
	return testscript.Params{RequireExplicitExec: true, Cmds: all, Setup: func(env *testscript.Env) error {
		env.Setenv("EXAMPLES", testkit.Must(filepath.Abs("../../examples")))
		env.Setenv("THYMUS_DATA", filepath.Join(env.WorkDir, "data"))
		// A script that sets PATH to this finds none of the agents that the machine has.
		env.Setenv("ONLY_THYMUS", filepath.SplitList(env.Getenv("PATH"))[0])
		env.Defer(func() { endNodes(env.WorkDir) })
		setup(env)
		return nil
	}}
}

// exits CODE ARGS… runs thymus, and checks its exit code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	got := "exit status 0"
	if err := ts.Exec("thymus", args[1:]...); err != nil {
		got = err.Error()
	}
	if got != "exit status "+args[0] {
		ts.Fatalf("%s, want %s", got, args[0])
	}
	ts.Check(checkAnswer(args[1:], ts.ReadFile("stdout")))
}

// await TEXT ARGS… runs thymus until its output has the text.
func await(ts *testscript.TestScript, _ bool, args []string) {
	deadline := time.Now().Add(time.Minute)
	for ts.Exec("thymus", args[1:]...) != nil || !strings.Contains(ts.ReadFile("stdout"), args[0]) {
		if time.Now().After(deadline) {
			ts.Fatalf("gave up waiting for %q", args[0])
		}
	}
}

// age FILE dates a file back by an hour.
func age(ts *testscript.TestScript, _ bool, args []string) {
	then := time.Now().Add(-time.Hour)
	ts.Check(os.Chtimes(ts.MkAbs(args[0]), then, then))
}

// pick VAR KEY sets a variable to the first string under a key of the last output.
func pick(ts *testscript.TestScript, _ bool, args []string) {
	out, err := jsonv.Decode([]byte(ts.ReadFile("stdout")))
	ts.Check(err)
	for path, v := range jsonv.Walk(out) {
		if text, ok := v.(string); ok && path.Key() == args[1] {
			ts.Setenv(args[0], text)
			return
		}
	}
	ts.Fatalf("no %q in the output", args[1])
}

// post DIR JSON sends an event to the gate of the node on a directory.
func post(ts *testscript.TestScript, _ bool, args []string) {
	running, _ := datadir.Dir(ts.MkAbs(args[0])).Running()
	answer, err := postEvent(running.API, json.RawMessage(args[1]))
	ts.Check(err)
	fmt.Fprint(ts.Stdout(), answer)
}

func postEvent(api string, e any) (string, error) {
	resp, err := http.Post(api+"/v1/default/gate", "application/json", strings.NewReader(string(testkit.Must(json.Marshal(e)))))
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	answer, err := io.ReadAll(resp.Body)
	if resp.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s", resp.Status, answer)
	}
	return string(answer), err
}

func TestDataDirectoryDefault(t *testing.T) {
	home := t.TempDir()
	for _, name := range []string{"HOME", "AppData"} {
		t.Setenv(name, home)
	}
	t.Setenv("THYMUS_DATA", "")
	t.Setenv("DATA_DIR", "")
	t.Setenv("XDG_DATA_HOME", "")
	dir := string(testkit.Must(datadir.Default()))
	if !strings.HasPrefix(dir, home+string(os.PathSeparator)) || filepath.Base(dir) != "thymus" {
		t.Errorf("got %s", dir)
	}
}
