package sanitize

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/shrink"
	"github.com/thymus-network/thymus/internal/base/timetext"
)

// epoch is where made-up times start.
var epoch = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)

const (
	day = 24 * time.Hour
	// maxLength is about what a capsule has room for.
	maxLength = 250 << 10
	// maxBounds is how many of a rule's numbers are combined with each other.
	maxBounds = 12
)

// addNumbers fills the pool with small numbers, those around and between the
// rule's own, and one of each magnitude.
func (p *pool) addNumbers() {
	var bounds []float64
	for _, n := range p.Numbers {
		bounds = append(bounds, float(string(n)))
	}
	bounds = shrink.Distinct(bounds)
	whole, fractions := []float64{1, 2, 3, 4}, []float64{0.5, 1.5, -0.5, 0.01, 0.99}
	for _, b := range bounds {
		whole = append(whole, math.Floor(b)+1, b, math.Ceil(b)-1)
	}
	whole = append(whole, 5, 6, 10, 100, 0, -1)
	for _, b := range bounds {
		whole = append(whole, math.Floor(b)+2, math.Ceil(b)-2, math.Floor(b/2), math.Floor(b/2)+1, math.Floor(b/3)+1, 2*b, 2*b+1, -b, -b-1, 10*b)
		fractions = append(fractions, b+0.5, b-0.5, b+0.001, b-0.001)
	}
	for n := 7.0; n <= 32; n++ {
		whole = append(whole, n)
	}
	few := bounds[:min(len(bounds), maxBounds)]
	for i, a := range few {
		for _, b := range few[:i] {
			whole = append(whole, math.Floor((a+b)/2), a+b, math.Abs(a-b), a*b, a*b+1)
			fractions = append(fractions, (a+b)/2)
		}
	}
	for _, f := range append(whole, 64, 300, 1000) {
		if 0 < f && f <= maxLength && f == math.Floor(f) {
			p.lengths = append(p.lengths, int(f))
		}
	}
	slices.Sort(p.lengths)
	p.lengths = slices.Compact(p.lengths)

	for _, power := range []int{2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 13, 15, 16, 18, 20} {
		whole = append(whole, math.Pow10(power), 3*math.Pow10(power), -math.Pow10(power))
	}
	for _, gap := range []time.Duration{0, -time.Minute, -day, -400 * day, time.Minute, day} {
		whole = append(whole, float64(epoch.Add(gap).Unix()))
	}
	for _, f := range slices.Concat(whole, fractions) {
		if !math.IsInf(f, 0) && (f != 0 || !math.Signbit(f)) {
			p.numbers = append(p.numbers, string(jsonv.Float(f)))
		}
	}
	// These have more digits than a float holds.
	p.numbers = shrink.Distinct(slices.Concat(p.numbers, asStrings(p.Numbers), []string{"1" + strings.Repeat("0", 40)}))
}

// addTimes fills the pool with times near the epoch and near the rule's own,
// at gaps around the rule's durations and of each magnitude.
func (p *pool) addTimes() {
	p.epochs, p.gaps = []time.Time{epoch}, []time.Duration{0, time.Second}
	around := func(d time.Duration) { p.gaps = append(p.gaps, d+time.Second, d, d-time.Second, d/2, d+day) }
	for _, literal := range jsonv.Keys(p.Words) {
		if d, err := timetext.Duration(literal); err == nil {
			around(d)
		} else if t, _, err := timetext.Parse(literal); err == nil {
			p.epochs = append(p.epochs, t.Add(day), t, t.Add(-400*day))
		}
	}
	p.gaps = append(p.gaps, 2*time.Second, 3*time.Second, time.Minute, time.Hour, day, 40*day, 400*day, 4000*day)
	for _, n := range p.Numbers[:min(len(p.Numbers), maxBounds)] {
		if f := float(string(n)); 0 < f && f < 1e9 {
			around(time.Duration(f) * time.Second)
		}
	}
	p.gaps = shrink.Distinct(p.gaps)

	for _, gap := range p.gaps {
		for _, start := range p.epochs {
			p.times = append(p.times, start.Add(gap), start.Add(-gap))
		}
	}
	for n := 1; n < 24; n++ {
		p.times = append(p.times, epoch.Add(time.Duration(n)*time.Hour), epoch.AddDate(0, 0, n), epoch.AddDate(0, n, 0))
	}
	farAhead := epoch.AddDate(100, 0, 0)
	p.epochs, p.times = append(p.epochs, farAhead), shrink.Distinct(append(p.times, farAhead))
}
