package console

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/operator/protection"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/rules"
)

const fewRows = 6

// writerPatience is how long the overview waits to see that the store takes writes.
const writerPatience = 5 * time.Second

type overview struct {
	waiting
	Verdict  protection.Verdict
	InShadow int
	// Stopping, Watching and Shadow count rules. Only the first keep an event from happening as sent.
	Stopping, Watching, Shadow int
	Adopted                    int // of those that stop
	Hosts                      []protection.Host
	Callers                    []protection.Caller
	AllCallers                 int
	Chart                      chart
	Firings                    []firing
	Peers                      []control.PeerState
	Connected, AllPeers        int
}

func (c *console) overview(r request) (_ any, err error) {
	var o overview
	if o.waiting, err = c.waiting(r); err != nil {
		return nil, err
	}
	if err := c.readProtection(r, &o); err != nil {
		return nil, err
	}
	if o.InShadow, err = c.Registry.Count(r, registry.Shadow, maxCount); err != nil {
		return nil, err
	}
	peers, err := control.Peers.Call(r, c.operator, control.None{})
	if err != nil {
		return nil, err
	}
	for _, p := range peers {
		if p.State == control.Connected || p.State == control.Relayed {
			o.Connected++
		}
	}
	// "away" sorts first, and those are the ones to look at.
	slices.SortFunc(peers, func(a, b control.PeerState) int {
		return cmp.Or(cmp.Compare(a.State, b.State), cmp.Compare(a.ID, b.ID))
	})
	o.Peers, o.AllPeers = first(peers, fewRows), len(peers)
	return &o, c.Store.View(r, func(v statecore.View) error {
		p := periodNamed(r.Get("period"))
		starts := p.starts(time.Now())
		counts, err := c.activity.between(v, starts)
		if err != nil {
			return err
		}
		o.Chart = p.chart(starts, counts)
		firings, err := c.activity.firings(v)
		if err != nil {
			return err
		}
		o.Firings = first(latest(firings, func(f firing) bool { return !f.Shadow }), fewRows)
		return nil
	})
}

func first[T any](all []T, n int) []T { return all[:min(len(all), n)] }

func (c *console) readProtection(r request, o *overview) (err error) {
	facts := protection.Facts{Running: true, Trouble: c.storeTrouble(r)}
	if facts.Traffic, err = control.Callers.Call(r, c.operator, control.None{}); err != nil {
		return err
	}
	installed, err := control.Rules.Call(r, c.operator, control.None{})
	if err != nil {
		return err
	}
	if c.Desk.Agents != nil {
		facts.Hosts = c.Desk.Agents(installed)
	}
	o.Verdict = protection.Judge(facts)
	o.Hosts, o.Callers, o.AllCallers = facts.Hosts, first(facts.Callers, fewRows), len(facts.Callers)
	for _, r := range installed {
		switch {
		case r.Shadow:
			o.Shadow++
		case r.Property != nil || r.Action == rules.Watch:
			o.Watching++
		case r.Capsule != "":
			o.Adopted++
			o.Stopping++
		default:
			o.Stopping++
		}
	}
	return nil
}

func (c *console) storeTrouble(ctx context.Context) string {
	ctx, cancel := context.WithTimeout(ctx, writerPatience)
	defer cancel()
	_, err := control.CheckStorage.Call(ctx, c.operator, control.None{})
	switch {
	case err == nil:
		return ""
	case ctx.Err() != nil:
		return fmt.Sprintf("it has taken no write for %v", writerPatience)
	}
	return err.Error()
}

// A period is a stretch of time up to now, cut into bars.
type period struct {
	Name, Label string
	bars        int
	// labelEvery is how many bars there are to a label on the axis.
	labelEvery int
	layout     string
	// start returns when the bar starts that is some bars before the present one.
	start func(now time.Time, back int) time.Time
}

var periods = []period{
	{"hour", "Hour", 30, 5, "15:04", func(now time.Time, back int) time.Time {
		return now.Truncate(2 * time.Minute).Add(-time.Duration(back) * 2 * time.Minute)
	}},
	{"day", "24 hours", 24, 4, "15:04", func(now time.Time, back int) time.Time {
		return now.Truncate(time.Minute).Add(-time.Duration(now.Minute())*time.Minute - time.Duration(back)*time.Hour)
	}},
	{"fortnight", "14 days", activityDays, 3, "2 Jan", func(now time.Time, back int) time.Time {
		return startOfDay(now).AddDate(0, 0, -back)
	}},
}

func periodNamed(name string) period {
	if i := slices.IndexFunc(periods, func(p period) bool { return p.Name == name }); i >= 0 {
		return periods[i]
	}
	return periods[1]
}

func (p period) starts(now time.Time) (starts []time.Time) {
	for back := p.bars - 1; back >= 0; back-- {
		starts = append(starts, p.start(now, back))
	}
	return starts
}

// A chart is stacked bars. All its lengths are percentages, so it fits any width with its text unscaled.
type chart struct {
	Period  string
	Periods []period
	Sum     stops
	// Top and Middle are the values at the two lines of the grid.
	Top, Middle int
	Bars        []bar
}

type bar struct {
	X, Width, Centre string
	Label, Tip       string
	Parts            []barPart
}

type barPart struct{ Class, Y, Height string }

func percent(share float64) string { return fmt.Sprintf("%.2f%%", 100*share) }

func (p period) chart(starts []time.Time, counts []stops) chart {
	c := chart{Period: p.Name, Periods: periods}
	highest := 0
	for _, s := range counts {
		c.Sum = c.Sum.plus(s)
		highest = max(highest, s.Total())
	}
	c.Middle = roundUp((highest + 1) / 2)
	c.Top = 2 * c.Middle
	slot := 1 / float64(len(counts))
	for i, s := range counts {
		when := starts[i].Format(p.layout)
		b := bar{
			X: percent(slot * (float64(i) + 0.15)), Width: percent(slot * 0.7), Centre: percent(slot * (float64(i) + 0.5)),
			Tip: fmt.Sprintf("%s: %d denied, %d held, %d flagged", when, s.Denied, s.Held, s.Flagged),
		}
		if (len(counts)-1-i)%p.labelEvery == 0 {
			b.Label = when
		}
		y := 1.0
		for part, n := range []int{s.Denied, s.Held, s.Flagged} {
			if n > 0 {
				height := float64(n) / float64(c.Top)
				y -= height
				b.Parts = append(b.Parts, barPart{[]string{"denied", "held", "flagged"}[part], percent(y), percent(height)})
			}
		}
		c.Bars = append(c.Bars, b)
	}
	return c
}

// roundUp returns the least of 1, 2, 3, 5, 10, 20, … that is at least n.
func roundUp(n int) int {
	for power := 1; ; power *= 10 {
		for _, step := range []int{1, 2, 3, 5} {
			if step*power >= n {
				return step * power
			}
		}
	}
}
