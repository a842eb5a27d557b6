package mapping

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode"

	"github.com/thymus-network/thymus/statecore/rules"
)

const (
	// beamWidth is how many partial mappings are carried from one name to the next.
	beamWidth = 300
	// maxWanted is how many tools and fields of a repair are mapped.
	maxWanted = 100
)

// What counts for or against a pairing. Names alone can be outweighed by what the values show.
const (
	likeName    = 2.0
	sameKind    = 0.5
	hasLiteral  = 3.0
	sharedValue = 1.5
	sameAsTwin  = 1.0
	sameOrder   = 3.0
	unmapped    = -1.0
	// unguessed is for leaving a field of which the capsule shows nothing, unless something speaks for a pair.
	unguessed = 0.1
)

// A pairing gives each wanted shape, in order, a local one or nil.
type pairing struct {
	local []*shape
	score float64
}

// A search looks for the pairings that fit best.
type search struct {
	// wanted has each shape after its parent.
	wanted []*shape
	place  map[*shape]int
	local  *shape
	words  map[string]bool
	// isKnownAs reports whether a local tool goes by a rule's name already.
	isKnownAs func(local, name string) bool
	shared    map[[2]*shape]float64
}

func newSearch(wanted, local *shape, words map[string]bool, isKnownAs func(local, name string) bool) *search {
	s := &search{place: map[*shape]int{}, local: local, words: words, isKnownAs: isKnownAs, shared: map[[2]*shape]float64{}}
	var walk func(*shape)
	walk = func(at *shape) {
		if len(s.wanted) == maxWanted {
			return
		}
		s.place[at] = len(s.wanted)
		s.wanted = append(s.wanted, at)
		for _, below := range at.children() {
			walk(below)
		}
	}
	// The tools that the capsule calls most come first, as they say most about the rest.
	for _, tool := range slices.SortedStableFunc(slices.Values(wanted.children()), func(a, b *shape) int { return b.calls - a.calls }) {
		walk(tool)
	}
	return s
}

// best returns them with the best first.
func (s *search) best(ctx context.Context) ([]pairing, error) {
	beam := []pairing{{}}
	for _, w := range s.wanted {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		var next []pairing
		alone := map[*shape]float64{}
		for _, p := range beam {
			for _, local := range s.choices(p, w) {
				if _, known := alone[local]; !known {
					alone[local] = s.fit(w, local)
				}
				next = append(next, pairing{append(slices.Clip(p.local), local), p.score + alone[local] + s.agreement(p, w, local)})
			}
		}
		slices.SortStableFunc(next, func(a, b pairing) int { return cmp.Compare(b.score, a.score) })
		beam = next[:min(len(next), beamWidth)]
	}
	return beam, nil
}

// choices keeps a name that occurs here as it is, since it would win over any alias. One that is only spelt otherwise is as sure.
func (s *search) choices(p pairing, w *shape) []*shape {
	at := s.local
	if i, below := s.place[w.parent]; below {
		at = p.local[i]
	}
	if at == nil {
		return []*shape{nil}
	}
	if depth := len(w.path()); depth == 2 || at.below[w.name] != nil {
		return []*shape{at.below[w.name]}
	}
	var free []*shape
	for _, local := range at.children() {
		if at == s.local && s.isKnownAs(local.name, w.name) || slices.Equal(wordsOf(local.name), wordsOf(w.name)) {
			return []*shape{local}
		}
		if !slices.Contains(p.local, local) && w.parent.below[local.name] == nil && canBe(w, local) {
			free = append(free, local)
		}
	}
	return append(free, nil)
}

// canBe rules out another kind. A stand-in does not always keep a date's form.
func canBe(w, local *shape) bool {
	if len(w.below) > 0 && len(local.below) == 0 {
		return false
	}
	for kind := range w.kinds {
		if local.kinds[kind] || local.kinds[strings.Replace(kind, "string", "date", 1)] {
			return true
		}
	}
	return len(w.kinds) == 0
}

// fit scores a pair by itself.
func (s *search) fit(w, local *shape) (score float64) {
	switch {
	case len(w.path()) == 2:
		return sameKind * sharesKind(w, local)
	case local == nil && len(w.kinds)+len(w.below) == 0:
		return unguessed
	case local == nil:
		return unmapped
	}
	score = likeName*likeness(w.name, local.name) + sameKind*sharesKind(w, local)
	// What the rule spells out stays in the capsule's values, and should be in the local ones too.
	const shortestLiteral = 3
	for word := range s.words {
		if len(word) >= shortestLiteral && holds(w, word) && holds(local, word) {
			return score + hasLiteral
		}
	}
	return score
}

func sharesKind(w, local *shape) float64 {
	for kind := range w.kinds {
		if local != nil && local.kinds[kind] {
			return 1
		}
	}
	return 0
}

func holds(s *shape, word string) bool {
	for value := range s.values {
		if strings.Contains(value, word) && !strings.HasPrefix(value, "anon") {
			return true
		}
	}
	return false
}

// agreement scores a pair against those of the same name elsewhere, which a rule mostly compares.
func (s *search) agreement(p pairing, w, local *shape) float64 {
	var sum, twins float64
	switch depth := len(w.path()); {
	case local == nil || depth == 2:
		return 0
	case depth == 1:
		return s.order(p, w, local)
	}
	for i, other := range p.local {
		if other == nil || len(s.wanted[i].path()) <= 2 {
			continue
		}
		if s.wanted[i].name != w.name {
			if other.name == local.name {
				sum -= sameAsTwin // one key seldom stands for two
			}
			continue
		}
		twins++
		sum += sharedValue * s.overlap(local, other)
		if other.name == local.name {
			sum += sameAsTwin
		}
	}
	return sum / max(1, twins)
}

// order scores a pair of tools by whether they come before and after the others here as they do in the capsule.
func (s *search) order(p pairing, w, local *shape) (score float64) {
	for i, other := range p.local {
		if other != nil && other.parent == s.local {
			score += w.follows(s.wanted[i])*local.follows(other) + s.wanted[i].follows(w)*other.follows(local)
		}
	}
	return sameOrder * score
}

// overlap is the share of the smaller set of values that the other has too.
func (s *search) overlap(a, b *shape) float64 {
	share, known := s.shared[[2]*shape{a, b}]
	if !known {
		for value := range a.values {
			if b.values[value] {
				share += 1 / float64(min(len(a.values), len(b.values)))
			}
		}
		s.shared[[2]*shape{a, b}] = share
	}
	return share
}

// likeness is the share of two names' words that they have in common, where one may be the start of the other.
func likeness(a, b string) float64 {
	first, second, common := wordsOf(a), wordsOf(b), 0
	for _, word := range first {
		starts := func(other string) bool {
			return word == other || min(len(word), len(other)) >= 3 && (strings.HasPrefix(word, other) || strings.HasPrefix(other, word))
		}
		if slices.ContainsFunc(second, starts) {
			common++
		}
	}
	return float64(common) / float64(max(1, len(first), len(second)))
}

// wordsOf splits snake_case, kebab-case and camelCase.
func wordsOf(name string) []string {
	var spaced []rune
	for _, r := range name {
		if unicode.IsUpper(r) && len(spaced) > 0 && unicode.IsLower(spaced[len(spaced)-1]) {
			spaced = append(spaced, ' ')
		}
		spaced = append(spaced, r)
	}
	return strings.FieldsFunc(strings.ToLower(string(spaced)), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// aliases spells a pairing. A field's alias is narrowed to its tool, and covers the steps that lead to it.
func (s *search) aliases(p pairing) (all []rules.Alias) {
	for i, w := range s.wanted {
		local := p.local[i]
		if local == nil {
			continue
		}
		theirs, ours := w.path(), local.path()
		a := rules.Alias{Kind: rules.ToolAlias, Name: theirs[0], Local: ours[0]}
		hasPairedField := slices.ContainsFunc(w.children(), func(below *shape) bool {
			at, searched := s.place[below]
			return searched && p.local[at] != nil
		})
		switch {
		case len(theirs) == 1 && !s.isKnownAs(ours[0], theirs[0]):
		case len(theirs) > 2 && !hasPairedField:
			a = rules.Alias{Kind: rules.ArgAlias, Name: strings.Join(theirs[2:], "."), Local: strings.Join(ours[2:], "."), Tool: ours[0]}
		default:
			continue
		}
		if a.Validate() == nil && !slices.Contains(all, a) {
			all = append(all, a)
		}
	}
	return all
}
