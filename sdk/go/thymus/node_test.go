package thymus_test

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/thymus-network/thymus/sdk/go/thymus"
)

// A node is a real one, from the thymus on PATH.
type node struct {
	t        *testing.T
	dir, url string
	process  *exec.Cmd
	warnings bytes.Buffer
}

func start(t *testing.T) (*node, *thymus.Client) {
	t.Parallel()
	n := &node{t: t, dir: t.TempDir(), url: "http://127.0.0.1:0"}
	n.do(new(any), "rule", "add", "../../testdata/rules.yaml")
	n.start()
	t.Cleanup(n.stop)
	return n, n.connect(thymus.Config{})
}

// exampleNode is start for an example, which has no test to clean up after it.
func exampleNode() (url string, stop func()) {
	n := &node{dir: must(os.MkdirTemp("", "thymus-example-")), url: "http://127.0.0.1:0"}
	n.do(new(any), "rule", "add", "../../testdata/rules.yaml")
	n.start()
	return n.url, func() {
		n.stop()
		ok(os.RemoveAll(n.dir))
	}
}

func (n *node) command(args ...string) *exec.Cmd {
	return exec.Command("thymus", append(args, "--json", "--data", n.dir)...)
}

func (n *node) do(answer any, args ...string) {
	cmd := n.command(args...)
	cmd.Stderr = os.Stderr
	ok(json.Unmarshal(must(cmd.Output()), answer))
}

func (n *node) start() {
	n.process = n.command("node", "--listen", strings.TrimPrefix(n.url, "http://"))
	out := bufio.NewReader(must(n.process.StdoutPipe()))
	ok(n.process.Start())
	var announced struct{ API string }
	ok(json.Unmarshal(must(out.ReadBytes('\n')), &announced))
	n.url = announced.API
}

func (n *node) stop() { _, _ = n.process.Process.Kill(), n.process.Wait() }

func (n *node) connect(c thymus.Config) *thymus.Client {
	c.URL, c.WhenDown, c.AskWait = cmp.Or(c.URL, n.url), cmp.Or(c.WhenDown, thymus.Deny), cmp.Or(c.AskWait, time.Minute)
	c.GateWait = time.Minute
	c.Log = slog.New(slog.NewTextHandler(&n.warnings, nil))
	return must(thymus.New(c))
}

// answering runs ask while a person approves or denies its question.
func (n *node) answering(verb string, ask func() error) error {
	done := make(chan error, 1)
	go func() { done <- ask() }()
	var pending []struct{ Seq int64 }
	for len(pending) == 0 && len(done) == 0 {
		n.do(&pending, "pending")
	}
	for _, question := range pending {
		n.do(new(any), verb, fmt.Sprint(question.Seq))
	}
	return <-done
}

func (n *node) serve(handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	n.t.Cleanup(server.Close)
	return server.URL
}

// lossyRelay delivers every request, and hangs up in place of every other answer.
func (n *node) lossyRelay(requests *atomic.Int32) string {
	relay := httputil.NewSingleHostReverseProxy(must(url.Parse(n.url)))
	return n.serve(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1)%2 == 1 {
			relay.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		}
		relay.ServeHTTP(w, r)
	})
}

type order struct {
	Order string `json:"order"`
}

// call makes a guarded call, and reports whether the tool ran.
func call(ctx context.Context, c *thymus.Client, tool, id string) (ran bool, err error) {
	_, err = thymus.Guard(c, tool, func(_ context.Context, o order) (order, error) {
		ran = true
		return o, nil
	})(ctx, order{id})
	return ran, err
}

func must[T any](v T, err error) T {
	ok(err)
	return v
}

func ok(err error) {
	if err != nil {
		panic(err)
	}
}

func errOf[T any](_ T, err error) error { return err }

func equal(t *testing.T, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func is(t *testing.T, err, target error) {
	t.Helper()
	if !errors.Is(err, target) {
		t.Errorf("got the error %v, want %v", err, target)
	}
}

func as[E error](t *testing.T, err error) (target E) {
	t.Helper()
	if !errors.As(err, &target) {
		t.Fatalf("got the error %v, want a %T", err, target)
	}
	return target
}
