package thymus

import (
	"context"
	"encoding/json"
	"iter"
	"net/url"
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
