package thymus

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"math"
	"net/url"
	"strconv"
	"time"
)

const page = 500

// An Object is one version of a piece of state.
type Object struct {
	ID         string            `json:"id"`
	Type       string            `json:"type"`
	Body       json.RawMessage   `json:"body"`
	Tags       map[string]string `json:"tags"`
	TTLSeconds uint64            `json:"ttl_seconds"` // zero is forever
	Commit     string            `json:"commit"`
	Seq        int64             `json:"commit_seq"`
	Time       time.Time         `json:"ts"`
}

// An Assumption is state that was read and is relied on. With no IDs it is the whole namespace.
type Assumption struct {
	IDs  []string `json:"ids"`
	Hash string   `json:"hash"`
}

// Unchanged assumes that this is still the current version.
func (o Object) Unchanged() Assumption { return Assumption{[]string{o.ID}, o.Commit} }

// Absent assumes that there is no such object.
func Absent(id string) Assumption { return Assumption{[]string{id}, "absent"} }

// Get returns an object, or [ErrNotFound].
func (c *Client) Get(ctx context.Context, id string) (o Object, err error) {
	err = c.send(ctx, request{path: c.base + "/objects/" + segment(id)}, &o)
	return o, err
}

// State returns the state of some objects, or of the namespace, to assume later. Take it before reading them.
func (c *Client) State(ctx context.Context, ids ...string) (a Assumption, err error) {
	err = c.send(ctx, request{path: c.base + "/state?" + url.Values{"id": ids}.Encode()}, &a)
	return a, err
}

// A Filter selects objects by tags, and by values at JSONPaths such as $.status.
type Filter struct {
	Tags   map[string]string
	Equals map[string]any
}

// Query yields the objects that a filter selects, in order of id. It ends after an error.
func (c *Client) Query(ctx context.Context, f Filter) iter.Seq2[Object, error] {
	return func(yield func(Object, error) bool) {
		body := map[string]any{"tags": f.Tags, "jsonpath": map[string]any{"equals": f.Equals}, "limit": page}
		for body["cursor"] != "" {
			var objects []Object
			header, err := c.exchange(ctx, request{path: c.base + "/query", body: body}, &objects)
			if err != nil {
				yield(Object{}, err)
				return
			}
			for _, o := range objects {
				if !yield(o, nil) {
					return
				}
			}
			body["cursor"] = header.Get("Thymus-Cursor")
		}
	}
}

const updateTries = 10

// A Write is a [Put] or a [Delete].
type Write interface{ fields() map[string]any }

// A Put replaces an object.
type Put struct {
	Type, ID string
	Body     any
	Tags     map[string]string
	TTL      time.Duration // rounded up to seconds; zero is forever
}

func (p Put) fields() map[string]any {
	fields := map[string]any{"op": "put", "type": p.Type, "id": p.ID, "body": p.Body, "tags": p.Tags}
	if p.TTL != 0 {
		fields["ttl_seconds"] = seconds(p.TTL)
	}
	return fields
}

func seconds(d time.Duration) int64 { return int64(math.Ceil(d.Seconds())) }

// A Delete removes an object, and keeps its history.
type Delete struct{ ID string }

func (d Delete) fields() map[string]any { return map[string]any{"op": "delete", "id": d.ID} }

// A Condition of a write is an [Assumption] or a [Lease], and is checked in the same atomic step.
type Condition interface{ addTo(*transaction) error }

type transaction struct {
	Writes  []map[string]any `json:"writes"`
	Assume  []Assumption     `json:"assume,omitempty"`
	headers map[string]string
}

func (a Assumption) addTo(t *transaction) error {
	t.Assume = append(t.Assume, a)
	return nil
}

func (l Lease) addTo(t *transaction) error {
	if _, fenced := t.headers["If-Resource"]; fenced {
		return errors.New("thymus: a write can depend on one lease only")
	}
	t.headers["If-Resource"], t.headers["If-Fence"] = l.Key, strconv.FormatInt(l.Token, 10)
	return nil
}

// Put is [Client.Commit] for one put.
func (c *Client) Put(ctx context.Context, p Put, conditions ...Condition) (Object, error) {
	objects, err := c.Commit(ctx, []Write{p}, conditions...)
	if err != nil {
		return Object{}, err
	}
	return objects[0], nil
}

// Delete is [Client.Commit] for one delete.
func (c *Client) Delete(ctx context.Context, id string, conditions ...Condition) error {
	_, err := c.Commit(ctx, []Write{Delete{id}}, conditions...)
	return err
}

// Commit makes all of the writes or none, exactly once. It returns an object
// for each, which is zero for a delete. A refusal is a [StaleError], an
// [InvariantError], a [DeniedError] or [ErrConflict].
func (c *Client) Commit(ctx context.Context, writes []Write, conditions ...Condition) ([]Object, error) {
	t := &transaction{headers: map[string]string{"Idempotency-Key": rand.Text(), "Thymus-Run": c.RunName(ctx)}}
	for _, w := range writes {
		t.Writes = append(t.Writes, w.fields())
	}
	for _, condition := range conditions {
		if err := condition.addTo(t); err != nil {
			return nil, err
		}
	}
	r := request{path: c.base + "/transactions", body: t, headers: t.headers}
	var answer struct{ Objects []Object }
	err := c.send(ctx, r, &answer)
	var held *DeniedError
	if errors.As(err, &held) && held.Action == Ask && len(writes) == 1 {
		// Approval makes the write, and its key then fetches the answer.
		if _, err = c.awaitApproval(ctx, held.Decision); err == nil {
			err = c.send(ctx, r, &answer)
		}
	}
	if err == nil && len(answer.Objects) != len(writes) {
		err = fmt.Errorf("thymus: %s did not answer for each write; is it a Thymus node?", c.address())
	}
	return answer.Objects, err
}

// Update changes an object's body, starting again if another writer gets in
// first. A missing object starts from the zero Body.
func Update[Body any](ctx context.Context, c *Client, objectType, id string, change func(*Body) error) (Object, error) {
	for failures := 0; ; failures++ {
		var body Body
		assumed := Absent(id)
		old, err := c.Get(ctx, id)
		if err == nil {
			assumed = old.Unchanged()
			err = c.decode(old.Body, &body)
		}
		if err = ignore(ErrNotFound, err); err != nil {
			return Object{}, err
		}
		if err := change(&body); err != nil {
			return Object{}, err
		}
		ttl := time.Duration(min(old.TTLSeconds, math.MaxUint32)) * time.Second
		o, err := c.Put(ctx, Put{Type: objectType, ID: id, Body: body, Tags: old.Tags, TTL: ttl}, assumed)
		var stale *StaleError
		if !errors.As(err, &stale) || failures+1 == updateTries {
			return o, err
		}
		if err := backOff(ctx, 10*time.Millisecond, failures); err != nil {
			return Object{}, err
		}
	}
}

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

// An Invariant is what must be true of one field of every put.
type Invariant struct {
	Field    string   `json:"field"` // such as body.status or tags.team
	Required bool     `json:"required,omitempty"`
	Type     string   `json:"type,omitempty"` // string, number, boolean, array or object
	Eq       any      `json:"eq,omitempty"`
	OneOf    []any    `json:"one_of,omitempty"`
	GTE      *float64 `json:"gte,omitempty"`
	LTE      *float64 `json:"lte,omitempty"`
	GT       *float64 `json:"gt,omitempty"`
	LT       *float64 `json:"lt,omitempty"`
	Regex    string   `json:"regex,omitempty"`
}

type invariantSpec struct {
	Rules []Invariant `json:"rules"`
}

// SetInvariants replaces the namespace's invariants.
func (c *Client) SetInvariants(ctx context.Context, invariants ...Invariant) error {
	return c.send(ctx, request{path: c.admin + "/invariants", body: invariantSpec{append([]Invariant{}, invariants...)}}, nil)
}

// Invariants returns them.
func (c *Client) Invariants(ctx context.Context) ([]Invariant, error) {
	var spec invariantSpec
	err := c.send(ctx, request{path: c.admin + "/invariants"}, &spec)
	return spec.Rules, ignore(ErrNotFound, err)
}
