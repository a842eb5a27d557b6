package sanitize

import (
	"encoding/json"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/shrink"
	"github.com/thymus-network/thymus/statecore/event"
)

// Variations returns scenarios a small step away from a sanitized one, among
// which to look for a healthy look-alike. They come in rounds, the fewest and
// likeliest first. They hold nothing but the scenario's values and the pool's,
// so they need no sanitizing of their own.
func (s *Sanitizer) Variations(scenario []event.Event) []iter.Seq[[]event.Event] {
	p, trees := s.pool, treesOf(scenario)
	return []iter.Seq[[]event.Event]{
		valid(p.changes(trees, 0, likelyAlternatives)),
		valid(p.changes(trees, likelyAlternatives, maxAlternatives)),
		valid(p.addedFields(trees)),
		valid(p.addedEvents(trees)),
	}
}

// How many others are tried in place of one value.
const (
	likelyAlternatives = 8
	maxAlternatives    = 400
)

func valid(variations iter.Seq[any]) iter.Seq[[]event.Event] {
	return func(yield func([]event.Event) bool) {
		for variation := range variations {
			if events, ok := eventsOf(variation.([]any)); ok && len(events) > 0 && !yield(events) {
				return
			}
		}
	}
}

// A label that no slot of a reproduction has.
const otherLabel = 998

// changes yields the scenario with one value changed to each of a range of its
// alternatives. The first range also has it with one member dropped.
func (p *pool) changes(trees []any, from, to int) iter.Seq[any] {
	return func(yield func(any) bool) {
		for path, v := range jsonv.Walk(trees) {
			if len(path) == 0 || len(path) == 2 && path[1] == "op" {
				continue
			}
			if isEvent := len(path) == 1; !isEvent {
				others := take(p.alternatives(v), to)
				for _, other := range others[min(from, len(others)):] {
					if !yield(jsonv.Set(trees, path, other)) {
						return
					}
				}
			}
			if from == 0 && !yield(jsonv.Delete(trees, path)) {
				return
			}
		}
	}
}

func (p *pool) alternatives(v any) iter.Seq[any] {
	var nearest []any
	candidates := each()
	switch v := v.(type) {
	case bool:
		nearest = []any{!v}
	case json.Number:
		for _, n := range p.numbers {
			nearest = append(nearest, json.Number(n))
		}
	case string:
		s := newSlot(textKind, v)
		nearest, candidates = p.nearTexts(s), p.candidates(s, v, otherLabel)
	}
	return func(yield func(any) bool) {
		for _, other := range append(nearest, p.anyValues()...) {
			if !yield(other) {
				return
			}
		}
		for candidate := range candidates {
			if !yield(candidate) {
				return
			}
		}
	}
}

// nearTexts has other times for a time. For other text it has what that holds
// as JSON, a longer path, and a command with a word less.
func (p *pool) nearTexts(s slot) (others []any) {
	if s.isTime() {
		for _, t := range p.timesIn(s.layout) {
			others = append(others, t)
		}
		return others
	}
	if parsed, err := jsonv.Decode([]byte(s.original)); err == nil {
		others = append(others, parsed)
	}
	others = append(others, filler, s.original+"/"+filler)
	for _, at := range slices.Backward(chunk.FindAllStringIndex(s.original, 32)) {
		others = append(others, s.original[:at[0]]+s.original[at[1]:])
	}
	return others
}

// anyValues has something of each type, and each of the rule's literals.
func (p *pool) anyValues() []any {
	values := []any{filler, json.Number("1"), true, false, []any{filler}, map[string]any{filler: filler}, []any{}, map[string]any{}, nil}
	for _, literal := range jsonv.Keys(p.Words) {
		values = append(values, literal)
	}
	for _, n := range p.Numbers {
		values = append(values, n)
	}
	for _, sample := range p.samples[0] {
		values = append(values, sample)
	}
	return values
}

// addedFields serves rules about what is missing, whose minimal reproduction
// has nothing to change.
func (p *pool) addedFields(trees []any) iter.Seq[any] {
	values := p.anyValues()
	return func(yield func(any) bool) {
		for path, v := range jsonv.Walk(trees) {
			if _, isObject := v.(map[string]any); !isObject {
				continue
			}
			for _, field := range p.fieldPaths(path) {
				for _, value := range values {
					if !yield(jsonv.Set(trees, field, value)) {
						return
					}
				}
			}
		}
	}
}

// addedEvents yields the scenario with an earlier event of the kind that rules
// about a missing step ask for.
func (p *pool) addedEvents(trees []any) iter.Seq[any] {
	return func(yield func(any) bool) {
		last := len(trees) - 1
		for _, value := range p.anyValues() {
			judged := maps.Clone(trees[last].(map[string]any))
			judged["args"], judged["body"] = p.withFields(judged["args"], filler), p.withFields(judged["body"], filler)
			for _, earlier := range p.earlierEvents(judged, value) {
				if !yield(slices.Concat(trees[:last], []any{earlier, judged})) {
					return
				}
			}
		}
	}
}

// fieldPaths returns where each of the rule's fields could go, in the object at path.
func (p *pool) fieldPaths(path jsonv.Path) (paths []jsonv.Path) {
	for _, field := range shrink.Distinct(slices.Concat(p.Fields, jsonv.Keys(p.Words))) {
		paths = append(paths, path.With(field))
		if isEvent := len(path) == 1; isEvent {
			for _, part := range []string{"args", "body", "result", "tags"} {
				paths = append(paths, path.With(part).With(field))
			}
		}
	}
	return paths
}

// withFields gives an object each field that the rule names and it lacks.
func (p *pool) withFields(object, value any) any {
	for _, field := range slices.Concat(p.Fields, jsonv.Keys(p.Words)) {
		if _, has := jsonv.Get(object, field); !has {
			object = jsonv.Set(object, jsonv.Path{field}, value)
		}
	}
	return object
}

// earlierEvents are events that might make the judged one right: the user asking for
// it, an earlier version of its object, or a call of each tool that the rule names.
func (p *pool) earlierEvents(judged map[string]any, answer any) (events []any) {
	var said []string
	for _, v := range jsonv.Walk([]any{answer, judged["args"], judged["body"]}) {
		switch v := v.(type) {
		case string:
			said = append(said, v)
		case json.Number:
			said = append(said, string(v))
		}
	}
	add := func(e map[string]any) {
		e["run"], e["ts"] = judged["run"], judged["ts"]
		events = append(events, e)
	}
	add(map[string]any{"op": "message", "role": "user", "text": strings.Join(shrink.Distinct(said), " ")})
	add(map[string]any{"op": "put", "type": judged["type"], "id": judged["id"], "body": p.withFields(nil, answer)})
	for _, literal := range jsonv.Keys(p.Words) {
		tool := fillGlob(literal, filler)
		add(map[string]any{"op": "call", "tool": tool, "args": judged["args"], "result": p.withFields(nil, answer)})
		add(map[string]any{"op": "call", "tool": tool, "args": judged["args"], "result": p.withFields(judged["args"], answer)})
		add(map[string]any{"op": "put", "type": tool, "id": filler, "body": p.withFields(nil, answer)})
	}
	return events
}
