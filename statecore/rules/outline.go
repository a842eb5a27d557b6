package rules

import (
	"hash/maphash"
	"slices"
	"strings"
	"sync"
	"unique"

	"github.com/zeebo/blake3"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
)

// An Outline is a run without what its events carry: their order and kinds, and which calls are open.
// It takes some tens of bytes for each event. The zero Outline is an empty run. It is safe for concurrent use.
type Outline struct {
	mu sync.Mutex
	// version counts the events that were added, and last is the entry of the latest.
	version int
	last    int64
	steps   []step
	said    []int32                // the positions of the user's messages
	open    map[string][]*openCall // by call id, oldest first
	tries   map[tryKey]*openCall
	bySeq   map[int64]*openCall
	indexes map[string]*callIndex
	answers answers
	folded  foldedSteps // in place of the steps, while the run rests
}

// A step is an event that was let through. Only its outcome changes, so the rest may be read without the lock.
type step struct {
	seq  int64
	kind unique.Handle[kind]
	held *event.Event // nil if it is in an archive
	// outcome is the entry that has its result or error, or 0.
	outcome int64
	failed  bool
	idHash  uint16
}

type kind struct {
	op         event.Op
	tool, role string
}

var idSeed = maphash.MakeSeed()

func hashID(callID string) uint16 { return uint16(maphash.String(idSeed, callID)) }

// An openCall has no result yet.
type openCall struct {
	seq      int64
	id, tool string
	position int // among the steps, unless it was stopped
	stopped  bool
	try      tryKey
	question *question
	// These are nil if it is in an archive.
	held     *event.Event
	decision *Decision
}

// A tryKey is shared by the tries of one call: its id, tool and arguments.
type tryKey [32]byte

func tryKeyOf(call *event.Event) tryKey { return digest([]any{call.CallID, call.Tool, call.Args}) }

// digest is the same for values that are equal.
func digest(v any) [32]byte { return blake3.Sum256([]byte(jsonv.Key(v))) }

// Add is [Trail.Record] for an event that is in an [Archive], under its Gate.Seq. Nothing that it carries is kept.
func (o *Outline) Add(sent event.Event, d Decision) { o.add(&sent, d, false) }

// add returns the copy that it holds of the event, or of the call that the event completes.
func (o *Outline) add(sent *event.Event, d Decision, hold bool) (held *event.Event) {
	o.lockSteps()
	defer o.mu.Unlock()
	o.version++
	o.last = sent.Gate.Seq
	switch {
	case sent.Op == event.Result:
		open := o.candidates(sent)
		if len(open) == 0 {
			return nil
		}
		return o.complete(open[len(open)-1], sent)
	case d.Retry:
		return o.complete(o.tries[tryKeyOf(sent)], sent)
	}
	happened := d.Event
	happened.Gate.Stopped = d.Action.Stops() || sent.Gate.Stopped
	if hold {
		held = new(happened)
	}
	if sent.Op == event.Call {
		asked := o.answers.note(&happened, d)
		if sent.Status() == event.Pending {
			o.await(sent, d, &openCall{seq: happened.Gate.Seq, stopped: happened.Gate.Stopped, question: asked, held: held})
		}
	}
	if !happened.Gate.Stopped && sent.Op != event.End {
		o.addStep(&happened, held)
	}
	return held
}

func (o *Outline) addStep(e, held *event.Event) {
	if e.Op == event.Message && e.Role == "user" {
		o.said = append(o.said, int32(len(o.steps)))
	}
	s := step{seq: e.Gate.Seq, kind: unique.Make(kind{e.Op, e.Tool, e.Role}), held: held, idHash: hashID(e.CallID)}
	s.conclude(e)
	o.steps = append(o.steps, s)
}

// conclude notes the event that has a step's result or error, if it has either.
func (s *step) conclude(by *event.Event) {
	if by.Status() != event.Pending {
		s.outcome, s.failed = by.Gate.Seq, by.Status() == event.Errored
	}
}

func (o *Outline) await(sent *event.Event, d Decision, call *openCall) {
	if o.open == nil {
		o.open, o.tries, o.bySeq = map[string][]*openCall{}, map[tryKey]*openCall{}, map[int64]*openCall{}
	}
	// The names may be part of a large event's text, which must not be kept alive.
	call.id, call.tool = strings.Clone(sent.CallID), strings.Clone(d.Event.Tool)
	call.position = len(o.steps)
	if call.held != nil {
		call.decision = new(d)
	}
	o.open[call.id] = append(o.open[call.id], call)
	// A denial that no rule made, for stale state, says nothing of a second try.
	if call.id != "" && (d.Rule != "" || !d.Action.Stops()) {
		call.try = tryKeyOf(sent)
		o.tries[call.try] = call
	}
	if call.seq != 0 {
		o.bySeq[call.seq] = call
	}
}

// candidates returns the open calls that a result may belong to. Agents reuse ids, so it is the last of them.
func (o *Outline) candidates(result *event.Event) []*openCall {
	if result.Gate.Answers != 0 {
		return []*openCall{o.bySeq[result.Gate.Answers]}
	}
	return o.open[result.CallID]
}

// complete gives an open call its result, if that has come.
func (o *Outline) complete(call *openCall, result *event.Event) *event.Event {
	if call == nil {
		return nil
	}
	if result.Status() == event.Pending {
		return call.held
	}
	if call.held != nil {
		setOutcome(call.held, result)
	}
	if !call.stopped {
		o.steps[call.position].conclude(result)
	}
	if call.question != nil && result.Status() == event.Succeeded {
		call.question.wentAhead = true
	}
	open := o.open[call.id]
	for i, other := range slices.Backward(open) {
		if other == call {
			o.open[call.id] = slices.Delete(open, i, i+1)
			break
		}
	}
	if len(o.open[call.id]) == 0 {
		delete(o.open, call.id)
	}
	delete(o.tries, call.try)
	delete(o.bySeq, call.seq)
	return call.held
}

func setOutcome(call, from *event.Event) {
	call.Result, call.Returned, call.Error = from.Result, from.Returned, from.Error
}

// Awaiting returns the entry of the call that a result belongs to, if that was let through and has none yet.
func (o *Outline) Awaiting(result event.Event) (seq int64, found bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, call := range slices.Backward(o.candidates(&result)) {
		if call != nil && !call.stopped {
			return call.seq, true
		}
	}
	return 0, false
}

// firstTry returns the open call that an event repeats, or nil.
func (o *Outline) firstTry(e *event.Event) *openCall {
	if e.Op != event.Call || e.CallID == "" || e.Gate.Afresh {
		return nil
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.open[e.CallID]) == 0 {
		return nil
	}
	return o.tries[tryKeyOf(e)]
}

// soFar returns the steps, of which later events change only the outcomes.
func (o *Outline) soFar() []step {
	o.lockSteps()
	defer o.mu.Unlock()
	return o.steps
}

func (o *Outline) stepAt(position int) step {
	o.lockSteps()
	defer o.mu.Unlock()
	return o.steps[position]
}

// A Version is one state of one run. Those of empty runs are all equal.
type Version struct {
	of     *Outline
	events int
	last   int64
}

func (o *Outline) Version() Version {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.version == 0 {
		return Version{}
	}
	return Version{o, o.version, o.last}
}

// Size estimates its bytes in memory.
func (o *Outline) Size() int {
	const perStep, perOpenCall, perObjection = 40, 400, 600
	o.mu.Lock()
	defer o.mu.Unlock()
	size := perStep*cap(o.steps) + cap(o.folded.data) + perOpenCall*len(o.bySeq) + perObjection*len(o.answers.latest)
	for name, index := range o.indexes {
		size += len(name) + index.size()
	}
	return size
}
