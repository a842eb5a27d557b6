// Package thymus guards an agent's tools, and keeps its state, with a Thymus
// node. It needs only the standard library.
//
// Start with [New], wrap each tool in [Guard], and do each task in [Client.Run]:
//
//	client, err := thymus.New(thymus.Config{WhenDown: thymus.Deny})
//	refund := thymus.Guard(client, "refund", refund)
//	err = client.Run(ctx, "", func(ctx context.Context) error {
//		_, err := refund(ctx, Order{ID: "A7"})
//		return err
//	})
package thymus

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"math/rand/v2"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"time"
	"unicode"
)

// Config says how to reach a node. Only WhenDown is needed.
type Config struct {
	// WhenDown is what a guarded call does if the node does not answer. With
	// [Deny] it fails with [ErrUnavailable]; with [Allow] it runs unchecked.
	WhenDown Action

	// URL is one address, or several of the same node with commas.
	URL       string // by default $THYMUS_URL, else http://127.0.0.1:8080
	Token     string // by default $THYMUS_AGENT_TOKEN
	Namespace string // by default "default"
	Agent     string // a name for the ledger and for hand-overs

	// GateWait is how long a guarded call waits for the gate, over all tries; by default 2 seconds.
	GateWait time.Duration

	Timeout time.Duration // for each try; by default 10 seconds
	Retries int           // further tries after the first; by default 2, and none if negative
	AskWait time.Duration // for a person's approval; by default 15 minutes, and none if negative
	// DrainWait is how long a snapshot waits for work under way; by default 20 seconds.
	DrainWait time.Duration

	// HTTP is for TLS or a proxy, and should have no Timeout, which would cut streams.
	HTTP *http.Client
	// Log is told of calls that ran unchecked and events that were not recorded.
	Log *slog.Logger
	// Trace is told of each decision on a call, with the call's context, to make an OpenTelemetry span of it.
	Trace func(context.Context, Span)
}

// A Client uses one namespace of one node. It is safe for concurrent use.
type Client struct {
	config  Config
	base    string // the namespace's path
	admin   string // its path for claims and invariants
	work    *work
	courier *courier

	urls []string
	// inUse counts up through urls, whenever the one in use does not answer.
	inUse atomic.Uint32
}

// New checks the configuration. It does not contact the node.
func New(c Config) (*Client, error) {
	if c.WhenDown != Deny && c.WhenDown != Allow {
		return nil, errors.New("thymus: say what happens to calls when the node is down: WhenDown is Deny or Allow")
	}
	urls := strings.Split(cmp.Or(c.URL, os.Getenv("THYMUS_URL"), "http://127.0.0.1:8080"), ",")
	for i, given := range urls {
		urls[i] = strings.TrimSuffix(strings.TrimSpace(given), "/")
		if u, err := url.Parse(urls[i]); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
			return nil, fmt.Errorf("thymus: %q is not a node's URL, such as http://127.0.0.1:8080", given)
		}
	}
	c.Token = strings.TrimSpace(cmp.Or(c.Token, os.Getenv("THYMUS_AGENT_TOKEN")))
	c.Namespace = cmp.Or(c.Namespace, "default")
	c.Timeout = cmp.Or(c.Timeout, 10*time.Second)
	c.GateWait = cmp.Or(c.GateWait, 2*time.Second)
	c.Retries = cmp.Or(c.Retries, 2)
	c.AskWait = cmp.Or(c.AskWait, 15*time.Minute)
	c.DrainWait = cmp.Or(c.DrainWait, 20*time.Second)
	c.HTTP = cmp.Or(c.HTTP, directClient)
	c.Log = cmp.Or(c.Log, slog.Default())
	ns := segment(c.Namespace)
	client := &Client{config: c, base: "/v1/" + ns, admin: "/admin/namespaces/" + ns, work: newWork(), urls: urls}
	client.courier = &courier{Client: client}
	return client, nil
}

func (c *Client) address() string { return c.urls[c.inUse.Load()%uint32(len(c.urls))] }

// directClient ignores proxy settings, which are meant for the agent's own traffic.
var directClient = &http.Client{
	Transport:     &http.Transport{MaxIdleConnsPerHost: 64, IdleConnTimeout: time.Minute},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

const (
	maxRequest = 4 << 20
	firstRetry = 100 * time.Millisecond
	// With less time left than leastTry, another is not worth making.
	leastTry = 50 * time.Millisecond
)

var errTooLarge = &RefusedError{http.StatusRequestEntityTooLarge, "the request is larger than the limit of 4 MiB"}

type request struct {
	path    string
	body    any
	headers map[string]string
	once    bool          // a second copy could have an effect of its own
	within  time.Duration // the most for all tries together, if it is set
}

func segment(name string) string { return strings.ReplaceAll(url.PathEscape(name), ".", "%2E") }

func (c *Client) send(ctx context.Context, r request, answer any) error {
	_, err := c.exchange(ctx, r, answer)
	return err
}

func (c *Client) exchange(ctx context.Context, r request, answer any) (http.Header, error) {
	body, err := encode(r.body)
	if err != nil {
		return nil, err
	}
	deadline := time.Now().Add(cmp.Or(r.within, math.MaxInt64/2))
	tries := max(c.config.Retries+1, len(c.urls))
	if r.once {
		tries = 1
	}
	for failures := 0; ; failures++ {
		// An address that hangs must leave time for the others.
		untried := max(min(len(c.urls), tries)-failures, 1)
		patience := min(c.config.Timeout, time.Until(deadline)/time.Duration(untried))
		used := c.inUse.Load()
		header, err := c.try(ctx, r, body, answer, patience)
		var refused *RefusedError
		transient := errors.Is(err, ErrUnavailable) || errors.As(err, &refused) && refused.Status == http.StatusTooManyRequests
		// The caller's deadline is no outage, and must not let a call run unchecked.
		if transient && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if errors.Is(err, ErrUnavailable) {
			c.inUse.CompareAndSwap(used, used+1)
		}
		var pause time.Duration
		if untried == 1 {
			pause = pauseAfter(firstRetry, failures)
		}
		if !transient || failures+1 >= tries || time.Until(deadline) < pause+leastTry {
			return header, err
		}
		if err := sleep(ctx, pause); err != nil {
			return nil, err
		}
	}
}

func encode(v any) ([]byte, error) {
	if v == nil {
		return nil, nil
	}
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		return nil, fmt.Errorf("thymus: %w", err)
	}
	// The node would hang up on it, and that must not pass for being down.
	if body.Len() > maxRequest {
		return nil, errTooLarge
	}
	return body.Bytes(), nil
}

func (c *Client) try(ctx context.Context, r request, body []byte, answer any, patience time.Duration) (http.Header, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	resp, err := c.open(ctx, r, body)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	if err != nil {
		return nil, lost(err)
	}
	if answer == nil {
		return resp.Header, nil
	}
	return resp.Header, c.decode(data, answer)
}

func (c *Client) open(ctx context.Context, r request, body []byte) (*http.Response, error) {
	method := http.MethodGet
	if body != nil {
		method = http.MethodPost
	}
	req, err := http.NewRequestWithContext(ctx, method, c.address()+r.path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	if c.config.Token != "" {
		req.Header.Set("Authorization", "Bearer "+c.config.Token)
	}
	for name, value := range r.headers {
		req.Header.Set(name, value)
	}
	for name, values := range req.Header {
		if strings.ContainsFunc(values[0], unicode.IsControl) {
			return nil, fmt.Errorf("thymus: the header %s cannot hold a control character", name)
		}
	}
	resp, err := c.config.HTTP.Do(req)
	if err != nil {
		return nil, lost(err)
	}
	if resp.StatusCode < http.StatusMultipleChoices {
		return resp, nil
	}
	defer resp.Body.Close()
	var why refusal
	if json.NewDecoder(resp.Body).Decode(&why) == nil && why.Error != "" {
		return nil, why.err(resp.StatusCode)
	}
	if err := why.err(resp.StatusCode); errors.Is(err, ErrUnavailable) {
		return nil, lost(errors.New(resp.Status))
	}
	return nil, fmt.Errorf("thymus: %s answered %s; is it a Thymus node?", c.address(), resp.Status)
}

func lost(cause error) error { return fmt.Errorf("%w: %w", ErrUnavailable, cause) }

func (c *Client) decode(data []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber() // a float64 would round a long id
	if err := decoder.Decode(into); err != nil {
		return fmt.Errorf("thymus: the answer from %s: %w", c.address(), err)
	}
	return nil
}

func backOff(ctx context.Context, first time.Duration, failures int) error {
	return sleep(ctx, pauseAfter(first, failures))
}

func pauseAfter(first time.Duration, failures int) time.Duration {
	longest := min(first<<min(failures, 10), 5*time.Second)
	return longest - rand.N(longest/2)
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Errors to test for with errors.Is.
var (
	// ErrUnavailable means that the node did not answer, on any try. A write may or may not have happened.
	ErrUnavailable = errors.New("the Thymus node does not answer")
	// ErrNotFound means that there is no such object.
	ErrNotFound = errors.New("not found")
	// ErrConflict means that a lease is another's, or is no longer in force.
	ErrConflict = errors.New("conflict")
)

// A RefusedError is a request that the node turned down.
type RefusedError struct {
	Status  int
	Message string
}

func (e *RefusedError) Error() string { return "thymus: " + e.Message }

// Is matches the errors above by status.
func (e *RefusedError) Is(target error) bool {
	switch e.Status {
	case http.StatusNotFound:
		return target == ErrNotFound
	case http.StatusConflict:
		return target == ErrConflict
	case http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return target == ErrUnavailable
	}
	return false
}

// A DeniedError is a call or a write that a rule or a person stopped. Its text is meant for the model.
type DeniedError struct{ Decision }

func (e *DeniedError) Error() string {
	if e.Action == Ask {
		return "Nobody has approved this yet. " + e.Message
	}
	return e.Message
}

// An InvariantError is a write that broke the namespace's invariants.
type InvariantError struct{ Violations []string }

func (e *InvariantError) Error() string { return strings.Join(e.Violations, "; ") }

// A StaleError is a write whose assumed state has changed. Read it again.
type StaleError struct{ Changed []string }

func (e *StaleError) Error() string {
	return "assumed state has changed: " + strings.Join(e.Changed, ", ")
}

type refusal struct {
	Decision
	Error      string
	Violations []string
	Changed    []struct{ ID string }
}

func (r refusal) err(status int) error {
	switch r.Error {
	case "stale_state":
		stale := new(StaleError)
		for _, change := range r.Changed {
			stale.Changed = append(stale.Changed, change.ID)
		}
		return stale
	case "invariant_violation":
		return &InvariantError{r.Violations}
	case "rule_violation":
		return &DeniedError{r.Decision}
	}
	return &RefusedError{status, r.Error}
}

func ignore(target, err error) error {
	if errors.Is(err, target) {
		return nil
	}
	return err
}
