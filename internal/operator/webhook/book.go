// Package webhook sends alerts to the operator's URLs. The ledger has each
// webhook's name and filter. Its URL and secret are in a file of their own, and
// in no entry, error or log.
package webhook

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/thymus-network/thymus/internal/alerts"
	"github.com/thymus-network/thymus/internal/base/disk"
	"github.com/thymus-network/thymus/internal/base/textfile"
	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/table"
)

const (
	MaxURL   = 2048 // bytes
	maxHooks = 32
)

// A Hook is what the ledger knows of a webhook.
type Hook struct {
	Name string `json:"name"`
	// ID names its files and its messages, so that one added again under its name starts afresh.
	ID     string `json:"id"`
	Format string `json:"format"`
	alerts.Subscription
}

const hooks table.Of[Hook] = "webhook"

type Book struct {
	Store    *statecore.Store
	Registry *registry.Registry
}

func (b Book) files(h Hook) files { return files{b.Store.Files(), h.ID} }

// A Request asks for a webhook. It starts from now, or with Replay from the subscription's cursor.
type Request struct {
	Name   string `json:"name"`
	URL    string `json:"url"`
	Format string `json:"format,omitempty"`
	Replay bool   `json:"replay,omitempty"`
	alerts.Subscription
}

var nameSyntax = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,39}$`)

// check quotes neither the URL nor the name, which may be a URL in the wrong place.
func (r Request) check() (h Hook, to receiver, _ error) {
	h = Hook{Name: strings.ToLower(r.Name), ID: strings.ToLower(rand.Text()), Format: strings.ToLower(r.Format)}
	to.URL = strings.TrimSpace(r.URL)
	u, err := url.Parse(to.URL)
	isWeb := err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != ""
	switch {
	case !nameSyntax.MatchString(h.Name):
		return h, to, ledger.Invalid("a webhook's name has 1 to 40 letters, digits, - and _")
	case !isWeb || len(to.URL) > MaxURL || strings.Contains(to.URL, " "):
		return h, to, ledger.Invalid("a webhook's URL starts with https:// or http:// and a host, "+
			"and has no spaces and at most %d bytes", MaxURL)
	case h.Format == "" && slices.Contains(slackHosts, strings.ToLower(u.Hostname())):
		h.Format = slack
	case h.Format == "" || h.Format == generic:
		h.Format = generic
		to.Secret = newSecret()
	case h.Format != slack:
		return h, to, ledger.Invalid("a webhook's format is %s or %s", generic, slack)
	}
	h.Subscription, err = r.Normalize()
	return h, to, err
}

// Add stores a webhook, and returns the secret that a generic one's requests are signed with.
func (b Book) Add(ctx context.Context, r Request) (_ Hook, secret string, _ error) {
	h, to, err := r.check()
	if err != nil {
		return h, "", err
	}
	if _, err := alerts.Subscribe(ctx, b.Store, h.Subscription); err != nil {
		return h, "", err
	}
	if err := b.files(h).saveReceiver(to); err != nil {
		return h, "", err
	}
	// An entry may commit even though its caller has gone, and must not then lose its file.
	err = b.Store.Update(context.WithoutCancel(ctx), func(tx *statecore.Tx) error {
		all, err := hooks.List(tx.View, "")
		switch {
		case err != nil:
			return err
		case slices.ContainsFunc(all, func(other table.Record[Hook]) bool { return other.Key == h.Name }):
			return ledger.Conflict("there is already a webhook %s; remove it first, or choose another name", h.Name)
		case len(all) >= maxHooks:
			return ledger.Invalid("a node has at most %d webhooks; remove one first", maxHooks)
		case !r.Replay && h.After == 0:
			if h.After, err = tx.Ledger().Head(statecore.NodeNamespace); err != nil {
				return err
			}
		}
		return hooks.Set(tx, h.Name, h)
	})
	if err != nil {
		return h, "", errors.Join(err, b.files(h).remove())
	}
	return h, to.Secret, nil
}

func (b Book) Find(ctx context.Context, name string) (Hook, error) {
	return statecore.Read(ctx, b.Store, func(v statecore.View) (Hook, error) {
		h, found, err := hooks.Get(v, strings.ToLower(name))
		if !found && err == nil {
			err = fmt.Errorf("a webhook of that name: %w; see thymus webhook list", statecore.ErrNotFound)
		}
		return h, err
	})
}

// Remove forgets a webhook, and returns how it stood.
func (b Book) Remove(ctx context.Context, name string) (Status, error) {
	h, err := b.Find(ctx, name)
	if err != nil {
		return Status{}, err
	}
	s, err := b.status(ctx, h)
	if err != nil {
		return s, err
	}
	if err := b.Store.Update(ctx, func(tx *statecore.Tx) error { return hooks.Remove(tx, h.Name) }); err != nil {
		return s, err
	}
	return s, b.files(h).remove()
}

func (b Book) all(ctx context.Context) ([]table.Record[Hook], error) {
	return statecore.Read(ctx, b.Store, func(v statecore.View) ([]table.Record[Hook], error) { return hooks.List(v, "") })
}

// A Status is how a webhook stands. Its cursor is the last alert that was taken.
type Status struct {
	Hook
	Host    string `json:"host"`
	Waiting int    `json:"waiting"`
	health
}

type health struct {
	Delivered    time.Time `json:"delivered,omitzero"`
	Failures     int       `json:"failures,omitempty"`
	FailingSince time.Time `json:"failing_since,omitzero"`
	Error        string    `json:"error,omitempty"`
	// Gone is set once the receiver has answered 410, after which it is sent nothing.
	Gone bool `json:"gone,omitempty"`
}

// List returns how each webhook stands, in the order that they were added.
func (b Book) List(ctx context.Context) ([]Status, error) {
	all, err := b.all(ctx)
	statuses := make([]Status, len(all))
	for i := 0; i < len(all) && err == nil; i++ {
		statuses[i], err = b.status(ctx, all[i].Value)
	}
	return statuses, err
}

func (b Book) status(ctx context.Context, h Hook) (Status, error) {
	p, feed, progressErr := b.resume(ctx, h)
	to, err := b.files(h).receiver()
	s := Status{Hook: h, health: p.health}
	if u, err := url.Parse(to.URL); err == nil {
		s.Host = u.Host
	}
	s.After = p.After
	if err != nil {
		s.Error = err.Error()
	} else if progressErr != nil {
		s.Error = progressErr.Error()
	}
	for feed != nil {
		page, err := feed.Next(ctx)
		s.Waiting += len(page)
		if len(page) == 0 || err != nil {
			return s, err
		}
	}
	return s, nil
}

// resume returns how far a webhook has come, and the alerts after that. Progress
// that is lost, or is ahead of a ledger that was restored, starts over: an alert
// sent twice is better than one never sent.
func (b Book) resume(ctx context.Context, h Hook) (progress, *alerts.Feed, error) {
	p, err := b.files(h).progress()
	head, headErr := statecore.Read(ctx, b.Store, func(v statecore.View) (int64, error) { return v.Ledger().Head(statecore.NodeNamespace) })
	if headErr != nil {
		return p, nil, headErr
	}
	if errors.Is(err, errNewer) || errors.Is(err, statecore.ErrUnavailable) {
		return p, nil, err
	}
	if err != nil || p.After < h.After || max(p.After, p.Sending) > head {
		p = progress{After: h.After}
	}
	h.After = p.After
	feed, err := alerts.Subscribe(ctx, b.Store, h.Subscription)
	return p, feed, err
}

const fileVersion = 1

var errNewer = errors.New("it is from a newer release of Thymus; upgrade")

// A receiver is where a webhook's requests go, and what they are signed with.
type receiver struct {
	Version int    `json:"version"`
	URL     string `json:"url"`
	Secret  string `json:"secret,omitempty"`
}

// progress is kept beside the ledger, so that a dead receiver does not fill it.
type progress struct {
	Version int `json:"version"`
	// After is the last alert that was taken. Sending is the last of the message
	// under way, which has the same alerts and id on every try.
	After   int64 `json:"after"`
	Sending int64 `json:"sending,omitempty"`
	health
}

// files are one webhook's, which only their owner can read.
type files struct {
	all disk.Files
	id  string
}

func (f files) name(kind string) string { return datadir.Webhooks + "/" + f.id + kind }

const receiverFile, progressFile = ".receiver", ".progress"

func (f files) receiver() (r receiver, _ error) {
	err := f.read(receiverFile, &r, &r.Version)
	if errors.Is(err, errNewer) || errors.Is(err, statecore.ErrUnavailable) {
		return r, err
	}
	if err != nil {
		return r, errors.New("the file with its URL is missing or damaged; remove the webhook and add it again")
	}
	return r, nil
}

func (f files) progress() (p progress, _ error) {
	err := f.read(progressFile, &p, &p.Version)
	return p, err
}

func (f files) saveReceiver(r receiver) error {
	r.Version = fileVersion
	return f.save(receiverFile, r)
}

func (f files) saveProgress(p progress) error {
	p.Version = fileVersion
	return f.save(progressFile, p)
}

func (f files) read(kind string, into any, version *int) error {
	data, err := f.all.Read(f.name(kind))
	if err == nil {
		err = json.Unmarshal(textfile.Decode(data), into)
	}
	if *version > fileVersion {
		return fmt.Errorf("%s: %w", f.name(kind), errNewer)
	}
	return err
}

func (f files) save(kind string, v any) error { return disk.WriteJSON(f.all, f.name(kind), v) }

func (f files) remove() error { return f.all.Remove(f.name(receiverFile), f.name(progressFile)) }
