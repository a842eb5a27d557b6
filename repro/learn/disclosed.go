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
	"github.com/thymus-network/thymus/repro/learn/internal/shape"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/starter"
)

// Disclosed returns the values from some runs that a title and rules would give away
// if they were published. Public words are left out: commands, options, the names of
// tools and fields, statuses, round numbers and ordinary English.
//
// It holds one run at a time, so it can read a whole history.
func Disclosed(title string, programs []*rules.Program, runs iter.Seq2[event.Run, error]) ([]string, error) {
	d := &disclosure{written: wordingOf(title, programs), found: map[string]*sighting{}, names: map[string]bool{}}
	for run, err := range runs {
		if err != nil {
			return nil, err
		}
		for _, e := range withoutEchoes(run.Events) {
			d.read(&e)
		}
	}
	return d.values(), nil
}

// withoutEchoes drops what Thymus's MCP server has answered to proposals. That repeats
// a rule's own name, which would pass for a name in the runs.
func withoutEchoes(events []event.Event) []event.Event {
	events = slices.Clone(events)
	isProposal := map[string]bool{} // by the call's id
	for i, e := range events {
		if e.Op == event.Call {
			isProposal[e.CallID] = strings.HasSuffix(e.Tool, "propose_rule")
		}
		if isProposal[e.CallID] {
			events[i].Result = nil
		}
	}
	return events
}

type disclosure struct {
	written *wording
	// found is by suspect: see [wording.suspects].
	found map[string]*sighting
	// names are whole values of naming fields.
	names map[string]bool
}

// A sighting has the roles that a word or a term has played in the runs.
type sighting struct {
	roles [shape.Naming + 1]bool
	// lowerCase is set if prose has it so, which a proper name would not be.
	lowerCase bool
}

func (d *disclosure) read(e *event.Event) {
	suspect := false
	for t := range shape.Texts(e) {
		suspect = d.note(t) || suspect
	}
	// Parsing commands is slow, and few have anything to tell.
	if suspect {
		for _, t := range shape.CommandTexts(e) {
			d.note(t)
		}
	}
}

// note records the suspects in a text, and reports whether there are any.
func (d *disclosure) note(t shape.Text) (some bool) {
	if t.Role == shape.Naming && d.written.spellsName(t.Text) {
		d.names[t.Text] = true
	}
	for at, term := range termsIn(t.Text) {
		role := t.Role
		if isOption(t.Text[:at]) {
			role = shape.Syntax
		}
		lower := strings.ToLower(term)
		some = d.sight(lower, role, term == lower) || some
		if !strings.ContainsAny(term, joiners) {
			continue
		}
		for word := range strings.FieldsFuncSeq(term, isJoiner) {
			lower := strings.ToLower(word)
			some = d.sight(lower, role, word == lower) || some
		}
	}
	return some
}

// isOption reports whether a term that follows some text is a command's option.
func isOption(before string) bool {
	rest := strings.TrimRight(before, "-")
	return rest != before && (rest == "" || strings.HasSuffix(rest, " "))
}

func (d *disclosure) sight(key string, role shape.Role, lowerCase bool) bool {
	if d.written.suspects[key] == nil {
		return false
	}
	if d.found[key] == nil {
		d.found[key] = new(sighting)
	}
	s := d.found[key]
	s.roles[role] = true
	s.lowerCase = s.lowerCase || lowerCase && role == shape.Prose
	return true
}

func (d *disclosure) values() []string {
	values := jsonv.Keys(d.names)
	for key, seen := range d.found {
		s := d.written.suspects[key]
		if !s.isDisclosed(seen) {
			continue
		}
		values = append(values, s.spelling)
		for _, term := range s.within {
			if d.found[term] != nil {
				values = append(values, d.written.suspects[term].spelling)
			}
		}
	}
	return longestOf(values)
}

// isDisclosed weighs how a suspect is written against how the runs have it.
func (s *suspect) isDisclosed(seen *sighting) bool {
	asValue := seen.roles[shape.Datum] || seen.roles[shape.Naming]
	switch {
	case s.form == public:
		return false
	case s.form == idOrAddress:
		return asValue || seen.roles[shape.Prose]
	case seen.roles[shape.Naming]:
		return true
	case seen.roles[shape.Syntax]:
		return false
	case s.form == rareWord && s.literal:
		return true
	case s.form == rareWord && s.capitalised:
		return asValue || !seen.lowerCase
	case s.form == ordinaryParts:
		return asValue && s.literal
	}
	return asValue
}

// longestOf sorts values, and drops each that is part of another, so that a person is asked once.
func longestOf(values []string) []string {
	slices.Sort(values)
	slices.SortStableFunc(values, func(a, b string) int { return len(b) - len(a) })
	kept := []string{}
	for _, value := range values {
		if !slices.ContainsFunc(kept, func(longer string) bool { return strings.Contains(spaced(longer), spaced(value)) }) {
			kept = append(kept, value)
		}
	}
	slices.Sort(kept)
	return kept
}

// spellsName reports whether the wording has a name as a whole. That finds one made
// of ordinary words, such as Mark Green, of which no word would be suspect.
func (w *wording) spellsName(name string) bool {
	lower := strings.ToLower(name)
	switch {
	case len(name) < 2 || everyday.IsWellKnown(lower) || isRound(name) || isPublished(lower):
		return false
	case w.literals[lower]:
		return true
	case w.terms[lower]:
		return len(name) > 2 && !everyday.IsPlain(lower)
	case strings.ContainsFunc(name, isUnspaced):
		return strings.Contains(w.text, name)
	}
	return name != lower && strings.Contains(name, " ") && strings.Contains(w.text, name)
}

// isUnspaced reports whether a letter is of a script that puts no spaces between words.
func isUnspaced(r rune) bool {
	return r > unicode.MaxASCII && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Hangul)
}

// spaced has each word of a text in lower case, between spaces.
func spaced(text string) string { return " " + strings.Join(wordsOf(text), " ") + " " }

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
	var matched []string
	for _, p := range programs {
		matched = slices.Concat(matched, p.Match.Tool, p.Match.Type, p.Match.Role)
		for _, text := range textsOf(p.Rule) {
			w.add(text, false)
		}
	}
	for _, literal := range literalsOf(rules.VocabularyOf(programs...), matched) {
		w.literals[strings.ToLower(literal)] = true
		w.add(literal, true)
	}
	return w
}

// textsOf returns every key and string of a rule as it is published, comments included.
func textsOf(r rules.Rule) (texts []string) {
	decoded, _ := jsonv.From(r) // it does not fail for a rule that has compiled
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

// literalsOf returns the words and numbers that conditions compare with, but for fields and some other words.
func literalsOf(v rules.Vocabulary, except []string) []string {
	literals := slices.DeleteFunc(jsonv.Keys(v.Words), func(word string) bool {
		return slices.Contains(v.Fields, word) || slices.Contains(except, word)
	})
	for _, n := range v.Numbers {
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
