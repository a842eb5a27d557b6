package dialect

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"cel.dev/cel-go/common/ast"

	"github.com/thymus-network/thymus/internal/base/jsonv"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"

	"github.com/thymus-network/thymus/internal/base/schema"
	"github.com/thymus-network/thymus/statecore/event"
)

// maxLookups bounds the different tools and arguments that one evaluation may
// ask a run to index. Indexing is not charged for: its cost depends on what was
// cached, and an answer must not.
const maxLookups = 32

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
	return s.steps(Loaded(found))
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
	return types.Bool(s.anySaid(func(m *event.Event) bool { return needle.inText(s, m.Text) }))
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
	for i := listings.Len() - 1; i >= max(0, listings.Len()-maxListings); i-- {
		listing := listings.At(i)
		past.LoadResult(listing)
		if found, ok := schema.Find(listing.Result, tool); ok {
			return found
		}
	}
	return nil
}

// fnProved has its arguments wrapped in try(). Elsewhere an absent field means no
// match, which here would let a call through for leaving an argument out.
const fnProved = "proved"

func checkFact(fact ast.Expr) error {
	text, _ := fact.AsLiteral().(types.String)
	if parts := strings.SplitN(string(text), "/", 3); len(parts) < 3 || slices.Contains(parts, "") {
		return errors.New(`proved needs its pack and predicate written out, such as "healthcare/v1/safe_to_prescribe"`)
	}
	return nil
}

func proved(s *scope, args []ref.Val) ref.Val {
	if slices.Contains(args, ref.Val(types.NullValue)) {
		return types.False
	}
	wanted := each(args, s.plain)
	claims, _ := s.plain(s.object(event.ClaimPrefix+jsonv.Name(wanted[0]), jsonv.Name(wanted[1]))).([]any)
	return types.Bool(slices.ContainsFunc(claims, func(c any) bool {
		object, _ := jsonv.Get(c, "object")
		params, _ := jsonv.Get(c, "params")
		sameObject := len(wanted) < 3 || object != nil && jsonv.Name(object) == jsonv.Name(wanted[2])
		return sameObject && (len(wanted) < 4 || includes(params, wanted[3]))
	}))
}

// includes reports whether v has each member of an object, or equals any other value.
func includes(v, part any) bool {
	members, isObject := part.(map[string]any)
	for key, want := range members {
		if got, found := jsonv.Get(v, key); !found || !jsonv.Equal(got, want) {
			return false
		}
	}
	return isObject || jsonv.Equal(v, part)
}
