package dialect

import (
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"

	"github.com/thymus-network/thymus/internal/base/alias"
	"github.com/thymus-network/thymus/statecore/event"
)

// A step is an event as a condition sees it. Every field can be read, and has()
// says whether it was given.
type step struct {
	opaque
	event *event.Event
	scope *scope
}

var stepType = types.NewObjectType("event", traits.IndexerType, traits.FieldTesterType)

func (s *scope) step(e *event.Event) step { return step{event: e, scope: s} }

func (s *scope) steps(events []*event.Event) ref.Val {
	return view(len(events), func(i int) ref.Val { return s.step(events[i]) })
}

func (step) Type() ref.Type { return stepType }

func (v step) Get(name ref.Val) ref.Val {
	text, _ := name.(types.String)
	return v.field(string(text))
}

func (v step) IsSet(name ref.Val) ref.Val {
	switch field := v.Get(name).(type) {
	case *types.Err, types.Null, noError:
		return types.False
	case types.String:
		return types.Bool(field != "")
	case *object:
		return types.Bool(field.fields != nil)
	}
	return types.True
}

func (v step) field(name string) ref.Val {
	e := v.event
	switch name {
	case "op":
		return types.String(e.Op)
	case "run":
		return types.String(e.Run)
	case "agent":
		return types.String(e.Agent)
	case "call_id":
		return types.String(e.CallID)
	case "ts":
		if !e.Time.IsZero() {
			return types.Timestamp{Time: e.Time}
		}
	case "context", "tags":
		fields, _ := e.Value()[name].(map[string]any)
		v.scope.spend(16 + len(fields))
		return v.scope.wrap(fields)
	case "tool":
		if e == v.scope.Event {
			return once(&v.scope.tool, v.toolName)
		}
		return v.toolName()
	case "args":
		if e.Args == nil {
			return v.scope.wrap(map[string]any(nil))
		}
		return v.aliased(e.Args)
	case "result":
		return v.aliased(e.Result)
	case "error":
		if e.Error == "" {
			return noError{}
		}
		return types.String(e.Error)
	case "status":
		if e.Op != event.Call {
			return types.String(event.Succeeded)
		}
		return types.String(e.Status())
	case "uncertain":
		v.scope.spend(len(e.Error))
		return types.Bool(e.Uncertain())
	case "type":
		return types.String(e.Type)
	case "id":
		return types.String(e.ID)
	case "body":
		return v.scope.wrap(e.Body)
	case "role":
		return types.String(e.Role)
	case "text":
		return types.String(e.Text)
	}
	return absent
}

func (v step) aliased(value any) ref.Val {
	if fields, ok := value.(map[string]any); ok {
		return &object{fields: fields, scope: v.scope, place: alias.Place{Tool: v.event.Tool}}
	}
	return v.scope.wrap(value)
}

// toolName is the name that this condition knows the tool by, so that
// c.tool == "shell" also holds for Bash.
func (v step) toolName() ref.Val {
	for _, name := range v.scope.Aliases.Tool(v.event.Tool) {
		if v.scope.words[name] {
			return types.String(name)
		}
	}
	return types.String(v.event.Tool)
}
