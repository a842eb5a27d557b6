package faults

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/operator/httpx"
	"github.com/thymus-network/thymus/internal/testkit"
)

// A peer is a data directory, and the node that runs on it from time to time.
type peer struct {
	t         *testing.T
	name, dir string
	logFile   string
	dials     []*peer
	life      atomic.Pointer[life]
}

// A life is one process of a peer.
type life struct {
	control.Identity
	process  *exec.Cmd
	operator *control.Client
	token    string
	// ctx ends with the process, so that nothing is sent to whoever has its port next.
	ctx context.Context
	end context.CancelFunc
}

// settings lift the one limit that would stop a cycle from being repeated.
const settings = "daily_enforcements: 1000000\nsnapshot_every: 10s\nscrub_every: 1m\n"

// alarming is what the runtime and the race detector say.
var alarming = regexp.MustCompile(`(?s)(panic|fatal error|DATA RACE).*`)

func newPeer(t *testing.T, name, dir string, dials ...*peer) *peer {
	return newPeerWith(t, name, dir, settings, dials...)
}

func newPeerWith(t *testing.T, name, dir, settings string, dials ...*peer) *peer {
	p := &peer{t: t, name: name, dir: dir, logFile: filepath.Join(t.TempDir(), "log"), dials: dials}
	testkit.OK(os.WriteFile(filepath.Join(dir, "config.yaml"), []byte(settings), 0o600))
	p.start()
	t.Cleanup(func() {
		p.stop(os.Kill)
		log := p.log()
		if alarm := alarming.FindString(log); alarm != "" {
			t.Errorf("%s has logged:\n%.6000s", name, alarm)
		} else if t.Failed() {
			t.Logf("the log of %s ends:\n%s", name, log[max(0, len(log)-3000):])
		}
	})
	return p
}

func (p *peer) log() string { return string(testkit.Must(os.ReadFile(p.logFile))) }

// launch starts a process, and does not wait for it to serve.
func (p *peer) launch() (*exec.Cmd, *bufio.Reader) {
	process := exec.Command(*program, "node", "--listen", "127.0.0.1:0", "--data", p.dir, "--json")
	for _, other := range p.dials {
		process.Args = append(process.Args, "--peer", other.life.Load().Addrs[0])
	}
	log := testkit.Must(os.OpenFile(p.logFile, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600))
	defer log.Close()
	process.Stderr = log
	out := bufio.NewReader(testkit.Must(process.StdoutPipe()))
	testkit.OK(process.Start())
	return process, out
}

func (p *peer) start() {
	p.t.Helper()
	process, out := p.launch()
	l := &life{process: process}
	if err := json.NewDecoder(out).Decode(&l.Identity); err != nil {
		p.t.Fatalf("%s did not start: %v\n%s", p.name, process.Wait(), p.log())
	}
	l.ctx, l.end = context.WithCancel(context.Background())
	l.operator = testkit.Must(control.Connect(l.ctx, datadir.Dir(p.dir), control.Fail))
	l.token = testkit.Must(datadir.Dir(p.dir).OperatorToken())
	p.life.Store(l)
}

func (p *peer) stop(signal os.Signal) {
	l := p.life.Load()
	_, _ = l.process.Process.Signal(signal), l.process.Wait() // it may be gone already
	l.end()
}

// do is an operator's action.
func do[In, Out any](p *peer, op control.Op[In, Out], in In) (Out, error) {
	l := p.life.Load()
	return op.Call(l.ctx, l.operator, in)
}

// try is do for an answer that is of no interest.
func try[In, Out any](p *peer, op control.Op[In, Out], in In) error {
	_, err := do(p, op, in)
	return err
}

var client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 4}}

// open sends a request, as a POST if it has a body. Headers are names and values in turn.
func (p *peer) open(path, body string, headers ...string) (*http.Response, error) {
	l, method := p.life.Load(), http.MethodGet
	if body != "" {
		method = http.MethodPost
	}
	req := testkit.Must(http.NewRequestWithContext(l.ctx, method, l.API+path, strings.NewReader(body)))
	req.Header.Set("Authorization", "Bearer "+l.token)
	for pair := range slices.Chunk(headers, 2) {
		req.Header.Set(pair[0], pair[1])
	}
	resp, err := client.Do(req)
	if err != nil || resp.StatusCode == http.StatusOK {
		return resp, err
	}
	defer resp.Body.Close()
	text, _ := io.ReadAll(resp.Body) // the status says enough
	return nil, &httpx.Error{Status: resp.StatusCode, Message: fmt.Sprintf("%s %s: %s: %s", p.name, path, resp.Status, text)}
}

func (p *peer) fetch(path, body string, headers ...string) ([]byte, error) {
	resp, err := p.open(path, body, headers...)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	return io.ReadAll(resp.Body)
}

func ask[T any](p *peer, path, body string, headers ...string) (answer T, _ error) {
	data, err := p.fetch(path, body, headers...)
	if err != nil {
		return answer, err
	}
	return answer, json.Unmarshal(data, &answer)
}

// answered reports whether an error is a node's refusal, and not its silence.
func answered(err error) bool { return errors.As(err, new(*httpx.Error)) }

type ruling struct{ ID, Decision, Capsule string }

func (p *peer) gate(format string, args ...any) (ruling, error) {
	r, err := ask[ruling](p, "/v1/default/gate", fmt.Sprintf(format, args...))
	if r.ID == "0" {
		// Agents here send it again, so that every violation can be counted.
		return r, httpx.Errorf(http.StatusServiceUnavailable, "the denial was not stored; free some space")
	}
	return r, err
}

func (p *peer) verify() {
	p.t.Helper()
	if v, err := ask[struct {
		OK     bool
		Breaks []any
	}](p, control.Prefix+"verify", "{}"); !v.OK {
		p.t.Fatalf("%s does not verify: %v %v", p.name, v.Breaks, err)
	}
}
