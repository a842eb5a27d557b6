package table

import (
	"encoding/json"
	"fmt"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/actor"
	"github.com/thymus-network/thymus/statecore/internal/ledger"
)

// Namespace has the entries of all tables and logs.
const Namespace = "@node"

// AboutRun starts the name of a table whose values are notes on one run, which they
// name under "ns" and "run". They may be erased while they stand, and go with their run.
const AboutRun = "run/"

// ChangeKind is the kind of an entry whose payload is a [Change].
const ChangeKind = "record"

// A Change sets a record, or deletes it if it has no value.
type Change struct {
	Kind  string          `json:"kind"`
	Key   string          `json:"key"`
	Value json.RawMessage `json:"value,omitempty"`
}

// Row returns the columns after ns and seq of the row in records that follows from it.
func (c *Change) Row() []any {
	if c.Value == nil {
		return []any{c.Kind, c.Key, 1}
	}
	return []any{c.Kind, c.Key, 0}
}

// A Writer is a statecore.Tx, which embeds a [Pen].
type Writer interface {
	ledger.Reader
	write(kind string, payload any) (seq int64, _ error)
	change(*Change) error
}

// A Pen writes the entries of one transaction.
type Pen struct {
	tx *ledger.Tx
	by string
}

// NewPen returns a pen that writes in an actor's name.
func NewPen(tx *ledger.Tx, by string) Pen { return Pen{tx, by} }

//nolint:unused // called through Writer, which only another package's type completes
func (p Pen) write(kind string, payload any) (int64, error) {
	data, err := actor.Attribute(p.by, payload)
	if err != nil {
		return 0, err
	}
	entry, err := p.tx.Append(Namespace, kind, data)
	return entry.Seq, err
}

//nolint:unused // as above
func (p Pen) change(c *Change) error {
	seq, err := p.write(ChangeKind, c)
	if err != nil {
		return err
	}
	return p.tx.Insert("records", append([]any{Namespace, seq}, c.Row()...)...)
}

func valueIn[T any](seq int64, payload []byte) (T, error) {
	var p struct{ Value T }
	if err := jsonv.Unmarshal(payload, &p); err != nil {
		return p.Value, fmt.Errorf("entry %d of namespace %q is unreadable (%w); run thymus verify", seq, Namespace, err)
	}
	return p.Value, nil
}
