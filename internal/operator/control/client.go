package control

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/harness"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/worker"
	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/config/settings"
	"github.com/thymus-network/thymus/internal/operator/captoken"
	"github.com/thymus-network/thymus/internal/operator/httpx"
	"github.com/thymus-network/thymus/node/immune"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/actor"
	"github.com/thymus-network/thymus/statecore/snapshot"
)

// lockWait is how long a command waits for another that has the store open.
const lockWait = 2 * time.Minute

// A Client reaches the node on a data directory, or else its store.
type Client struct {
	// Fresh is set if the directory has no store, and an empty one stands in.
	Fresh bool

	local *Service
	close func() error

	running       datadir.Running
	operatorToken func() (string, error) // read only for an operation that needs it
	http          *http.Client
}

// IfMissing says what Connect does about a directory with no store.
type IfMissing int

// The choices. Only a command that writes may start a new history.
const (
	Fail IfMissing = iota
	Create
	ReadAsEmpty
	// StandIn is Create for an agent, whose store is marked as one that nobody has set up.
	StandIn
)

// A purpose says who, short of a node, can serve a client in place of the store.
type purpose int

const (
	longUse       purpose = iota // nobody: a command that has the store may end at any moment
	operatorVisit                // such a command
	agentVisit                   // such a command, or a hook
)

func (p purpose) servedBy(r datadir.Running) bool {
	return !r.Holder || p == agentVisit || p == operatorVisit && !r.AgentsOnly
}

func (op Op[In, Out]) purpose() purpose {
	if agentPaths[Prefix+op.name] {
		return agentVisit
	}
	return operatorVisit
}

// Connect opens the store in dir or, if a node has it, connects to that node.
func Connect(ctx context.Context, dir datadir.Dir, missing IfMissing) (*Client, error) {
	return connect(ctx, dir, missing, longUse)
}

// Visiting lends out a client for quick work, which a command that has the store can also do.
// It does so again if the work never arrived.
func Visiting(ctx context.Context, dir datadir.Dir, missing IfMissing, use func(context.Context, *Client) error) error {
	return visit(ctx, dir, missing, operatorVisit, use)
}

func visit(ctx context.Context, dir datadir.Dir, missing IfMissing, p purpose, use func(context.Context, *Client) error) error {
	for {
		client, err := connect(ctx, dir, missing, p)
		if err != nil {
			return err
		}
		err = errors.Join(use(ctx, client), client.Close())
		if !neverArrived(err) || !worker.Sleep(ctx, 20*time.Millisecond) {
			return err
		}
	}
}

// At does the operation on a visit of its own.
func (op Op[In, Out]) At(ctx context.Context, dir datadir.Dir, missing IfMissing, in In) (out Out, _ error) {
	done := false
	err := visit(ctx, dir, missing, op.purpose(), func(ctx context.Context, client *Client) (err error) {
		out, err = op.Call(ctx, client, in)
		done = err == nil
		return err
	})
	if done {
		return out, nil // what was done is durable, even if the store did not close cleanly
	}
	return out, err
}

func connect(ctx context.Context, dir datadir.Dir, missing IfMissing, p purpose) (*Client, error) {
	ctx, cancel := context.WithTimeout(ctx, lockWait)
	defer cancel()
	for {
		c, err := openStore(ctx, dir, missing)
		switch {
		case err == nil:
			return c, nil
		case errors.Is(err, statecore.ErrNoStore) && missing == ReadAsEmpty:
			return openEmpty()
		case errors.Is(err, statecore.ErrNoStore):
			return nil, fmt.Errorf("%w; check --data or THYMUS_DATA", err)
		case !errors.Is(err, statecore.ErrLocked):
			return nil, err
		}
		if running, ok := dir.Running(); ok && p.servedBy(running) {
			return &Client{running: running, operatorToken: sync.OnceValues(dir.OperatorToken), http: direct(running.Certificate)}, nil
		}
		if !worker.Sleep(ctx, 20*time.Millisecond) {
			return nil, fmt.Errorf("%w; wait for it, or run a node so that commands can share it", err)
		}
	}
}

func openStore(ctx context.Context, dir datadir.Dir, missing IfMissing) (*Client, error) {
	url, err := DatabaseOf(dir)
	if err != nil {
		return nil, err
	}
	if url != "" {
		return connectToServer(ctx, dir, url, missing)
	}
	open := statecore.Open
	if missing == Create || missing == StandIn {
		open = statecore.Create
	}
	if missing == StandIn && !statecore.Exists(string(dir)) {
		if err := dir.MarkStandIn(); err != nil {
			return nil, err
		}
	}
	store, err := open(string(dir))
	if err != nil {
		return nil, err
	}
	service, err := localService(dir, store)
	if err != nil {
		return nil, errors.Join(err, store.Close())
	}
	return &Client{local: service, close: store.Close}, nil
}

func localService(dir datadir.Dir, store *statecore.Store) (*Service, error) {
	// Holding the store shows that any announcement is a killed node's.
	if err := dir.Withdraw(); err != nil {
		return nil, err
	}
	// The key comes first, since it marks the directory as one with a store.
	key, err := datadir.Secrets{Files: store.Files()}.InUse(dir)
	if err != nil {
		return nil, err
	}
	config, err := settings.Load(string(dir), nil)
	if err != nil {
		return nil, err
	}
	if config.Database != "" && store.Term() == nil {
		return nil, dir.CheckNoLedger()
	}
	return NewService(store, key, CycleSettings(config), config.Snapshots), nil
}

func openEmpty() (*Client, error) {
	dir, err := os.MkdirTemp("", "thymus-empty-")
	if err != nil {
		return nil, err
	}
	store, err := statecore.Create(dir)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	return &Client{
		Fresh: true, local: NewService(store, capsule.NewKey(), immune.Settings{}, snapshot.Policy{}),
		close: func() error { return errors.Join(store.Close(), os.RemoveAll(dir)) },
	}, nil
}

// UseScratchNode says how to start a node for the local tests, should the client do retests itself.
func (c *Client) UseScratchNode(start harness.ScratchNode) {
	if c.local != nil {
		c.local.ScratchNode = start
	}
}

// Close releases the store, if the client has it.
func (c *Client) Close() error {
	if c.close == nil {
		return nil
	}
	return c.close()
}

func (op Op[In, Out]) Call(ctx context.Context, c *Client, in In) (out Out, err error) {
	if c.local != nil {
		return op.do(c.local, actor.With(ctx, actor.Operator), in)
	}
	body, err := json.Marshal(in)
	if err != nil {
		return out, err
	}
	answer, err := c.request(ctx, http.MethodPost, op.name, body)
	if err != nil {
		return out, err
	}
	defer answer.Close()
	data, err := io.ReadAll(answer)
	if err != nil {
		return out, err
	}
	err = jsonv.Unmarshal(data, &out)
	return out, err
}

// direct ignores proxy settings: the token is for this machine's node alone.
// Over TLS it trusts just the certificate that the node announced, which is
// seldom made out to the local address.
func direct(certificate []byte) *http.Client {
	pinned := &tls.Config{InsecureSkipVerify: true, VerifyConnection: func(s tls.ConnectionState) error {
		if !bytes.Equal(s.PeerCertificates[0].Raw, certificate) {
			return errors.New("its certificate is not the one that it announced")
		}
		return nil
	}}
	return &http.Client{Transport: &http.Transport{DisableKeepAlives: true, TLSClientConfig: pinned}}
}

// tokenFor falls back on the operator's token for an earlier release's node, which takes no other.
func (c *Client) tokenFor(path string) (string, error) {
	if agentPaths[path] && c.running.AgentToken != "" {
		return c.running.AgentToken, nil
	}
	return c.operatorToken()
}

func (c *Client) request(ctx context.Context, method, path string, body []byte) (io.ReadCloser, error) {
	token, err := c.tokenFor(Prefix + path)
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, method, c.running.API+Prefix+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Authorization", "Bearer "+token)
	resp, err := c.http.Do(req)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errNoAnswer, err)
	}
	if resp.StatusCode == http.StatusOK {
		return resp.Body, nil
	}
	defer resp.Body.Close()
	refusal := &httpx.Error{Status: resp.StatusCode}
	if json.NewDecoder(resp.Body).Decode(refusal) != nil {
		refusal.Message = "the node answered " + resp.Status + "; it may be another release, so restart it"
	}
	return nil, refusal
}

var errNoAnswer = errors.New("the node does not answer")

// IsFinding reports whether an operation's error is a refusal of a capsule, as
// opposed to a failure to do the work.
func IsFinding(err error) bool { return httpx.StatusOf(err) == http.StatusUnprocessableEntity }

func IsCallersFault(err error) bool { return httpx.StatusOf(err) < http.StatusInternalServerError }

// neverArrived reports whether an operation failed before it reached a node, as
// when the node has just stopped. It is then safe to connect and try again.
func neverArrived(err error) bool {
	failed, ok := errors.AsType[*net.OpError](err)
	// A listener that closes resets the connections that it has not yet accepted.
	return ok && (failed.Op == "dial" || errors.Is(err, errNoAnswer) && errors.Is(err, syscall.ECONNRESET))
}

// NeedsToken reports whether the running node turns away an agent that has no token.
func (c *Client) NeedsToken(ctx context.Context) (bool, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, c.running.API+"/v1/default/gate/0", nil)
	if err != nil {
		return false, err
	}
	resp, err := c.http.Do(req)
	if err != nil {
		return false, fmt.Errorf("%w: %w", errNoAnswer, err)
	}
	return resp.StatusCode == http.StatusUnauthorized, resp.Body.Close()
}

// Client returns a client for use inside the process that has the service.
func (s *Service) Client() *Client { return &Client{local: s} }

const (
	// briefly is how long a command may have the store before it answers agents. Most are done by then.
	briefly = 100 * time.Millisecond
	// lastAnswers is how long a command that is done waits for answers under way.
	lastAnswers = 20 * time.Second
)

// AnswerAgents has a client that holds the store serve hooks and the MCP proxy, as a
// node would. Otherwise a long command, or one whose output nobody reads, would keep
// them from the gate.
func (c *Client) AnswerAgents() { c.answerAgents(false) }

// ApplyRetentionForAgent is for a machine on which nothing but hooks ever opens the store. No call waits for it.
func ApplyRetentionForAgent(ctx context.Context, dir datadir.Dir) error {
	c, err := connect(ctx, dir, Fail, agentVisit)
	if err != nil {
		return err
	}
	c.answerAgents(true)
	return errors.Join(c.ApplyDueRetention(ctx), c.Close())
}

func (c *Client) answerAgents(agentsOnly bool) {
	if c.local == nil || c.Fresh {
		return
	}
	stop := make(chan func() error, 1)
	starting := time.AfterFunc(briefly, func() { stop <- c.local.serveAgents(agentsOnly) })
	closeStore := c.close
	c.close = func() error {
		if starting.Stop() {
			return closeStore()
		}
		return errors.Join((<-stop)(), closeStore())
	}
}

// serveAgents does its best: if it cannot serve, agents wait, and then read the rules themselves.
func (s *Service) serveAgents(agentsOnly bool) (stop func() error) {
	dir := s.dir()
	nothing := func() error { return nil }
	token := rand.Text() // which no operator has
	if !agentsOnly {
		var err error
		if token, err = dir.OperatorToken(); err != nil {
			return nothing
		}
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nothing
	}
	guard := captoken.NewGuard(captoken.Keys{}, "", token)
	operations := s.Handler()
	server := &http.Server{ReadHeaderTimeout: 10 * time.Second, Handler: httpx.Handler(func(w http.ResponseWriter, r *http.Request) error {
		r, err := Authorize(guard, r)
		if err == nil {
			operations.ServeHTTP(w, r)
		}
		return err
	})}
	go server.Serve(listener) //nolint:errcheck // it ends by Shutdown
	_ = dir.Announce(datadir.Running{
		PID: os.Getpid(), API: "http://" + listener.Addr().String(),
		Holder: true, AgentsOnly: agentsOnly, AgentToken: captoken.LocalAgentToken(token),
	})

	return func() error {
		ctx, cancel := context.WithTimeout(context.Background(), lastAnswers)
		defer cancel()
		withdrawn := dir.Withdraw()
		if server.Shutdown(ctx) != nil {
			return errors.Join(withdrawn, server.Close())
		}
		return withdrawn
	}
}
