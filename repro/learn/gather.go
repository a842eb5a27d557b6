package learn

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/repro/learn/internal/shape"
)

// Bounds on the search.
const (
	maxSubjects    = 100    // tools and types, the most used first
	maxSuggestions = 5000   // different clues remembered for one of them
	maxAllClues    = 10_000 // evaluated for all of them
)

// A suggestion is a clue, and how many tasks have suggested it.
type suggestion struct {
	shape.Clue
	tasks, lastTask int
}

// gather fills the scopes with the clues that several tasks suggest.
func (c *corpus) gather(ctx context.Context) error {
	subjects := slices.SortedFunc(maps.Keys(c.places), func(a, b shape.Subject) int {
		return cmp.Or(len(c.places[b])-len(c.places[a]), bySubject(a, b))
	})
	subjects = slices.SortedFunc(slices.Values(subjects[:min(len(subjects), maxSubjects)]), bySubject)
	suggested, err := c.suggestions(ctx, subjects)
	if err != nil {
		return err
	}
	room := min(maxClues, maxAllClues/max(1, len(subjects)))
	sharing, shared := map[string][]shape.Subject{}, map[string][]shape.Clue{} // by field
	for _, subject := range subjects {
		var own []shape.Clue
		// Runs that go wrong tend to read more, but stopping that would mend nothing.
		reads := c.survey.Passive(subject)
		for _, s := range slices.SortedFunc(maps.Values(suggested[subject]), bySupport) {
			if reads {
				s.Cost += shape.Oddity - shape.Blunder
			} else if s.Field != "" {
				sharing[s.Field], shared[s.Field] = append(sharing[s.Field], subject), append(shared[s.Field], s.Clue)
			}
			if s.tasks >= minTasks {
				own = append(own, s.Clue)
			}
		}
		c.addScope([]shape.Subject{subject}, own, room)
	}
	for _, field := range jsonv.Keys(sharing) {
		if tools := slices.Compact(sharing[field]); len(tools) > 1 {
			c.addScope(tools, shared[field], room)
		}
	}
	return nil
}

func (c *corpus) suggestions(ctx context.Context, subjects []shape.Subject) (map[shape.Subject]map[identity]*suggestion, error) {
	suggested := map[shape.Subject]map[identity]*suggestion{}
	for _, subject := range subjects {
		suggested[subject] = map[identity]*suggestion{}
	}
	for i, run := range c.runs {
		for m := range c.replayer.Moments(run) {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			if subject, _ := shape.SubjectOf(m.Event); suggested[subject] != nil {
				for _, proposed := range c.survey.Propose(m) {
					suggest(suggested[subject], proposed, c.task[i])
				}
			}
		}
	}
	return suggested, nil
}

func suggest(all map[identity]*suggestion, proposed shape.Clue, task int) {
	switch s := all[identityOf(proposed)]; {
	case s == nil && len(all) < maxSuggestions:
		all[identityOf(proposed)] = &suggestion{proposed, 1, task}
	case s != nil && s.lastTask != task:
		s.tasks, s.lastTask = s.tasks+1, task
	}
}

func bySubject(a, b shape.Subject) int {
	return cmp.Or(cmp.Compare(a.Op, b.Op), cmp.Compare(a.Name, b.Name))
}

func bySupport(a, b *suggestion) int {
	return cmp.Or(b.tasks-a.tasks, cmp.Compare(a.When, b.When), cmp.Compare(a.Earlier, b.Earlier), cmp.Compare(a.Limit, b.Limit))
}
