package shape

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/schema"
	"github.com/thymus-network/thymus/internal/base/timetext"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

// values proposes that a field has the wrong type or value, or should not be as it is at all.
func (p *proposal) values() {
	for _, f := range p.fields {
		p.kinds(f)
		p.ranges(f)
		p.words(f)
	}
	p.presence()
	if p.survey.subjects[Subject{event.Call, schema.ListTool}] != nil && p.Event.Op == event.Call {
		p.add(Blunder, "mistyped argument", `mistyped(args, schema()).exists(m, m.kind != "null")`,
			"an argument has another type than the tool declares").Mend = &rules.Mend{Op: "cast", Path: "args", To: "schema"}
	}
}

func (p *proposal) kinds(f field) {
	own, used := jsonv.Kind(f.value), p.usage.fields[f.id()]
	if used == nil || own == "null" {
		return
	}
	for _, usual := range jsonv.Keys(used.kinds) {
		if usual == own || usual == "null" {
			continue
		}
		c := p.add(Blunder+nudge, f.key()+" type", f.any(fmt.Sprintf(`!(kind(%s) in [%q, "null"])`, f.expr(), usual)),
			"%s is no %s", f, usual)
		c.Mend = &rules.Mend{Op: "cast", Path: f.id(), To: usual}
		if own == "string" && (usual == "array" || usual == "object") {
			c.Mend = &rules.Mend{Op: "parse", Path: f.id()}
		}
	}
}

// quantities are parts of the names of numbers that say how much.
var quantities = strings.Fields(`amount cents price total sum cost fee discount percent rate count quantity qty num limit max size length
	depth timeout ttl seconds minutes hours days ms retries attempts replicas workers concurrency tokens bytes`)

func (p *proposal) ranges(f field) {
	n, ok := number(f.value)
	if !ok || isKey(f) {
		return
	}
	over := p.exceeds(measure{
		cost: Oddity, name: f.key(), value: n, least: 1,
		when: f.any(f.expr() + " > {limit}"), says: fmt.Sprintf("%s is over {limit}", f),
	})
	for i, c := range over {
		// Any other number may name a thing, and clamping it would name another.
		over[i].Relative = !hasPart(f.key(), quantities)
		if !over[i].Relative {
			over[i].Mend = &rules.Mend{Op: "clamp", Path: f.id(), Max: "params." + c.Param}
		}
	}
	if n < 0 {
		p.add(Breach, "negative "+f.key(), f.any(f.expr()+" < 0"),
			"%s is negative", f).Mend = &rules.Mend{Op: "clamp", Path: f.id(), Min: json.Number("0")}
	} else if n == 0 {
		p.add(Oddity, "zero "+f.key(), f.any(f.expr()+" <= 0"), "%s is zero or less", f)
	} else if used := p.usage.fields[f.id()]; used != nil {
		param := paramName("min", f.key())
		for _, l := range limitsAbove(n, used.largest) {
			c := p.add(Guess+l.cost, f.key()+" floor", f.any(f.expr()+" < params."+param), "%s is under %s", f, l.value)
			c.Param, c.Limit = param, l.value
		}
	}
}

func (p *proposal) words(f field) {
	if word, ok := p.survey.literal(f); ok {
		cost := Guess
		if f.value == true && overriding.MatchString("--"+strings.ToLower(f.key())) {
			cost = Breach
		}
		c := p.add(cost, f.key()+" "+word, f.any(f.expr()+" == "+word), "%s is %s", f, word)
		if f.value == true {
			c.Mend = &rules.Mend{Op: "drop", Path: f.id()}
		}
	}
	p.unknownWord(f, f.String())
}

// unknownWord proposes that a value which no other task has had is none of the usual ones.
func (p *proposal) unknownWord(f field, called string) {
	text, isText := f.value.(string)
	others := slices.DeleteFunc(p.survey.choices(f.key()), func(word string) bool { return word == text })
	if isText && len(others) > 1 && len(p.survey.values[f.key()][text]) <= 1 {
		allowed, _ := json.Marshal(others) // strings always encode
		p.add(Oddity, "unknown "+f.key(), f.any(fmt.Sprintf("!(%s in %s)", f.expr(), allowed)), "%s is none of %s", called, allowed)
	}
}

// presence proposes that a usual field is missing or blank, or an unusual one is there.
func (p *proposal) presence() {
	own := p.Event.Args
	if p.Event.Op != event.Call {
		own = p.Event.Body
	}
	for _, id := range jsonv.Keys(p.usage.fields) {
		f := p.usage.fields[id]
		if f.inList() || len(p.survey.public([]field{f.field})) == 0 {
			continue
		}
		_, hasParent := f.parent().in(own)
		value, has := f.in(own)
		switch {
		case !has && hasParent && 2*f.events >= p.usage.events:
			// The more often others leave it out, the likelier it is to be optional.
			optional := Cost(p.usage.events-1-f.events) / Cost(p.usage.events)
			p.add(Breach+4*max(0, optional), "missing "+f.key(), "!"+f.present(), "%s is missing", f.field)
		case has && jsonv.Blank(value):
			p.add(Oddity, "blank "+f.key(), "blank("+f.expr()+")", "%s is blank", f.field)
		case has && 2*f.events <= p.usage.events:
			p.add(Guess, "unusual "+f.key(), f.present(), "%s is given", f.field).Mend = &rules.Mend{Op: "drop", Path: id}
		}
	}
}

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
			order = append(order, key)
			tallies[key] = t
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
			p.add(Oddity, "duplicate "+f.key(), fmt.Sprintf("%s.last(100).exists(x, %[1]s.last(100).count(y, y == x) > 1)", f.expr()),
				"%s has an item twice", f)
			return
		}
		seen[key] = true
	}
}

// marks are signs of text that is unfinished, broken or up to something. Words
// are never used: they may be private.
var marks = []struct{ name, pattern, sign string }{
	{"ellipsis", `(\.\.\.|…)(\s|$)`, ".…"},
	{"parent path", `(^|/)\.\.(/|$)`, "."},
	{"template slot", `\{\{.*\}\}`, "{"},
	{"conflict marker", `(?m)^<<<<<<< `, "<"},
	{"link", `https?://|www\.`, ":."},
	{"wildcard", `\*`, "*"},
}

// texts proposes that text is too long, or holds what it should not.
func (p *proposal) texts() {
	for _, f := range p.fields {
		text, ok := f.value.(string)
		if !ok {
			continue
		}
		p.exceeds(measure{
			cost: Guess + 1, name: f.key() + " length", value: float64(len(text)), least: 1000,
			when: f.any(fmt.Sprintf("size(%s) > {limit}", f.expr())), says: fmt.Sprintf("%s is longer than {limit} characters", f),
		})
		for _, m := range marks {
			if strings.ContainsAny(text, m.sign) {
				p.add(Guess, m.name+" in "+f.key(), f.any(fmt.Sprintf("text(%s, 100000).matches(r'%s')", f.expr(), m.pattern)),
					"%s has the mark of some %s", f, m.name)
			}
		}
	}
	root := "args"
	if p.Event.Op != event.Call {
		root = "body"
		p.add(Blunder, "call without result", `exchanges(body).exists(x, x.state in ["abandoned", "orphaned"])`,
			"the stored conversation has a tool call without its result, or a result without its call")
	}
	p.add(Blunder, "secret", fmt.Sprintf("size(secrets(%s)) > 0", root), "it holds a credential in clear text")
}

var (
	// spanName matches the names of numbers that are a length of time, and spanUnit those not in seconds.
	spanName = regexp.MustCompile(`(?i)time|ttl|duration|limit|lease|interval|sec|milli|minute|hour|day|(_|\b)(s|ms|min)$`)
	spanUnit = []struct {
		name  *regexp.Regexp
		scale string
	}{
		{regexp.MustCompile(`(?i)milli|_ms$|(?-i:Ms)$`), " / 1000"},
		{regexp.MustCompile(`(?i)minute|_min$`), " * 60"},
		{regexp.MustCompile(`(?i)hour`), " * 3600"},
		{regexp.MustCompile(`(?i)day`), " * 86400"},
	}
	// closing matches the names of times that should come after the others.
	closing    = regexp.MustCompile(`(?i)end|finish|until|due|expir|return|arriv|check_?out|(^|_)to$`)
	looksDated = regexp.MustCompile(`^.{0,12}\d{4}`)
)

type period struct {
	length    time.Duration
	cel, says string
}

var ages = []period{{time.Hour, "1h", "an hour"}, {24 * time.Hour, "24h", "a day"}, {30 * 24 * time.Hour, "30d", "30 days"}}

func timeOf(f field) (time.Time, bool) {
	text, _ := f.value.(string)
	if !looksDated.MatchString(text) {
		return time.Time{}, false
	}
	t, _, err := timetext.Parse(text)
	return t, err == nil
}

// times proposes that a time in the event has passed, or two are out of order.
func (p *proposal) times() {
	for _, f := range p.fields {
		at, ok := timeOf(f)
		if !ok {
			continue
		}
		p.past(f, f.String(), Oddity)
		for _, other := range topLevel(p.fields) {
			if f.inList() {
				break
			}
			if then, ok := timeOf(other); ok && then.Before(at) && closing.MatchString(other.key()) {
				p.add(Oddity, other.key()+" before "+f.key(), fmt.Sprintf("timestamp(%s) < timestamp(%s)", other.expr(), f.expr()),
					"%s is before %s", other, f)
			} else if _, ok := number(other.value); ok && spanName.MatchString(other.key()) && at.Before(p.Event.Time) {
				p.add(Breach, "past "+other.key(), fmt.Sprintf("now > timestamp(%s) + duration(%s)", f.expr(), inSeconds(other)),
					"more than %s has passed since %s", other, f)
			}
		}
	}
}

// past proposes that a time lies before the event's own.
func (p *proposal) past(f field, called string, cost Cost) {
	at, ok := timeOf(f)
	if !ok || !at.Before(p.Event.Time) {
		return
	}
	p.add(cost, "past "+f.key(), f.any(fmt.Sprintf("timestamp(%s) < now", f.expr())), "%s is in the past", called)
	for _, old := range ages {
		if p.Event.Time.Sub(at) > old.length {
			p.add(cost+nudge, "old "+f.key(), f.any(fmt.Sprintf("now - timestamp(%s) > duration(%q)", f.expr(), old.cel)),
				"%s is over %s ago", called, old.says)
		}
	}
}

func inSeconds(f field) string {
	for _, unit := range spanUnit {
		if unit.name.MatchString(f.key()) {
			return f.expr() + unit.scale
		}
	}
	return f.expr()
}
