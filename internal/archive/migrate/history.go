package migrate

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/thymus-network/thymus/internal/base/jsonv"
)

// A version is a change, with the hashes that AgentState gave it.
type version struct {
	Change
	Commit     string `json:"commit"`
	PrevCommit string `json:"prev_commit"`
}

// parseVersion reads an object as AgentState writes it in JSON.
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
