package learn

import (
	"regexp"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/shrink"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/repro/learn/internal/shape"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

// Recorded is what a rule spells out of some runs, apart from common words. A rule
// is published as it is written, so all of it would leave with a capsule.
type Recorded struct {
	// Private are ids, addresses, and the names of the user's own things.
	Private []string
	// Words may be a program's own, such as a subcommand or a status. Only a person can tell.
	Words []string
}

// Caution is for the person who accepts the rule. It is empty if there is nothing to look at.
func (r Recorded) Caution() string {
	all := slices.Concat(r.Private, r.Words)
	if len(all) == 0 {
		return ""
	}
	return "It spells out " + term.Quoted(all) + " from your runs. Before you publish it, see that this is not private."
}

// RecordedIn compares a proposed rule with the few runs that it was made from. Unlike [Disclosed],
// which guards publishing, it also lists ordinary words. A name that the operator has asked for
// counts as a word, since the rule may be about that very thing.
func RecordedIn(p *rules.Program, runs []event.Run, asked string) Recorded {
	vocabulary := rules.VocabularyOf(p)
	literals := literalsOf(vocabulary, nil)
	condition := newWordIndex(strings.Join(literals, "\n"))
	whole := newWordIndex(string(jsonv.Encode(p.Params)) + strings.Join(append(literals, sourcesOf(p.Rule)...), "\n"))

	kinds := map[string]shape.ValueKind{}
	toolNames := map[string]bool{}
	for _, run := range runs {
		for _, e := range run.Events {
			toolNames[e.Subject()] = true
			for v := range shape.Values(&e) {
				if v.Kind == shape.Word && condition.has(v.Text) || v.Kind != shape.Word && whole.has(v.Text) {
					kinds[v.Text] = max(kinds[v.Text], v.Kind)
				}
			}
		}
	}

	var found Recorded
	inToolNames := newWordIndex(strings.Join(jsonv.Keys(toolNames), "\n"))
	for _, value := range jsonv.Keys(kinds) {
		switch kind := kinds[value]; {
		case toolNames[value] || slices.Contains(vocabulary.Fields, value) && kind != shape.Identifier:
		case kind <= shape.Argument && (inToolNames.has(value) || repeats(kinds, value)):
		case kind <= shape.Argument || kind == shape.Name && newWordIndex(asked).has(value):
			found.Words = append(found.Words, value)
		default:
			found.Private = append(found.Private, value)
		}
	}
	return found
}

// shortestSure is the length from which an id is not in a rule and a run by chance, as a status code may be.
const shortestSure = 8

// With adds what the rule spells out of runs that its author has at most glimpsed.
// Among many runs most words turn up, so only ids and names count.
func (r Recorded) With(p *rules.Program, others []event.Run, asked string) Recorded {
	for _, value := range RecordedIn(p, others, asked).Private {
		if len(value) >= shortestSure && strings.ContainsAny(value, "@.0123456789") {
			r.Private = append(r.Private, value)
		} else {
			r.Words = append(r.Words, value)
		}
	}
	return Recorded{Private: shrink.Distinct(r.Private), Words: shrink.Distinct(r.Words)}
}

// repeats reports whether a value is also there in lower case.
func repeats(kinds map[string]shape.ValueKind, value string) bool {
	_, found := kinds[strings.ToLower(value)]
	return found && value != strings.ToLower(value)
}

// sourcesOf returns all the text of a rule, comments included.
func sourcesOf(r rules.Rule) []string {
	sources := []string{r.Name, r.Message, r.When}
	for name, part := range r.Let {
		sources = append(sources, name, part)
	}
	return sources
}

// A wordIndex can be searched for many values quickly, in any letter case and whatever stands between their words.
type wordIndex struct {
	spaced string
	words  map[string]bool
}

var (
	regexpClass = regexp.MustCompile(`\\+[bBdDsSwWnt]`)
	letterRun   = regexp.MustCompile(`[\pL\pN]+`)
)

func newWordIndex(source string) wordIndex {
	words := wordsOf(source)
	// In a regular expression, the letter of a class runs into the word after it.
	words = append(words, wordsOf(regexpClass.ReplaceAllString(source, " "))...)
	t := wordIndex{spaced: " " + strings.Join(words, " ") + " ", words: map[string]bool{}}
	for _, word := range words {
		t.words[word] = true
	}
	return t
}

func wordsOf(s string) []string { return letterRun.FindAllString(strings.ToLower(s), -1) }

func (t wordIndex) has(value string) bool {
	words := wordsOf(value)
	return len(words) > 0 && t.words[words[0]] && strings.Contains(t.spaced, " "+strings.Join(words, " ")+" ")
}
