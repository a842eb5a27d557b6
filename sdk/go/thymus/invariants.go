package thymus

import "context"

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
