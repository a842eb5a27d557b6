package dialect

import (
	"slices"
	"strings"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/schema"
	"github.com/thymus-network/thymus/internal/base/yamlv"
	"github.com/thymus-network/thymus/statecore/secrets"
)

// member describes a value inside another.
func (s *scope) member(path jsonv.Path, value any) map[string]any {
	text := path.String()
	s.spend(10)
	s.allocate(len(text))
	return map[string]any{"path": text, "key": path.Key(), "value": value, "kind": jsonv.Kind(value)}
}

// walk lists everything inside a value, at any depth, in order.
func walk(s *scope, args []ref.Val) ref.Val {
	var members []any
	for path, value := range jsonv.Walk(s.plain(args[0])) {
		if len(path) > 0 {
			members = append(members, s.member(path, value))
		}
	}
	return s.wrap(members)
}

func blank(s *scope, args []ref.Val) ref.Val { return types.Bool(jsonv.Blank(s.plain(args[0]))) }

// same is equality that passes over the named fields, at any depth.
func same(s *scope, args []ref.Val) ref.Val {
	if len(args) == 2 {
		return types.Bool(s.equal(args[0], args[1]))
	}
	ignored, ok := s.plain(args[2]).([]any)
	if !ok {
		return nil
	}
	return types.Bool(s.sameBut(ignored, args[0], args[1]))
}

func (s *scope) sameBut(ignored []any, a, b ref.Val) bool {
	if x, ok := a.(*list); ok {
		y, ok := b.(*list)
		return ok && x.size == y.size &&
			slices.EqualFunc(s.elements(x), s.elements(y), func(a, b ref.Val) bool { return s.sameBut(ignored, a, b) })
	}
	x, xOK := a.(*object)
	y, yOK := b.(*object)
	if !xOK || !yOK {
		return s.equal(a, b)
	}
	kept := func(o *object) []string {
		s.spend(len(o.fields) * len(ignored))
		return slices.DeleteFunc(s.keys(o), func(key string) bool { return slices.Contains(ignored, any(key)) })
	}
	return slices.EqualFunc(kept(x), kept(y), func(p, q string) bool {
		return p == q && s.sameBut(ignored, s.wrap(x.fields[p]), s.wrap(y.fields[q]))
	})
}

// parse reads JSON or YAML text. Data is returned as it is, and text that holds
// no object or list gives null.
func parse(s *scope, args []ref.Val) ref.Val {
	text, ok := args[0].(types.String)
	if !ok {
		return args[0]
	}
	s.spend(lookupCost + len(text))
	v, ok := jsonv.Embedded(string(text))
	if !ok && strings.ContainsAny(string(text), ":-[{") {
		if strings.Contains(string(text), "&") && strings.Contains(string(text), "*") {
			s.spend(yamlv.MaxAliased)
		}
		v, _ = yamlv.Decode([]byte(text))
	}
	if kind := jsonv.Kind(v); kind != "object" && kind != "array" {
		return types.NullValue
	}
	return s.wrap(v)
}

func findSecrets(s *scope, args []ref.Val) ref.Val {
	v := s.plain(args[0])
	s.spend(lookupCost + len(jsonv.Encode(v)))
	return s.wrap(each(secrets.Scan(v), func(f secrets.Finding) any {
		return map[string]any{"path": f.Path, "kind": f.Kind, "value": f.Secret}
	}))
}

func mistyped(s *scope, args []ref.Val) ref.Val {
	if args[1] == types.NullValue {
		return listOf()
	}
	v, declared := s.plain(args[0]), s.plain(args[1])
	return s.wrap(each(schema.Mismatches(v, declared), func(m schema.Mismatch) any {
		member := s.member(m.Path, m.Value)
		member["want"] = stringList(m.Want)
		return member
	}))
}
