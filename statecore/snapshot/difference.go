package snapshot

import (
	"encoding/json"
	"maps"

	"github.com/thymus-network/thymus/internal/base/jsonv"
)

// A Difference is what takes one state to another.
type Difference struct {
	Added   int `json:"added"`
	Changed int `json:"changed"`
	Removed int `json:"removed"`
	// Erased and Expired count a snapshot's objects that are left out, as they cannot come back.
	Erased  int `json:"erased"`
	Expired int `json:"expired"`
	// Objects has the first of those that differ, in order of id.
	Objects []Change `json:"objects"`
	// Handovers names the agents whose hand-over differs.
	Handovers []string `json:"handovers"`
}

func (d *Difference) None() bool { return d.Added+d.Changed+d.Removed+len(d.Handovers) == 0 }

// A Change is one object that is added, changed or removed.
type Change struct {
	ID     string  `json:"id"`
	Change string  `json:"change"`
	Fields []Field `json:"fields,omitempty"`
}

// A Field is a value that differs. A side on which it is absent is left out.
type Field struct {
	Path string          `json:"path"`
	From json.RawMessage `json:"from,omitempty"`
	To   json.RawMessage `json:"to,omitempty"`
}

// How much of a difference is listed.
const (
	maxChanges = 1000
	maxFields  = 100
)

// Add counts an object, given on each side by what decodes it, or by nil where it is absent.
func (d *Difference) Add(id string, from, to func() any) {
	c := Change{ID: id}
	switch {
	case from == nil:
		c.Change = "added"
		d.Added++
	case to == nil:
		c.Change = "removed"
		d.Removed++
	default:
		c.Change = "changed"
		d.Changed++
	}
	if len(d.Objects) < maxChanges {
		if from != nil && to != nil {
			c.compare(nil, new(from()), new(to()))
		}
		d.Objects = append(d.Objects, c)
	}
}

func (c *Change) compare(path jsonv.Path, from, to *any) {
	if from != nil && to != nil {
		a, aIsObject := (*from).(map[string]any)
		b, bIsObject := (*to).(map[string]any)
		if aIsObject && bIsObject {
			both := maps.Clone(a)
			maps.Copy(both, b)
			for _, key := range jsonv.Keys(both) {
				c.compare(append(path, key), member(a, key), member(b, key))
			}
			return
		}
		if jsonv.Equal(*from, *to) {
			return
		}
	}
	if len(c.Fields) < maxFields {
		c.Fields = append(c.Fields, Field{path.String(), encoded(from), encoded(to)})
	}
}

func encoded(v *any) json.RawMessage {
	if v == nil {
		return nil
	}
	return jsonv.Encode(*v)
}

func member(object map[string]any, key string) *any {
	if value, found := object[key]; found {
		return &value
	}
	return nil
}

type Restored struct {
	Snapshot  string `json:"snapshot"`
	Namespace string `json:"ns"`
	DryRun    bool   `json:"dry_run"`
	Difference
	// Undo is the snapshot of the state that was replaced.
	Undo string `json:"undo,omitempty"`
}

// Contents is a snapshot, with what it holds.
type Contents struct {
	Info
	// Held has the objects, each with its id, and the number of the entry that wrote it.
	Held   []map[string]any `json:"held"`
	Erased int              `json:"erased"`
	Handed *Handover        `json:"handed_over,omitempty"`
}
