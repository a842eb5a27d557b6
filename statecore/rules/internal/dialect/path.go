package dialect

import (
	"slices"
	"strings"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/containers"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
)

// A qualifier is one step of a path: .name or [key].
type qualifier struct {
	key      node
	optional bool // written .?name or [?key]
	test     bool // the last step within has()
}

func isQualifier(e ast.Expr) bool {
	switch e.AsCall().FunctionName() {
	case operators.Index, operators.OptIndex, operators.OptSelect:
		return true
	}
	return e.Kind() == ast.SelectKind
}

func (p *planner) path(e ast.Expr) node {
	// A dotted name that starts with no variable is a type's.
	if name, dotted := containers.ToQualifiedName(e); dotted {
		if first, _, _ := strings.Cut(strings.TrimPrefix(name, "."), "."); p.variable(first) == nil {
			return p.ident(name)
		}
	}
	whole := e
	var steps []qualifier
	for isQualifier(e) && (steps == nil || !e.AsSelect().IsTestOnly()) {
		var q qualifier
		q, e = p.qualifier(e)
		steps = append(steps, q)
	}
	root := p.expr(e)
	tested := steps[0].test
	slices.Reverse(steps)
	return func(s *scope) ref.Val {
		v := s.follow(root(s), steps)
		if s.lacked != nil && v == absent {
			s.noteLack(whole)
		}
		if optional, isOptional := v.(*types.Optional); isOptional && tested {
			return types.Bool(optional.HasValue())
		}
		return v
	}
}

func (p *planner) qualifier(e ast.Expr) (q qualifier, operand ast.Expr) {
	if field := e.AsSelect(); e.Kind() == ast.SelectKind {
		return qualifier{key: constant(types.String(field.FieldName())), test: field.IsTestOnly()}, field.Operand()
	}
	operand, key := e.AsCall().Args()[0], e.AsCall().Args()[1]
	if key.Kind() == ast.LiteralKind {
		if err, unfit := asKey(key.AsLiteral()).(*types.Err); unfit && p.err == nil {
			p.err = err
		}
	}
	value := p.expr(key)
	q.key = func(s *scope) ref.Val { return asKey(value(s)) }
	q.optional = e.AsCall().FunctionName() != operators.Index
	return q, operand
}

func asKey(v ref.Val) ref.Val {
	switch v.(type) {
	case types.String, types.Int, types.Uint, types.Double, types.Bool, *types.Err:
		return v
	}
	return types.NewErr("invalid qualifier type: %T", v)
}

// follow takes the steps from v. From the first optional one on, the result is optional too.
func (s *scope) follow(v ref.Val, steps []qualifier) ref.Val {
	start, optional := v.(*types.Optional)
	if optional && !start.HasValue() || failed(v) {
		return v
	}
	if optional {
		v = start.GetValue()
	}
	for _, q := range steps {
		key := q.key(s)
		if failed(key) {
			return key
		}
		optional = optional || q.optional
		v = qualify(v, key, optional || q.test, q.test)
		switch {
		case failed(v):
			return v
		case v == nil && optional:
			return types.OptionalNone
		case q.test:
			v = types.Bool(v != nil)
		case v == nil:
			return absent
		}
	}
	if optional {
		return types.OptionalOf(v)
	}
	return v
}

// qualify returns what v has under key, or nil. An event has every field, so to one
// who is probing, it lacks those that were not given.
func qualify(v, key ref.Val, probing, presenceOnly bool) ref.Val {
	switch v := v.(type) {
	case *object:
		found, _ := v.Find(key)
		return found
	case step:
		if probing && v.IsSet(key) == types.False {
			return nil
		}
		if presenceOnly {
			return types.True
		}
		return v.Get(key)
	case traits.Lister:
		if _, isName := key.(types.String); isName {
			return absent
		}
		i, err := types.GetOrError(key)
		if err != nil {
			return types.WrapErr(err)
		}
		if 0 <= i && i < length(v) {
			return itemAt(v, i)
		}
	}
	return nil
}
