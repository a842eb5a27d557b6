package console

import (
	"fmt"
	"slices"
	"time"
)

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
