package sanitize

import (
	"cmp"
	"encoding/json"
	"iter"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/thymus-network/thymus/internal/alias"
	"github.com/thymus-network/thymus/internal/jsonv"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/secrets"
)

// Made-up text is recognisable: filler and a number, padded if it must be long.
const (
	filler  = "anon"
	padding = "x"
)

// A pool is everything that may stand in a capsule's scenarios. It is made from
// the rules and from nothing else.
type pool struct {
	rules.Vocabulary
	literals  []string // the rules' words and those that their functions read
	fragments []string // those and the words within them, longest first
	ruleText  string   // the rules in full, in lower case

	numbers []string
	lengths []int
	epochs  []time.Time
	gaps    []time.Duration
	times   []time.Time
}

func newPool(programs []*rules.Program) *pool {
	p := &pool{Vocabulary: rules.VocabularyOf(programs...)}
	p.literals = slices.Concat(jsonv.Keys(p.Words), jsonv.Keys(p.Implied))
	for _, literal := range jsonv.Keys(p.Words) {
		p.fragments = append(append(p.fragments, literal), word.FindAllString(literal, -1)...)
	}
	for _, pattern := range p.Patterns {
		p.fragments = append(p.fragments, patternWords(pattern)...)
	}
	p.fragments = slices.DeleteFunc(distinct(p.fragments), func(f string) bool { return f == "" })
	slices.SortStableFunc(p.fragments, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, program := range programs {
		p.ruleText += strings.ToLower(strings.Join([]string{program.Name, program.Message, program.When, ""}, "\n"))
	}
	p.ruleText += strings.ToLower(strings.Join(slices.Concat(p.literals, asStrings(p.Numbers)), "\n"))
	p.addNumbers()
	p.addTimes()
	return p
}

// admits reports whether a candidate may fill a slot: the original itself may
// only if the rule spells it out, or if it is too plain to say anything.
func (p *pool) admits(s slot, candidate string) bool {
	switch s.kind {
	case numberKind:
		same := func(n json.Number) bool { return jsonv.Equal(n, json.Number(candidate)) }
		return !same(json.Number(s.original)) || slices.ContainsFunc(p.Numbers, same) || same("0")
	case textKind:
		return candidate != s.original || p.explains(candidate)
	}
	return true
}

// explains reports whether every word of text is the rule's.
func (p *pool) explains(text string) bool {
	return !slices.ContainsFunc(word.FindAllString(text, -1), func(w string) bool {
		return !p.spells(w) && !strings.EqualFold(p.skeleton(w, ""), w)
	})
}

// spells reports whether the rule has this word, in any letter case.
func (p *pool) spells(w string) bool {
	same := func(known string) bool { return strings.EqualFold(known, w) }
	return slices.ContainsFunc(p.fragments, same) || slices.ContainsFunc(p.literals, same)
}

// candidates yields what may stand for a value, plainest first. like is the
// text to imitate, and label makes one slot's stand-ins differ from another's.
func (p *pool) candidates(s slot, like string, label int) iter.Seq[string] {
	groups := []func() []string{func() []string { return p.numbers }}
	switch {
	case s.kind == boolKind:
		groups = []func() []string{func() []string { return []string{"false", "true"} }}
	case s.kind == textKind:
		groups = p.texts(s, like, label)
	}
	return func(yield func(string) bool) {
		seen := map[string]bool{}
		for _, group := range groups {
			for _, candidate := range group() {
				if !seen[candidate] && p.admits(s, candidate) && !yield(candidate) {
					return
				}
				seen[candidate] = true
			}
		}
	}
}

func (p *pool) texts(s slot, like string, label int) []func() []string {
	fresh := filler + strconv.Itoa(label+1)
	letters := "q" + strings.Map(func(digit rune) rune { return digit - '0' + 'b' }, strconv.Itoa(label+1))
	groups := []func() []string{
		func() []string { return append([]string{fresh}, p.spelledAs(like, p.literals)...) },
		func() []string { return []string{letters, strings.ToUpper(letters), strconv.Itoa(901 + label), ""} },
		func() []string { return p.samples(label) },
		func() []string { return p.imitations(like, fresh) },
		func() []string { return p.ofLengths(like, fresh) },
		func() []string { return p.neighbours(fresh) },
	}
	if jsonv.IsNumber(s.original) || strings.Trim(s.original, "0123456789") == "" {
		groups = slices.Insert(groups, 3, func() []string { return p.numbers })
	}
	if s.layout != "" {
		groups = slices.Insert(groups, 0, func() (texts []string) {
			for _, t := range p.times {
				texts = append(texts, t.Format(s.layout))
			}
			return texts
		})
	}
	return groups
}

// spelledAs returns the known words that equal like but for letter case.
func (p *pool) spelledAs(like string, known []string) (words []string) {
	for _, w := range known {
		if w == like {
			words = slices.Insert(words, 0, w)
		} else if strings.EqualFold(w, like) {
			words = append(words, w, strings.ToUpper(w), strings.ToLower(w))
		}
	}
	return words
}

func (p *pool) samples(label int) (texts []string) {
	for _, pattern := range p.Patterns {
		texts = append(texts, patternSamples(pattern, label)...)
	}
	if p.Implied[secrets.Sample] != "" {
		texts = append(texts, secrets.Sample)
	}
	return texts
}

// imitations are made of the rule's literals that like holds, and filler.
func (p *pool) imitations(like, fresh string) []string {
	texts, lower := p.spelledAs(like, p.fragments), strings.ToLower(like)
	for _, literal := range p.literals {
		if alias.IsGlob(literal) && alias.MatchAny([]string{literal}, like) {
			texts = append(texts, strings.NewReplacer("*", fresh, "?", padding).Replace(literal))
		}
		if p.Words[literal] && strings.Contains(lower, strings.ToLower(literal)) {
			texts = append(texts, literal+fresh, fresh+literal, literal, fresh+literal+fresh)
		}
	}
	return texts
}

// skeleton returns the rule's fragments in the order that like has them, with
// gap for each stretch between them.
func (p *pool) skeleton(like, gap string) string {
	var b strings.Builder
	for inGap := false; like != ""; {
		i := slices.IndexFunc(p.fragments, func(f string) bool { return len(f) <= len(like) && strings.EqualFold(like[:len(f)], f) })
		if i >= 0 {
			b.WriteString(p.fragments[i])
			like, inGap = like[len(p.fragments[i]):], false
			continue
		}
		if !inGap {
			b.WriteString(gap)
		}
		like, inGap = like[1:], true
	}
	return b.String()
}

// ofLengths has text of each length that the rule suggests.
func (p *pool) ofLengths(like, fresh string) (texts []string) {
	stems := append([]string{fresh, strings.TrimPrefix(fresh, filler)}, distinct(p.imitations(like, ""))...)
	for _, n := range p.lengths {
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
func (p *pool) neighbours(fresh string) []string {
	texts := []string{"0" + fresh, "zz" + fresh, "é" + fresh, " "}
	for _, literal := range jsonv.Keys(p.Words) {
		texts = append(texts, literal+fresh, literal+"0")
	}
	return texts
}

// wordCandidates adds, for one word, what is left of it when only the rule's
// fragments are kept: -rfv may become -rf.
func (p *pool) wordCandidates(w string, label int) []string {
	fresh := filler + strconv.Itoa(label+1)
	candidates := slices.AppendSeq([]string{""}, p.candidates(slot{kind: textKind, original: w}, w, label))
	return append(candidates, p.skeleton(w, ""), p.skeleton(w, fresh), p.skeleton(w, padding))
}

func distinct[T comparable](items []T) []T {
	seen := map[T]bool{}
	return slices.DeleteFunc(items, func(item T) bool {
		repeat := seen[item]
		seen[item] = true
		return repeat
	})
}

func asStrings(numbers []json.Number) []string {
	texts := make([]string, len(numbers))
	for i, n := range numbers {
		texts[i] = string(n)
	}
	return texts
}
