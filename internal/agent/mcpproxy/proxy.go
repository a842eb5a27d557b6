// Package mcpproxy stands between an MCP client and a server, over stdio or
// HTTP. It puts each tool call through the gate, records how it went, learns
// the tools' schemas, and passes all else on byte for byte.
//
// It reads JSON-RPC itself, since an SDK would drop what it does not know and
// tie the proxy to one revision of the protocol.
package mcpproxy

import (
	"context"
	"crypto/rand"
	"log/slog"
	"strings"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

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

func newRunName() string {
	return "mcp-" + time.Now().UTC().Format("20060102-150405-") + strings.ToLower(rand.Text()[:6])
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
