package sanitize

import (
	"iter"
	"math/rand/v2"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/thymus-network/thymus/internal/base/alias"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/shrink"
)

// A group is candidates of one sort. Most are never reached, so each is made on demand.
type group func() []string

func fixed(candidates ...string) group { return func() []string { return candidates } }

func each(groups ...group) iter.Seq[string] {
	return func(yield func(string) bool) {
		seen := map[string]bool{}
		for _, g := range groups {
			for _, candidate := range g() {
				if !seen[candidate] && !yield(candidate) {
					return
				}
				seen[candidate] = true
			}
		}
	}
}

// candidates yields what may stand for a value, plainest first. like only picks
// among the rule's words, and label makes one slot's stand-ins differ from another's.
func (p *pool) candidates(s slot, like string, label int) iter.Seq[string] {
	switch {
	case s.kind == boolKind:
		return each(fixed("false", "true"))
	case s.isNumber():
		return each(fixed(p.numbers...))
	case s.isTime():
		return each(append([]group{func() []string { return p.timesIn(s.layout) }}, p.texts(like, label)...)...)
	}
	return each(p.texts(like, label)...)
}

// wordCandidates yields what may stand for one word within a text. It may
// keep only the rule's fragments: -rfv may become -rf.
func (p *pool) wordCandidates(w string, label int) iter.Seq[string] {
	all := each(slices.Concat(
		[]group{fixed("")},
		p.plainTexts(w, label),
		[]group{func() []string { return []string{p.skeleton(w, "")} }, func() []string { return p.flagsIn(w) }},
		p.contrivedTexts(w, label),
		// These say most: where in the word the fragments stood.
		[]group{func() []string { return []string{p.skeleton(w, fresh(label)), p.skeleton(w, padding)} }},
	)...)
	return func(yield func(string) bool) {
		for candidate := range all {
			if p.admits(slot{kind: textKind, original: w}, candidate) && !yield(candidate) {
				return
			}
		}
	}
}

// maxCluster is the most options that one word is taken to hold.
const maxCluster = 6

// flagsIn returns the one or two options that a cluster such as -fdx could be cut to, where the rule reads commands.
// An option with one of the rule's words attached, as in -XDELETE, is parted from it.
func (p *pool) flagsIn(cluster string) (flags []string) {
	if _, size := utf8.DecodeRuneInString(cluster); p.Implied["-"+cluster[:size]] != "" && p.Words[cluster[size:]] {
		return []string{cluster[:size] + " " + cluster[size:]}
	}
	var letters []string
	for _, letter := range cluster {
		if p.Implied["-"+string(letter)] != "" && len(cluster) <= maxCluster {
			letters = append(letters, string(letter))
		}
	}
	slices.Sort(letters)
	flags = slices.Clone(letters)
	for i, first := range letters {
		for _, second := range letters[i+1:] {
			flags = append(flags, first+" -"+second)
		}
	}
	return flags
}

func (p *pool) texts(like string, label int) []group {
	return append(p.plainTexts(like, label), p.contrivedTexts(like, label)...)
}

func (p *pool) plainTexts(like string, label int) []group {
	standIn := fresh(label)
	letters := "q" + strings.Map(func(digit rune) rune { return digit - '0' + 'b' }, strconv.Itoa(label+1))
	groups := []group{
		fixed(standIn),
		func() []string { return spelledAs(like, p.spellings[strings.ToLower(like)]) },
		fixed(letters, strings.ToUpper(letters), strconv.Itoa(901+label), ""),
		fixed(p.samples[label%sampleVariants]...),
		func() []string { return p.imitations(like, standIn) },
	}
	if strings.Trim(like, "0123456789.-") == "" {
		groups = append(groups, fixed(p.numbers...))
	}
	return groups
}

func (p *pool) contrivedTexts(like string, label int) []group {
	return []group{
		func() []string { return p.ofLengths(like, fresh(label)) },
		func() []string { return p.neighbours(fresh(label)) },
		// A tool that passed for a shell by a part of its name still does under this one.
		func() []string { return p.spellings["shell"] },
	}
}

func (p *pool) timesIn(layout string) []string {
	texts := make([]string, len(p.times))
	for i, t := range p.times {
		texts[i] = t.Format(layout)
	}
	return texts
}

// spelledAs returns the known words that equal like but for letter case, each
// as the rule has it and in upper and lower case.
func spelledAs(like string, known []string) (words []string) {
	for _, w := range known {
		if strings.EqualFold(w, like) {
			words = append(words, w, strings.ToUpper(w), strings.ToLower(w))
		}
	}
	return words
}

func fillGlob(glob, standIn string) string {
	return strings.NewReplacer("*", standIn, "?", padding).Replace(glob)
}

// imitations are made of the rule's literals that like holds, and filler.
func (p *pool) imitations(like, standIn string) []string {
	texts, lower := spelledAs(like, p.fragments), strings.ToLower(like)
	for _, literal := range jsonv.Keys(p.Words) {
		if alias.IsGlob(literal) && alias.MatchAny([]string{literal}, like) {
			texts = append(texts, fillGlob(literal, standIn))
		}
		if strings.Contains(lower, strings.ToLower(literal)) {
			texts = append(texts, literal+"_"+standIn, literal+standIn, standIn+literal, literal, standIn+literal+standIn)
		}
	}
	return texts
}

// ofLengths has text of each length that the rule suggests, short of the huge
// ones that like has no need of.
func (p *pool) ofLengths(like, standIn string) (texts []string) {
	stems := shrink.Distinct(append([]string{standIn, strings.TrimPrefix(standIn, filler), p.jointSample}, p.imitations(like, "")...))
	for _, n := range p.lengths {
		if n > max(longText, 2*len(like)) {
			break
		}
		for _, stem := range stems[:min(len(stems), 8)] {
			if room := n - utf8.RuneCountInString(stem); room >= 0 {
				texts = append(texts, stem+strings.Repeat(padding, room), strings.Repeat(padding, room)+stem)
			}
		}
		texts = append(texts, strings.Repeat("X", n), strings.Repeat("1", n))
		for _, pattern := range p.Patterns {
			texts = append(texts, patternSampleOfLength(pattern, n))
		}
	}
	return texts
}

// neighbours sort just after each literal, or before and after most text.
func (p *pool) neighbours(standIn string) []string {
	texts := []string{"0" + standIn, "zz" + standIn, "é" + standIn, " "}
	for _, literal := range jsonv.Keys(p.Words) {
		texts = append(texts, literal+standIn, literal+"0")
	}
	return texts
}

const (
	samplesPerPattern = 16
	// sampleVariants is how many different sets of samples the slots share out.
	sampleVariants = 8
)

// patternSamples makes text from a regular expression alone: first the
// plainest, then variations. Assertions such as \b are ignored, so not
// every sample matches.
func patternSamples(pattern string, variant int) (samples []string) {
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return nil
	}
	for n := range samplesPerPattern {
		s := sampler{spare: n % 4}
		if n > 1 {
			s.random = rand.New(rand.NewPCG(uint64(variant), uint64(n)))
		}
		s.write(tree)
		samples = append(samples, s.String())
	}
	return samples
}

// patternSampleOfLength stretches the plainest sample to n characters, if it can.
func patternSampleOfLength(pattern string, n int) string {
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return ""
	}
	var shortest, stretched sampler
	shortest.write(tree)
	stretched.spare = n - utf8.RuneCountInString(shortest.String())
	stretched.write(tree)
	return stretched.String()
}

// patternWords returns the words that a regular expression spells out.
func patternWords(pattern string) (words []string) {
	var visit func(*syntax.Regexp)
	visit = func(re *syntax.Regexp) {
		if re.Op == syntax.OpLiteral {
			words = append(words, word.FindAllString(literalText(re), -1)...)
		}
		for _, sub := range re.Sub {
			visit(sub)
		}
	}
	if tree, err := syntax.Parse(pattern, syntax.Perl); err == nil {
		visit(tree)
	}
	return words
}

func literalText(re *syntax.Regexp) string {
	if re.Flags&syntax.FoldCase != 0 {
		return strings.ToLower(string(re.Rune))
	}
	return string(re.Rune)
}

type sampler struct {
	strings.Builder
	random *rand.Rand // nil takes the first choice each time
	spare  int        // repetitions to add beyond the least
}

func (s *sampler) choose(n int) int {
	if s.random == nil {
		return 0
	}
	return s.random.IntN(n)
}

func (s *sampler) write(re *syntax.Regexp) {
	switch re.Op {
	case syntax.OpLiteral:
		s.WriteString(literalText(re))
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		s.WriteString([]string{padding, " "}[s.choose(2)])
	case syntax.OpCharClass:
		if members := plainMembers(re.Rune); len(members) > 0 {
			s.WriteRune(members[s.choose(min(len(members), 8))])
		}
	case syntax.OpAlternate:
		s.write(re.Sub[s.choose(len(re.Sub))])
	case syntax.OpConcat, syntax.OpCapture:
		for _, sub := range re.Sub {
			s.write(sub)
		}
	case syntax.OpStar:
		s.repeat(re.Sub[0], 0, -1)
	case syntax.OpPlus:
		s.repeat(re.Sub[0], 1, -1)
	case syntax.OpQuest:
		s.repeat(re.Sub[0], 0, 1)
	case syntax.OpRepeat:
		s.repeat(re.Sub[0], re.Min, re.Max)
	}
}

func (s *sampler) repeat(re *syntax.Regexp, least, most int) {
	extra := max(s.spare, 0)
	if s.random != nil {
		extra = s.choose(2)
	}
	if most >= 0 {
		extra = min(extra, most-least)
	}
	s.spare -= extra
	for n := 0; n < least+extra && s.Len() <= maxLength; n++ {
		s.write(re)
	}
}

// plainMembers returns members of a character class, the most ordinary first.
func plainMembers(ranges []rune) (members []rune) {
	for _, r := range "x0Xa1A2bB3cC456789" + punctuation {
		// The ranges are sorted pairs of first and last members.
		if i, isEnd := slices.BinarySearch(ranges, r); isEnd || i%2 == 1 {
			members = append(members, r)
		}
	}
	for i := 0; i < len(ranges); i += 2 {
		if unicode.IsPrint(ranges[i]) || len(members) == 0 {
			members = append(members, ranges[i])
		}
	}
	return members
}
