package dialect

import (
	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
)

// Functions that only macros and lowering can name.
const (
	fnAppend  = "@append"
	fnEnd     = "@end"
	fnFact    = "@fact"
	fnFirst   = "@first"
	fnHolds   = "@holds"
	fnMap     = "@map"
	fnNarrow  = "@narrow"
	fnOutside = "@outside"
	fnRange   = "@range"
	fnTurn    = "@turn"
	fnWithout = "@without"
)

// The macros that pick elements pass over one that lacks a field: most of a
// history is of other shapes. Those about recent events walk from the end and
// stop early, so that their cost does not grow with the run.
var macros = []cel.Macro{
	macro(operators.Filter, 2, expansion.filter),
	macro("count", 2, func(m expansion) ast.Expr { return m.NewCall("size", m.filter()) }),
	macro(operators.Map, 2, func(m expansion) ast.Expr {
		return m.collect(m.over, m.always(), m.push(m.NewCall("dyn", m.args[0])))
	}),
	macro(operators.Map, 3, func(m expansion) ast.Expr {
		return m.collect(m.over, m.always(), m.pushIf(m.NewCall("dyn", m.args[1])))
	}),
	macro("sum", 2, func(m expansion) ast.Expr {
		zero := func() ast.Expr { return m.NewLiteral(types.IntZero) }
		step := m.NewCall(operators.Add, m.NewAccuIdent(), m.NewCall(fnWithout, m.args[0], zero()))
		return m.NewComprehension(m.over, m.item, m.AccuIdentName(), m.NewCall("dyn", zero()), m.always(), step, m.NewAccuIdent())
	}),
	macro("latest", 2, func(m expansion) ast.Expr {
		noneYet := m.NewCall(operators.Equals, m.NewCall("size", m.NewAccuIdent()), m.NewLiteral(types.IntZero))
		return m.NewCall(fnFirst, m.collect(m.backward(m.over), noneYet, m.pushIf(m.NewIdent(m.item))))
	}),
	macro("since", 2, func(m expansion) ast.Expr {
		return m.backward(m.trailing(m.NewCall(operators.LogicalNot, m.holds())))
	}),
	macro("streak", 2, func(m expansion) ast.Expr { return m.NewCall("size", m.trailing(m.holds())) }),
}

var macroMeanings = map[string]string{
	"count":  "list.count(x, test): how many elements pass",
	"latest": "list.latest(x, test): the last element that passes, or null",
	"since":  "list.since(x, test): the elements after the last that passes, or all if none does",
	"streak": "list.streak(x, test): how many elements at the end pass in a row",
	"sum":    "list.sum(x, number): the total",
}

// An expansion is one use of a macro: over.name(item, args...).
type expansion struct {
	cel.MacroExprFactory
	over ast.Expr
	item string
	args []ast.Expr
}

func macro(name string, arity int, expand func(expansion) ast.Expr) cel.Macro {
	return cel.ReceiverMacro(name, arity, func(f cel.MacroExprFactory, over ast.Expr, args []ast.Expr) (ast.Expr, *cel.Error) {
		if args[0].Kind() != ast.IdentKind {
			return nil, f.NewError(args[0].ID(), "the first argument of "+name+" must be a name for each element")
		}
		return expand(expansion{f, over, args[0].AsIdent(), args[1:]}), nil
	})
}

func (m expansion) always() ast.Expr { return m.NewLiteral(types.True) }

func (m expansion) holds() ast.Expr { return m.NewCall(fnHolds, m.args[0]) }

func (m expansion) backward(list ast.Expr) ast.Expr { return m.NewMemberCall("reverse", list) }

func (m expansion) push(value ast.Expr) ast.Expr { return m.NewCall(fnAppend, m.NewAccuIdent(), value) }

func (m expansion) pushIf(value ast.Expr) ast.Expr {
	return m.NewCall(operators.Conditional, m.holds(), m.push(value), m.NewAccuIdent())
}

func (m expansion) collect(over, while, step ast.Expr) ast.Expr {
	return m.NewComprehension(over, m.item, m.AccuIdentName(), m.NewList(), while, step, m.NewAccuIdent())
}

func (m expansion) filter() ast.Expr {
	return m.collect(m.over, m.always(), m.pushIf(m.NewIdent(m.item)))
}

// trailing collects the last elements for which test holds, newest first. The
// test is the loop's condition, so that the walk stops at the first to fail it.
func (m expansion) trailing(test ast.Expr) ast.Expr {
	return m.collect(m.backward(m.over), test, m.push(m.NewIdent(m.item)))
}

func appendItem(_ *scope, args []ref.Val) ref.Val {
	// An accumulator is never read again once it has been appended to.
	gathered, _ := args[0].(*list)
	if gathered == nil {
		gathered = listOf()
	}
	gathered.items = append(gathered.items, args[1])
	gathered.size++
	return gathered
}

func firstOrNull(_ *scope, args []ref.Val) ref.Val {
	if found := args[0].(traits.Lister); length(found) > 0 {
		return found.Get(types.IntZero)
	}
	return types.NullValue
}

func holds(s *scope, args []ref.Val) ref.Val { return without(s, []ref.Val{args[0], types.False}) }

// without gives the second argument in place of an element's absent field.
func without(_ *scope, args []ref.Val) ref.Val {
	if err, ok := args[0].(*types.Err); ok && isAbsent(err) || args[0] == types.NullValue {
		return args[1]
	}
	return args[0]
}

func outside(_ *scope, args []ref.Val) ref.Val {
	if err, ok := args[0].(*types.Err); ok && isAbsent(err) {
		return types.WrapErr(errEventLacks)
	}
	return args[0]
}

// turn pays for one turn of a loop. cel-go ends a loop whose condition fails
// and forgets why, so the failure is kept in the scope for loopEnd.
func turn(s *scope, args []ref.Val) ref.Val {
	s.spend(int(args[0].(types.Int)))
	if err, failed := args[1].(*types.Err); failed {
		s.loopFailure = err
		return types.False
	}
	return args[1]
}

func loopEnd(s *scope, args []ref.Val) ref.Val {
	if failure := s.loopFailure; failure != nil {
		s.loopFailure = nil
		return failure
	}
	return args[0]
}

func fact(s *scope, args []ref.Val) ref.Val {
	if outcome, ok := args[1].(types.Bool); ok {
		s.facts[Fact{Test: int64(args[0].(types.Int)), Holds: bool(outcome)}] = true
	}
	return args[1]
}

func loopRange(s *scope, args []ref.Val) ref.Val {
	switch over := args[0].(type) {
	case *object:
		return stringList(s.keys(over))
	case traits.Lister:
		return over
	case types.Null:
		return absent
	}
	return types.NewErr("a %s has no elements to go through", kindOf(args[0]))
}

func mapLiteral(s *scope, pairs []ref.Val) ref.Val {
	fields := make(map[string]any, len(pairs)/2)
	for i := 0; i < len(pairs); i += 2 {
		key, ok := pairs[i].(types.String)
		if !ok {
			return types.NewErr("a map's keys must be strings")
		}
		fields[string(key)] = pairs[i+1]
	}
	return &object{fields: fields, scope: s}
}

func reverse(_ *scope, args []ref.Val) ref.Val {
	items, ok := args[0].(traits.Lister)
	if !ok {
		return nil
	}
	size := length(items)
	return view(size, func(i int) ref.Val { return itemAt(items, size-1-i) })
}

func last(s *scope, args []ref.Val) ref.Val {
	items, isList := args[0].(traits.Lister)
	n, isCount := wholeNumber(args[1])
	if !isList || !isCount {
		return nil
	}
	size := types.Int(length(items))
	return slice(s, []ref.Val{items, size - min(max(n, 0), size), size})
}

// slice clamps its bounds, so that a short list is no error.
func slice(_ *scope, args []ref.Val) ref.Val {
	items, isList := args[0].(traits.Lister)
	from, fromOK := wholeNumber(args[1])
	to, toOK := wholeNumber(args[2])
	if !isList || !fromOK || !toOK {
		return nil
	}
	to = min(max(to, 0), types.Int(length(items)))
	from = min(max(from, 0), to)
	return view(int(to-from), func(i int) ref.Val { return itemAt(items, int(from)+i) })
}

func flatten(s *scope, args []ref.Val) ref.Val {
	outer, ok := args[0].(traits.Lister)
	if !ok {
		return nil
	}
	var flat []ref.Val
	for _, item := range s.elements(outer) {
		if inner, ok := item.(traits.Lister); ok {
			flat = append(flat, s.elements(inner)...)
		} else {
			flat = append(flat, item)
		}
	}
	return listOf(flat...)
}
