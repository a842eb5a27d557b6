package thymus

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"iter"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// The node sends something on a stream every 15 seconds.
const streamSilence = 45 * time.Second

// FromNow makes a watch start when its iteration does.
const FromNow int64 = -1

// A Change is a write, as a watcher sees it.
type Change struct {
	ID     string  `json:"id"`
	Seq    int64   `json:"commit_seq"`
	Object *Object `json:"obj"` // nil after a delete
}

// Watch yields each write after a Seq, across restarts of the node. It ends
// after an error, which is ctx's once that is done.
func (c *Client) Watch(ctx context.Context, after int64) iter.Seq2[Change, error] {
	return func(yield func(Change, error) bool) {
		for change, err := range follow[Change](ctx, c, c.base+"/watch", after) {
			if change.Object != nil {
				change.ID = change.Object.ID
			}
			// A frame with no Seq tells a slow reader to resume, which follow does.
			if (change.Seq != 0 || err != nil) && !yield(change, err) {
				return
			}
		}
	}
}

// An Alert is news for the operator. Its title may be a stranger's text: keep it from models.
type Alert struct {
	Seq      int64     `json:"seq"`
	Time     time.Time `json:"time"`
	Kind     string    `json:"kind"`
	Severity string    `json:"severity"`
	CID      string    `json:"cid"`
	Title    string    `json:"title"`
	Status   string    `json:"status"`
	Verdict  string    `json:"verdict"`
	Message  string    `json:"message"`
	Tools    []string  `json:"tools"`
	// An alert of a rule or a monitor stands for Count violations, and names the latest.
	Rule      string `json:"rule"`
	Count     int    `json:"count"`
	Namespace string `json:"ns"`
	Violation string `json:"violation"`
	// An ask is about the event with the id Question, which is answered at Link.
	Question int64  `json:"question"`
	Link     string `json:"link"`
	// Call is that event, and Request what the user last said in its Run, with their secrets masked.
	Run     string `json:"run"`
	Call    string `json:"call"`
	Request string `json:"request"`
}

// A Subscription says which alerts are wanted. The zero value asks for all.
type Subscription struct {
	After    int64  // the Seq of the last alert seen
	Severity string // the least: "info", "warning" or "critical"
	// An alert must have one of Kinds and be about one of Tools, which may be globs.
	Kinds, Tools []string
}

// Alerts is like [Client.Watch], for alerts. The client needs the token that "thymus alerts token" prints.
func (c *Client) Alerts(ctx context.Context, s Subscription) iter.Seq2[Alert, error] {
	filter := url.Values{"severity": {s.Severity}, "kind": s.Kinds, "tool": s.Tools}
	return follow[Alert](ctx, c, "/operator/v1/alerts/stream?"+filter.Encode(), max(s.After, 0))
}

// follow yields server-sent events. Once connected, it outlasts the node and misses nothing.
func follow[T any](ctx context.Context, c *Client, path string, after int64) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		s := stream{client: c, path: path}
		if after >= 0 {
			s.cursor = strconv.FormatInt(after, 10)
		}
		for {
			var none T
			err := s.read(ctx, func(data []byte) bool {
				var e T
				err := c.decode(data, &e)
				return yield(e, err) && err == nil
			})
			if err == nil {
				return
			}
			if errors.Is(err, ErrUnavailable) && (s.connected || s.failures < c.config.Retries) {
				err = backOff(ctx, firstRetry, s.failures)
			}
			s.failures++
			if err != nil {
				if ctx.Err() != nil {
					err = ctx.Err()
				}
				yield(none, err)
				return
			}
		}
	}
}

type stream struct {
	client       *Client
	path, cursor string
	connected    bool
	failures     int // since it was last connected
}

// read follows one connection, and returns nil only if visit has had enough.
func (s *stream) read(ctx context.Context, visit func(data []byte) bool) error {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	silence := time.AfterFunc(streamSilence, hangUp)
	defer silence.Stop()
	used := s.client.inUse.Load()
	resp, err := s.client.open(ctx, request{path: s.path, headers: map[string]string{"Last-Event-ID": s.cursor}}, nil)
	if errors.Is(err, ErrUnavailable) {
		s.client.inUse.CompareAndSwap(used, used+1)
	}
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	s.cursor = cmp.Or(resp.Header.Get("Thymus-Cursor"), s.cursor)
	s.connected, s.failures = true, 0
	frame := map[string]string{}
	for lines := bufio.NewReader(resp.Body); ; silence.Reset(streamSilence) {
		line, err := lines.ReadString('\n')
		if err != nil {
			return lost(err)
		}
		if name, value, isField := strings.Cut(line, ":"); isField {
			frame[name] = strings.TrimSpace(value)
			continue
		}
		if data, ok := frame["data"]; ok {
			s.cursor = frame["id"]
			if !visit([]byte(data)) {
				return nil
			}
		}
		clear(frame)
	}
}
