package dialect

import (
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"slices"
	"time"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"

	"github.com/thymus-network/thymus/internal/base/alias"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
)

// opaque supplies the methods of a CEL value that lowering makes unreachable:
// comparison and conversion go through the table.
type opaque struct{}

var opaqueType = types.NewOpaqueType("opaque")

func (opaque) ConvertToNative(reflect.Type) (any, error) { return nil, errors.ErrUnsupported }
func (opaque) ConvertToType(ref.Type) ref.Val            { return types.NoSuchOverloadErr() }
func (opaque) Equal(ref.Val) ref.Val                     { return types.False }
func (opaque) Type() ref.Type                            { return opaqueType }
func (opaque) Value() any                                { return nil }

// noError is the error of a call that has none. People test for that with
// == "" and with == null, and it equals both.
type noError struct{ opaque }

// wrap presents a JSON value to CEL, converting no more of it than is read.
func (s *scope) wrap(v any) ref.Val { return s.wrapAt(alias.Place{}, v) }

// wrapAt is wrap for a value whose fields may have aliases.
func (s *scope) wrapAt(place alias.Place, v any) ref.Val {
	switch v := v.(type) {
	case ref.Val:
		return v
	case bool:
		return types.Bool(v)
	case string:
		return types.String(v)
	case json.Number:
		s.spend(len(v) / bytesPerUnit)
		return numberOf(v)
	case []any:
		return view(len(v), func(i int) ref.Val { return s.wrapAt(place, v[i]) })
	case map[string]any:
		return &object{fields: v, scope: s, place: place}
	}
	return types.NullValue
}

// Prepared returns parameters with their texts and lists of texts already wrapped, which every evaluation would do again.
func Prepared(params map[string]any) map[string]any {
	prepared := maps.Clone(params)
	for name, v := range params {
		items, isList := v.([]any)
		if text, isText := v.(string); isText {
			prepared[name] = types.String(text)
		} else if isList && !slices.ContainsFunc(items, func(item any) bool { return jsonv.Kind(item) != "string" }) {
			prepared[name] = listOf(each(items, func(item any) ref.Val { return types.String(item.(string)) })...)
		}
	}
	return prepared
}

// plain converts a CEL value to JSON, paying for each part of it.
func (s *scope) plain(v ref.Val) any {
	s.spend(1 + byteLen(v)/bytesPerUnit)
	switch v := v.(type) {
	case types.Bool:
		return bool(v)
	case types.String:
		return string(v)
	case types.Int, types.Uint, longInt:
		return json.Number(integerDigits(v))
	case types.Double:
		return jsonv.Float(float64(v))
	case types.Timestamp:
		return v.UTC().Format(time.RFC3339Nano)
	case step:
		s.timely = s.timely || v.event == s.Event
		s.loadResult(v.event)
		return s.plain(s.wrap(v.value()))
	case *record:
		fields := map[string]any{}
		for name := range recordFields[v.kind] {
			if field := v.field(name); field != nil && name != "calls" {
				fields[name] = s.plain(field)
			}
		}
		return fields
	case traits.Lister:
		return each(s.elements(v), s.plain)
	case *object:
		fields := make(map[string]any, len(v.fields))
		for key, field := range v.fields {
			s.spend(len(key) / bytesPerUnit)
			fields[key] = s.plain(s.wrap(field))
		}
		return fields
	}
	return nil
}

// elements returns a list's items, which must not be changed.
func (s *scope) elements(l traits.Lister) []ref.Val {
	s.spend(length(l))
	if own, ok := l.(*list); ok && own.at == nil {
		return slices.Clip(own.items)
	}
	if written, ok := l.Value().([]ref.Val); ok {
		return slices.Clip(written)
	}
	items := make([]ref.Val, length(l))
	for i := range items {
		items[i] = itemAt(l, i)
	}
	return items
}

func (s *scope) keys(o *object) []string {
	s.spend(4 * len(o.fields))
	return jsonv.Keys(o.fields)
}

func length(v traits.Sizer) int {
	if own, ok := v.(*list); ok {
		return own.size
	}
	return int(v.Size().(types.Int))
}

// itemAt is Get for an index that is in range.
func itemAt(l traits.Lister, i int) ref.Val {
	own, ok := l.(*list)
	switch {
	case !ok:
		return l.Get(types.Int(i))
	case own.at != nil:
		return own.at(i)
	default:
		return own.items[i]
	}
}

func byteLen(v ref.Val) int {
	switch v := v.(type) {
	case types.String:
		return len(v)
	case types.Bytes:
		return len(v)
	case longInt:
		return len(v.digits)
	}
	return 0
}

// kindOf names a value's type as JSON does, where JSON has it.
func kindOf(v ref.Val) string {
	switch v.(type) {
	case types.Int, types.Uint, types.Double, longInt:
		return "number"
	case types.Bool:
		return "boolean"
	case types.Null:
		return "null"
	case traits.Lister:
		return "array"
	case *object, step, *record:
		return "object"
	case types.Timestamp:
		return "time"
	case types.Duration:
		return "duration"
	}
	return v.Type().TypeName()
}

// A list holds its items, or computes them when asked.
type list struct {
	opaque
	size  int
	items []ref.Val
	at    func(int) ref.Val
}

func listOf(items ...ref.Val) *list { return &list{size: len(items), items: items} }

func view(size int, at func(int) ref.Val) *list { return &list{size: size, at: at} }

var noItems = listOf()

func stringList(texts []string) *list {
	return view(len(texts), func(i int) ref.Val { return types.String(texts[i]) })
}

func (*list) Type() ref.Type           { return types.ListType }
func (*list) Add(ref.Val) ref.Val      { return types.NoSuchOverloadErr() }
func (*list) Contains(ref.Val) ref.Val { return types.NoSuchOverloadErr() }
func (l *list) Size() ref.Val          { return types.Int(l.size) }

func (l *list) Get(index ref.Val) ref.Val {
	i, ok := wholeNumber(index)
	if !ok || i < 0 || int(i) >= l.size {
		return absent
	}
	return itemAt(l, int(i))
}

// Iterator is for cel-go alone; a plan goes by index.
func (l *list) Iterator() traits.Iterator {
	items := make([]ref.Val, l.size)
	for i := range items {
		items[i] = itemAt(l, i)
	}
	return types.NewRefValList(types.DefaultTypeAdapter, items).Iterator()
}

// An object is a JSON object. A call's arguments and result know their place,
// and answer to aliases.
type object struct {
	opaque
	fields map[string]any
	scope  *scope
	place  alias.Place
}

func (*object) Type() ref.Type              { return types.MapType }
func (o *object) Size() ref.Val             { return types.Int(len(o.fields)) }
func (o *object) Iterator() traits.Iterator { return stringList(o.scope.keys(o)).Iterator() }

func (o *object) Contains(key ref.Val) ref.Val {
	_, found := o.Find(key)
	return types.Bool(found)
}

func (o *object) Get(key ref.Val) ref.Val {
	if v, found := o.Find(key); found {
		return v
	}
	return absent
}

func (o *object) Find(key ref.Val) (ref.Val, bool) {
	text, ok := key.(types.String)
	name := string(text)
	o.scope.spend(len(name) / bytesPerUnit)
	if !ok {
		return nil, false
	}
	v, found := o.scope.Aliases.Field(o.place, o.fields, name)
	if !found {
		return nil, false
	}
	return o.scope.wrapAt(o.scope.Aliases.Below(o.place, name), v), true
}

// A step is an event as a condition sees it. Every field can be read, and has()
// says whether it was given.
type step struct {
	opaque
	event *event.Event
	scope *scope
}

var stepType = types.NewObjectType("event", traits.IndexerType, traits.FieldTesterType)

func (s *scope) step(e *event.Event) step { return step{event: e, scope: s} }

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

// holding returns the event, with as much loaded as a field needs.
func (v step) holding(field string) *event.Event {
	switch field {
	case "op", "tool", "role", "status":
		return v.event
	case "result":
		return v.scope.loadResult(v.event)
	case "ts", "run":
		v.scope.timely = v.scope.timely || v.event == v.scope.Event
	}
	return v.scope.load(v.event)
}

func (v step) field(name string) ref.Val {
	e := v.holding(name)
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
		fields, _ := v.value()[name].(map[string]any)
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

// value leaves out the recorded facts, which the first dialect must not see, and the second has functions for.
func (v step) value() map[string]any {
	e := *v.event
	e.Context = e.Context.Place()
	return e.Value()
}

func (v step) aliased(value any) ref.Val {
	if fields, ok := value.(map[string]any); ok {
		return &object{fields: fields, scope: v.scope, place: alias.Place{Tool: v.event.Tool}}
	}
	return v.scope.wrapAt(alias.Place{Tool: v.event.Tool}.Listed(), value)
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
