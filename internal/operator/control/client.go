package control

import (
	"bytes"
	"context"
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
	"github.com/thymus-network/thymus/internal/config/socket"
	"github.com/thymus-network/thymus/internal/operator/captoken"
	"github.com/thymus-network/thymus/internal/operator/httpx"
	"github.com/thymus-network/thymus/node/immune"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/actor"
	"github.com/thymus-network/thymus/statecore/snapshot"
)

const (
	// lockWait is how long a command waits for another that has the store open.
	lockWait   = 2 * time.Minute
	retryPause = 20 * time.Millisecond
)

// A Client reaches the node on a data directory, or else its store.
type Client struct {
	// Fresh is set if the directory has no store, and an empty one stands in.
	Fresh bool

	local *Service
	close func() error

	running       datadir.Running
	operatorToken func() (string, error) // read only for an operation that needs it
	http          *http.Client

	// again is set for a command's client of a background node, which may leave at any time.
	again   *errand
	scratch harness.ScratchNode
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

// An errand says how to reach the store in a directory.
type errand struct {
	dir     datadir.Dir
	missing IfMissing
	start   Starter
	// quick work can also be done by a command that has the store, though that may end at any moment.
	quick bool
}

// Connect opens the store in dir or, if a node has it, connects to that node.
func Connect(ctx context.Context, dir datadir.Dir, missing IfMissing) (*Client, error) {
	e := errand{dir: dir, missing: missing}
	c, err := e.connect(ctx)
	if err == nil && c.running.Background != nil {
		c.again = &e
	}
	return c, err
}

// Visiting lends out a client for quick work. It does so again if the work never arrived.
func Visiting(ctx context.Context, dir datadir.Dir, missing IfMissing, use func(context.Context, *Client) error) error {
	return errand{dir: dir, missing: missing, quick: true}.run(ctx, func(c *Client) error { return use(ctx, c) })
}

func (e errand) run(ctx context.Context, use func(*Client) error) error {
	for began := time.Now(); ; {
		client, err := e.connect(ctx)
		if err != nil {
			return err
		}
		err = errors.Join(use(client), client.Close())
		if !neverArrived(err) || time.Since(began) > lockWait || !worker.Sleep(ctx, retryPause) {
			return err
		}
	}
}

// orAgain does some work with the client or, if its node has left, with whatever has the store now.
func (c *Client) orAgain(ctx context.Context, use func(*Client) error) error {
	err := use(c)
	if c.again == nil || !neverArrived(err) {
		return err
	}
	return c.again.run(ctx, func(next *Client) error {
		next.UseScratchNode(c.scratch)
		next.AnswerAgents()
		return use(next)
	})
}

func (e errand) connect(ctx context.Context) (*Client, error) {
	ctx, cancel := context.WithTimeout(ctx, lockWait)
	defer cancel()
	for dismissed := false; ; {
		// A new store is made here, where it is known whether one may be. And a
		// hook must not add a process, which could become the writer, to a node on a server.
		if e.start != nil && (statecore.InFile(string(e.dir)) || e.dir.KeptRunning() && statecore.Exists(string(e.dir))) {
			e.start(ctx, e.dir)
		}
		c, locked := e.open(ctx)
		if !errors.Is(locked, statecore.ErrLocked) {
			return c, locked
		}
		running, announced := e.dir.Running()
		if announced && (e.quick || !running.Holder) {
			c := ClientOf(e.dir, running)
			if running.Background == nil {
				return c, nil
			}
			switch unfit, err := e.unfit(running.Background); {
			case err != nil:
				return nil, err
			case unfit && (!dismissed || !e.quick):
				dismissed = true
				if c, err := e.dismiss(ctx); c != nil || err != nil {
					return c, err
				}
			case !c.endIfHung(ctx, e.dir):
				return c, nil
			}
		}
		if !worker.Sleep(ctx, retryPause) {
			return nil, fmt.Errorf("%w; wait for it, or run a node so that commands can share it", locked)
		}
	}
}

// open opens the store in this process, or reaches the writer of a ledger that is on a server.
func (e errand) open(ctx context.Context) (*Client, error) {
	c, err := openStore(ctx, e.dir, e.missing)
	switch {
	case errors.Is(err, statecore.ErrNoStore) && e.missing == ReadAsEmpty:
		return openEmpty()
	case errors.Is(err, statecore.ErrNoStore):
		return nil, fmt.Errorf("%w; check --data or THYMUS_DATA", err)
	}
	return c, err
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

// ClientOf returns a client of what has announced itself in a directory.
func ClientOf(dir datadir.Dir, running datadir.Running) *Client {
	c := &Client{running: running, operatorToken: sync.OnceValues(dir.OperatorToken), http: direct(running.Certificate)}
	if running.API == "" {
		c.running.API, c.http = "http://localhost", bySocket(dir)
	}
	return c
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
	c.scratch = start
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

func (op Op[In, Out]) Call(ctx context.Context, c *Client, in In) (out Out, _ error) {
	err := c.orAgain(ctx, func(c *Client) (err error) {
		out, err = op.call(ctx, c, in)
		return err
	})
	return out, err
}

func (op Op[In, Out]) call(ctx context.Context, c *Client, in In) (out Out, _ error) {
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

func bySocket(dir datadir.Dir) *http.Client {
	dial := func(ctx context.Context, _, _ string) (conn net.Conn, _ error) {
		err := socket.At(string(dir), func(address string) (err error) {
			conn, err = new(net.Dialer).DialContext(ctx, "unix", address)
			return err
		})
		return conn, err
	}
	return &http.Client{Transport: &http.Transport{DisableKeepAlives: true, DialContext: dial}}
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
	resp, err := c.send(ctx, method, Prefix+path, token, body)
	if err != nil {
		return nil, err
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

// send makes a request with a token, unless that is empty.
func (c *Client) send(ctx context.Context, method, path, token string, body []byte) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, c.running.API+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	resp, err := c.http.Do(req)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errNoAnswer, err)
	}
	if resp.StatusCode == http.StatusMisdirectedRequest {
		return nil, errors.Join(errLeaving, resp.Body.Close())
	}
	return resp, nil
}

var errLeaving = fmt.Errorf("%w, as it is making way for another", errNoAnswer)

var errNoAnswer = errors.New("the node does not answer")

// IsFinding reports whether an operation's error is a refusal of a capsule, as
// opposed to a failure to do the work.
func IsFinding(err error) bool { return httpx.StatusOf(err) == http.StatusUnprocessableEntity }

func IsCallersFault(err error) bool { return httpx.StatusOf(err) < http.StatusInternalServerError }

// neverArrived reports whether an operation failed before it reached a node, as
// when the node has just stopped. It is then safe to connect and try again.
func neverArrived(err error) bool {
	if failed, ok := errors.AsType[*net.OpError](err); ok && failed.Op == "dial" {
		return !errors.Is(err, os.ErrPermission) // which another try would meet too
	}
	// A listener that closes resets the connections that it has not yet accepted.
	reset := errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE)
	return errors.Is(err, errLeaving) || errors.Is(err, errNoAnswer) && reset
}

// NeedsToken reports whether the running node turns away an agent that has no token.
func (c *Client) NeedsToken(ctx context.Context) (bool, error) {
	resp, err := c.send(ctx, http.MethodGet, "/v1/default/gate/0", "", nil)
	if err != nil {
		return false, err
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
// node would. No node can start meanwhile, so a long command, or one whose output
// nobody reads, would otherwise keep them from the gate.
func (c *Client) AnswerAgents() {
	if c.local == nil || c.Fresh {
		return
	}
	stop := make(chan func() error, 1)
	starting := time.AfterFunc(briefly, func() { stop <- c.local.serveAgents() })
	closeStore := c.close
	c.close = func() error {
		if starting.Stop() {
			return closeStore()
		}
		return errors.Join((<-stop)(), closeStore())
	}
}

// serveAgents does its best: if it cannot serve, agents wait, and then read the rules themselves.
func (s *Service) serveAgents() (stop func() error) {
	dir := s.dir()
	nothing := func() error { return nil }
	token, err := dir.OperatorToken()
	if err != nil {
		return nothing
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
		Holder: true, AgentToken: captoken.LocalAgentToken(token),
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
