package event

import (
	"fmt"
	"regexp"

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
	var builtIn *alias.Table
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
	case (isText || isList) && builtIn.MatchTool([]string{"shell"}, tool):
		return map[string]any{"command": sent}, func(args any) any {
			command, _ := jsonv.Get(args, "command")
			return command
		}, nil
	}
	return sent, same, nil
}
