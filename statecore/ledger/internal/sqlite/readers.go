package sqlite

import (
	"context"
	"errors"
	"net/url"
	"runtime"
	"sync"
	"time"

	"github.com/thymus-network/thymus/statecore/ledger/internal/engine"
)

const (
	// idleReaders is how many reading connections are kept open.
	idleReaders = 8
	// longRead is when a read gives up its turn, as it is an export or the like.
	longRead = 5 * time.Millisecond
)

// readers are the connections that no snapshot uses now. The latest is used
// first, as its cache is warmest.
type readers struct {
	path   string
	access url.Values
	// turns has room for one short read on each processor. More would only meet at
	// SQLite's locks, each with a connection that has to be opened.
	turns chan struct{}

	mu     sync.Mutex
	idle   []*conn
	closed bool
}

func newReaders(path string, access url.Values) *readers {
	return &readers{path: path, access: access, turns: make(chan struct{}, runtime.GOMAXPROCS(0))}
}

// takeTurn returns what ends the turn.
func (r *readers) takeTurn() (end func()) {
	r.turns <- struct{}{}
	long := time.AfterFunc(longRead, func() { <-r.turns })
	return func() {
		if long.Stop() {
			<-r.turns
		}
	}
}

func (r *readers) take() (*conn, error) {
	r.mu.Lock()
	if last := len(r.idle) - 1; last >= 0 {
		defer r.mu.Unlock()
		c := r.idle[last]
		r.idle = r.idle[:last]
		return c, nil
	}
	closed := r.closed
	r.mu.Unlock()
	if closed {
		return nil, engine.ErrClosed
	}
	return connect(r.path, r.access, "query_only(1)")
}

func (r *readers) release(c *conn) {
	ended := c.Exec("ROLLBACK") == nil
	r.mu.Lock()
	kept := ended && !r.closed && len(r.idle) < idleReaders
	if kept {
		r.idle = append(r.idle, c)
	}
	r.mu.Unlock()
	if !kept {
		_ = c.close() // it has written nothing
	}
}

func (r *readers) close() (err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, c := range r.idle {
		err = errors.Join(err, c.close())
	}
	r.idle, r.closed = nil, true
	return err
}

// View is that of an [engine.Backend].
func (r *readers) View(_ context.Context, read func(engine.Conn) error) error {
	return r.view(func(c *conn) error { return read(c) })
}

func (r *readers) view(read func(*conn) error) error {
	defer r.takeTurn()()
	c, err := r.take()
	if err != nil {
		return err
	}
	defer r.release(c)
	if err := c.Exec("BEGIN"); err != nil {
		return err
	}
	return read(c)
}
