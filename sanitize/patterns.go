package sanitize

import (
	"math/rand/v2"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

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
