package rules

import (
	"cmp"
	"maps"
	"slices"

	"github.com/thymus-network/thymus/statecore/event"
)

// A Trail is what has happened in one run so far. The zero Trail is an empty run, and
// holds the events that are recorded in it. It is not safe for concurrent use.
type Trail struct {
	outline *Outline
	// archive has the events, if the trail does not hold them.
	archive   Archive
	rehearsal *Rehearsal
}

// An Archive has the events of an [Outline], by their entries. What it returns is not changed.
//
// After an error of its own, whatever was made of the trail is void. The archive's owner must see to that.
type Archive interface {
	// Decisions returns those on some events. It may leave out the events' results and errors.
	Decisions(seqs ...int64) ([]*Decision, error)
	// Outcome returns an event that has the result and the error in an entry.
	Outcome(seq int64) (*event.Event, error)
}

// Trail returns one that reads an event from an archive only when a rule looks
// into it, and likewise its result. The rehearsal may be nil.
func (o *Outline) Trail(from Archive, r *Rehearsal) *Trail { return &Trail{o, from, r} }

func (t *Trail) run() *Outline {
	if t.outline == nil {
		t.outline = new(Outline)
	}
	return t.outline
}

// Record adds an event as it was sent, and what was decided about it. It
// returns the trail's own copy, into which a late result will be written; for a
// result or a retry that is the earlier call's, or nil if there is none.
func (t *Trail) Record(sent event.Event, d Decision) *event.Event { return t.run().add(&sent, d, true) }

// decisionOn returns the one that an open call has had.
func (t *Trail) decisionOn(call *openCall) (d Decision, ok bool) {
	if call.decision != nil {
		return *call.decision, true
	}
	found, err := t.archive.Decisions(call.seq)
	if err != nil {
		return d, false
	}
	return *found[0], true
}

func (t *Trail) retried(e *event.Event) (Decision, bool) {
	first := t.run().firstTry(e)
	if first == nil {
		return Decision{}, false
	}
	d, ok := t.decisionOn(first)
	d.Hits, d.Retry = nil, true
	return d, ok
}

// Unanswered returns a node's calls of a tool that have no result, stopped ones too, oldest first.
func (t *Trail) Unanswered(tool string) []event.Event {
	o := t.run()
	o.mu.Lock()
	open := slices.Collect(maps.Values(o.bySeq))
	o.mu.Unlock()
	slices.SortFunc(open, func(a, b *openCall) int { return cmp.Compare(a.seq, b.seq) })
	return t.callsOf(tool, open)
}

// UnansweredWithID returns those of them that have a call id, and reads no other.
func (t *Trail) UnansweredWithID(tool, callID string) []event.Event {
	o := t.run()
	o.mu.Lock()
	open := slices.Clone(o.open[callID])
	o.mu.Unlock()
	return t.callsOf(tool, open)
}

func (t *Trail) callsOf(tool string, open []*openCall) (calls []event.Event) {
	for _, call := range open {
		if call.tool != tool {
			continue
		}
		if d, ok := t.decisionOn(call); ok {
			d.Event.Gate.Stopped = call.stopped
			calls = append(calls, d.Event)
		}
	}
	return calls
}

// Recently reports whether any of the last n events that were let through passes a test, which must not read their results.
func (t *Trail) Recently(n int, test func(*event.Event) bool) bool {
	return t.search(n, func(step) bool { return true }, func(s *sketch) bool { return test(&s.Event) })
}

// RecentlyWithID is [Trail.Recently] for the events that have a call id, and reads hardly any other.
func (t *Trail) RecentlyWithID(n int, callID string, test func(*event.Event) bool) bool {
	hash := hashID(callID)
	mayHaveID := func(s step) bool { return s.idHash == hash }
	return t.search(n, mayHaveID, func(s *sketch) bool { return s.CallID == callID && test(&s.Event) })
}

// RecentlyWithResults is [Trail.Recently] for a test that reads results too.
// It passes over the events that have not changed since a version of this run, if it is given one.
func (t *Trail) RecentlyWithResults(n int, since Version, test func(*event.Event) bool) bool {
	changed := func(s step) bool { return since.of != t.outline || max(s.seq, s.outcome) > since.last }
	return t.search(n, changed, func(s *sketch) bool {
		t.loadResult(s)
		return test(&s.Event)
	})
}

// loadedAtOnce bounds the events that a pass over a run has in memory.
const loadedAtOnce = 32

func (t *Trail) search(n int, wanted func(step) bool, test func(*sketch) bool) bool {
	o := t.run()
	var steps []step
	o.lockSteps()
	for _, s := range o.steps[max(len(o.steps)-n, 0):] {
		if wanted(s) {
			steps = append(steps, s)
		}
	}
	o.mu.Unlock()
	for some := range slices.Chunk(steps, loadedAtOnce) {
		sketches := make([]*sketch, len(some))
		for i, s := range some {
			sketches[i] = newSketch(s)
		}
		if !t.load(sketches...) {
			return false
		}
		if slices.ContainsFunc(sketches, test) {
			return true
		}
	}
	return false
}

// A sketch is one reader's copy of an event in an archive, which is filled in as far as it is needed.
// At first it has only its op, tool, role and status.
type sketch struct {
	event.Event
	step              step
	loaded, hasResult bool
}

func newSketch(of step) *sketch {
	if of.held != nil {
		return &sketch{Event: *of.held, loaded: true, hasResult: true}
	}
	k := of.kind.Value()
	s := &sketch{Event: event.Event{Op: k.op, Tool: k.tool, Role: k.role}, step: of, hasResult: of.outcome == 0}
	s.Gate.Seq = of.seq
	s.showStatus()
	return s
}

func (s *sketch) showStatus() {
	s.Result, s.Returned, s.Error = nil, s.step.outcome != 0, ""
	if s.step.failed {
		s.Error = "not loaded"
	}
}

// load fills in all but the results of calls that succeeded, and reports whether it could.
func (t *Trail) load(sketches ...*sketch) bool {
	var seqs []int64
	for _, s := range sketches {
		if !s.loaded {
			seqs = append(seqs, s.step.seq)
		}
	}
	if len(seqs) == 0 {
		return true
	}
	found, err := t.archive.Decisions(seqs...)
	if err != nil {
		return false
	}
	for _, s := range sketches {
		if s.loaded {
			continue
		}
		s.Event, s.loaded = found[0].Event, true
		found = found[1:]
		s.showStatus()
		if s.step.failed {
			t.loadResult(s)
		}
	}
	return true
}

// loadResult is for a sketch that has been loaded.
func (t *Trail) loadResult(s *sketch) {
	if s.hasResult {
		return
	}
	if outcome, err := t.archive.Outcome(s.step.outcome); err == nil {
		setOutcome(&s.Event, outcome)
		s.hasResult = true
	}
}
