package control

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/thymus-network/thymus/internal/datadir"
	"github.com/thymus-network/thymus/internal/httpx"
	"github.com/thymus-network/thymus/internal/worker"
	"github.com/thymus-network/thymus/registry"
)

const (
	alertStream = "alerts/stream"
	// heartbeat keeps an idle stream open through proxies, and finds readers that have gone.
	heartbeat = 15 * time.Second
	// pollPause is how often a follower looks at a store that no node has open.
	pollPause = 500 * time.Millisecond
)

// A Cursor is the seq of the last alert seen.
type Cursor struct {
	After int64 `json:"after"`
}

// Alerts returns the next page of alerts.
var Alerts = define("alerts/list", func(s *Service, ctx context.Context, c Cursor) ([]registry.Alert, error) {
	return s.Registry.Alerts(ctx, c.After)
})

// streamAlerts sends server-sent events, from the start or from a cursor.
func (s *Service) streamAlerts(w http.ResponseWriter, r *http.Request) error {
	after, err := strconv.ParseInt(cmp.Or(r.Header.Get("Last-Event-ID"), r.URL.Query().Get("after"), "0"), 10, 64)
	if err != nil {
		return httpx.Errorf(http.StatusBadRequest, "the cursor must be an alert's seq")
	}
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	go func() {
		select {
		case <-s.Node.Closing:
			cancel()
		case <-ctx.Done():
		}
	}()
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("Cache-Control", "no-cache")
	stream := http.NewResponseController(w)
	for frames := []byte(": ready\n\n"); frames != nil; frames = s.nextFrames(ctx, &after) {
		_ = stream.SetWriteDeadline(time.Now().Add(heartbeat)) // a server without deadlines only waits longer
		if _, err := w.Write(frames); err != nil || stream.Flush() != nil {
			break
		}
	}
	return nil
}

// nextFrames waits for alerts or a heartbeat, and returns nil to end the stream.
func (s *Service) nextFrames(ctx context.Context, after *int64) (frames []byte) {
	beat, cancel := context.WithTimeout(ctx, heartbeat)
	defer cancel()
	page, err := s.Registry.AwaitAlerts(beat, *after)
	if err != nil && beat.Err() != nil && ctx.Err() == nil {
		return []byte(": alive\n\n")
	}
	for _, alert := range page {
		data, _ := json.Marshal(alert) // has nothing that cannot be encoded
		frames, *after = fmt.Appendf(frames, "id: %d\ndata: %s\n\n", alert.Seq, data), alert.Seq
	}
	return frames
}

// EachAlert shows the alerts after a cursor, and returns the new cursor.
func (c *Client) EachAlert(ctx context.Context, after int64, show func(registry.Alert) error) (int64, error) {
	for {
		page, err := Alerts.Call(ctx, c, Cursor{after})
		if len(page) == 0 || err != nil {
			return after, err
		}
		for _, alert := range page {
			if err := show(alert); err != nil {
				return after, err
			}
			after = alert.Seq
		}
	}
}

// Follow shows the alerts after a cursor, and then each new one, until ctx ends.
// It outlasts restarts of the node, and never keeps one from starting.
func Follow(ctx context.Context, dir datadir.Dir, after int64, show func(registry.Alert) error) error {
	for {
		c, err := Connect(ctx, dir, Create)
		if err == nil {
			if c.local != nil {
				after, err = c.EachAlert(ctx, after, show)
			} else {
				after, err = c.stream(ctx, after, show)
			}
			err = errors.Join(err, c.Close())
		}
		if err != nil && !errors.Is(err, errNoAnswer) && ctx.Err() == nil {
			return err
		}
		if !worker.Sleep(ctx, pollPause) {
			return nil
		}
	}
}

func (c *Client) stream(ctx context.Context, after int64, show func(registry.Alert) error) (int64, error) {
	body, err := c.request(ctx, http.MethodGet, fmt.Sprint(alertStream, "?after=", after), nil)
	if err != nil {
		return after, err
	}
	defer body.Close()
	// However the stream ends, the cursor says where to take it up.
	for lines := bufio.NewReader(body); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return after, errNoAnswer
		}
		if data, ok := bytes.CutPrefix(line, []byte("data: ")); ok {
			var alert registry.Alert
			if err := json.Unmarshal(data, &alert); err != nil {
				return after, err
			}
			if err := show(alert); err != nil {
				return after, err
			}
			after = alert.Seq
		}
	}
}

// ReadsAlerts reports whether all that a path does is read alerts.
func ReadsAlerts(path string) bool { return path == Prefix+alertStream || path == Prefix+Alerts.name }
