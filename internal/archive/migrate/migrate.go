// Package migrate reads what an AgentState server leaves behind, a data
// directory or a dump, as changes that can be restored in order.
package migrate

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"time"
)

// maxRecord bounds a record of the log and a line of a dump, in bytes.
const maxRecord = 16 << 20

// A Change is a version of an object, or its removal.
type Change struct {
	Namespace string    `json:"ns"`
	ID        string    `json:"id"`
	Time      time.Time `json:"ts"`
	Delete    bool      `json:"delete,omitempty"`

	Type    string            `json:"type,omitempty"`
	Body    json.RawMessage   `json:"body,omitempty"`
	Tags    map[string]string `json:"tags,omitempty"`
	TTL     *uint64           `json:"ttl_seconds,omitempty"`
	Parents []string          `json:"parents,omitempty"`
	Cause   *Cause            `json:"cause,omitempty"`
}

// A Cause is the writer's own account of a version.
type Cause struct {
	Actor   string `json:"actor,omitempty"`
	Trigger string `json:"trigger,omitempty"`
	Note    string `json:"note,omitempty"`
}

// A Source is all that was read. AgentState holds its whole history in memory,
// and so does this, which lets damage be found before anything is written.
type Source struct {
	// Changes are oldest first, and no two of one object share a time.
	Changes []Change
	// Invariants has the last spec of each namespace.
	Invariants map[string]json.RawMessage
	Report
}

// A Report says what a source holds beside its changes and invariants.
type Report struct {
	Left Left `json:"left"`
	// Retimed counts versions whose time was moved to follow their predecessor's.
	Retimed int `json:"retimed"`
	// Torn are the last records of segments, cut short while being written.
	Torn []Flaw `json:"torn"`
	// Damaged are the places where something that was once stored cannot be read.
	Damaged []Flaw `json:"damaged"`
}

// Left counts what has no place in the changes.
type Left struct {
	Leases          int `json:"leases"`           // records
	IdempotencyKeys int `json:"idempotency_keys"` // records
	Claims          int `json:"claims"`           // records, with proofs and challenges
	// Superseded are objects that only a snapshot before the newest knows.
	// They may have been deleted in a trimmed part of the log.
	Superseded int `json:"old_snapshot_objects"`
}

// A Flaw is a part of a file that cannot be read.
type Flaw struct {
	File   string `json:"file"`
	Offset int64  `json:"offset"`         // in a compressed file, within its text
	Line   int    `json:"line,omitempty"` // in a dump or a snapshot
	Reason string `json:"reason"`
}

func (f Flaw) String() string {
	if f.Line > 0 {
		return fmt.Sprintf("%s, line %d: %s", f.File, f.Line, f.Reason)
	}
	return fmt.Sprintf("%s, offset %d: %s", f.File, f.Offset, f.Reason)
}

// Read reads a data directory, a dump or one snapshot. It reads on past what is
// torn or damaged, and lists that in the report.
func Read(ctx context.Context, path string) (*Source, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	r := newReader()
	if info.IsDir() {
		err = r.directory(ctx, path)
	} else {
		err = r.dump(ctx, path, func(v version) { r.history(v.Change).snapshot(v, true) })
	}
	if err != nil {
		return nil, err
	}
	return r.finish(), nil
}

// A reader gathers a source, object by object.
type reader struct {
	Source
	objects map[objectKey]*history
}

func newReader() *reader {
	return &reader{
		Source:  Source{Invariants: map[string]json.RawMessage{}, Report: Report{Torn: []Flaw{}, Damaged: []Flaw{}}},
		objects: map[objectKey]*history{},
	}
}
