package thymus

import (
	"cmp"
	"context"
	"crypto/rand"
	"time"
)

// A Lease is a hold on a key. It can run out unnoticed, so make it a
// [Condition] of the writes that depend on it.
type Lease struct {
	Key     string    `json:"key"`
	Owner   string    `json:"owner"`
	Token   int64     `json:"token"`
	Expires time.Time `json:"expires_at"`
}

// Acquire takes a key, or fails with [ErrConflict] if another owner holds it.
// An empty owner is a new one.
func (c *Client) Acquire(ctx context.Context, key, owner string, ttl time.Duration) (Lease, error) {
	return c.grant(ctx, "acquire", Lease{Key: key, Owner: cmp.Or(owner, rand.Text())}, ttl)
}

// Renew extends a lease.
func (c *Client) Renew(ctx context.Context, l Lease, ttl time.Duration) (Lease, error) {
	return c.grant(ctx, "renew", l, ttl)
}

func (c *Client) grant(ctx context.Context, verb string, l Lease, ttl time.Duration) (Lease, error) {
	body := map[string]any{"key": l.Key, "owner": l.Owner, "token": l.Token, "ttl": seconds(ttl)}
	err := c.send(ctx, request{path: c.base + "/lease/" + verb, body: body}, &l)
	if err == nil {
		c.work.hold(l)
	}
	return l, err
}

// Release gives a key up. One that is no longer held is left as it is.
func (c *Client) Release(ctx context.Context, l Lease) error {
	err := ignore(ErrConflict, c.send(ctx, request{path: c.base + "/lease/release", body: l}, nil))
	if err == nil {
		c.work.drop(l)
	}
	return err
}
