package shape

import (
	"fmt"
	"regexp"
	"time"

	"github.com/thymus-network/thymus/internal/base/timetext"
)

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
