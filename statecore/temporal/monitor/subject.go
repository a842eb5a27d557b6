package monitor

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/internal/ltl"
)

const (
	// maxSlices is how many values of a property's By may be open in one run.
	maxSlices = 1000
	// maxClock leaves room to add any window.
	maxClock = 200 * 365 * 24 * time.Hour
	// savedVersion is the format of a stored subject.
	savedVersion = 1
)

// A subject is an object or a run that has something to remember. As stored it
// has only times, hashes and entry numbers, so an erasure need not touch it.
type subject struct {
	Version int      `json:"v"`
	Traces  []*trace `json:"traces"`
	// Clock is the latest time of its events, counted from Origin.
	Origin time.Time     `json:"origin,omitzero"`
	Clock  time.Duration `json:"clock,omitempty"`
	// Arrived is when the node had the event that last moved the clock.
	Arrived   time.Time `json:"arrived,omitzero"`
	Namespace string    `json:"ns"`
	Recorded  bool      `json:"-"` // it was imported, and so is over
	latest    int64
}

// A trace with no state has its verdict.
type trace struct {
	Slice  uint64    `json:"slice,omitempty"`
	State  ltl.State `json:"state,omitempty"`
	Length int64     `json:"length"`
	First  *ltl.Step `json:"first,omitempty"`
	Last   *ltl.Step `json:"last,omitempty"`
}

func (t *trace) close() { t.State, t.First, t.Last = nil, nil, nil }

func compareSubjects(a, b *subject) int {
	return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.latest, b.latest))
}

func (s *subject) observe(e *event.Happening) {
	s.Namespace, s.Recorded, s.latest = e.Namespace, !e.Gate.Live, e.Gate.Seq
	if s.Origin.IsZero() {
		s.Origin, s.Arrived = e.Time, e.Arrived
	}
	if clock := min(e.Time.Sub(s.Origin), maxClock); !e.Time.IsZero() && clock > s.Clock {
		s.Clock, s.Arrived = clock, e.Arrived
	}
}

// clockAt returns the subject's clock at a time by the node's.
func (s *subject) clockAt(now time.Time) time.Duration {
	if s.Recorded {
		return ltl.Forever
	}
	return s.Clock + min(max(now.Sub(s.Arrived), 0), ltl.Forever-maxClock)
}

var errTooManySlices = fmt.Errorf("one run has more than %d values of by to follow at once", maxSlices)

// trace returns the trace for a value of By, or nil if there is no room for another.
func (s *subject) trace(slice any, f *ltl.Formula) *trace {
	var id uint64
	if slice != nil {
		sum := hash(slice)
		id = binary.BigEndian.Uint64(sum[:])
	}
	if i := slices.IndexFunc(s.Traces, func(t *trace) bool { return t.Slice == id }); i >= 0 {
		return s.Traces[i]
	}
	if len(s.Traces) == maxSlices {
		return nil
	}
	t := &trace{Slice: id, State: f.Start()}
	s.Traces = append(s.Traces, t)
	return t
}

func (c *Checker) subject(key Key) (*subject, error) {
	s := c.subjects[key]
	if s != nil {
		return s, nil
	}
	s = &subject{Version: savedVersion}
	if c.Recall != nil {
		saved, err := c.Recall(key)
		if err != nil {
			return nil, err
		}
		if saved != nil && !c.restore(s, saved) {
			return nil, errors.New("its stored state is damaged, or from a newer release; remove it and add it again")
		}
	}
	c.subjects[key] = s
	return s, nil
}

func (c *Checker) restore(s *subject, saved []byte) bool {
	return json.Unmarshal(saved, s) == nil && s.Version == savedVersion && !slices.ContainsFunc(s.Traces, func(t *trace) bool {
		return t == nil || !c.formula.Fits(t.State) || len(t.State) > 0 && (t.First == nil || t.Last == nil)
	})
}

// Saved is the state of one object or run.
type Saved struct {
	Key   Key
	State []byte // nil if nothing need be kept
	// Due is when to call [Checker.Expire] on it, or zero for never.
	Due time.Time
	// Namespace and Last say where its latest event is, if the checker has had one.
	Namespace string
	Last      int64
}

func (c *Checker) Held() int { return len(c.subjects) }

// Save returns all that is in memory, for Recall to supply later.
func (c *Checker) Save() (all []Saved, err error) {
	for key, s := range c.subjects {
		saved := Saved{Key: key, Namespace: s.Namespace, Last: s.latest}
		if len(s.Traces) > 0 {
			if saved.State, err = json.Marshal(s); err != nil {
				return nil, err
			}
		}
		for _, t := range s.Traces {
			if _, clock := c.formula.Deadline(t.State); clock != ltl.Forever {
				if due := s.Arrived.Add(clock - s.Clock); saved.Due.IsZero() || due.Before(saved.Due) {
					saved.Due = due
				}
			}
		}
		all = append(all, saved)
	}
	return all, nil
}
