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
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/alerts"
	"github.com/thymus-network/thymus/internal/base/worker"
	"github.com/thymus-network/thymus/internal/operator/httpx"
	"github.com/thymus-network/thymus/internal/operator/webhook"
)

const (
	alertStream = "alerts/stream"
	// heartbeat keeps an idle stream open through proxies, and finds readers that have gone.
	heartbeat = 15 * time.Second
	// pollPause is how often a follower looks at a store that no node has open.
	pollPause = 500 * time.Millisecond
)

// Alerts returns the next page of a subscription's alerts.
var Alerts = define("alerts/list", func(s *Service, ctx context.Context, sub alerts.Subscription) ([]alerts.Alert, error) {
	feed, err := alerts.Subscribe(ctx, s.Store, sub)
	if err != nil {
		return nil, err
	}
	var unnoticed error
	if s.unattended() {
		// With no node to have done so, hooks' violations are noticed now.
		unnoticed = errors.Join(alerts.Monitor(ctx, s.Store), s.NoticeViolations(ctx, ""))
	}
	// A damaged ledger or a full disk must not hide the alerts that there are.
	page, err := feed.Next(ctx)
	if len(page) == 0 && err == nil {
		return page, unnoticed
	}
	return page, err
})

// NoticeViolations raises the alerts for what rules have done. They link to the node at url, if there is one.
func (s *Service) NoticeViolations(ctx context.Context, url string) error {
	s.watching.Lock()
	defer s.watching.Unlock()
	s.watcher.URL = url
	return s.watcher.Look(ctx, time.Now())
}

// subscriptionOf reads a stream's request. A filter that was passed over would seem to be in force.
func subscriptionOf(r *http.Request) (sub alerts.Subscription, _ error) {
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return sub, httpx.BadRequest(err)
	}
	for name := range query {
		if !slices.Contains([]string{"after", "severity", "kind", "tool"}, name) {
			return sub, httpx.Errorf(http.StatusBadRequest, "%.40q is not one of after, severity, kind and tool", name)
		}
	}
	sub = alerts.Subscription{Severity: strings.Join(query["severity"], ","), Kinds: query["kind"], Tools: query["tool"]}
	cursor := cmp.Or(r.Header.Get("Last-Event-ID"), query.Get("after"), "0")
	if sub.After, err = strconv.ParseInt(cursor, 10, 64); err != nil {
		return sub, httpx.Errorf(http.StatusBadRequest, "the cursor must be an alert's seq")
	}
	return sub, nil
}

// IsAlertStream reports whether a path is that of the server-sent alerts.
func IsAlertStream(path string) bool { return path == Prefix+alertStream }

// streamAlerts sends server-sent events, from the start or from a cursor.
func (s *Service) streamAlerts(w http.ResponseWriter, r *http.Request) error {
	sub, err := subscriptionOf(r)
	if err != nil {
		return err
	}
	feed, err := alerts.Subscribe(r.Context(), s.Store, sub)
	if err != nil {
		return err
	}
	ctx, cancel := s.Node.UntilClosing(r.Context())
	defer cancel()
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("Cache-Control", "no-cache")
	stream := http.NewResponseController(w)
	for frames := []byte(": ready\n\n"); frames != nil; frames = nextFrames(ctx, feed) {
		_ = stream.SetWriteDeadline(time.Now().Add(heartbeat)) // a server without deadlines only waits longer
		if _, err := w.Write(frames); err != nil || stream.Flush() != nil {
			break
		}
	}
	return nil
}

// nextFrames waits for alerts or a heartbeat, and returns nil to end the stream.
func nextFrames(ctx context.Context, feed *alerts.Feed) (frames []byte) {
	beat, cancel := context.WithTimeout(ctx, heartbeat)
	defer cancel()
	page, err := feed.Await(beat)
	if err != nil && beat.Err() != nil && ctx.Err() == nil {
		return []byte(": alive\n\n")
	}
	for _, alert := range page {
		data, _ := json.Marshal(alert) // has nothing that cannot be encoded
		frames = fmt.Appendf(frames, "id: %d\ndata: %s\n\n", alert.Seq, data)
	}
	return frames
}

// EachAlert shows a subscription's alerts so far, and moves its cursor past them.
func (c *Client) EachAlert(ctx context.Context, sub *alerts.Subscription, show func(alerts.Alert) error) error {
	for {
		page, err := Alerts.Call(ctx, c, *sub)
		if len(page) == 0 || err != nil {
			return err
		}
		for _, alert := range page {
			if err := show(alert); err != nil {
				return err
			}
			sub.After = alert.Seq
		}
	}
}

// Follow shows a subscription's alerts so far, and then each new one, until ctx
// ends. It outlasts restarts of the node, and never keeps one from starting.
func Follow(ctx context.Context, connect func() (*Client, error), sub alerts.Subscription, show func(alerts.Alert) error) error {
	for {
		c, err := connect()
		if err == nil {
			if c.local != nil {
				err = c.EachAlert(ctx, &sub, show)
			} else {
				err = c.stream(ctx, &sub, show)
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

func (c *Client) stream(ctx context.Context, sub *alerts.Subscription, show func(alerts.Alert) error) error {
	query := url.Values{"after": {strconv.FormatInt(sub.After, 10)}, "severity": {sub.Severity}, "kind": sub.Kinds, "tool": sub.Tools}
	body, err := c.request(ctx, http.MethodGet, alertStream+"?"+query.Encode(), nil)
	if err != nil {
		return err
	}
	defer body.Close()
	// However the stream ends, the cursor says where to take it up.
	for lines := bufio.NewReader(body); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return errNoAnswer
		}
		if data, ok := bytes.CutPrefix(line, []byte("data: ")); ok {
			var alert alerts.Alert
			if err := json.Unmarshal(data, &alert); err != nil {
				return err
			}
			if err := show(alert); err != nil {
				return err
			}
			sub.After = alert.Seq
		}
	}
}

// ReadsAlerts reports whether all that a path does is read alerts.
func ReadsAlerts(path string) bool { return IsAlertStream(path) || path == Prefix+Alerts.name }

type WebhookName struct {
	Name string `json:"name"`
}

// An AddedWebhook has the secret that a generic one's requests are signed with.
type AddedWebhook struct {
	webhook.Hook
	Secret  string `json:"secret,omitempty"`
	Running bool   `json:"running"`
}

type FoundWebhook struct {
	Hook webhook.Hook `json:"webhook"`
	Node capsule.ID   `json:"node"`
}

var (
	AddWebhook = define("webhooks/add", func(s *Service, ctx context.Context, r webhook.Request) (AddedWebhook, error) {
		hook, secret, err := s.webhooks().Add(ctx, r)
		return AddedWebhook{hook, secret, !s.unattended()}, err
	})
	Webhooks = define("webhooks/list", func(s *Service, ctx context.Context, _ None) ([]webhook.Status, error) {
		return s.webhooks().List(ctx)
	})
	FindWebhook = define("webhooks/show", func(s *Service, ctx context.Context, w WebhookName) (FoundWebhook, error) {
		hook, err := s.webhooks().Find(ctx, w.Name)
		return FoundWebhook{hook, s.ID()}, err
	})
	RemoveWebhook = define("webhooks/remove", func(s *Service, ctx context.Context, w WebhookName) (webhook.Status, error) {
		return s.webhooks().Remove(ctx, w.Name)
	})
)

func (s *Service) webhooks() webhook.Book { return webhook.Book{Store: s.Store, Registry: s.Registry} }
