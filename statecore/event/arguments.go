package event

import (
	"fmt"
	"regexp"

	"github.com/thymus-network/thymus/internal/alias"
	"github.com/thymus-network/thymus/internal/jsonv"
)

// objectStart tells JSON text from a shell's { group; }.
var objectStart = regexp.MustCompile(`^\s*\{\s*["}]`)

// Unwrapped returns a call with its arguments as an object, where they have come in a
// form that has no fields for a rule to read: as JSON text, which is how OpenAI sends
// them, or as a shell's bare command. It is an error if they are broken JSON text.
func (e Event) Unwrapped() (Event, error) {
	text, isText := e.Args.(string)
	_, isList := e.Args.([]any)
	var builtIn *alias.Table
	switch {
	case isText && objectStart.MatchString(text):
		args, err := jsonv.Decode([]byte(text))
		if err != nil {
			return e, fmt.Errorf(`"args" is JSON text that cannot be read: %w`, err)
		}
		e.Args = args
	case (isText || isList) && builtIn.MatchTool([]string{"shell"}, e.Tool):
		e.Args = map[string]any{"command": e.Args}
	default:
		return e, nil
	}
	return e.Normalize()
}

// Rewrapped undoes [Event.Unwrapped] for the arguments of a call that was sent in another form.
func Rewrapped(args, sent any) any {
	if _, wasObject := sent.(map[string]any); wasObject || sent == nil {
		return args
	}
	if text, _ := sent.(string); objectStart.MatchString(text) {
		return string(jsonv.Encode(args))
	}
	if command, wrapped := jsonv.Get(args, "command"); wrapped {
		return command
	}
	return args
}
