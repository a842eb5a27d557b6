package learn

import (
	"iter"
	"slices"
	"strings"
	"unicode"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/repro/everyday"
	"github.com/thymus-network/thymus/repro/learn/internal/shape"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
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
		for i := range run.Events {
			d.read(&run.Events[i])
		}
	}
	return d.values(), nil
}

// A disclosure gathers where the runs have what is written.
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
