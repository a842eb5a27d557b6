package learn

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/thymus-network/thymus/internal/jsonv"
	"github.com/thymus-network/thymus/repro/learn/internal/shape"
)

// maxSuggestions bounds the different clues that are remembered for one subject.
const maxSuggestions = 5000

// A suggestion is a clue, and how many tasks have suggested it.
type suggestion struct {
	shape.Clue
	tasks, lastTask int
}

// gather fills the scopes with the clues that several tasks suggest.
func (c *corpus) gather(ctx context.Context) error {
	suggested := map[shape.Subject]map[identity]*suggestion{}
	for i, run := range c.runs {
		for m := range c.replayer.Moments(run) {
			if err := ctx.Err(); err != nil {
				return err
			}
			subject, _ := shape.SubjectOf(m.Event)
			if suggested[subject] == nil {
				suggested[subject] = map[identity]*suggestion{}
			}
			for _, proposed := range c.survey.Propose(m) {
				suggest(suggested[subject], proposed, c.task[i])
			}
		}
	}
	sharing, shared := map[string][]shape.Subject{}, map[string][]shape.Clue{} // by field
	for _, subject := range slices.SortedFunc(maps.Keys(suggested), bySubject) {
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
		c.addScope([]shape.Subject{subject}, own)
	}
	for _, field := range jsonv.Keys(sharing) {
		if subjects := slices.Compact(sharing[field]); len(subjects) > 1 {
			c.addScope(subjects, shared[field])
		}
	}
	return nil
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
