package learn

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync/atomic"
)

// Among thousands of rules, some fit any outcomes. So a finding counts only if
// few searches with shuffled outcomes do as well. Once the first has shown that
// there is something to find, the others get more benefit of the doubt.
const (
	shuffles       = 200
	toleratedFirst = 10
	toleratedLater = 40
	folds          = 5
)

// choose picks rules for as long as what is left to find is more than chance.
func (c *corpus) choose(ctx context.Context, options []*option, l labels) (chosen []*option) {
	for rest, tolerated := l, int64(toleratedFirst); len(chosen) < maxRules; tolerated = toleratedLater {
		picked, gain := c.cover(options, rest)
		if len(picked) == 0 || c.couldBeChance(ctx, options, rest, gain, tolerated) {
			break
		}
		chosen, rest = append(chosen, picked[0]), rest.without(picked[0].flagged)
	}
	return simplify(chosen, options, l)
}

func (c *corpus) couldBeChance(ctx context.Context, options []*option, l labels, gain float64, tolerated int64) bool {
	var matched atomic.Int64
	inParallel(ctx, shuffles, func(i int) {
		if matched.Load() > tolerated {
			return
		}
		if _, found := c.cover(options, c.shuffled(l, rand.New(rand.NewPCG(uint64(i), 0)))); found >= gain {
			matched.Add(1)
		}
	})
	return matched.Load() > tolerated || ctx.Err() != nil
}

// shuffled deals the outcomes out again. Those of one task stay together, as
// they are alike for reasons that no rule should get credit for.
func (c *corpus) shuffled(l labels, random *rand.Rand) labels {
	var runs []int
	var tasks [][]int
	for run, task := range c.task {
		if !l.failed.has(run) && !l.ok.has(run) {
			continue
		}
		if len(runs) == 0 || c.task[runs[len(runs)-1]] != task {
			tasks = append(tasks, nil)
		}
		runs, tasks[len(tasks)-1] = append(runs, run), append(tasks[len(tasks)-1], run)
	}
	shuffle(random, tasks)
	for _, task := range tasks {
		shuffle(random, task)
	}
	dealt := labels{newBitset(len(c.runs)), newBitset(len(c.runs))}
	for i, from := range slices.Concat(tasks...) {
		if l.failed.has(from) {
			dealt.failed.add(runs[i])
		} else {
			dealt.ok.add(runs[i])
		}
	}
	return dealt
}

func shuffle[T any](random *rand.Rand, items []T) {
	random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
}

// crossValidate chooses rules without some tasks, in turn, and counts what they flag in those.
func (c *corpus) crossValidate(ctx context.Context, options []*option, l labels) Score {
	flagged := newBitset(len(c.runs))
	for fold := range folds {
		leftOut := newBitset(len(c.runs))
		for run, task := range c.task {
			if task%folds == fold {
				leftOut.add(run)
			}
		}
		for _, o := range c.choose(ctx, options, l.without(leftOut)) {
			for run := range o.flagged.both(leftOut) {
				flagged.add(run)
			}
		}
	}
	return l.score(flagged)
}
