package bundle

import (
	"slices"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/term"
)

// Limits on a diff's list of changes, whose paths repeat their parents' keys.
const (
	maxChanges = 10_000
	maxPathKey = 200 // characters
)

// A Difference is what changed from one bundle to another. Added means only on the right.
type Difference struct {
	Left                   Side     `json:"left"`
	Right                  Side     `json:"right"`
	StatusChanged          bool     `json:"statusChanged"`
	CheckpointCountChanged bool     `json:"checkpointCountChanged"`
	MessageCountChanged    bool     `json:"messageCountChanged"`
	ToolCallCountChanged   bool     `json:"toolCallCountChanged"`
	StateKeysAdded         []string `json:"stateKeysAdded"`
	StateKeysRemoved       []string `json:"stateKeysRemoved"`
	MemoryLayersAdded      []string `json:"memoryLayersAdded"`
	MemoryLayersRemoved    []string `json:"memoryLayersRemoved"`

	// Changes has the first 10,000 values that differ, and ChangeCount counts them all.
	Changes     []Change `json:"changes"`
	ChangeCount int      `json:"changeCount"`
}

type Side struct {
	RunID  any `json:"runId"`
	Status any `json:"status"`
}

// A Change is one value that differs. Arrays are compared by position.
type Change struct {
	Path  string `json:"path"`
	Kind  string `json:"kind"` // "added", "removed" or "changed"
	Left  any    `json:"left"`
	Right any    `json:"right"`
}

// Diff compares the parts of two bundles, but for their seals.
func Diff(left, right *Bundle) Difference {
	l, r := left.Summary(), right.Summary()
	leftKeys, rightKeys := left.keys("run", "state"), right.keys("run", "state")
	d := Difference{
		Left: Side{l.RunID, l.Status}, Right: Side{r.RunID, r.Status},
		StatusChanged:          !jsonv.Equal(l.Status, r.Status),
		CheckpointCountChanged: l.CheckpointCount != r.CheckpointCount,
		MessageCountChanged:    l.MessageCount != r.MessageCount,
		ToolCallCountChanged:   l.ToolCallCount != r.ToolCallCount,
		StateKeysAdded:         without(rightKeys, leftKeys), StateKeysRemoved: without(leftKeys, rightKeys),
		MemoryLayersAdded: without(right.layers, left.layers), MemoryLayersRemoved: without(left.layers, right.layers),
		Changes: []Change{},
	}
	jsonv.Diff(left.content(), right.content(), d.note)
	return d
}

func without(keys, others []string) []string {
	unwanted := names(others)
	return slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return unwanted[key] })
}

func (d *Difference) note(c jsonv.Change) {
	d.ChangeCount++
	if d.ChangeCount > maxChanges {
		return
	}
	path := slices.Clone(c.Path)
	for i, step := range path {
		if key, ok := step.(string); ok {
			path[i] = term.Clip(key, maxPathKey)
		}
	}
	kind := "changed"
	if c.Added {
		kind = "added"
	} else if c.Removed {
		kind = "removed"
	}
	d.Changes = append(d.Changes, Change{path.String(), kind, c.Old, c.New})
}
