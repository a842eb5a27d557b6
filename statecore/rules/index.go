package rules

import (
	"slices"

	"github.com/zeebo/blake3"

	"github.com/thymus-network/thymus/internal/base/alias"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules/internal/dialect"
)

// maxIndexes bounds a trail's memory when rules compute the tools they ask for.
const maxIndexes = 256

// A callIndex holds the positions of the calls that one lookup selects, by argument value.
// It catches up when asked, so the cost of a lookup does not grow with the run.
type callIndex struct {
	aliases *alias.Table
	seen    int
	calls   map[string][]int32
	filed   int
	folded  tape // in place of the calls, while the run rests
}

// A filing is a call's position, and its key in an index.
type filing struct {
	position int32
	key      string
}

const (
	lackingKey = "-"    // of the calls that lack the argument; no value has it
	everyKey   = "null" // of all calls, for a lookup that has no argument and so no value
)

// valueKey is short, so that an index does not hold the arguments.
func valueKey(value any) string {
	key := jsonv.Key(value)
	if len(key) <= 32 {
		return key
	}
	sum := blake3.Sum256([]byte(key))
	return "#" + string(sum[:])
}

// fewEvents is how many are quicker to go through than to index.
const fewEvents = 4

// calls returns the positions of those that a lookup selects.
func (t *Trail) calls(l dialect.Lookup, aliases *alias.Table) (positions []int32) {
	key := lackingKey
	if !l.Lacking {
		key = valueKey(l.Value)
	}
	steps := t.run().soFar()
	if len(steps) > fewEvents {
		return t.indexed(l, aliases, steps, key)
	}
	filings, _ := t.file(l, aliases, steps, 0)
	for _, f := range filings {
		if f.key == key {
			positions = append(positions, f.position)
		}
	}
	return positions
}

// indexed does not hold the lock while it reads events, so another reader may file the same calls first.
func (t *Trail) indexed(l dialect.Lookup, aliases *alias.Table, steps []step, key string) []int32 {
	index, seen := t.outline.index(l.Index(), aliases)
	filings, ok := t.file(l, aliases, steps, seen)
	if !ok {
		return nil
	}
	t.outline.mu.Lock()
	defer t.outline.mu.Unlock()
	index.unfold()
	for _, f := range filings {
		if int(f.position) >= index.seen {
			index.calls[f.key] = append(index.calls[f.key], f.position)
			index.filed++
		}
	}
	index.seen = max(index.seen, len(steps))
	return index.calls[key]
}

func (index *callIndex) size() int {
	const perIndex, perKey, perCall = 400, 100, 6
	if index.calls == nil {
		return perIndex + cap(index.folded)
	}
	return perIndex + perKey*len(index.calls) + perCall*index.filed
}

func (o *Outline) index(name string, aliases *alias.Table) (_ *callIndex, seen int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	index := o.indexes[name]
	if index == nil || index.aliases != aliases {
		if o.indexes == nil || len(o.indexes) >= maxIndexes {
			o.indexes = map[string]*callIndex{}
		}
		index = &callIndex{aliases: aliases}
		o.indexes[name] = index
	}
	return index, index.seen
}

// file finds the keys of the calls of a lookup's tools, from a position on. It fails if the archive does.
func (t *Trail) file(l dialect.Lookup, aliases *alias.Table, steps []step, from int) (filings []filing, ok bool) {
	for i := from; i < len(steps); i++ {
		if k := steps[i].kind.Value(); k.op == event.Call && aliases.MatchTool(l.Tools, k.tool) {
			filings = append(filings, filing{int32(i), everyKey})
		}
	}
	if l.Arg == "" {
		return filings, true
	}
	for some := range slices.Chunk(filings, loadedAtOnce) {
		calls, err := t.eventsOf(some, steps)
		if err != nil {
			return nil, false
		}
		for i, call := range calls {
			some[i].key = lackingKey
			if value, has := selects(aliases, l, call); has {
				some[i].key = valueKey(value)
			}
		}
	}
	return filings, true
}

// eventsOf returns calls for their arguments alone.
func (t *Trail) eventsOf(filings []filing, steps []step) (calls []*event.Event, _ error) {
	if t.archive == nil {
		for _, f := range filings {
			calls = append(calls, steps[f.position].held)
		}
		return calls, nil
	}
	var seqs []int64
	for _, f := range filings {
		seqs = append(seqs, steps[f.position].seq)
	}
	decisions, err := t.archive.Decisions(seqs...)
	if err != nil {
		return nil, err
	}
	for _, d := range decisions {
		calls = append(calls, &d.Event)
	}
	return calls, nil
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
