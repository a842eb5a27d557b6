package learn

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/repro/learn/internal/shape"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

// maxClues is how many clues are tried in one scope, the likeliest first.
const maxClues = 300

// A corpus is runs, and what each clue says of each of their events.
type corpus struct {
	runs     []event.Run // those of one task stand together
	task     []int       // of each run, from 0
	replayer repro.Replayer
	survey   *shape.Survey
	places   map[shape.Subject][]place
	scopes   []*scope
}

type place struct{ run, index int }

func (p place) compare(q place) int { return cmp.Or(p.run-q.run, p.index-q.index) }

// A scope is the events that one match selects.
type scope struct {
	op     event.Op
	names  []string
	places []place // in order
	clues  []*clue
}

// A clue knows where in its scope it holds.
type clue struct {
	shape.Clue
	scope *scope
	holds bitset
	// broken is set if it cannot be evaluated on some event.
	broken bool
}

// newCorpus surveys some runs. The first stays first.
func newCorpus(ctx context.Context, runs []event.Run, objects repro.Objects) (*corpus, error) {
	c := &corpus{replayer: repro.Replayer{Objects: objects}, survey: shape.NewSurvey(), places: map[shape.Subject][]place{}}
	events := 0
	for _, run := range runs {
		events += len(run.Events)
		if events > MaxEvents {
			return nil, ErrTooMany
		}
	}
	for task, members := range Tasks(runs) {
		c.runs = append(c.runs, members...)
		c.task = append(c.task, slices.Repeat([]int{task}, len(members))...)
	}
	for i, run := range c.runs {
		for m := range c.replayer.Moments(run) {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			c.survey.Note(m, i, c.task[i])
			subject, _ := shape.SubjectOf(m.Event)
			c.places[subject] = append(c.places[subject], place{i, m.Index})
		}
	}
	return c, nil
}

// addScope takes the likeliest of some clues about the events of these subjects.
func (c *corpus) addScope(subjects []shape.Subject, clues []shape.Clue, room int) *scope {
	s := &scope{op: subjects[0].Op}
	for _, subject := range subjects {
		s.names = append(s.names, subject.Name)
		s.places = append(s.places, c.places[subject]...)
	}
	slices.SortFunc(s.places, place.compare)
	slices.SortStableFunc(clues, func(a, b shape.Clue) int { return cmp.Compare(a.Cost, b.Cost) })
	seen := map[identity]bool{}
	for _, proposed := range clues {
		if id := identityOf(proposed); !seen[id] && len(s.clues) < room {
			seen[id] = true
			s.clues = append(s.clues, &clue{Clue: proposed, scope: s, holds: newBitset(len(s.places))})
		}
	}
	c.scopes = append(c.scopes, s)
	return s
}

// An identity is equal for clues that test the same.
type identity struct{ when, earlier, limit, params string }

func identityOf(c shape.Clue) identity {
	return identity{c.When, c.Earlier, string(c.Limit), fmt.Sprint(c.Params)}
}

// evaluate has the rule evaluator try every clue on every event in its scope.
// It drops those that hold nowhere, or that would stop work by breaking.
func (c *corpus) evaluate(ctx context.Context) error {
	var clues []*clue
	for _, s := range c.scopes {
		clues = append(clues, s.clues...)
	}
	programs := make([]*rules.Program, len(clues))
	inParallel(ctx, len(clues), func(i int) {
		// Only a name too long for the language can keep a clue from compiling.
		programs[i], _ = rules.Compile(draft{clues[i]}.rule().With(rules.Watch))
	})
	clueOf := map[*rules.Program]*clue{}
	for i, p := range programs {
		clueOf[p] = clues[i]
	}
	replayer := c.replayer
	replayer.Rules = rules.NewSet(nil, slices.DeleteFunc(programs, func(p *rules.Program) bool { return p == nil })...)
	if replayer.Objects != nil {
		replayer.Objects = &lockedObjects{Objects: replayer.Objects}
	}
	var recording sync.Mutex
	inParallel(ctx, len(c.runs), func(i int) {
		steps, _ := replayer.Replay(ctx, c.runs[i]) // it fails only if ctx has ended
		recording.Lock()
		defer recording.Unlock()
		for _, step := range steps {
			for _, hit := range step.Decision.Hits {
				clueOf[hit.Program].record(place{i, step.Index}, hit.Err)
			}
		}
	})
	for _, s := range c.scopes {
		s.clues = slices.DeleteFunc(s.clues, func(c *clue) bool { return c.broken || c.holds.count() == 0 })
	}
	return ctx.Err()
}

func (c *clue) record(at place, err error) {
	c.broken = c.broken || err != nil
	// An alias can bring in an event of another scope.
	if i, ours := slices.BinarySearchFunc(c.scope.places, at, place.compare); ours {
		c.holds.add(i)
	}
}

// lockedObjects lets replays share a node's transaction.
type lockedObjects struct {
	sync.Mutex
	repro.Objects
}

func (o *lockedObjects) ObjectBefore(namespace string, before *event.Event, typ, id string) (any, error) {
	o.Lock()
	defer o.Unlock()
	return o.Objects.ObjectBefore(namespace, before, typ, id)
}

// inParallel calls do for each number below n, until ctx ends.
func inParallel(ctx context.Context, n int, do func(i int)) {
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(n, runtime.GOMAXPROCS(0)) {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < n && ctx.Err() == nil; i = int(next.Add(1)) - 1 {
				do(i)
			}
		})
	}
	workers.Wait()
}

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
				sharing[s.Field] = append(sharing[s.Field], subject)
				shared[s.Field] = append(shared[s.Field], s.Clue)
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
		s.tasks++
		s.lastTask = task
	}
}

func bySubject(a, b shape.Subject) int {
	return cmp.Or(cmp.Compare(a.Op, b.Op), cmp.Compare(a.Name, b.Name))
}

func bySupport(a, b *suggestion) int {
	return cmp.Or(b.tasks-a.tasks, cmp.Compare(a.When, b.When), cmp.Compare(a.Earlier, b.Earlier), cmp.Compare(a.Limit, b.Limit))
}

var (
	attemptSuffix = regexp.MustCompile(`(?i)[-_/:.# ](trial|attempt|try|retry|seed|rep|repeat|sample|epoch)[-_ ]?\d+$`)
	// An identifier has letters, then at least three digits.
	identifier = regexp.MustCompile(`\b[A-Za-z][A-Za-z_-]*\d{3}[\w-]*`)
)

// minRequest is the length below which a request, such as "go on", says nothing of its task.
const minRequest = 20

// Tasks groups runs, in order of appearance. Tries at one task go wrong in the same
// way, so they are one piece of evidence and not several. Runs share a task if their
// names differ only in the attempt, if the user said the same in them, or if
// the user began with the same identifier.
func Tasks(runs []event.Run) (tasks [][]event.Run) {
	type sign struct{ kind, text string }
	sharing := map[sign][]int{}
	for i, run := range runs {
		stem := sign{"name", run.Namespace + "/" + attemptSuffix.ReplaceAllString(run.Name, "")}
		sharing[stem] = append(sharing[stem], i)
		said := request(run)
		if all := (sign{"request", said}); len(said) >= minRequest {
			sharing[all] = append(sharing[all], i)
		}
		if id := (sign{"id", identifier.FindString(said)}); id.text != "" {
			sharing[id] = append(sharing[id], i)
		}
	}
	first := make([]int, len(runs)) // a union-find in which each task's root is its first run
	for i := range first {
		first[i] = i
	}
	root := func(i int) int {
		for ; first[i] != i; i = first[i] {
			first[i] = first[first[i]]
		}
		return i
	}
	for s, members := range sharing {
		// An identifier that most runs have is a product's or a project's.
		if s.kind == "id" && 4*len(members) > len(runs) {
			continue
		}
		for _, i := range members[1:] {
			a, b := root(members[0]), root(i)
			first[max(a, b)] = min(a, b)
		}
	}
	number := map[int]int{}
	for i, run := range runs {
		if root(i) == i {
			number[i] = len(tasks)
			tasks = append(tasks, nil)
		}
		task := number[root(i)]
		tasks[task] = append(tasks[task], run)
	}
	return tasks
}

func request(run event.Run) string {
	var said strings.Builder
	for _, e := range run.Events {
		if e.Op == event.Message && e.Role == "user" {
			said.WriteString(e.Text + "\n")
		}
	}
	return said.String()
}
