package dialect

import (
	"slices"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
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

// The commonest rule there is, calls(t).exists(c, c.args.id == args.id && …),
// would read all earlier calls at each new one. The calls with another id
// cannot change its answer, so the loop is given only those with the same.
//
// narrowable recognises such an exists or filter, and returns the operands of fnNarrow.
func narrowable(c ast.ComprehensionExpr) (tools ast.Expr, arg string, value ast.Expr, ok bool) {
	over, step := c.IterRange().AsCall(), c.LoopStep().AsCall()
	if over.FunctionName() != "calls" || len(over.Args()) != 1 {
		return nil, "", nil, false
	}
	var test ast.Expr
	switch {
	case step.FunctionName() == operators.LogicalOr:
		test = step.Args()[1]
	case step.FunctionName() == operators.Conditional && step.Args()[0].AsCall().FunctionName() == fnHolds:
		test = step.Args()[0].AsCall().Args()[0]
	default:
		return nil, "", nil, false
	}
	arg, value, ok = joinOf(test, c.IterVar())
	return over.Args()[0], arg, value, ok
}

// joinOf finds item.args.NAME == VALUE among the tests that must all hold, where
// VALUE is a path that does not depend on item.
func joinOf(test ast.Expr, item string) (arg string, value ast.Expr, ok bool) {
	switch call := test.AsCall(); call.FunctionName() {
	case operators.LogicalAnd:
		for _, part := range call.Args() {
			if arg, value, ok = joinOf(part, item); ok {
				return arg, value, true
			}
		}
	case operators.Equals:
		for i, side := range call.Args() {
			field, other := side.AsSelect(), call.Args()[1-i]
			args := field.Operand().AsSelect()
			root, isPath := pathRoot(other)
			if isPath && root != item && !field.IsTestOnly() && args.FieldName() == "args" && args.Operand().AsIdent() == item {
				return field.FieldName(), other, true
			}
		}
	}
	return "", nil, false
}

// narrow is calls(tools, arg, value) where that is sure to give the loop the same
// answer, and otherwise calls(tools).
func narrow(s *scope, args []ref.Val) ref.Val {
	if types.IsError(args[0]) {
		return args[0]
	}
	all, ok := s.lookup(args[:1])
	if !ok {
		return (&function{call: calls}).invoke("calls", s, args[:1])
	}
	_, isText := args[2].(types.String)
	n, isWhole := wholeNumber(args[2])
	if !isText && (!isWhole || max(n, -n) >= 1<<53) {
		return s.steps(s.Past.Calls(all))
	}
	s.plain(args[0]) // the price is that of two lookups
	l := Lookup{Tools: all.Tools, Arg: string(args[1].(types.String)), Lacking: true}
	// A call that lacks the argument leaves exists undecided, so it must be seen.
	if s.Past.Calls(l).Len() > 0 {
		return s.steps(s.Past.Calls(all))
	}
	l.Lacking, l.Value = false, s.plain(args[2])
	return s.steps(s.Past.Calls(l))
}
