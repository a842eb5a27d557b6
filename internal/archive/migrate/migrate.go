// Package migrate reads what an AgentState server leaves behind, a data
// directory or a dump, as changes that can be restored in order.
package migrate

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/ledger"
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
	Cause   *ledger.Cause     `json:"cause,omitempty"`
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

// A version is a change, with the hashes that AgentState gave it.
type version struct {
	Change
	Commit     string `json:"commit"`
	PrevCommit string `json:"prev_commit"`
}

func parseVersion(data []byte) (v version, _ error) {
	if _, err := jsonv.Decode(data); err != nil {
		return v, err
	}
	if err := jsonv.Unmarshal(data, &v); err != nil {
		return v, err
	}
	if v.Namespace == "" || v.Body == nil || v.Time.IsZero() || v.Delete {
		return v, errors.New(`an AgentState object has "ns", "id", "type", "body" and "ts"`)
	}
	v.Time = v.Time.UTC()
	return v, nil
}

func (v version) same(other version) bool {
	sameContent := v.Commit == other.Commit && (v.Commit != "" || slices.Equal(v.Body, other.Body))
	return !v.Delete && !other.Delete && v.Time.Equal(other.Time) && sameContent
}

type objectKey struct{ ns, id string }

// A history is what the log and the snapshots say of one object.
type history struct {
	logged, snapped []version
	recent          bool // the newest snapshot has it
}

func (r *reader) history(c Change) *history {
	key := objectKey{c.Namespace, c.ID}
	if r.objects[key] == nil {
		r.objects[key] = &history{}
	}
	return r.objects[key]
}

func (h *history) snapshot(v version, newest bool) {
	h.recent = h.recent || newest
	if !slices.ContainsFunc(h.snapped, v.same) {
		h.snapped = append(h.snapped, v)
	}
}

func (h *history) log(v version) {
	// Simultaneous puts can reach the log in the wrong order.
	at := len(h.logged)
	for i := at - 1; i >= 0 && !v.Delete && h.logged[i].Time.After(v.Time); i-- {
		if v.Commit != "" && h.logged[i].PrevCommit == v.Commit {
			at = i
		}
	}
	h.logged = slices.Insert(h.logged, at, v)
}

// merged places the versions that only snapshots have among those of the log.
func (h *history) merged() []version {
	all := h.logged
	for _, v := range h.snapped {
		if slices.ContainsFunc(h.logged, v.same) {
			continue
		}
		at := slices.IndexFunc(all, func(later version) bool {
			// The log has only the second of a delete.
			return later.Time.After(v.Time) || later.Delete && later.Time.Unix() == v.Time.Unix()
		})
		if at < 0 {
			at = len(all)
		}
		all = slices.Insert(slices.Clip(all), at, v)
	}
	return all
}

// finish puts every object's changes in one order.
func (r *reader) finish() *Source {
	for _, h := range r.objects {
		if len(h.logged) == 0 && !h.recent {
			r.Left.Superseded++
			continue
		}
		var last time.Time
		for _, v := range h.merged() {
			if !v.Time.After(last) {
				v.Time = last.Add(time.Nanosecond)
				if !v.Delete {
					r.Retimed++
				}
			}
			last = v.Time
			r.Changes = append(r.Changes, v.Change)
		}
	}
	slices.SortFunc(r.Changes, func(a, b Change) int {
		return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.ID, b.ID))
	})
	source := r.Source // a copy, so that the histories can be freed
	return &source
}
