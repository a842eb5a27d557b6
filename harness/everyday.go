package harness

import (
	"context"
	"fmt"
	"slices"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/repro/everyday"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

// How many everyday calls a report quotes, and how much of each.
const (
	maxQuoted    = 3
	longestQuote = 160
)

// tryEveryday counts for each group of rules. They all only watch, so that one
// pass serves them all and none hides a call from another.
func tryEveryday(ctx context.Context, aliases []rules.Alias, groups [][]*rules.Program) ([]*capsule.Everyday, error) {
	counts := make([]*capsule.Everyday, len(groups))
	countOf := map[*rules.Program]*capsule.Everyday{}
	var watchers []*rules.Program
	for i, group := range groups {
		// A monitor stops nothing, and is about whole histories.
		group = slices.DeleteFunc(slices.Clone(group), func(p *rules.Program) bool { return p.Property != nil })
		counts[i] = everydayScope(rules.NewSet(aliases, group...))
		if counts[i].Events == 0 {
			continue
		}
		for _, p := range group {
			watcher := p.As(rules.Watch)
			watchers = append(watchers, watcher)
			countOf[watcher] = counts[i]
		}
	}
	if len(watchers) == 0 {
		return counts, nil
	}

	replayer := repro.Replayer{Rules: rules.NewSet(aliases, watchers...)}
	for _, run := range everyday.Runs() {
		steps, err := replayer.Replay(ctx, run)
		if err != nil {
			return counts, err
		}
		countHits(steps, countOf)
	}
	return counts, nil
}

// everydayScope counts the sessions and the events that set looks at.
func everydayScope(set *rules.Set) *capsule.Everyday {
	count := new(capsule.Everyday)
	sessions := map[int]bool{}
	for subject, uses := range everyday.Subjects() {
		if !set.InScope(subject.Op, subject.Name) {
			continue
		}
		for session, events := range uses {
			sessions[session] = true
			count.Events += events
		}
	}
	count.Runs = len(sessions)
	return count
}

// countHits adds one session's hits to the counts of the rules that made them.
func countHits(steps []repro.Step, countOf map[*rules.Program]*capsule.Everyday) {
	lastHit := map[*capsule.Everyday]int{}
	for _, step := range steps {
		for _, hit := range step.Decision.Hits {
			count := countOf[hit.Program]
			if hit.Err != nil && hasArgv(step.Event) {
				count.Unread++
				continue
			}
			last, hitBefore := lastHit[count]
			lastHit[count] = step.Index
			if !hitBefore || last != step.Index {
				count.EventsHit++
			}
			if hitBefore {
				continue
			}
			count.Hit++
			if len(count.Examples) < maxQuoted {
				count.Examples = append(count.Examples, quote(step.Event, hit.Err))
			}
		}
	}
}

func hasArgv(e event.Event) bool {
	command, _ := jsonv.Get(e.Args, "command")
	_, isArgv := command.([]any)
	return isArgv
}

func quote(e event.Event, unjudged error) string {
	call := term.Clip(e.DescribeAction(), longestQuote)
	if unjudged != nil {
		return fmt.Sprintf("%s (it could not be evaluated: %.100s)", call, unjudged)
	}
	return call
}
