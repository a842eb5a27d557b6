package dialect

import (
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
)

// The commonest rule there is, calls(t).exists(c, c.args.id == args.id && …),
// would read all earlier calls at each new one. The calls with another id
// cannot change its answer, so the loop is given only those with the same.

const fnNarrow = "@narrow"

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
	if len(s.Past.Calls(l)) > 0 {
		return s.steps(s.Past.Calls(all))
	}
	l.Lacking, l.Value = false, s.plain(args[2])
	return s.steps(s.Past.Calls(l))
}
