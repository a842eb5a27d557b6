package main

import (
	"fmt"
	"slices"
	"time"
)

// A row is one measurement beside its yardstick.
type row struct {
	work            string
	ours, yardstick string
	// figure is held against the target. It is a ratio, unless the target has a unit.
	figure float64
	target
}

// A target is a bound. The zero target is none.
type target struct {
	least, most float64
	unit        string
}

func atLeast(ratio float64) target { return target{least: ratio} }
func atMost(ratio float64) target  { return target{most: ratio} }

// timeRow compares two times, in seconds: ours, and then the yardstick's.
func timeRow(work, yardstick string, took []float64, t target) row {
	return row{work, span(took[0]), yardstick + ": " + span(took[1]), took[0] / took[1], t}
}

func rateRow(work, yardstick string, ours, theirs float64, t target) row {
	return row{work, perSecond(ours), yardstick + " " + perSecond(theirs), ours / theirs, t}
}

func memoryRow(work string, bytes int64, mostMB float64) row {
	return row{work: work, ours: megabytes(bytes), figure: float64(bytes) / 1e6, target: target{most: mostMB, unit: " MB"}}
}

func (r row) String() string {
	var ratio, bound, verdict string
	if r.unit == "" && r.figure != 0 {
		ratio = fmt.Sprintf("%.2f", r.figure)
	}
	switch {
	case r.least != 0:
		bound = fmt.Sprint("≥ ", r.least, r.unit)
	case r.most != 0:
		bound = fmt.Sprint("≤ ", r.most, r.unit)
	}
	if r.figure < r.least || r.most != 0 && r.figure > r.most {
		verdict = "**missed**"
	} else if bound != "" {
		verdict = "met"
	}
	return fmt.Sprintf("| %s | %s | %s | %s | %s | %s |", r.work, r.ours, r.yardstick, ratio, bound, verdict)
}

func perSecond(rate float64) string { return fmt.Sprintf("%.0f/s", rate) }
func megabytes(bytes int64) string  { return fmt.Sprintf("%.0f MB", float64(bytes)/1e6) }

// span writes seconds with three digits.
func span(seconds float64) string {
	d, unit := time.Duration(seconds*float64(time.Second)), time.Duration(1)
	for d/unit >= 1000 {
		unit *= 10
	}
	return d.Round(unit).String()
}

// inTurns measures each side in each round, so that a change in the machine
// falls on all alike, and returns their medians.
func inTurns(rounds int, sides ...func() float64) []float64 {
	samples := make([][]float64, len(sides))
	for range rounds {
		for i, measure := range sides {
			samples[i] = append(samples[i], measure())
		}
	}
	medians := make([]float64, len(sides))
	for i, s := range samples {
		medians[i] = quantile(s, 0.5)
	}
	return medians
}

func quantile(samples []float64, q float64) float64 {
	slices.Sort(samples)
	return samples[int(q*float64(len(samples)))]
}

// timed returns the seconds that each of n calls takes.
func timed(n int, do func(i int)) float64 {
	start := time.Now()
	for i := range n {
		do(i)
	}
	return time.Since(start).Seconds() / float64(n)
}
