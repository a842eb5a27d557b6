package control

import (
	"context"
	"crypto/rand"
	"errors"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/operator/captoken"
	"github.com/thymus-network/thymus/internal/operator/httpx"
)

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
