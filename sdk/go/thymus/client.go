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
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"
)

// Config says how to reach a node. Only WhenDown is needed.
type Config struct {
	// WhenDown is what a guarded call does if the node does not answer. With
	// [Deny] it fails with [ErrUnavailable]; with [Allow] it runs unchecked.
	WhenDown Action

	URL       string // by default $THYMUS_URL, else http://127.0.0.1:8080
	Token     string // by default $THYMUS_AGENT_TOKEN
	Namespace string // by default "default"
	Agent     string // a name for the ledger and for hand-overs

	Timeout time.Duration // for each try; by default 10 seconds
	Retries int           // further tries after the first; by default 2, and none if negative
	AskWait time.Duration // for a person's approval; by default 15 minutes, and none if negative
	// DrainWait is how long a snapshot waits for work under way; by default 20 seconds.
	DrainWait time.Duration

	// HTTP is for TLS or a proxy, and should have no Timeout, which would cut streams.
	HTTP *http.Client
	// Log is told of calls that ran unchecked and events that were not recorded.
	Log *slog.Logger
}

// A Client uses one namespace of one node. It is safe for concurrent use.
type Client struct {
	config Config
	base   string // the namespace's path
	admin  string // its path for claims and invariants
	run    string // of calls that are outside any
	work   *work
}

// New checks the configuration. It does not contact the node.
func New(c Config) (*Client, error) {
	if c.WhenDown != Deny && c.WhenDown != Allow {
		return nil, errors.New("thymus: say what happens to calls when the node is down: WhenDown is Deny or Allow")
	}
	c.URL = strings.TrimSuffix(cmp.Or(c.URL, os.Getenv("THYMUS_URL"), "http://127.0.0.1:8080"), "/")
	if u, err := url.Parse(c.URL); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, fmt.Errorf("thymus: %q is not a node's URL, such as http://127.0.0.1:8080", c.URL)
	}
	c.Token = strings.TrimSpace(cmp.Or(c.Token, os.Getenv("THYMUS_AGENT_TOKEN")))
	c.Namespace = cmp.Or(c.Namespace, "default")
	c.Timeout = cmp.Or(c.Timeout, 10*time.Second)
	c.Retries = cmp.Or(c.Retries, 2)
	c.AskWait = cmp.Or(c.AskWait, 15*time.Minute)
	c.DrainWait = cmp.Or(c.DrainWait, 20*time.Second)
	c.HTTP = cmp.Or(c.HTTP, directClient)
	c.Log = cmp.Or(c.Log, slog.Default())
	ns := segment(c.Namespace)
	return &Client{config: c, base: "/v1/" + ns, admin: "/admin/namespaces/" + ns, run: newRunName(), work: newWork()}, nil
}

// directClient ignores proxy settings, which are meant for the agent's own traffic.
var directClient = &http.Client{
	Transport:     &http.Transport{MaxIdleConnsPerHost: 64, IdleConnTimeout: time.Minute},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}
