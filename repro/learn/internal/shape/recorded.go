package shape

import (
	"encoding/json"
	"iter"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/repro/everyday"
	"github.com/thymus-network/thymus/statecore/event"
)

// A Value is text from a run that is no common word.
type Value struct {
	Text string
	Kind ValueKind
}

// A ValueKind says how sure it is that a value is private.
type ValueKind int

// The kinds of value, the least private first.
const (
	// Word may be a program's own, such as one of an enumeration.
	Word ValueKind = iota
	// Argument is a word that was given to a tool, so it is likelier to be the user's.
	Argument
	// Name is that of something of the user's: a project, a branch, a customer.
	Name
	// Identifier is an id, an address or a secret's stand-in.
	Identifier
)

// maxScanned is how much of one text is searched for identifiers.
const maxScanned = 64 << 10

var (
	address = regexp.MustCompile(`mask~\w+|[\w.+-]+@[\w-]+(?:\.[\w-]+)+|\b\d{1,3}(?:\.\d{1,3}){3}\b`)
	host    = regexp.MustCompile(`(?:://|@)([a-z][\w-]*(?:\.[\w-]+)+)|` +
		`\b([a-z][\w-]*(?:\.[\w-]+)*\.(?:com|net|org|io|dev|cloud|corp|internal|lan))(?:$|[^\w.(])`)
	token = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\pL\pN_]+(?:[:-][\pL\pN_]+)*`) })
	// numbered has three digits in a row, or digits on both sides of a letter.
	numbered    = regexp.MustCompile(`\d{3}|\d\pL+\d`)
	roundNumber = regexp.MustCompile(`^\d{1,2}0*$`)
	compound    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\pL[\pL\pN]*([_-][\pL\pN]+)+$`) })
)

// naming are the ends of field names, beside the personal ones, whose values name something of the user's.
var naming = strings.Fields(`title subject cluster bucket database branch channel`)

// Values yields those of an event, some more than once.
func Values(e *event.Event) iter.Seq[Value] {
	return func(yield func(Value) bool) {
		for _, v := range slices.Concat(placeValues(e.Context), operandValues(e), fieldValues(e)) {
			if len(v.Text) >= 3 && !everyday.Knows(v.Text) && !roundNumber.MatchString(v.Text) && !yield(v) {
				return
			}
		}
	}
}

func placeValues(at event.Context) (values []Value) {
	for part := range strings.FieldsFuncSeq(at.Cwd+"/"+at.Home, func(r rune) bool { return r == '/' || r == '\\' }) {
		values = append(values, Value{strings.TrimPrefix(part, "."), Name})
	}
	return values
}

func operandValues(e *event.Event) (values []Value) {
	for _, in := range Invocations(e) {
		for _, operand := range in.Operands {
			if compound().MatchString(operand) && !isVerb(operand) {
				values = append(values, Value{operand, Name})
			}
		}
	}
	return values
}

func fieldValues(e *event.Event) (values []Value) {
	all := map[string]any{"args": e.Args, "result": e.Result, "body": e.Body, "error": e.Error, "text": e.Text, "id": e.ID}
	for path, v := range jsonv.Walk(all) {
		text, _ := v.(string)
		if n, isNumber := v.(json.Number); isNumber {
			text = n.String()
		}
		least := Word
		if len(path) > 0 && path[0] == "args" {
			least = Argument
		}
		about := lastWord(path.Key())
		if len(text) <= maxName && (isPersonal(about) || slices.Contains(naming, about)) {
			values = append(values, Value{text, Name})
		}
		values = append(values, textValues(text[:min(len(text), maxScanned)], least)...)
	}
	return values
}

func textValues(text string, least ValueKind) (values []Value) {
	for _, found := range address.FindAllString(text, -1) {
		values = append(values, Value{found, Identifier})
	}
	for _, found := range host.FindAllStringSubmatch(text, -1) {
		values = append(values, Value{found[1] + found[2], Name})
	}
	for _, found := range token().FindAllString(text, -1) {
		kind := least
		if numbered.MatchString(found) {
			kind = Identifier
		}
		values = append(values, Value{found, kind})
	}
	return values
}

// A Text is a string or a number of an event, and the part that it plays there.
type Text struct {
	Text string
	Role Role
}

// A Role says whose a text is: a program's, or its user's.
type Role int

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
