package sanitize

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/shrink"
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
		!slices.ContainsFunc(denseMarks.FindAllString(text, -1), func(marks string) bool { return !strings.Contains(p.ruleText, marks) })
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
			like, kept, inGap = like[len(p.fragments[i]):], kept+1, false
			continue
		}
		if !inGap {
			b.WriteString(gap)
		}
		like, inGap = like[1:], true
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
