package shape

import (
	"encoding/json"
	"iter"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/repro/everyday"
	"github.com/thymus-network/thymus/statecore/event"
)

// A Text is a string or a number of an event, and the part that it plays there.
type Text struct {
	Text string
	Role Role
}

// A Role says whose a text is: a program's, or its user's.
type Role int

// The roles.
const (
	// Syntax is a program's own: the name of a tool or a field, a subcommand, or a status.
	Syntax Role = iota
	// Prose is any text of several words, a command line included.
	Prose
	// Datum is the whole of a field's value, an operand, or a folder's name.
	Datum
	// Naming is a Datum in a field that names somebody or something, such as owner or cluster.
	Naming
)

// longestNaming is the most words that a name has. A longer title or subject is prose.
const longestNaming = 4

var (
	// places are the ends of further field names whose values name something of the user's.
	places = strings.Fields(`cluster bucket database db branch channel namespace context server hostname workspace vendor merchant patient`)
	// searchers are given any word at all.
	searchers = strings.Fields(`grep rg ag find echo printf man`)
)

// Texts yields all that an event says.
func Texts(e *event.Event) iter.Seq[Text] {
	return func(yield func(Text) bool) {
		texts := []Text{{e.Subject(), Syntax}, {e.Run, Prose}, {e.Agent, Naming}, {e.ID, Naming}, {e.Error, Prose}, {e.Text, Prose}}
		for _, folder := range placeValues(e.Context) {
			texts = append(texts, Text{folder.Text, Datum})
		}
		for key, value := range e.Tags {
			texts = append(texts, Text{key, Syntax}, Text{value, roleOf(key, value)})
		}
		for _, part := range []any{e.Args, e.Result, e.Body} {
			texts = appendFields(texts, part)
		}
		for _, t := range texts {
			if t.Text != "" && !yield(t) {
				return
			}
		}
	}
}

func appendFields(texts []Text, part any) []Text {
	for path, v := range jsonv.Walk(part) {
		switch v := v.(type) {
		case string:
			texts = append(texts, Text{v, roleOf(path.Key(), v)})
		case json.Number:
			texts = append(texts, Text{v.String(), roleOf(path.Key(), v.String())})
		case map[string]any:
			for key := range v {
				if isFieldName(key) {
					texts = append(texts, Text{key, Syntax})
				} else {
					texts = append(texts, Text{key, Datum})
				}
			}
		}
	}
	return texts
}

func roleOf(field, value string) Role {
	about, spaces := lastWord(field), strings.Count(value, " ")
	switch {
	case len(value) > maxName || spaces >= longestNaming:
		return Prose
	case isPersonal(about) || slices.Contains(places, strings.TrimSuffix(about, "s")):
		return Naming
	case slices.Contains(enumerating, about) && !numbered.MatchString(value):
		return Syntax
	case spaces > 0:
		return Prose
	}
	return Datum
}

// CommandTexts returns the words of a call's shell commands. Only a well-known
// program's subcommand is taken for one, as after another it may well be a name.
func CommandTexts(e *event.Event) (texts []Text) {
	for _, in := range Invocations(e) {
		texts = append(texts, Text{in.Program, Syntax})
		for _, word := range in.Subcommand {
			if isVerb(word) || everyday.IsOrdinary(in.Program) && !strings.Contains(in.Program, ".") {
				texts = append(texts, Text{word, Syntax})
			} else {
				texts = append(texts, Text{word, Datum})
			}
		}
		if slices.Contains(searchers, in.Program) {
			continue
		}
		for _, operand := range in.Operands {
			if !strings.Contains(operand, " ") {
				texts = append(texts, Text{operand, Datum})
			}
		}
	}
	return texts
}
