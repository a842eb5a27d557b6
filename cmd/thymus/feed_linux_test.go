package main

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"go.yaml.in/yaml/v3"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/testkit"
)

// TestFeeds runs scripts beside an HTTPS server, which serves their folder www at $WWW.
// Only on Linux does SSL_CERT_FILE make a process trust that server.
func TestFeeds(t *testing.T) {
	t.Parallel()
	more := commands{
		"requests": requests, "server": steerServer, "team": teamNode, "clone": clone, "call": shellCall, "step": workflowStep,
	}
	params := scriptParams(more, func(env *testscript.Env) {
		site := &website{files: http.FileServer(http.Dir(filepath.Join(env.WorkDir, "www")))}
		server := httptest.NewUnstartedServer(site)
		server.Config.ErrorLog = log.New(io.Discard, "", 0)
		server.StartTLS()
		env.Defer(server.Close)
		roots := filepath.Join(env.WorkDir, "roots.pem")
		testkit.OK(os.WriteFile(roots, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
		env.Setenv("SSL_CERT_FILE", roots)
		env.Setenv("WWW", server.URL)
		env.Setenv("HOST", server.Listener.Addr().String())
		env.Setenv("HOME", filepath.Join(env.WorkDir, "home"))
		env.Values[siteKey{}] = site
		env.Values[teamKey{}] = capsule.NewKey()
	})
	params.Dir = "testdata/feeds"
	testscript.Run(t, params)
}

type (
	siteKey struct{}
	teamKey struct{}
)

type website struct {
	files http.Handler

	mu     sync.Mutex
	mode   string
	served []string
}

func (s *website) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	mode := s.mode
	s.served = append(s.served, r.URL.Path)
	s.mu.Unlock()
	_, password, _ := r.BasicAuth()
	switch {
	case mode == "down":
		w.WriteHeader(http.StatusServiceUnavailable)
	case mode == "locked" && (password != "hunter2" || r.URL.Query().Get("sig") != "sesame"):
		w.WriteHeader(http.StatusUnauthorized)
	default:
		s.awaitRelease(r)
		s.files.ServeHTTP(w, r)
	}
}

func (s *website) awaitRelease(r *http.Request) {
	for r.Context().Err() == nil {
		s.mu.Lock()
		stalled := s.mode == "stalled"
		s.mu.Unlock()
		if !stalled {
			return
		}
		time.Sleep(2 * time.Millisecond)
	}
}

// server (up | down | locked | stalled) changes how the server answers.
func steerServer(ts *testscript.TestScript, _ bool, args []string) {
	site := ts.Value(siteKey{}).(*website)
	site.mu.Lock()
	defer site.mu.Unlock()
	site.mode = args[0]
}

// requests INDEXES DOCUMENTS waits for that many since it was last called, and fails on any more.
func requests(ts *testscript.TestScript, _ bool, args []string) {
	site := ts.Value(siteKey{}).(*website)
	want := strings.Join(args, " ")
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(2 * time.Millisecond) {
		site.mu.Lock()
		all := slices.Clone(site.served)
		documents := len(slices.DeleteFunc(slices.Clone(all), func(path string) bool { return strings.HasSuffix(path, "/index.json") }))
		matches := fmt.Sprint(len(all)-documents, documents) == want
		if matches {
			site.served = nil
		}
		site.mu.Unlock()
		if matches {
			return
		}
		if time.Now().After(deadline) {
			ts.Fatalf("want %s, and the server had %q", want, all)
		}
	}
}

// team DIR gives a data directory nothing but the team's key, as CI has it, and sets $TEAM to its ID and $FEED_KEY to its text.
func teamNode(ts *testscript.TestScript, _ bool, args []string) {
	key := ts.Value(teamKey{}).(*capsule.Key)
	ts.Check(os.RemoveAll(ts.MkAbs(args[0])))
	ts.Check(os.Mkdir(ts.MkAbs(args[0]), 0o700))
	ts.Check(os.WriteFile(ts.MkAbs(args[0]+"/publisher.key"), key.PEM(), 0o600))
	ts.Setenv("TEAM", string(key.ID()))
	ts.Setenv("FEED_KEY", strings.TrimSpace(string(key.PEM())))
}

// clone FROM TO replaces a folder with a copy of another.
func clone(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(os.RemoveAll(ts.MkAbs(args[1])))
	ts.Check(os.CopyFS(ts.MkAbs(args[1]), os.DirFS(ts.MkAbs(args[0]))))
}

// call COMMAND writes the file call.json, which is what Claude Code gives a hook before it runs that.
func shellCall(ts *testscript.TestScript, _ bool, args []string) {
	payload := fmt.Sprintf(`{"session_id":"s","hook_event_name":"PreToolUse","tool_name":"Bash","tool_input":{"command":%q}}`, args[0])
	ts.Check(os.WriteFile(ts.MkAbs("call.json"), []byte(payload), 0o600))
}

// step NAME runs a step of the job publish, from the workflow of the repository that the script is in.
func workflowStep(ts *testscript.TestScript, _ bool, args []string) {
	var workflow struct {
		Jobs map[string]struct{ Steps []struct{ Name, Run string } }
	}
	ts.Check(yaml.Unmarshal([]byte(ts.ReadFile(".github/workflows/feed.yml")), &workflow))
	for _, step := range workflow.Jobs["publish"].Steps {
		if step.Name == args[0] {
			ts.Check(ts.Exec("bash", "-e", "-c", step.Run))
			return
		}
	}
	ts.Fatalf("there is no step %s", args[0])
}
