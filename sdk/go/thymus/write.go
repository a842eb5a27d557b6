package thymus

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"
)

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
		err = fmt.Errorf("thymus: %s did not answer for each write; is it a Thymus node?", c.config.URL)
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
