package shape

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/thymus-network/thymus/internal/base/alias"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
)

// order proposes that a call which should come first did not, or one that
// rules this out did.
func (p *proposal) order() {
	calls := recentCalls(p.Moment)
	met := keysAmong(p.fields, calls)
	for _, k := range slices.SortedFunc(maps.Keys(p.usage.keys), key.compare) {
		switch {
		case k.tool == p.Event.Tool:
		case met[k]:
			p.add(Guess, "after "+alias.OwnName(k.tool), fmt.Sprintf(`%s.exists(c, c.status == "ok")`, k.calls()),
				"%s has already been done for this %s", alias.OwnName(k.tool), k.ours)
		case customary(p.usage.keys[k], p.usage.events):
			p.add(Breach+nudge, "without "+alias.OwnName(k.tool), fmt.Sprintf("size(%s) == 0", k.calls()),
				"%s has not been called for this %s", alias.OwnName(k.tool), k.ours)
		}
	}
	for _, tool := range jsonv.Keys(p.usage.after) {
		latest := slices.IndexFunc(calls, func(call *event.Event) bool { return call.Tool == tool })
		switch name := alias.OwnName(tool); {
		case tool == p.Event.Tool || !customary(p.usage.after[tool], p.usage.events):
		case latest < 0:
			p.add(Oddity+nudge, "before "+name, "size("+callsOf(tool)+") == 0", "%s has not been called", name)
		case calls[latest].Status() == event.Errored:
			p.add(Breach, "after failed "+name, callsOf(tool)+`.last(1).exists(c, c.status == "error")`, "the last call of %s failed", name)
		}
	}
}

var windows = []period{{time.Minute, "1m", "a minute"}, {10 * time.Minute, "10m", "ten minutes"}, {time.Hour, "1h", "an hour"}}

// repeats proposes that the call has been made before, or too often.
func (p *proposal) repeats() {
	e := p.Event
	before := slices.DeleteFunc(recentCalls(p.Moment), func(call *event.Event) bool { return call.Tool != e.Tool })
	if len(before) == 0 {
		return
	}
	const tookEffect = `(c.status == "ok" || c.uncertain)`
	own := callsOf(e.Tool)
	var twins, failures float64
	for _, call := range before {
		if jsonv.Equal(call.Args, e.Args) {
			twins++
		}
		if call.Status() == event.Errored {
			failures++
		}
		for _, k := range sharedKeys(topLevel(p.fields), call) {
			p.add(Breach, "twice for "+k.ours, k.calls()+".exists(c, "+tookEffect+")",
				"it may already have gone through for this %s", k.ours)
		}
	}
	if twins > 0 {
		p.add(Breach-nudge, "repeated", own+".last(100).exists(c, c.args == args && "+tookEffect+")",
			"the same call may already have gone through")
	}
	p.sameAnswers(before)
	p.exceeds(measure{
		cost: Blunder + nudge, name: "same failure", value: min(twins, failures), least: 1,
		when: `calls().streak(c, c.tool == event.tool && c.args == args && c.status == "error") > {limit}`,
		says: "the same call has just failed more than {limit} times in a row",
	})
	p.exceeds(measure{
		cost: Breach + nudge, name: "failures", value: failures, least: 2,
		when: own + `.streak(c, c.status == "error") > {limit}`, says: "it has just failed more than {limit} times in a row",
	})
	p.exceeds(measure{
		cost: Guess, name: "calls", value: float64(len(before)),
		when: "size(" + own + ") > {limit}", says: "it has been called more than {limit} times in this run",
	})
	for i, w := range windows {
		recent := slices.DeleteFunc(slices.Clone(before), func(call *event.Event) bool {
			return !call.Time.Before(e.Time) || e.Time.Sub(call.Time) > w.length
		})
		p.exceeds(measure{
			cost: Oddity + nudge/rungs + Cost(i)*nudge, name: "rate", value: float64(len(recent)), least: 1,
			when: fmt.Sprintf("size(%s.within(%q)) > {limit}", own, w.cel),
			says: "it has been called more than {limit} times within " + w.says,
		})
	}
}

// ended are the words by which an answer says that there is nothing left to wait for.
const ended = `(?i)^(done|finished|completed?|succeeded|success|failed|cancell?ed|stopped|ended)$`

var endedWord = regexp.MustCompile(ended)

// sameAnswers proposes that the call keeps being made though its answer stays the same.
// Waiting for a job looks like that too, until the answer says that the job has ended.
func (p *proposal) sameAnswers(before []*event.Event) {
	latest := before[0]
	streak := slices.IndexFunc(before, func(call *event.Event) bool {
		return call.Status() != event.Succeeded || !jsonv.Equal(call.Args, p.Event.Args) || !jsonv.Equal(call.Result, latest.Result)
	})
	if streak < 0 {
		streak = len(before)
	}
	m := measure{
		cost: Breach, name: "same answer", value: float64(streak), least: 2,
		when: callsOf(p.Event.Tool) + `.streak(c, c.args == args && c.status == "ok" && c.result == earlier) > {limit}`,
		says: "the same call has just had the same answer more than {limit} times in a row",
	}
	for _, v := range jsonv.Walk(latest.Result) {
		if text, _ := v.(string); endedWord.MatchString(text) && m.cost == Breach {
			m.cost, m.name = Blunder+nudge, "asked after end"
			m.when += fmt.Sprintf(" && walk([earlier]).exists(m, m.kind == \"string\" && m.value.matches(r'%s'))", ended)
			m.says += ", which says that the work has ended"
		}
	}
	clues := p.exceeds(m)
	for i := range clues {
		clues[i].Earlier = callsOf(p.Event.Tool) + ".latest(c, true).result"
	}
}

// callsOf is the CEL for a tool's earlier calls, on whichever MCP server.
func callsOf(tool string) string { return "calls(" + toolList(tool) + ")" }

func toolList(tool string) string {
	if names := alias.Portable(tool); len(names) > 1 {
		return celList(names)
	}
	return strconv.Quote(tool)
}
