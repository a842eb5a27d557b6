package dialect

import (
	"fmt"
	"slices"
	"strings"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"

	"github.com/thymus-network/thymus/internal/base/schema"
	"github.com/thymus-network/thymus/statecore/event"
)

// maxLookups bounds the different tools and arguments that one evaluation may
// ask a run to index. Indexing is not charged for: its cost depends on what was
// cached, and an answer must not.
const maxLookups = 32

func historyFunctions() map[string]*function {
	return map[string]*function{
		"history": {call: history, signatures: global(eventList)},
		"calls": {
			call:       calls,
			signatures: slices.Concat(global(eventList), global(eventList, dyn), global(eventList, dyn, str, dyn)),
		},
		"across": {call: across, signatures: global(eventList, dyn, str, dyn, dyn)},
		"object": {call: objectBody, signatures: global(dyn, str, dyn)},
		"said":   {call: said, signatures: global(boolean, dyn), words: func() []string { return []string{"user"} }},
		"schema": {call: inputSchema, signatures: global(dyn), words: func() []string { return schema.Words }},
		fnProved: {
			call:       proved,
			signatures: slices.Concat(global(boolean, str, dyn), global(boolean, str, dyn, dyn), global(boolean, str, dyn, dyn, dyn)),
			words:      func() []string { return []string{"object", "params"} },
		},
	}
}

func history(s *scope, _ []ref.Val) ref.Val { return s.steps(s.Past.Events()) }

// lookup reads the arguments (), (tools) or (tools, arg, value).
func (s *scope) lookup(args []ref.Val) (l Lookup, ok bool) {
	if len(args) == 0 {
		args = []ref.Val{types.String("*")}
	}
	if l.Tools, ok = appendTools(nil, s.plain(args[0])); !ok {
		return l, false
	}
	if len(args) > 1 {
		arg, ok := args[1].(types.String)
		if !ok || args[2] == types.NullValue {
			return l, false
		}
		l.Arg, l.Value = string(arg), s.plain(args[2])
	}
	s.note(l)
	return l, true
}

func appendTools(tools []string, v any) (_ []string, ok bool) {
	if tool, isName := v.(string); isName {
		return append(tools, tool), true
	}
	items, ok := v.([]any)
	for i := 0; ok && i < len(items); i++ {
		tools, ok = appendTools(tools, items[i])
	}
	return tools, ok
}

// note counts a lookup against [maxLookups].
func (s *scope) note(l Lookup) {
	index := l.Index()
	if !slices.Contains(s.lookups, index) {
		s.lookups = append(s.lookups, index)
	}
	if len(s.lookups) > maxLookups || len(index) > 2048 {
		s.abort(fmt.Errorf("the condition looks up more than %d different tools, or too long a list", maxLookups))
	}
}

// Index names the index that serves l, whatever its value.
func (l Lookup) Index() string { return strings.Join(l.Tools, "\x00") + "\x00\x00" + l.Arg }

func calls(s *scope, args []ref.Val) ref.Val {
	l, ok := s.lookup(args)
	if !ok {
		return nil
	}
	return s.steps(s.Past.Calls(l))
}

func across(s *scope, args []ref.Val) ref.Val {
	l, ok := s.lookup(args[:3])
	if !ok {
		return nil
	}
	start, instead, ok := s.windowStart(args[3])
	if !ok {
		return instead
	}
	s.spend(lookupCost)
	found, err := s.Past.Across(l, start)
	if err != nil {
		s.abort(err)
	}
	s.spend(lookupCost * len(found))
	return s.steps(found)
}

func objectBody(s *scope, args []ref.Val) ref.Val {
	if kindOf(args[1]) == "number" {
		args[1] = toString(s, args[1:])
	}
	return onText(func(s *scope, key []string) ref.Val { return s.object(key[0], key[1]) })(s, args)
}

func said(s *scope, args []ref.Val) ref.Val {
	needle, ok := s.needle(args[0])
	if !ok {
		return nil
	}
	return types.Bool(slices.ContainsFunc(s.Past.UserMessages(), func(m *event.Event) bool {
		return needle.inText(s, m.Text)
	}))
}

func inputSchema(s *scope, _ []ref.Val) ref.Val {
	s.spend(lookupCost)
	return s.wrap(InputSchema(s.Past, s.Event.Tool))
}

// maxListings is how many of a run's latest tool listings are searched.
const maxListings = 64

// InputSchema returns the latest schema that the run has recorded for tool, or nil.
func InputSchema(past Past, tool string) any {
	listings := past.Calls(Lookup{Tools: []string{schema.ListTool}})
	for _, listing := range slices.Backward(listings[max(0, len(listings)-maxListings):]) {
		if found, ok := schema.Find(listing.Result, tool); ok {
			return found
		}
	}
	return nil
}
