package sanitize

import (
	"cmp"
	"encoding/json"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/shrink"
	"github.com/thymus-network/thymus/internal/base/timetext"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/secrets"
)

// Made-up text is recognisable: filler and a number, padded if it must be long.
const (
	filler  = "anon"
	padding = "x"
)

// maxSkeleton is how many of the rule's fragments may be kept within one word.
// With more, a rule that lists the ten digits would let any number through.
const maxSkeleton = 3

func fresh(label int) string { return filler + strconv.Itoa(label+1) }

// A pool is everything that may stand in a capsule's scenarios. It is made from
// the rules and from nothing else.
type pool struct {
	rules.Vocabulary
	fragments   []string            // the rules' literals and the words within them, longest first
	ruleText    string              // the rules in full, in lower case
	spellings   map[string][]string // those and what the rules' functions read, by lower case
	samples     [sampleVariants][]string
	jointSample string // for text that must match several patterns at once
	madeUpWord  func() *regexp.Regexp

	numbers []string
	lengths []int
	epochs  []time.Time
	gaps    []time.Duration
	times   []time.Time
}

func newPool(programs []*rules.Program) *pool {
	p := &pool{Vocabulary: rules.VocabularyOf(programs...)}
	p.spellings = map[string][]string{}
	for _, literal := range withInnerWords(slices.Concat(jsonv.Keys(p.Words), jsonv.Keys(p.Implied))) {
		lower := strings.ToLower(literal)
		p.spellings[lower] = append(p.spellings[lower], literal)
	}
	p.fragments = withInnerWords(jsonv.Keys(p.Words))
	for _, pattern := range p.Patterns {
		p.fragments = append(p.fragments, patternWords(pattern)...)
	}
	p.fragments = slices.DeleteFunc(shrink.Distinct(p.fragments), func(f string) bool { return f == "" })
	slices.SortStableFunc(p.fragments, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, program := range programs {
		p.ruleText += strings.ToLower(strings.Join([]string{program.Name, program.Message, program.When, ""}, "\n"))
	}
	p.ruleText += strings.ToLower(strings.Join(slices.Concat(jsonv.Keys(p.Words), asStrings(p.Numbers)), "\n"))
	p.madeUpWord = sync.OnceValue(p.madeUpWords)
	p.addSamples()
	p.addNumbers()
	p.addTimes()
	return p
}

func withInnerWords(literals []string) []string {
	return shrink.Distinct(append(literals, word.FindAllString(strings.Join(literals, " "), -1)...))
}

func (p *pool) addSamples() {
	for _, pattern := range p.Patterns {
		p.jointSample += patternSampleOfLength(pattern, 0)
	}
	for variant := range p.samples {
		if p.Implied[secrets.Sample] != "" {
			p.samples[variant] = []string{secrets.Sample}
		}
		for _, pattern := range p.Patterns {
			p.samples[variant] = append(p.samples[variant], patternSamples(pattern, variant)...)
		}
		p.samples[variant] = shrink.Distinct(append(p.samples[variant], p.jointSample))
	}
}

// literal returns the rule's own copy of text, if it has one.
func (p *pool) literal(text string) (string, bool) {
	known := p.spellings[strings.ToLower(text)]
	if i := slices.Index(known, text); i >= 0 {
		return known[i], true
	}
	return "", false
}

// admits reports whether a candidate may take an original's place. The original
// itself may only if the rule spells it out, or if it is a single digit.
func (p *pool) admits(s slot, candidate string) bool {
	switch s.kind {
	case numberKind:
		return !jsonv.Equal(json.Number(s.original), json.Number(candidate)) || len(candidate) == 1 || p.hasNumber(candidate)
	case textKind:
		return candidate != s.original || p.explains(candidate)
	}
	return true
}

func (p *pool) hasNumber(text string) bool {
	return jsonv.IsNumber(text) && slices.ContainsFunc(p.Numbers, func(n json.Number) bool { return jsonv.Equal(n, json.Number(text)) })
}

// denseMarks is more punctuation in a row than syntax has, so it may be a password.
var denseMarks = regexp.MustCompile(`[[:punct:]]{6,}`)

// explains reports whether text is the rule's words with light punctuation between.
func (p *pool) explains(text string) bool {
	if _, ok := p.literal(text); ok {
		return true
	}
	return !slices.ContainsFunc(word.FindAllString(text, -1), func(w string) bool { return !p.spells(w) }) &&
		!slices.ContainsFunc(denseMarks.FindAllString(text, -1), func(m string) bool { return !strings.Contains(p.ruleText, m) })
}

// spells reports whether the rule has this word, or its few parts, in any letter case.
func (p *pool) spells(w string) bool {
	return p.spellings[strings.ToLower(w)] != nil || p.hasNumber(w) || strings.EqualFold(p.skeleton(w, ""), w)
}

// skeleton returns the first of the rule's fragments in the order that like has
// them, with gap for each stretch between them.
func (p *pool) skeleton(like, gap string) string {
	var b strings.Builder
	for kept, inGap := 0, false; like != "" && kept < maxSkeleton; {
		i := slices.IndexFunc(p.fragments, func(f string) bool { return len(f) <= len(like) && strings.EqualFold(like[:len(f)], f) })
		if i >= 0 {
			b.WriteString(p.fragments[i])
			like = like[len(p.fragments[i]):]
			kept++
			inGap = false
			continue
		}
		if !inGap {
			b.WriteString(gap)
		}
		like = like[1:]
		inGap = true
	}
	return b.String()
}

func asStrings(numbers []json.Number) []string {
	texts := make([]string, len(numbers))
	for i, n := range numbers {
		texts[i] = string(n)
	}
	return texts
}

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
		whole = append(whole, math.Floor(b)+2, math.Ceil(b)-2, math.Floor(b/2), math.Floor(b/2)+1, math.Floor(b/3)+1,
			2*b, 2*b+1, -b, -b-1, 10*b)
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
	p.epochs = append(p.epochs, farAhead)
	p.times = shrink.Distinct(append(p.times, farAhead))
}
