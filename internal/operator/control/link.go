package control

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/thymus-network/thymus/internal/base/worker"
	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/statecore"
)

const (
	// linger lets a quick call and its result share one opening of the store.
	linger = 25 * time.Millisecond
	// After a turn, a busy link leaves the store free for longer than waiting processes sleep.
	longestTurn  = 500 * time.Millisecond
	betweenTurns = 50 * time.Millisecond
)

// A Link is a [Client] for a process that lives long. It follows nodes as they
// start and stop, and with none running it holds the store only in short
// turns. It is safe for concurrent use.
type Link struct {
	dir    datadir.Dir
	remote *Client // if it is set, there is no directory

	lock      chan struct{} // a mutex that a context can give up on; guards what follows
	local     *Client
	users     sync.WaitGroup // of local
	memo      statecore.Memo
	idle      *time.Timer
	turnBegan time.Time
	freed     time.Time
	err       error // of closing the store
}

// NewLink returns a link to a directory, whose store is made on first use.
func NewLink(dir datadir.Dir) *Link {
	l := &Link{dir: dir, lock: make(chan struct{}, 1)}
	l.idle = time.AfterFunc(time.Hour, func() { _ = l.Close() }) // the error is kept
	l.idle.Stop()
	return l
}

// Link returns one that keeps to a [Remote] client's node.
func (c *Client) Link() *Link {
	l := NewLink("")
	l.remote = c
	return l
}

func (l *Link) Dir() datadir.Dir { return l.dir }

// Over does the operation by way of a link. Until ctx ends, it tries again when
// a node does not answer, so the operation must be safe to repeat.
func (op Op[In, Out]) Over(ctx context.Context, l *Link, in In) (out Out, _ error) {
	for {
		c, err := l.acquire(ctx, op.purpose())
		if err != nil {
			return out, err
		}
		out, err = op.Call(ctx, c, in)
		if c.local != nil {
			l.users.Done()
			l.idle.Reset(linger)
		}
		if !errors.Is(err, errNoAnswer) || !worker.Sleep(ctx, betweenTurns) {
			return out, err
		}
	}
}

func (l *Link) acquire(ctx context.Context, p purpose) (*Client, error) {
	if l.remote != nil {
		return l.remote, nil
	}
	select {
	case l.lock <- struct{}{}:
		defer func() { <-l.lock }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if time.Since(l.turnBegan) > longestTurn {
		l.letGo()
		time.Sleep(time.Until(l.freed.Add(betweenTurns)))
		l.turnBegan = time.Now()
	}
	if l.local == nil {
		c, err := connect(ctx, l.dir, StandIn, p)
		if err != nil || c.local == nil {
			return c, err
		}
		l.local = c
		c.local.Store.Recall(l.memo)
	}
	l.idle.Stop()
	l.users.Add(1)
	return l.local, nil
}

func (l *Link) letGo() {
	if l.local != nil {
		l.users.Wait()
		l.memo = l.local.local.Store.Memo()
		if err := l.local.Close(); err != nil {
			l.err = err
		}
		l.local = nil
		l.freed = time.Now()
	}
}

// Close releases the store, if the link has it. The link can be used again.
func (l *Link) Close() error {
	l.lock <- struct{}{}
	defer func() { <-l.lock }()
	l.letGo()
	return l.err
}
