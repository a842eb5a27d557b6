package shape

import (
	"fmt"

	"github.com/thymus-network/thymus/internal/base/jsonv"
)

// lists proposes that a list has too many items, too many of one kind, or one twice.
func (p *proposal) lists() {
	type tally struct {
		field
		test, what string
	}
	var order []string
	tallies, counts := map[string]tally{}, map[string]int{}
	count := func(t tally) {
		key := t.list().id() + t.test
		counts[key]++
		if counts[key] == 1 {
			order, tallies[key] = append(order, key), t
		}
	}
	for _, f := range p.fields {
		if items, ok := f.value.([]any); ok && !f.inList() {
			p.wholeList(f, items)
		} else if word, ok := p.survey.literal(f); ok && f.inList() {
			count(tally{f, f.expr() + " == " + word, word})
		} else if kind, ok := p.survey.idKind(f); ok && f.inList() {
			count(tally{f, fmt.Sprintf("%s.startsWith(%q)", f.expr(), kind), kind})
		}
	}
	for _, key := range order {
		t := tallies[key]
		p.exceeds(measure{
			cost: Oddity + nudge, name: t.what + " count", value: float64(counts[key]), least: 1,
			when: fmt.Sprintf("%s.count(x, %s) > {limit}", t.list().expr(), t.test),
			says: fmt.Sprintf("%s has more than {limit} of the kind %s", t.list(), t.what),
		})
	}
}

func (p *proposal) wholeList(f field, items []any) {
	p.exceeds(measure{
		cost: Oddity, name: f.key(), value: float64(len(items)), least: 1,
		when: fmt.Sprintf("size(%s) > {limit}", f.expr()), says: fmt.Sprintf("the number of %s is over {limit}", f),
	})
	seen := map[string]bool{}
	for _, item := range items[:min(len(items), maxItems)] {
		key := jsonv.Key(item)
		if seen[key] {
			p.add(Oddity, "duplicate "+f.key(), fmt.Sprintf("%s.last(100).exists(x, %[1]s.last(100).count(y, y == x) > 1)", f.expr()), "%s has an item twice", f)
			return
		}
		seen[key] = true
	}
}
