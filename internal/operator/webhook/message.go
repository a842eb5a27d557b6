package webhook

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/alerts"
	"github.com/thymus-network/thymus/internal/base/disk"
	"github.com/thymus-network/thymus/internal/base/term"
)

const generic, slack = "generic", "slack"

var slackHosts = []string{"hooks.slack.com", "hooks.slack-gov.com"}

const (
	// maxBody keeps a request under the 20 kB that Standard Webhooks asks for.
	maxBody       = 20_000 - 1
	genericAlerts = 100
	// Slack refuses a message whose blocks have much over 12,000 characters.
	slackLines = 20
	slackLine  = 600 // characters
)

type message struct {
	id, topic string
	node      capsule.ID
	alerts    []alerts.Alert
}

func (m message) encode(format string) []byte {
	body, _ := json.Marshal(m.body(format)) // has nothing that cannot be encoded
	return body
}

// shortened stands in for a message of one alert that cannot be delivered whole. It
// has none of the alert's own text, which may be what the receiver refuses.
func (m message) shortened() message {
	a := m.alerts[0]
	m.id += "_short"
	m.alerts = []alerts.Alert{{
		Seq: a.Seq, Time: a.Time, Kind: a.Kind, Severity: a.Severity,
		Link: a.Link, Message: fmt.Sprintf("this alert could not be sent whole; see: thymus alerts --after %d", a.Seq-1),
	}}
	return m
}

// fit returns how many of the next alerts go in one message, however long they are.
func fit(format string, alerts []alerts.Alert) int {
	if format != slack {
		return min(len(alerts), genericAlerts)
	}
	lines := 0
	for i := range alerts {
		if i == 0 || !repeats(alerts[i-1], alerts[i]) {
			lines++
		}
		if lines > slackLines {
			return i
		}
	}
	return len(alerts)
}

func repeats(a, b alerts.Alert) bool {
	return a.Kind == b.Kind && a.Severity == b.Severity && a.CID == b.CID && a.Status == b.Status &&
		a.Message == b.Message && a.Question == 0 && slices.Equal(a.Tools, b.Tools)
}

// fold makes one alert, the latest, of each stretch of repeats.
func fold(alerts []alerts.Alert) (folded []alerts.Alert) {
	for _, a := range alerts {
		a.Count = max(a.Count, 1)
		if last := len(folded) - 1; last >= 0 && repeats(folded[last], a) {
			a.Count += folded[last].Count
			folded = folded[:last]
		}
		folded = append(folded, a)
	}
	return folded
}

type object = map[string]any

func (m message) body(format string) object {
	if format != slack {
		return object{"type": m.topic, "timestamp": m.alerts[0].Time, "data": object{"node": m.node, "alerts": m.alerts}}
	}
	var blocks []object
	worst := 0
	for _, a := range fold(m.alerts) {
		what := strings.TrimSpace(a.Kind + " " + a.Status)
		when := a.Time.UTC().Format(time.DateTime + " MST")
		line := fmt.Sprintf("%s · %s · %s\n%s", strings.ToUpper(a.Severity), what, when, inert(a.Line()))
		blocks = append(blocks, object{"type": "section", "text": plain(term.Clip(line, slackLine))})
		if a.Link != "" {
			// The link is the operator's address and the question's id, so it is no stranger's text.
			blocks[len(blocks)-1]["accessory"] = object{"type": "button", "text": plain("Answer"), "url": a.Link}
		}
		worst = max(worst, slices.Index(alerts.Severities(), a.Severity))
	}
	blocks = append(blocks, object{"type": "context", "elements": []object{plain("Thymus node " + string(m.node))}})
	// Slack parses the text of the notification, so that has only our own words.
	text := fmt.Sprintf("Thymus: %s (%s)", term.Count(len(m.alerts), "alert"), alerts.Severities()[worst])
	return object{"text": text, "blocks": blocks, "mrkdwn": false, "unfurl_links": false, "unfurl_media": false}
}

func plain(text string) object { return object{"type": "plain_text", "text": text, "emoji": false} }

// defuse escapes what Slack reserves. Plain text needs no more, but other chats read this format too.
var defuse = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "@", "[@]", "://", "[:]//")

// inert keeps a stranger's text from mentioning, linking, starting a line or reversing one.
func inert(text string) string { return defuse.Replace(term.Safe(text)) }

const (
	// patience is how long a receiver has to answer.
	patience     = 15 * time.Second
	secretPrefix = "whsec_"
)

// A redirect would hand the alerts to a host that the operator never named.
var client = &http.Client{Timeout: patience, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

func newSecret() string {
	key := make([]byte, 32)
	rand.Read(key)
	return secretPrefix + base64.StdEncoding.EncodeToString(key)
}

// sign follows Standard Webhooks.
func sign(secret, id, timestamp string, body []byte) (string, error) {
	key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(secret, secretPrefix))
	if err != nil || len(key) == 0 {
		return "", errors.New("its secret is damaged; remove the webhook and add it again")
	}
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(id + "." + timestamp + "."))
	mac.Write(body)
	return "v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil)), nil
}

// A refusal is an answer other than 2xx. The receiver's own words may repeat the URL, so they are not kept.
type refusal struct {
	status int
	// rest is how long the receiver has asked to be left alone.
	rest time.Duration
}

func (r refusal) Error() string {
	answered := strings.TrimSpace(fmt.Sprint("the receiver answered ", r.status, " ", http.StatusText(r.status)))
	if r.status/100 == 3 {
		return answered + ", and redirects are not followed; give the final URL"
	}
	return answered
}

// refusalIn returns the zero refusal for an attempt that succeeded or got no answer.
func refusalIn(err error) refusal {
	r, _ := errors.AsType[refusal](err)
	return r
}

func send(ctx context.Context, f files, format string, m message) error {
	to, err := f.receiver()
	if err != nil {
		return err
	}
	body := m.encode(format)
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, to.URL, bytes.NewReader(body))
	if err != nil {
		return errors.New("its URL is damaged; remove the webhook and add it again")
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("User-Agent", "thymus")
	if format == generic {
		now := strconv.FormatInt(time.Now().Unix(), 10)
		signature, err := sign(to.Secret, m.id, now, body)
		if err != nil {
			return err
		}
		req.Header.Set("Webhook-Id", m.id)
		req.Header.Set("Webhook-Timestamp", now)
		req.Header.Set("Webhook-Signature", signature)
	}
	resp, err := client.Do(req)
	if err != nil {
		return errors.New(cause(err))
	}
	defer resp.Body.Close()
	_, _ = io.CopyN(io.Discard, resp.Body, 4<<10) // only so that the connection can be used again
	if resp.StatusCode/100 != 2 {
		return refusal{status: resp.StatusCode, rest: retryAfter(resp.Header.Get("Retry-After"))}
	}
	return nil
}

func retryAfter(header string) time.Duration {
	if seconds, err := strconv.ParseUint(header, 10, 31); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if at, err := http.ParseTime(header); err == nil {
		return time.Until(at)
	}
	return 0
}

// cause says why a request failed in words of our own, as the error has the URL in it.
func cause(err error) string {
	_, noName := errors.AsType[*net.DNSError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	errno, bySystem := errors.AsType[syscall.Errno](err)
	switch {
	case noName:
		return "the receiver's name does not resolve"
	case untrusted:
		return "the receiver's certificate is not trusted, has expired or is for another name"
	case os.IsTimeout(err):
		return "the receiver did not answer in time"
	case errors.Is(err, http.ErrSchemeMismatch):
		return "the receiver does not speak https"
	case bySystem:
		return "the receiver cannot be reached: " + errno.Error()
	}
	return "the connection ended without an answer"
}

type Result struct {
	OK    bool   `json:"ok"`
	Error string `json:"error,omitempty"`
}

// Test sends a message that is no alert, and leaves the webhook's cursor alone.
func Test(ctx context.Context, kept disk.Files, node capsule.ID, h Hook) Result {
	alert := alerts.Alert{Time: time.Now().UTC(), Kind: "webhook", Severity: "info", Message: "this is a test of the webhook " + h.Name}
	m := message{id: "msg_" + rand.Text(), topic: "thymus.test", node: node, alerts: []alerts.Alert{alert}}
	own := files{kept, h.ID}
	if err := send(ctx, own, h.Format, m); err != nil {
		return Result{Error: err.Error()}
	}
	// Progress that cannot be read starts over, and so has not ended.
	if p, _ := own.progress(); p.Gone {
		return Result{Error: "the test message was taken, but earlier " + errGone.Error()}
	}
	return Result{OK: true}
}
