package learn

import (
	"iter"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/repro/everyday"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/starter"
)

// A wording is all that is written in a title and some rules.
type wording struct {
	text string
	// terms are all that it has and literals the conditions' own, in lower case.
	terms, literals map[string]bool
	// suspects are the words and terms that are not public, in lower case.
	suspects map[string]*suspect
}

// A suspect would give something away, if a run had it too.
type suspect struct {
	form     form
	spelling string
	// within are the longer terms that it is a word of.
	within []string
	// literal is set if a condition compares with it, and capitalised if it is written like a name.
	literal, capitalised bool
}

type form int

const (
	public        form = iota
	idOrAddress        // ORD-58213, dana@example.org, 10.0.3.7
	rareWord           // zephyr
	shortNumber        // 4417, which any long text has by chance
	ordinaryParts      // payments-east
)

func wordingOf(title string, programs []*rules.Program) *wording {
	w := &wording{terms: map[string]bool{}, literals: map[string]bool{}, suspects: map[string]*suspect{}}
	w.add(title, false)
	for _, p := range programs {
		for _, text := range textsOf(p.Rule) {
			w.add(text, false)
		}
	}
	for _, literal := range literalsOf(programs) {
		w.literals[strings.ToLower(literal)] = true
		w.add(literal, true)
	}
	return w
}

// textsOf returns every key and string of a rule as it is published, comments included.
func textsOf(r rules.Rule) (texts []string) {
	// Neither step fails for a rule that has compiled.
	encoded, _ := jsonv.Marshal(r)
	decoded, _ := jsonv.Decode(encoded)
	for _, v := range jsonv.Walk(decoded) {
		switch v := v.(type) {
		case string:
			texts = append(texts, v)
		case map[string]any:
			texts = append(texts, jsonv.Keys(v)...)
		}
	}
	return texts
}

func literalsOf(programs []*rules.Program) []string {
	vocabulary := rules.VocabularyOf(programs...)
	for _, field := range vocabulary.Fields {
		delete(vocabulary.Words, field)
	}
	for _, p := range programs {
		for _, matched := range slices.Concat(p.Match.Tool, p.Match.Type, p.Match.Role) {
			delete(vocabulary.Words, matched)
		}
	}
	literals := jsonv.Keys(vocabulary.Words)
	for _, n := range vocabulary.Numbers {
		literals = append(literals, n.String())
	}
	return literals
}

var escapedJoiner = regexp.MustCompile(`\\+([.+@-])|\[([.+@-])\]`)

// unescaped reads a regular expression as the text that it stands for.
func unescaped(text string) string {
	return escapedJoiner.ReplaceAllString(regexpClass.ReplaceAllString(text, " "), "$1$2")
}

func (w *wording) add(text string, literal bool) {
	w.text += text + "\n"
	// A backslash may as well be that of a Windows path, so both readings count.
	for _, reading := range []string{text, unescaped(text)} {
		for _, term := range termsIn(reading) {
			w.addTerm(term, literal)
		}
	}
}

var camelPart = regexp.MustCompile(`\p{Lu}\p{Ll}{3,}`)

func (w *wording) addTerm(term string, literal bool) {
	lower := strings.ToLower(term)
	w.terms[lower] = true
	if everyday.Knows(lower) || isPublished(lower) {
		return
	}
	isSuspect := false
	for word := range strings.FieldsFuncSeq(term, isJoiner) {
		for _, part := range append(camelPart.FindAllString(word, -1), word) {
			if f := formOfWord(strings.ToLower(part)); f != public {
				s := w.suspect(part, f, literal)
				s.within = append(s.within, lower)
				isSuspect = true
			}
		}
	}
	// A term that is public as such is still looked for, to name the value that a word of it is from.
	if f := formOfTerm(lower); strings.ContainsAny(term, joiners) && (f != public || isSuspect) {
		w.suspect(term, f, literal)
	}
}

func (w *wording) suspect(spelling string, f form, literal bool) *suspect {
	key := strings.ToLower(spelling)
	if w.suspects[key] == nil {
		w.suspects[key] = &suspect{form: f, spelling: spelling}
	}
	s := w.suspects[key]
	s.literal = s.literal || literal
	s.capitalised = s.capitalised || key != spelling
	return s
}

var (
	roundNumber = regexp.MustCompile(`^\d{1,2}0*$|^9+$`)
	fewDigits   = regexp.MustCompile(`^\d{3,4}$|^\d{1,2}\.\d{1,2}$`)
	numbered    = regexp.MustCompile(`\d{3}|\d\pL+\d|\d\.\d+\.\d`)
	addressed   = regexp.MustCompile(`@|\.(com|net|org|io|dev|cloud|corp|internal|lan|local|example)$`)
)

func isRound(word string) bool { return roundNumber.MatchString(word) }

func formOfWord(word string) form {
	switch {
	case utf8.RuneCountInString(word) < 3 || isRound(word) || everyday.IsOrdinary(word) || isPublished(word):
		return public
	case fewDigits.MatchString(word):
		return shortNumber
	case numbered.MatchString(word):
		return idOrAddress
	}
	return rareWord
}

// formOfTerm is for one of several words. Ordinary words that an underscore or a colon
// joins are how programs spell their choices, as in basic_economy and db:reset.
func formOfTerm(term string) form {
	switch {
	case fewDigits.MatchString(term):
		return public
	case numbered.MatchString(term) || addressed.MatchString(term):
		return idOrAddress
	case strings.ContainsAny(term, "-0123456789"):
		return ordinaryParts
	}
	return public
}

// isPublished reports whether the starter rules have a term, which every node then knows.
func isPublished(term string) bool { return starterTerms()[term] }

var starterTerms = sync.OnceValue(func() map[string]bool {
	terms := map[string]bool{}
	for _, p := range starter.Rules() {
		for _, text := range textsOf(p.Rule) {
			for _, term := range termsIn(unescaped(text)) {
				terms[strings.ToLower(term)] = true
			}
		}
	}
	return terms
})

// joiners make one term of the words on both sides.
const joiners = "._-@:+~"

func isJoiner(r rune) bool { return strings.ContainsRune(joiners, r) }

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// termsIn yields the terms of a text, each with its offset. It is written out because
// it reads a node's whole history, for which a regular expression is too slow.
func termsIn(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		start, end := -1, 0
		for at, r := range text {
			switch {
			case isWordRune(r):
				if start < 0 {
					start = at
				}
				end = at + utf8.RuneLen(r)
			case start < 0 || at == end && isJoiner(r):
			default:
				if !yield(start, text[start:end]) {
					return
				}
				start = -1
			}
		}
		if start >= 0 {
			yield(start, text[start:end])
		}
	}
}
