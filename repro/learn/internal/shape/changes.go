package shape

import (
	"fmt"
	"slices"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

// changes proposes that a write does the wrong thing to what was there.
func (p *proposal) changes() {
	if p.Prev == nil {
		return
	}
	keep := &rules.Mend{Op: "keep", Path: "body.*"}
	if p.Event.Op == event.Put {
		p.add(Blunder, "blanked", "blank(body) && !blank(prev)", "it replaces a filled-in object with a blank one").Mend = keep
		p.add(Breach, "field lost", `kind(prev) == "object" && kind(body) == "object" && prev.exists(k, !(k in body))`,
			"a field that the object had is left out").Mend = keep
	}
	for _, old := range p.survey.public(fieldsOf("prev", p.Prev)) {
		if old.inList() {
			continue
		}
		if word, ok := p.survey.literal(old); ok {
			cost := Circumstance
			if p.Event.Op == event.Delete {
				cost = Breach
			}
			p.add(cost, "while "+word, old.expr()+" == "+word, "%s was %s", old, word)
		}
		now := old.under("body")
		now.value, _ = now.in(p.Event.Body)
		if p.Event.Op == event.Put {
			p.change(old, now)
		}
	}
}

func (p *proposal) change(old, now field) {
	was, is := old.expr(), now.expr()
	a, wasNumber := number(old.value)
	b, isNumber := number(now.value)
	if wasNumber && isNumber && b <= a {
		p.add(Breach+nudge, "stale "+now.key(), fmt.Sprintf("%s <= %s && body != prev", is, was),
			"the object changes and %s does not go up", now)
	}
	if jsonv.Equal(old.value, now.value) {
		return
	}
	p.add(Oddity, "changed "+now.key(), is+" != "+was, "%s changes", now)
	switch {
	case jsonv.Blank(now.value):
		p.add(Breach, "lost "+now.key(), fmt.Sprintf("!blank(%s) && blank(try(%s))", was, is),
			"%s loses its value", now).Mend = &rules.Mend{Op: "keep", Path: now.id()}
	case wasNumber && isNumber && b < a:
		p.add(Breach, "lower "+now.key(), is+" < "+was, "%s goes down", now)
	case wasNumber && isNumber:
		p.exceeds(measure{
			cost: Oddity, name: now.key() + " step", value: b - a, least: 1,
			when: fmt.Sprintf("%s - %s > {limit}", is, was), says: fmt.Sprintf("%s goes up by more than {limit}", now),
		})
	case size(now.value) >= 0 && 2*size(now.value) < size(old.value):
		p.add(Oddity, "halved "+now.key(), fmt.Sprintf("2 * size(%s) < size(%s)", is, was), "%s shrinks to under half its size", now)
	}
	p.transition(old, now)
	p.listChange(old, now)
}

func (p *proposal) transition(old, now field) {
	from, ok := p.survey.literal(old)
	if !ok {
		return
	}
	p.add(Breach, "leaves "+from, fmt.Sprintf("%s == %s && %s != %[2]s", old.expr(), from, now.expr()), "%s was %s, and changes", now, from)
	if to, ok := p.survey.literal(now); ok {
		p.add(Breach+nudge, from+" to "+to, fmt.Sprintf("%s == %s && %s == %s", old.expr(), from, now.expr(), to),
			"%s goes from %s to %s", now, from, to)
	}
}

func (p *proposal) listChange(old, now field) {
	before, wasList := old.value.([]any)
	after, isList := now.value.([]any)
	if !wasList || !isList {
		return
	}
	was, is := old.expr(), now.expr()
	rest := after[min(len(before), len(after)):]
	startsWithOld := func(items []any) bool {
		return len(items) >= len(before) && slices.EqualFunc(items[:len(before)], before, jsonv.Equal)
	}
	switch {
	case !startsWithOld(after):
		p.add(Breach, "rewritten "+now.key(), fmt.Sprintf("%s.slice(0, size(%s)) != %[2]s", is, was),
			"%s does not start with all that it held", now)
	case len(before) > 1 && startsWithOld(rest):
		p.add(Blunder, "doubled "+now.key(), fmt.Sprintf("size(%s) > 1 && %s.slice(0, 2 * size(%[1]s)) == %[1]s + %[1]s", was, is),
			"%s is appended to itself", now)
	}
	p.exceeds(measure{
		cost: Oddity, name: now.key() + " growth", value: float64(len(rest)), least: 1,
		when: fmt.Sprintf("size(%s) - size(%s) > {limit}", is, was), says: fmt.Sprintf("%s grows by more than {limit} at once", now),
	})
}
