package rules

import (
	"cmp"
	"slices"
	"time"

	"github.com/zeebo/blake3"

	"github.com/thymus-network/thymus/internal/base/alias"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules/internal/dialect"
)

// maxIndexes bounds a trail's memory when rules compute the tools they ask for.
const maxIndexes = 256

// A Trail is what has happened in one run so far. The zero Trail is an empty
// run. It is not safe for concurrent use.
type Trail struct {
	events  []*event.Event // those let through, with late results folded in
	said    []*event.Event
	open    map[string][]*openCall // by call id, oldest first
	tries   map[tryKey]*openCall
	bySeq   map[int64]*openCall
	indexes map[string]*callIndex
	answers answers
}

// An openCall has no result yet.
type openCall struct {
	call     *event.Event
	try      tryKey
	decision Decision
}

// A tryKey is shared by the tries of one call: its id, tool and arguments.
type tryKey [32]byte

func tryKeyOf(call *event.Event) tryKey {
	return blake3.Sum256([]byte(jsonv.Key([]any{call.CallID, call.Tool, call.Args})))
}

// Record adds an event as it was sent, and what was decided about it. It
// returns the trail's own copy, into which a late result will be written; for a
// result or a retry that is the earlier call's, or nil if there is none.
func (t *Trail) Record(sent event.Event, d Decision) *event.Event {
	switch {
	case sent.Op == event.Result:
		open := t.candidates(&sent)
		if len(open) == 0 {
			return nil
		}
		return t.complete(open[len(open)-1], &sent)
	case d.Retry:
		return t.complete(t.tries[tryKeyOf(&sent)], &sent)
	}
	happened := d.Event
	happened.Gate.Stopped = d.Action.Stops() || sent.Gate.Stopped
	if sent.Op == event.Call && sent.Status() == event.Pending {
		t.await(&sent, &happened, d)
	}
	if sent.Op == event.Call {
		t.answers.note(&happened, d)
	}
	if !happened.Gate.Stopped && sent.Op != event.End {
		t.events = append(t.events, &happened)
		if happened.Op == event.Message && happened.Role == "user" {
			t.said = append(t.said, &happened)
		}
	}
	return &happened
}

func (t *Trail) await(sent, call *event.Event, d Decision) {
	if t.open == nil {
		t.open, t.tries, t.bySeq = map[string][]*openCall{}, map[tryKey]*openCall{}, map[int64]*openCall{}
	}
	d.Hits, d.Retry = nil, true
	o := &openCall{call: call, decision: d}
	t.open[sent.CallID] = append(t.open[sent.CallID], o)
	// A denial that no rule made, for stale state, says nothing of a second try.
	if sent.CallID != "" && (d.Rule != "" || !d.Action.Stops()) {
		o.try = tryKeyOf(sent)
		t.tries[o.try] = o
	}
	if call.Gate.Seq != 0 {
		t.bySeq[call.Gate.Seq] = o
	}
}

// candidates returns the open calls that a result may belong to. Agents reuse ids, so it is the last of them.
func (t *Trail) candidates(result *event.Event) []*openCall {
	if result.Gate.Answers != 0 {
		return []*openCall{t.bySeq[result.Gate.Answers]}
	}
	return t.open[result.CallID]
}

// complete gives an open call its result, if that has come.
func (t *Trail) complete(o *openCall, result *event.Event) *event.Event {
	if o == nil {
		return nil
	}
	if result.Status() == event.Pending {
		return o.call
	}
	o.call.Result, o.call.Returned, o.call.Error = result.Result, result.Returned, result.Error
	open := t.open[o.call.CallID]
	for i, other := range slices.Backward(open) {
		if other == o {
			t.open[o.call.CallID] = slices.Delete(open, i, i+1)
			break
		}
	}
	if len(t.open[o.call.CallID]) == 0 {
		delete(t.open, o.call.CallID)
	}
	delete(t.tries, o.try)
	delete(t.bySeq, o.call.Gate.Seq)
	return o.call
}

// Awaiting returns the call that a result belongs to, if it was let through and
// has none yet.
func (t *Trail) Awaiting(result event.Event) (event.Event, bool) {
	for _, o := range slices.Backward(t.candidates(&result)) {
		if o != nil && !o.call.Gate.Stopped {
			return *o.call, true
		}
	}
	return event.Event{}, false
}

func (t *Trail) retried(e *event.Event) (Decision, bool) {
	if e.Op == event.Call && e.CallID != "" && !e.Gate.Afresh && len(t.open[e.CallID]) > 0 {
		if o := t.tries[tryKeyOf(e)]; o != nil {
			return o.decision, true
		}
	}
	return Decision{}, false
}

// A callIndex holds the calls that one lookup selects, by argument value. It
// catches up when asked, so the cost of a lookup does not grow with the run.
type callIndex struct {
	aliases *alias.Table
	seen    int
	calls   map[string][]*event.Event
	lacking []*event.Event
}

// fewEvents is how many are quicker to go through than to index.
const fewEvents = 4

func (t *Trail) calls(l dialect.Lookup, aliases *alias.Table) (found []*event.Event) {
	if len(t.events) > fewEvents {
		return t.indexed(l, aliases)
	}
	for _, e := range t.events {
		value, ok := selects(aliases, l, e)
		if l.Lacking && !ok && e.Op == event.Call && aliases.MatchTool(l.Tools, e.Tool) || !l.Lacking && ok && jsonv.Equal(value, l.Value) {
			found = append(found, e)
		}
	}
	return found
}

func (t *Trail) indexed(l dialect.Lookup, aliases *alias.Table) []*event.Event {
	name := l.Index()
	index := t.indexes[name]
	if index == nil || index.aliases != aliases {
		if t.indexes == nil || len(t.indexes) >= maxIndexes {
			t.indexes = map[string]*callIndex{}
		}
		index = &callIndex{aliases: aliases, calls: map[string][]*event.Event{}}
		t.indexes[name] = index
	}
	for _, e := range t.events[index.seen:] {
		if value, ok := selects(aliases, l, e); ok {
			key := jsonv.Key(value)
			index.calls[key] = append(index.calls[key], e)
		} else if e.Op == event.Call && aliases.MatchTool(l.Tools, e.Tool) {
			index.lacking = append(index.lacking, e)
		}
	}
	index.seen = len(t.events)
	if l.Lacking {
		return index.lacking
	}
	return index.calls[jsonv.Key(l.Value)]
}

func selects(aliases *alias.Table, l dialect.Lookup, e *event.Event) (value any, ok bool) {
	if e.Op != event.Call || !aliases.MatchTool(l.Tools, e.Tool) {
		return nil, false
	}
	if l.Arg == "" {
		return nil, true
	}
	args, _ := e.Args.(map[string]any)
	return aliases.Field(alias.Place{Tool: e.Tool}, args, l.Arg)
}

// Unanswered returns a node's calls of a tool that have no result, stopped ones too, oldest first.
func (t *Trail) Unanswered(tool string) (calls []event.Event) {
	for _, o := range t.bySeq {
		if o.call.Tool == tool {
			calls = append(calls, *o.call)
		}
	}
	slices.SortFunc(calls, func(a, b event.Event) int { return cmp.Compare(a.Gate.Seq, b.Gate.Seq) })
	return calls
}

// Recently reports whether any of the last n events that were let through passes a test.
func (t *Trail) Recently(n int, test func(*event.Event) bool) bool {
	return slices.ContainsFunc(t.events[max(len(t.events)-n, 0):], test)
}

// A World is what lies outside a run, as it stood just before an event.
type World interface {
	Object(before *event.Event, typ, id string) (any, error)
	// Calls returns the calls of other runs that were let through and are filed
	// under key, from a time on. [Set.Keys] says what to file a call under.
	Calls(before *event.Event, key Key, since time.Time) ([]*event.Event, error)
}

// A Key files a call by its tool and one argument's value.
type Key [16]byte

func keyOf(l dialect.Lookup) (key Key) {
	blake3.DeriveKey("thymus call key v1", []byte(l.Index()+"\x00"+jsonv.Key(l.Value)), key[:])
	return key
}

// past joins a run's trail and the world into what a condition sees.
type past struct {
	now     event.Event
	trail   *Trail
	world   World
	aliases *alias.Table
	memo    *dialect.Memo
}

func newPast(e event.Event, t *Trail, w World, aliases *alias.Table) *past {
	// The gate comes before the call, so not even a replay may show its result.
	e.Result, e.Returned, e.Error = nil, false, ""
	return &past{now: e, trail: t, world: w, aliases: aliases, memo: new(dialect.Memo)}
}

func (p *past) input(params map[string]any) dialect.Input {
	return dialect.Input{Event: &p.now, Past: p, Aliases: p.aliases, Params: params, Memo: p.memo}
}

func (p *past) Events() []*event.Event { return p.trail.events }

func (p *past) UserMessages() []*event.Event { return p.trail.said }

func (p *past) Calls(l dialect.Lookup) []*event.Event { return p.trail.calls(l, p.aliases) }

func (p *past) Object(typ, id string) (any, error) { return p.world.Object(&p.now, typ, id) }

func (p *past) Across(l dialect.Lookup, since time.Time) ([]*event.Event, error) {
	others, err := p.world.Calls(&p.now, keyOf(l), since)
	all := slices.DeleteFunc(slices.Concat(others, p.Calls(l)), func(call *event.Event) bool {
		return call.Time.Before(since) || call.Time.After(p.now.Time)
	})
	slices.SortStableFunc(all, func(a, b *event.Event) int { return a.Time.Compare(b.Time) })
	return all, err
}
