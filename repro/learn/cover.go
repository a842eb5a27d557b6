package learn

import (
	"cmp"
	"math"
	"slices"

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
			o, events := &option{draft: d, cost: cost, flagged: newBitset(len(c.runs)), inScope: inScope}, 0
			for at := range d.hits() {
				o.flagged.add(at.run)
				events++
			}
			o.sweeping = 4*events > 3*len(s.places)
			if tasks, _ := c.weigh(o.flagged, o.flagged); tasks < minTasks {
				continue
			}
			if rival := cheapest[o.flagged.key()]; rival == nil {
				cheapest[o.flagged.key()], options = o, append(options, o)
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

// weigh counts the tasks of the runs in both sets. In their weight, each
// further run of a task counts for less: 1, 1/2, 1/3.
func (c *corpus) weigh(a, b bitset) (tasks int, weight float64) {
	last, nth := -1, 0.0
	for run := range a.both(b) {
		nth++
		if c.task[run] != last {
			tasks, last, nth = tasks+1, c.task[run], 1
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
		tasks, support := c.weigh(o.flagged, l.failed)
		_, harm := c.weigh(o.flagged, l.ok)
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
		picked, total, l = append(picked, o), total+gain, l.without(o.flagged)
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
