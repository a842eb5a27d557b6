package rules

import (
	"reflect"
	"time"

	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules/internal/dialect"
)

// A Rehearsal has what some rules made of an event before its turn came. Judging takes
// a rule's result from it only if nothing that the rule read can have changed since, so
// a decision is the same with any rehearsal or none. It serves one goroutine at a time.
type Rehearsal struct {
	set     *Set
	version Version
	time    time.Time
	run     string
	// seen also has what was parsed and loaded, for the rules that are evaluated again.
	seen *past
	// results are in the order of [Set.concerned].
	results []rehearsed
}

type rehearsed struct {
	dialect.Result
	readRun, readWorld bool
}

// Rehearse evaluates the rules on an event whose time and place are not settled yet, and
// whose run may go on meanwhile. It returns nil if none concerns it. See [Outline.Trail].
func (s *Set) Rehearse(e event.Event, t *Trail) *Rehearsal {
	positions := s.concerned(e.Op, e.Subject())
	if len(positions) == 0 {
		return nil
	}
	seen := newPast(e, t, noWorld{}, s.aliases)
	r := &Rehearsal{set: s, version: t.run().Version(), time: e.Time, run: e.Run, seen: seen}
	r.results = make([]rehearsed, len(positions))
	for nth, i := range positions {
		seen.readRun, seen.readWorld = false, false
		result := seen.evaluate(s.programs[i], nil)
		r.results[nth] = rehearsed{result, seen.readRun, seen.readWorld}
	}
	return r
}

// noWorld lets a rule go on, so that what it parses next is at hand later. Its result is not used.
type noWorld struct{}

func (noWorld) Object(*event.Event, string, string) (any, error) { return nil, nil }

func (noWorld) Calls(*event.Event, Key, time.Time) ([]*event.Event, error) { return nil, nil }

// resume returns what the rules are to see of an event, and a function that
// gives the rehearsed result of the nth that concerns it, if that still holds.
func (r *Rehearsal) resume(s *Set, allowed []Objection, e event.Event, t *Trail, w World) (*past, func(nth int) (dialect.Result, bool)) {
	if r == nil || r.set.aliases != s.aliases || !reflect.DeepEqual(unplaced(r.seen.now), unplaced(e)) {
		return newPast(e, t, w, s.aliases), func(int) (none dialect.Result, _ bool) { return none, false }
	}
	sameRun := r.version == t.run().Version()
	sameMoment := r.time.Equal(e.Time) && r.run == e.Run
	if !sameRun {
		r.seen.sketches = nil
	}
	r.seen.now, r.seen.trail, r.seen.world = beforeItsResult(e), t, w
	return r.seen, func(nth int) (none dialect.Result, _ bool) {
		if r.set != s {
			return none, false
		}
		was := r.results[nth]
		stale := was.readWorld || was.Timely && !sameMoment || was.readRun && (!sameRun || len(allowed) > 0)
		return was.Result, !stale
	}
}

// unplaced leaves out what the gate gives an event when its turn comes, and what no rule sees.
func unplaced(e event.Event) event.Event {
	e.Time, e.Run, e.Gate = time.Time{}, "", event.GateRecord{}
	return beforeItsResult(e)
}
