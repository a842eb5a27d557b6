package learn

import (
	"cmp"
	"context"
	"encoding/binary"
	"iter"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"sync/atomic"

	"github.com/thymus-network/thymus/repro/learn/internal/shape"
	"github.com/thymus-network/thymus/statecore/event"
)

const (
	// minTasks is in how many tasks a rule must flag a failed run that no earlier rule does.
	minTasks = 3
	// maxRules is how many rules are proposed at most.
	maxRules = 8
	// maxOptions bounds the search; the cheapest are kept.
	maxOptions = 5000
	// minLift is how many times likelier a rule must be to flag a failed run than a healthy one.
	minLift = 4
	// harmCost is the evidence that it takes to make up for flagging a healthy run.
	harmCost = 1.0
	// costWeight turns the cost of a rule's shape into evidence, too.
	costWeight = 0.6
	// pairCost is the further evidence that a second test needs: there are far
	// more pairs than single tests, so more of them fit by chance.
	pairCost = 2.0
)

// An option is a draft, and the runs that it flags.
type option struct {
	draft
	cost    float64
	flagged bitset
	inScope bitset // the runs with an event that it looks at
	// sweeping is set if it stops most of those events.
	sweeping bool
}

// options lists the cheapest way to flag each set of runs. Outcomes play no part.
func (c *corpus) options() (options []*option) {
	cheapest := map[string]*option{}
	for _, s := range c.scopes {
		inScope := newBitset(len(c.runs))
		for _, at := range s.places {
			inScope.add(at.run)
		}
		for d := range s.drafts(shape.Guess) {
			cost := costWeight*d.cost() + pairCost*float64(len(d)-1)
			o := &option{draft: d, cost: cost, flagged: newBitset(len(c.runs)), inScope: inScope}
			events := 0
			for at := range d.hits() {
				o.flagged.add(at.run)
				events++
			}
			o.sweeping = 4*events > 3*len(s.places)
			if tasks, _ := c.countTasks(o.flagged, o.flagged); tasks < minTasks {
				continue
			}
			if rival := cheapest[o.flagged.key()]; rival == nil {
				cheapest[o.flagged.key()] = o
				options = append(options, o)
			} else if o.cost < rival.cost || o.cost == rival.cost && len(s.names) > len(rival.scope().names) {
				*rival = *o
			}
		}
	}
	slices.SortStableFunc(options, func(a, b *option) int { return cmp.Compare(a.cost, b.cost) })
	return options[:min(len(options), maxOptions)]
}

// labels are the runs of each outcome that are still to be accounted for.
type labels struct{ failed, ok bitset }

func (c *corpus) labels() labels {
	l := labels{newBitset(len(c.runs)), newBitset(len(c.runs))}
	for i, run := range c.runs {
		switch run.Outcome {
		case event.Failed:
			l.failed.add(i)
		case event.OK:
			l.ok.add(i)
		}
	}
	return l
}

func (l labels) without(runs bitset) labels {
	return labels{l.failed.without(runs), l.ok.without(runs)}
}

func (l labels) unflaggedBy(options []*option) labels {
	for _, o := range options {
		l = l.without(o.flagged)
	}
	return l
}

func (l labels) score(flagged bitset) Score {
	return Score{Failed: flagged.common(l.failed), OK: flagged.common(l.ok)}
}

// countTasks counts the tasks of the runs in both sets. In their weight, each
// further run of a task counts for less: 1, 1/2, 1/3.
func (c *corpus) countTasks(a, b bitset) (tasks int, weight float64) {
	last, nth := -1, 0.0
	for run := range a.both(b) {
		nth++
		if c.task[run] != last {
			tasks++
			last, nth = c.task[run], 1
		}
		weight += 1 / nth
	}
	return tasks, weight
}

// best returns the option with the most evidence beyond its cost, or nil.
func (c *corpus) best(options []*option, l labels) (best *option, gain float64) {
	failed, ok := l.failed.count(), l.ok.count()
	for _, o := range options {
		caught, harmed := o.flagged.common(l.failed), o.flagged.common(l.ok)
		if caught < minTasks || caught*ok < minLift*harmed*failed {
			continue
		}
		// A retest would call the one autoimmune. The other is a ban on the tool in disguise.
		if healthy := o.inScope.common(l.ok); 2*harmed > healthy || healthy == 0 && o.sweeping {
			continue
		}
		evidence := surprise(caught+harmed, failed+ok-caught-harmed) - surprise(caught, failed-caught) - surprise(harmed, ok-harmed)
		if evidence-o.cost <= gain {
			continue
		}
		tasks, support := c.countTasks(o.flagged, l.failed)
		_, harm := c.countTasks(o.flagged, l.ok)
		if g := evidence*support/float64(caught) - harmCost*harm - o.cost; g > gain && tasks >= minTasks {
			best, gain = o, g
		}
	}
	return best, gain
}

// surprise is the information, in nats, that it takes to say which of some runs
// are flagged. What knowing their outcomes saves of it is a rule's evidence.
func surprise(flagged, spared int) float64 {
	nLogN := func(n int) float64 { return float64(n) * math.Log(float64(max(n, 1))) }
	return nLogN(flagged+spared) - nLogN(flagged) - nLogN(spared)
}

// cover picks rules one by one, each the best for the runs that are not flagged yet.
func (c *corpus) cover(options []*option, l labels) (picked []*option, total float64) {
	for len(picked) < maxRules {
		o, gain := c.best(options, l)
		if o == nil {
			break
		}
		picked = append(picked, o)
		total += gain
		l = l.without(o.flagged)
	}
	return picked, total
}

// simplify makes one rule of those that say the same of several tools, if that
// flags no more healthy runs, and drops any that the others make needless.
func simplify(chosen, options []*option, l labels) []*option {
	for _, wide := range options {
		if len(wide.scope().names) == 1 {
			continue
		}
		others := slices.DeleteFunc(slices.Clone(chosen), func(o *option) bool { return wide.includes(o.draft) })
		if len(others)+1 < len(chosen) && wide.flagged.common(l.unflaggedBy(chosen).ok) == 0 {
			chosen = slices.Insert(others, 0, wide)
		}
	}
	for i := range slices.Backward(chosen) {
		if others := slices.Concat(chosen[:i], chosen[i+1:]); chosen[i].flagged.common(l.unflaggedBy(others).failed) == 0 {
			chosen = others
		}
	}
	return chosen
}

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
	rest, tolerated := l, int64(toleratedFirst)
	for len(chosen) < maxRules {
		picked, gain := c.cover(options, rest)
		if len(picked) == 0 || c.couldBeChance(ctx, options, rest, gain, tolerated) {
			break
		}
		chosen = append(chosen, picked[0])
		rest = rest.without(picked[0].flagged)
		tolerated = toleratedLater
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
		runs = append(runs, run)
		tasks[len(tasks)-1] = append(tasks[len(tasks)-1], run)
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

type bitset []uint64

func newBitset(size int) bitset { return make(bitset, (size+63)/64) }

func (s bitset) add(i int) { s[i/64] |= 1 << (i % 64) }

func (s bitset) has(i int) bool { return s[i/64]&(1<<(i%64)) != 0 }

func (s bitset) count() int { return s.common(s) }

func (s bitset) common(other bitset) (n int) {
	for i, word := range s {
		n += bits.OnesCount64(word & other[i])
	}
	return n
}

// both yields the members of both sets, in order.
func (s bitset) both(other bitset) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, word := range s {
			for word &= other[i]; word != 0; word &= word - 1 {
				if !yield(64*i + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}

func (s bitset) without(other bitset) bitset {
	rest := make(bitset, len(s))
	for i, word := range s {
		rest[i] = word &^ other[i]
	}
	return rest
}

// key is equal for equal sets.
func (s bitset) key() string {
	key := make([]byte, 0, 8*len(s))
	for _, word := range s {
		key = binary.LittleEndian.AppendUint64(key, word)
	}
	return string(key)
}
