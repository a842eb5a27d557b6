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

// A plan evaluates a lowered tree as cel-go's interpreter would, and tests hold it
// to that. Names and functions are resolved once, which makes it several times quicker.
type plan struct {
	root  node
	slots int // for the variables of its loops and bindings
}

// A node evaluates one expression. An error is a value, of type *types.Err.
type node func(*scope) ref.Val

type planner struct {
	plan
	locals []local // innermost last
	err    error
}

type local struct {
	name string
	read node
}

func newPlan(lowered ast.Expr) (*plan, error) {
	p := new(planner)
	p.root = p.expr(lowered)
	return &p.plan, p.err
}

func constant(v ref.Val) node { return func(*scope) ref.Val { return v } }

func failed(v ref.Val) bool {
	_, is := v.(*types.Err)
	return is
}

func (p *planner) expr(e ast.Expr) node {
	switch e.Kind() {
	case ast.IdentKind:
		return p.ident(e.AsIdent())
	case ast.SelectKind:
		return p.path(e)
	case ast.CallKind:
		return p.call(e)
	case ast.ListKind:
		return p.list(e.AsList())
	case ast.ComprehensionKind:
		return p.loop(e.AsComprehension())
	}
	return constant(e.AsLiteral())
}

// variable returns what reads a name, or nil if there is no such variable.
func (p *planner) variable(name string) node {
	for _, l := range slices.Backward(p.locals) {
		if l.name == name {
			return l.read
		}
	}
	name = strings.TrimPrefix(name, ".")
	read := globals[name]
	if read == nil || name == "params" {
		return read
	}
	return func(s *scope) ref.Val {
		if s.rehearsal != nil {
			s.rehearsal.askedMore = true
		}
		return read(s)
	}
}

func (p *planner) ident(name string) node {
	if read := p.variable(name); read != nil {
		return read
	}
	if known, ok := typeNames().FindIdent(strings.TrimPrefix(name, ".")); ok {
		return constant(known)
	}
	return constant(types.NewErr("no such attribute(s): %s", name))
}

func (p *planner) call(e ast.Expr) node {
	name, operands := e.AsCall().FunctionName(), operands(e.AsCall())
	if isQualifier(e) {
		return p.path(e)
	}
	if !interpreted[name] {
		return invocation(name[len("@"):], each(operands[1:], p.expr))
	}
	args := each(operands, p.expr)
	switch name {
	case operators.LogicalAnd:
		return junction(types.False, args)
	case operators.LogicalOr:
		return junction(types.True, args)
	case operators.LogicalNot:
		return choice(args[0], constant(types.False), constant(types.True))
	case operators.Conditional:
		return choice(args[0], args[1], args[2])
	case operators.NotStrictlyFalse:
		return func(s *scope) ref.Val {
			holds, isBool := args[0](s).(types.Bool)
			return holds || !types.Bool(isBool)
		}
	}
	return optionalMethod(name, args)
}

// invocation keeps the arguments on the scope's stack, so no function may hold on to their slice.
func invocation(name string, args []node) node {
	f := functions()[name]
	return func(s *scope) ref.Val {
		base := len(s.stack)
		for _, arg := range args {
			v := arg(s)
			if failed(v) && f.rawArgs == 0 {
				s.stack = s.stack[:base]
				return v
			}
			s.stack = append(s.stack, v)
		}
		out := f.invoke(name, s, s.stack[base:])
		s.stack = s.stack[:base]
		return out
	}
}

// junction is && or ||. A term that decides it outweighs an error in another.
func junction(deciding types.Bool, terms []node) node {
	return func(s *scope) ref.Val {
		var failure ref.Val
		for _, term := range terms {
			v := term(s)
			holds, isBool := v.(types.Bool)
			if isBool && holds == deciding {
				return v
			}
			if !isBool && failure == nil {
				failure = types.MaybeNoSuchOverloadErr(v)
			}
		}
		if failure != nil {
			return failure
		}
		return !deciding
	}
}

func choice(test, then, otherwise node) node {
	return func(s *scope) ref.Val {
		v := test(s)
		holds, isBool := v.(types.Bool)
		switch {
		case !isBool:
			return types.MaybeNoSuchOverloadErr(v)
		case bool(holds):
			return then(s)
		}
		return otherwise(s)
	}
}

func optionalMethod(name string, args []node) node {
	return func(s *scope) ref.Val {
		v := args[0](s)
		optional, isOptional := v.(*types.Optional)
		switch {
		case !isOptional:
			return types.MaybeNoSuchOverloadErr(v)
		case name == "hasValue":
			return types.Bool(optional.HasValue())
		case name == "value", name == "orValue" && optional.HasValue():
			return optional.GetValue()
		case optional.HasValue():
			return v
		}
		return args[1](s)
	}
}

func (p *planner) list(l ast.ListExpr) node {
	items, optionals := each(l.Elements(), p.expr), l.OptionalIndices()
	build := func(s *scope) ref.Val {
		values := make([]ref.Val, 0, len(items))
		for i, item := range items {
			v := item(s)
			optional, isOptional := v.(*types.Optional)
			switch {
			case failed(v):
				return v
			case !slices.Contains(optionals, int32(i)):
				values = append(values, v)
			case !isOptional:
				return types.NewErr("cannot initialize optional list element from non-optional value %v", v)
			case optional.HasValue():
				values = append(values, optional.GetValue())
			}
		}
		return types.NewRefValList(types.DefaultTypeAdapter, values)
	}
	if !slices.ContainsFunc(l.Elements(), func(e ast.Expr) bool { return e.Kind() != ast.LiteralKind }) {
		return constant(build(nil))
	}
	return build
}

// loop starts its accumulator when that is first read, so a binding that is not used costs nothing.
func (p *planner) loop(c ast.ComprehensionExpr) node {
	over, start := p.expr(c.IterRange()), p.expr(c.AccuInit())
	outer := len(p.locals)
	accu, item := p.slots, p.slots+1
	p.slots += 2
	p.locals = append(p.locals, local{c.AccuVar(), func(s *scope) ref.Val {
		if s.slots[accu] == nil {
			s.slots[accu] = start(s)
		}
		return s.slots[accu]
	}})
	result := p.expr(c.Result())
	p.locals = slices.Insert(p.locals, outer, local{c.IterVar(), func(s *scope) ref.Val { return s.slots[item] }})
	while, step := p.expr(c.LoopCondition()), p.expr(c.LoopStep())
	p.locals = p.locals[:outer]
	return func(s *scope) ref.Val {
		v := over(s)
		items, isList := v.(traits.Lister)
		if !isList {
			return v // lowering has made it an error
		}
		s.slots[accu] = nil
		for i := range length(items) {
			s.slots[item] = itemAt(items, i)
			if while(s) != types.True {
				break
			}
			s.slots[accu] = step(s)
		}
		return result(s)
	}
}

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
	case *record:
		name, _ := key.(types.String)
		return v.field(string(name))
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
