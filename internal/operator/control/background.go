package control

import (
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/thymus-network/thymus/internal/base/worker"
	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/config/settings"
	"github.com/thymus-network/thymus/internal/config/socket"
	"github.com/thymus-network/thymus/statecore"
)

// Nobody looks after a node that Thymus has started by itself. So whoever connects to one replaces it if need be.

const (
	// LeaveTime is how long a background node that is asked to leave goes on for the sake of work under way.
	LeaveTime = 30 * time.Second
	// hungAfter is how long one may take to answer a request that needs no work.
	hungAfter = 3 * time.Second
	// quickDismissal is how long quick work waits for one to leave. After that, it makes do with that node.
	quickDismissal = 2 * time.Second
)

// Built is this program's, by [socket.Built].
var Built = sync.OnceValue(func() int64 {
	self, _ := os.Executable() // without it, every node counts as up to date
	return socket.Built(self)
})

// unfit reports whether a background node would not do the errand as this process would.
func (e errand) unfit(node *datadir.Background) (bool, error) {
	// One that is kept running must not go unless another is started.
	if Built() > node.Built && (node.OnDemand || e.start != nil) {
		return true, nil
	}
	// Agents share a node whatever their variables, as it goes by the settings file.
	if e.quick || !node.OnDemand {
		return false, nil
	}
	own, err := settings.Load(string(e.dir), nil)
	return err == nil && own.Digest() != node.Settings, err
}

// dismiss has an unfit node leave. For a command it then opens the store, before a hook can start the next node.
// It returns no client if the errand should simply connect again.
func (e errand) dismiss(ctx context.Context) (*Client, error) {
	patience := 2 * LeaveTime
	if e.quick {
		patience = quickDismissal
	}
	waiting, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	defer Dismiss(waiting, e.dir).Close()
	if e.quick {
		return nil, nil
	}
	c, err := e.open(ctx)
	if errors.Is(err, statecore.ErrLocked) {
		return nil, nil
	}
	return c, err
}

// Dismiss has any background node on a directory leave, and waits for that until ctx ends.
// No other starts until the result is closed.
func Dismiss(ctx context.Context, dir datadir.Dir) io.Closer {
	takeover := flock.New(dir.Path(datadir.TakeoverLock))
	for {
		_, _ = takeover.TryLock() // another may be asking too
		if !dir.Held(datadir.BackgroundLock) {
			return takeover
		}
		if running, ok := dir.Running(); ok && running.Background != nil {
			ClientOf(dir, running).endIfHung(ctx, dir)
		}
		if !worker.Sleep(ctx, 10*time.Millisecond) {
			return takeover
		}
	}
}

// endIfHung kills a background node that takes connections and answers none. What it has acknowledged is durable.
// Any request also has the node look whether it should leave.
func (c *Client) endIfHung(ctx context.Context, dir datadir.Dir) (ended bool) {
	silent := errors.New("no answer")
	patience := hungAfter
	if deadline, ok := ctx.Deadline(); ok {
		// A hook with little time would otherwise never see the end of it.
		patience = min(patience, max(time.Until(deadline)/2, hungAfter/6))
	}
	ctx, cancel := context.WithTimeoutCause(ctx, patience, silent)
	defer cancel()
	if resp, err := c.send(ctx, http.MethodGet, "/alive", "", nil); err == nil {
		_ = resp.Body.Close() // any answer will do
		return false
	}
	// The process id must still be that node's, and mean the same here.
	now, announced := dir.Running()
	same := announced && now.PID == c.running.PID && now.PID > 0 && dir.Held(datadir.BackgroundLock)
	if !errors.Is(context.Cause(ctx), silent) || !same || c.running.Background.View != socket.View() {
		return false
	}
	process, err := os.FindProcess(now.PID)
	return err == nil && process.Kill() == nil
}
