package harness

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/repro/everyday"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

// The budgets keep a long history, or a costly rule, from delaying rules that are needed now.
const (
	historyBudget  = 20 * time.Second
	everydayBudget = 10 * time.Second
)

// A Trial is what one rule, by itself, would have done to a history and to everyday work.
type Trial struct {
	Backtest *capsule.Tolerance `json:"backtest"`
	// Partial is set if there was too much to go through in time.
	Partial bool `json:"partial,omitempty"`
}

// Try gives each of some rules a trial. They share a budget of time.
func Try(ctx context.Context, aliases []rules.Alias, programs []*rules.Program, history History) ([]Trial, error) {
	groups := make([][]*rules.Program, len(programs))
	for i, p := range programs {
		groups[i] = []*rules.Program{p}
	}
	limited, cancel := context.WithTimeoutCause(ctx, everydayBudget, errBudget)
	defer cancel()
	counts, err := tryEveryday(limited, aliases, groups)
	everydayCut := errors.Is(err, errBudget)
	if err != nil && !everydayCut {
		return nil, err
	}

	trials := make([]Trial, len(programs))
	deadline := time.Now().Add(historyBudget)
	for i, p := range programs {
		share := time.Until(deadline) / time.Duration(len(programs)-i)
		limited, cancel := context.WithTimeoutCause(ctx, share, errBudget)
		backtest, err := Backtest(limited, rules.NewSet(aliases, p), history)
		cancel()
		historyCut := errors.Is(err, errBudget)
		if err != nil && !historyCut {
			return nil, err
		}
		backtest.Everyday = counts[i]
		trials[i] = Trial{Backtest: backtest, Partial: historyCut || everydayCut && counts[i].Events > 0}
	}
	return trials, nil
}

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
	// Counting a scope reads every command, and most rules of a pack have the same.
	scopes := map[string]*capsule.Everyday{}
	var watchers []*rules.Program
	for i, group := range groups {
		// A monitor stops nothing, and is about whole histories.
		group = slices.DeleteFunc(slices.Clone(group), func(p *rules.Program) bool { return p.Property != nil })
		scope := scopeOf(group)
		if scopes[scope] == nil {
			scopes[scope] = everydayScope(rules.NewSet(aliases, group...))
		}
		counts[i] = new(*scopes[scope])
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

func scopeOf(group []*rules.Program) (scope string) {
	for _, p := range group {
		scope += fmt.Sprintf("%#v", p.Match)
	}
	return scope
}

func everydayScope(set *rules.Set) *capsule.Everyday {
	count := new(capsule.Everyday)
	for _, run := range everyday.Runs() {
		before := count.Events
		for i := range run.Events {
			if set.Covers(&run.Events[i]) {
				count.Events++
			}
		}
		if count.Events > before {
			count.Runs++
		}
	}
	return count
}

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

// surveyBudget keeps a long history from delaying a rule that comes before its first call.
const surveyBudget = 5 * time.Second

// A subjectLister knows which tools, types and roles its events have, without reading them. statecore.View is one.
type subjectLister interface {
	Subjects() (map[event.Op][]string, error)
}

// Unseen returns what rules name and a node's history lacks. Everyday work stands in
// for a history that has no call yet. Of a history that is too long to go through
// in time, it returns only the likely slips.
func Unseen(ctx context.Context, set *rules.Set, history History) ([]rules.Unseen, error) {
	survey := set.Survey()
	if source, ok := history.(subjectLister); ok && !survey.Done() {
		subjects, err := source.Subjects()
		if err != nil {
			return nil, err
		}
		// These stand for the events outside the runs that the rules look at.
		for op, names := range subjects {
			for _, name := range names {
				survey.AddSubject(op, name)
			}
		}
		if len(subjects[event.Call]) == 0 {
			addEveryday(survey, set)
		}
	}

	deadline := time.Now().Add(surveyBudget)
	for run, err := range history.History(set) {
		switch {
		case err != nil:
			return nil, err
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case survey.Done():
			return nil, nil
		case time.Now().After(deadline):
			return slices.DeleteFunc(survey.Unseen(), func(u rules.Unseen) bool { return u.Kind == "field" && u.Near == "" }), nil
		}
		survey.AddRuns(run)
	}
	return survey.Unseen(), nil
}

// addEveryday reads the sessions only if the rules look at them.
func addEveryday(survey rules.Survey, set *rules.Set) {
	for subject := range everyday.Subjects() {
		survey.AddSubject(subject.Op, subject.Name)
	}
	if everydayScope(set).Events > 0 {
		survey.AddRuns(everyday.Runs()...)
	}
}
