// Package mcpproxy stands between an MCP client and a server, over stdio or
// HTTP. It puts each tool call through the gate, records how it went, learns
// the tools' schemas, and passes all else on byte for byte.
//
// It reads JSON-RPC itself, since an SDK would drop what it does not know and
// tie the proxy to one revision of the protocol.
package mcpproxy

import (
	"context"
	"log/slog"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/schema"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/statecore/event"
)

const (
	DefaultPatience = 10 * time.Second
	// DefaultAskWait ends before the minute after which most clients give a call up.
	DefaultAskWait = 45 * time.Second
)

const (
	// maxMessage is the most that is read. A client's longer message is refused, and a server's is passed on unread.
	maxMessage = 64 << 20
	// maxTracked bounds each table of sessions, open requests, parked calls and tasks. The oldest is forgotten.
	maxTracked = 4096
)

type Proxy struct {
	Link      *control.Link
	Namespace string
	Run       string // if empty, each session is a new run
	Agent     string
	Context   event.Context

	// FailOpen lets a call through if the gate cannot be reached within Patience.
	FailOpen bool
	Patience time.Duration
	// AskWait is how long a held call waits for a person before the model is told.
	AskWait time.Duration
	Log     *slog.Logger
}

// use does an operation, and sees it through even if the client has gone.
func use[In, Out any](ctx context.Context, p *Proxy, op control.Op[In, Out], in In) (Out, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), p.Patience)
	defer cancel()
	return op.Over(ctx, p.Link, in)
}

// warnIfIdle keeps a mistyped data directory from passing for protection.
func (p *Proxy) warnIfIdle(ctx context.Context) {
	// The client is waiting, and the first call will report any fault.
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	listing := event.Event{Op: event.Call, Tool: schema.ListTool}
	if d, err := control.PreviewCall.Over(ctx, p.Link, p.agentCall(listing, 0)); err == nil && d.Warning != "" {
		p.Log.Warn("there are no rules yet, so calls are only recorded; start with: thymus rule add --starter")
	}
}

func (p *Proxy) agentCall(e event.Event, seq int64) control.AgentCall {
	return control.AgentCall{Namespace: p.Namespace, Event: e, Seq: seq}
}

func newTable[V any]() *simplelru.LRU[string, V] {
	table, _ := simplelru.NewLRU[string, V](maxTracked, nil) // fails only for a size that is not positive
	return table
}

func take[V any](table *simplelru.LRU[string, V], key string) V {
	v, _ := table.Peek(key)
	table.Remove(key)
	return v
}

// A session matches a server's replies to one client's requests.
type session struct {
	*run
	// These are by request id, and guarded by the run's mutex.
	open *simplelru.LRU[string, onReply]
	held map[string]context.CancelFunc
}

type onReply func(context.Context, message)

func newSession(r *run) *session {
	return &session{run: r, open: newTable[onReply](), held: map[string]context.CancelFunc{}}
}

// A step is what becomes of a client's message. With nothing set, it is dropped.
type step struct {
	forward []byte      // to the server
	answer  []byte      // to the client, in the server's place
	invalid bool        // the answer is to a message that could not be read
	wait    func() step // blocks until a person has decided, or it is cancelled

	id   any   // of a call that is forwarded
	call *call // likewise
}

func (s *session) fromClient(ctx context.Context, data []byte) step {
	m, err := parseRequest(data)
	if err != nil {
		return s.refuse(m, err)
	}
	switch m["method"] {
	case methodCall:
		return s.gate(ctx, m, data)
	case schema.ListTool:
		s.await(m, func(ctx context.Context, reply message) { s.learn(ctx, reply["result"]) })
	case "tasks/get":
		s.await(m, func(ctx context.Context, reply message) { s.noteTask(ctx, reply["result"]) })
	case "tasks/result":
		s.await(m, func(ctx context.Context, reply message) { s.finishTask(ctx, jsonv.Text(m.params(), "taskId"), reply) })
	case "notifications/cancelled":
		// A call that has been forwarded stays open: its reply may come late, or never.
		s.mu.Lock()
		defer s.mu.Unlock()
		if drop := s.held[jsonv.Key(m.params()["requestId"])]; drop != nil {
			drop()
		}
	}
	return step{forward: data}
}

func (s *session) refuse(m message, why error) step {
	s.Log.Warn("a message from the client was refused", "error", why)
	if m["method"] == nil {
		m = nil // it may be a reply, whose id is the server's
	}
	return step{answer: m.protocolError(codeInvalidRequest, "Thymus did not pass this message on: "+why.Error()), invalid: true}
}

func (s *session) await(request message, then onReply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.open.Add(jsonv.Key(request["id"]), then)
}

func (s *session) gate(ctx context.Context, m message, data []byte) step {
	if m["id"] == nil || jsonv.Text(m.params(), "name") == "" {
		return step{answer: m.protocolError(codeInvalidParams, "A tool call needs an id, and the tool's name.")}
	}
	// A lenient server might parse JSON text, in which no rule has found a field.
	if args := m.params()["arguments"]; args != nil && jsonv.Kind(args) != "object" {
		return step{answer: m.protocolError(codeInvalidParams, "A tool call's arguments must be an object.")}
	}
	c := s.propose(ctx, m.params())
	if !c.held() {
		return s.dispatch(c, m, data)
	}
	ctx, drop := context.WithCancel(ctx)
	id := jsonv.Key(m["id"])
	s.mu.Lock()
	defer s.mu.Unlock()
	s.held[id] = drop
	return step{wait: func() step {
		defer drop()
		s.awaitPerson(ctx, c)
		s.mu.Lock()
		delete(s.held, id)
		s.mu.Unlock()
		if ctx.Err() != nil {
			s.park(c, false)
			return step{}
		}
		if c.held() {
			defer s.park(c, false) // last, since the next try may take it at once
		}
		return s.dispatch(c, m, data)
	}}
}

func (s *session) dispatch(c *call, m message, data []byte) step {
	if why := c.objection(); why != "" {
		return step{answer: m.toolError(why)}
	}
	if c.patched() {
		data = m.withArguments(c.Args)
	}
	s.await(m, func(ctx context.Context, reply message) { s.conclude(ctx, c, reply) })
	return step{forward: data, id: m["id"], call: c}
}

// fromServer records what a message says. It comes before the client sees that
// message, so that the next call is judged in the light of it.
func (s *session) fromServer(ctx context.Context, data []byte) {
	var m message
	if jsonv.Unmarshal(data, &m) != nil {
		return
	}
	switch m["method"] {
	case nil:
		s.replied(ctx, m)
	case "notifications/tools/list_changed":
		s.forgetSchemas(ctx)
	case "notifications/tasks":
		s.noteTask(ctx, m["params"])
	}
}

func (s *session) replied(ctx context.Context, reply message) {
	s.mu.Lock()
	then := take(s.open, jsonv.Key(reply["id"]))
	s.mu.Unlock()
	if then != nil {
		then(ctx, reply)
	}
}

// undelivered records that a forwarded call did not reach its tool, so that rules let it be sent again.
func (s *session) undelivered(ctx context.Context, sent step, why string) {
	if sent.call != nil {
		s.replied(ctx, message{"id": sent.id, "error": map[string]any{"message": why}})
	}
}
