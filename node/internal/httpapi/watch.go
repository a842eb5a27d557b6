package httpapi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strconv"
	"time"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore"
)

// watch sends a namespace's writes as server-sent events. It reads them from the
// ledger at the client's pace, so it holds no queue and cannot slow a writer.
func (a *api) watch(x *exchange) error {
	after, err := a.watchStart(x)
	if err != nil {
		return err
	}
	ctx, cancel := a.service.Node.UntilClosing(x.ctx)
	defer cancel()
	if expires := x.bearer.Expires(); !expires.IsZero() {
		defer time.AfterFunc(time.Until(expires), cancel).Stop()
	}
	a.metrics.watchers.Inc()
	defer a.metrics.watchers.Dec()

	x.w.Header().Set("Content-Type", "text/event-stream")
	x.w.Header().Set("Cache-Control", "no-cache")
	x.w.Header().Set(cursorHeader, strconv.FormatInt(after, 10))
	// Twice the patience leaves time to tell a slow client where to resume.
	out := stream{x.w, 2 * a.patience}
	for _, err = out.Write(nil); err == nil && ctx.Err() == nil && x.r.Method != http.MethodHead; {
		after, err = a.sendNext(ctx, out, x.ns, after)
	}
	if errors.Is(err, errSlow) || errors.Is(err, os.ErrDeadlineExceeded) {
		a.metrics.drops.Inc()
		_ = sendEvent(out, after, map[string]any{"error": "overflow", "last_commit": after}) // the last whole event says as much
	}
	return nil
}

// watchStart returns the sequence number that the client has seen up to.
func (a *api) watchStart(x *exchange) (int64, error) {
	cursor := cmp.Or(x.r.Header.Get("Last-Event-ID"), x.r.URL.Query().Get("from_commit"))
	head, err := read(a, x, map[string]any{"op": "watch", "from_commit": cursor}, func(v statecore.View) (int64, error) {
		// State refuses a namespace that cannot exist, while a status can still be sent.
		if _, err := v.State(x.ns); err != nil {
			return 0, err
		}
		return v.Ledger().Head(x.ns)
	})
	if err != nil || cursor == "" {
		return head, err
	}
	after, err := strconv.ParseInt(cursor, 10, 64)
	if err != nil || after < 0 {
		return 0, invalid("the cursor must be a commit_seq")
	}
	a.metrics.resumes.Inc()
	// A cursor from another store must not hide what is written from now on.
	return min(after, head), nil
}

var errSlow = errors.New("the watcher is too slow")

// sendNext sends the next updates or a heartbeat, and returns the cursor after what was sent whole.
func (a *api) sendNext(ctx context.Context, out stream, ns string, after int64) (int64, error) {
	beat, cancel := context.WithTimeout(ctx, a.heartbeat)
	defer cancel()
	updates, err := a.store.Updates(beat, ns, after)
	if err != nil && beat.Err() != nil && ctx.Err() == nil {
		_, err = out.Write([]byte(": alive\n\n"))
	}
	for _, u := range updates {
		e := watchEvent{Type: "put", Object: u.Object, Seq: u.Seq}
		if u.Object == nil {
			e = watchEvent{Type: "delete", Namespace: ns, ID: u.ID, Seq: u.Seq}
		}
		start := time.Now()
		if err := sendEvent(out, u.Seq, e); err != nil {
			return after, err
		}
		a.metrics.events.WithLabelValues(e.Type).Inc()
		if u.Object != nil {
			a.metrics.lag.Observe(time.Since(u.Object.Time).Seconds())
		}
		after = u.Seq
		if time.Since(start) > a.patience {
			return after, errSlow
		}
	}
	return after, err
}

type watchEvent struct {
	Type      string            `json:"type"`
	Object    *statecore.Object `json:"obj,omitempty"`
	Namespace string            `json:"ns,omitempty"`
	ID        string            `json:"id,omitempty"`
	Seq       int64             `json:"commit_seq"`
}

// sendEvent puts the data first, because AgentState's Python client drops an event that starts with its id.
func sendEvent(out stream, id int64, v any) error {
	data, err := jsonv.Marshal(v)
	if err == nil {
		_, err = fmt.Fprintf(out, "data: %s\nid: %d\n\n", data, id)
	}
	return err
}
