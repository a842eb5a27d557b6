package event

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/thymus-network/thymus/internal/base/alias"
	"github.com/thymus-network/thymus/internal/base/jsonv"
)

// jsonStart matches JSON text of an object, also in a list or encoded again, and not a shell's { group; }.
var jsonStart = regexp.MustCompile(`^[\s"\\]*(\[\s*)?\{\s*(\\*"|\})`)

// Unwrapped returns a call with its arguments as an object, where they have come in a
// form that has no fields for a rule to read: as JSON text, which is how OpenAI sends them,
// alone in a list, or as a shell's bare command. It is an error if they are broken JSON text.
func (e Event) Unwrapped() (Event, error) {
	if _, isObject := e.Args.(map[string]any); isObject || e.Args == nil {
		return e, nil
	}
	args, _, err := unwrap(e.Tool, e.Args)
	if err != nil {
		return e, err
	}
	e.Args = args
	return e.Normalize()
}

// Rewrapped puts other arguments into the form in which a call was sent.
func Rewrapped(tool string, args, sent any) any {
	_, rewrap, _ := unwrap(tool, sent)
	return rewrap(args)
}

func unwrap(tool string, sent any) (args any, rewrap func(any) any, _ error) {
	same := func(args any) any { return args }
	text, isText := sent.(string)
	list, isList := sent.([]any)
	switch {
	case isText && jsonStart.MatchString(text):
		decoded, err := jsonv.Decode([]byte(text))
		if err != nil {
			return sent, same, fmt.Errorf(`"args" is JSON text that cannot be read: %w`, err)
		}
		args, inner, err := unwrap(tool, decoded)
		return args, func(args any) any { return string(jsonv.Encode(inner(args))) }, err
	case len(list) == 1 && jsonv.Kind(list[0]) == "object":
		return list[0], func(args any) any { return []any{args} }, nil
	case (isText || isList) && alias.IsShell(tool):
		return map[string]any{"command": sent}, func(args any) any {
			command, _ := jsonv.Get(args, "command")
			return command
		}, nil
	}
	return sent, same, nil
}

const (
	longestKept = 256 << 10 // bytes of one string; rules seldom read further
	cutMark     = " [cut short]"
)

// Abridged returns e with long text in its result, error or message cut short,
// so that a tool which printed too much still has its outcome recorded.
func (e Event) Abridged() Event {
	e.Error, e.Text = abridge(e.Error), abridge(e.Text)
	e.Result = jsonv.MapStrings(e.Result, func(_ jsonv.Path, text string) string { return abridge(text) })
	if _, isText := e.Result.(string); !isText && e.Result != nil {
		if encoded := jsonv.Encode(e.Result); len(encoded) > MaxSize/4 {
			e.Result = abridge(string(encoded))
		}
	}
	return e
}

func abridge(text string) string {
	if len(text) <= longestKept {
		return text
	}
	// Half of a secret would not be recognised as one, so the cut avoids words.
	const longestWord = 4 << 10
	kept := text[:longestKept-len(cutMark)]
	if gap := strings.LastIndexAny(kept, " \n\""); gap > len(kept)-longestWord {
		kept = kept[:gap]
	}
	return strings.ToValidUTF8(kept, "") + cutMark
}
