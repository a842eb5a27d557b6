package dialect

import (
	"slices"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
)

var factory = ast.NewExprFactory()

// scopeName cannot be written in a condition.
const scopeName = "@scope"

// lower returns a copy of root in which each call goes through the table, each
// loop pays for its turns, and, if traced, each test records how it came out.
func lower(root ast.Expr, traced bool) ast.Expr {
	l := &lowering{traced: traced}
	return l.test(root)
}

type lowering struct {
	traced   bool
	lastID   int64
	loopVars []string
}

func (l *lowering) id() int64 {
	l.lastID++
	return l.lastID
}

func (l *lowering) call(name string, args ...ast.Expr) ast.Expr {
	return factory.NewCall(l.id(), "@"+name, slices.Insert(args, 0, factory.NewIdent(l.id(), scopeName))...)
}

func (l *lowering) number(n int64) ast.Expr { return factory.NewLiteral(l.id(), types.Int(n)) }

// test lowers an expression whose truth steers the evaluation.
func (l *lowering) test(e ast.Expr) ast.Expr {
	lowered := l.expr(e)
	if !l.traced || isLogic(e) || e.Kind() == ast.LiteralKind || e.AsIdent() == factory.AccuIdentName() {
		return lowered
	}
	return l.call(fnFact, l.number(l.id()), lowered)
}

func (l *lowering) expr(e ast.Expr) ast.Expr {
	lowered := l.path(e)
	// Inside a loop, a field that the event lacks is not the element's fault.
	if root, isPath := pathRoot(e); isPath && len(l.loopVars) > 0 && !slices.Contains(l.loopVars, root) {
		return l.call(fnOutside, lowered)
	}
	return lowered
}

func (l *lowering) path(e ast.Expr) ast.Expr {
	switch e.Kind() {
	case ast.IdentKind:
		return factory.NewIdent(l.id(), e.AsIdent())
	case ast.SelectKind:
		s := e.AsSelect()
		if s.IsTestOnly() {
			return factory.NewPresenceTest(l.id(), l.path(s.Operand()), s.FieldName())
		}
		return factory.NewSelect(l.id(), l.path(s.Operand()), s.FieldName())
	case ast.CallKind:
		return l.application(e.AsCall())
	case ast.ListKind:
		return factory.NewList(l.id(), each(e.AsList().Elements(), l.expr), e.AsList().OptionalIndices())
	case ast.MapKind:
		return l.call(fnMap, each(keysAndValues(e), l.expr)...)
	case ast.ComprehensionKind:
		return l.loop(e.AsComprehension())
	}
	return factory.NewLiteral(l.id(), e.AsLiteral())
}

func (l *lowering) application(call ast.CallExpr) ast.Expr {
	name, args := call.FunctionName(), operands(call)
	switch name {
	case operators.LogicalAnd, operators.LogicalOr, operators.LogicalNot:
		return factory.NewCall(l.id(), name, each(args, l.test)...)
	case operators.Conditional:
		return factory.NewCall(l.id(), name, l.test(args[0]), l.expr(args[1]), l.expr(args[2]))
	case operators.NotStrictlyFalse:
		return factory.NewCall(l.id(), name, l.expr(args[0]))
	case fnHolds:
		return l.call(name, l.test(args[0]))
	case fnProved:
		return l.call(name, each(args, func(arg ast.Expr) ast.Expr { return l.call("try", l.expr(arg)) })...)
	}
	args = each(args, l.expr)
	switch {
	case !interpreted[name]:
		return l.call(name, args...)
	case call.IsMemberFunction():
		return factory.NewMemberCall(l.id(), name, args[0], args[1:]...)
	}
	return factory.NewCall(l.id(), name, args...)
}

func (l *lowering) loop(c ast.ComprehensionExpr) ast.Expr {
	over, init := l.call(fnRange, l.expr(c.IterRange())), l.expr(c.AccuInit())
	// A trace must see the calls that are passed over: they are the near misses.
	if tools, arg, value, ok := narrowable(c); ok && !l.traced {
		over = l.call(fnNarrow, l.expr(tools), factory.NewLiteral(l.id(), types.String(arg)), l.expr(value))
	}
	outer := l.loopVars
	// A binding inside a loop may hold part of the element.
	if c.IterVar() != unusedVar || len(outer) > 0 {
		l.loopVars = append(slices.Clip(outer), c.IterVar(), c.AccuVar())
	}
	weight := int64(len(nodes(c.LoopStep())))
	turn := l.call(fnTurn, l.number(weight), l.expr(c.LoopCondition()))
	step, result := l.expr(c.LoopStep()), l.expr(c.Result())
	l.loopVars = outer
	return l.call(fnEnd, factory.NewComprehension(l.id(), over, c.IterVar(), c.AccuVar(), init, turn, step, result))
}

// unusedVar is the loop variable of cel.bind, which is a loop over nothing.
const unusedVar = "#unused"

func bind(name string, value, in ast.Expr) ast.Expr {
	return factory.NewComprehension(0, factory.NewList(0, nil, nil), unusedVar, name, value,
		factory.NewLiteral(0, types.False), factory.NewIdent(0, name), in)
}

func isLogic(e ast.Expr) bool {
	switch e.AsCall().FunctionName() {
	case operators.LogicalAnd, operators.LogicalOr, operators.LogicalNot, fnHolds:
		return true
	}
	return false
}

// pathRoot returns the variable that a path such as args.items[0].id starts from.
func pathRoot(e ast.Expr) (string, bool) {
	switch {
	case e.Kind() == ast.SelectKind:
		return pathRoot(e.AsSelect().Operand())
	case e.AsCall().FunctionName() == operators.Index && e.AsCall().Args()[1].Kind() == ast.LiteralKind:
		return pathRoot(e.AsCall().Args()[0])
	}
	return e.AsIdent(), e.Kind() == ast.IdentKind
}

// operands returns a call's arguments, after its receiver if it has one.
func operands(call ast.CallExpr) []ast.Expr {
	if call.IsMemberFunction() {
		return slices.Concat([]ast.Expr{call.Target()}, call.Args())
	}
	return call.Args()
}

func keysAndValues(literal ast.Expr) (pairs []ast.Expr) {
	for _, entry := range literal.AsMap().Entries() {
		pairs = append(pairs, entry.AsMapEntry().Key(), entry.AsMapEntry().Value())
	}
	return pairs
}

func nodes(root ast.Expr) (all []ast.Expr) {
	ast.PreOrderVisit(root, ast.NewExprVisitor(func(e ast.Expr) { all = append(all, e) }))
	return all
}

// literalStrings returns the strings of "a" or ["a", "b"], or else nil.
func literalStrings(e ast.Expr) (texts []string) {
	items := []ast.Expr{e}
	if e.Kind() == ast.ListKind {
		items = e.AsList().Elements()
	}
	for _, item := range items {
		text, ok := item.AsLiteral().(types.String)
		if !ok {
			return nil
		}
		texts = append(texts, string(text))
	}
	return texts
}

func each[A, B any](items []A, convert func(A) B) []B {
	out := make([]B, len(items))
	for i, item := range items {
		out[i] = convert(item)
	}
	return out
}
