package control

import (
	"context"
	"errors"
	"time"

	"github.com/thymus-network/thymus/internal/base/worker"
	"github.com/thymus-network/thymus/internal/config/datadir"
)

// A Starter starts a background node on a directory that has none, and returns once one serves or none will.
// In that case the operation opens the store itself, and so meets the fault that the node has met.
type Starter func(context.Context, datadir.Dir)

// A Link is an agent's way to the gate. It connects for each operation, and so follows
// nodes as they start and stop. It is safe for concurrent use.
type Link struct {
	Dir       datadir.Dir
	IfMissing IfMissing
	Start     Starter // if it is nil, no node is started

	client *Client // if it is set, the rest does not count
}

// NewLink returns a link to a directory, whose store is made on first use.
func NewLink(dir datadir.Dir) *Link { return &Link{Dir: dir, IfMissing: StandIn} }

// Link returns one that keeps to this client.
func (c *Client) Link() *Link { return &Link{client: c} }

// Once does the operation by way of a link. It tries again only if that has not reached a node.
func (op Op[In, Out]) Once(ctx context.Context, l *Link, in In) (out Out, _ error) {
	if l.client != nil {
		return op.Call(ctx, l.client, in)
	}
	done := false
	err := errand{dir: l.Dir, missing: l.IfMissing, start: l.Start, quick: true}.run(ctx, func(c *Client) (err error) {
		out, err = op.Call(ctx, c, in)
		done = err == nil
		return err
	})
	if done {
		return out, nil // what was done is durable, even if the store did not close cleanly
	}
	return out, err
}

// At does the operation on a visit of its own.
func (op Op[In, Out]) At(ctx context.Context, dir datadir.Dir, missing IfMissing, in In) (Out, error) {
	return op.Once(ctx, &Link{Dir: dir, IfMissing: missing}, in)
}

// Over is [Op.Once] for an operation that is safe to repeat. Until ctx ends, it tries again when a node does not answer.
func (op Op[In, Out]) Over(ctx context.Context, l *Link, in In) (Out, error) {
	for {
		out, err := op.Once(ctx, l, in)
		if !errors.Is(err, errNoAnswer) || !worker.Sleep(ctx, 50*time.Millisecond) {
			return out, err
		}
	}
}
