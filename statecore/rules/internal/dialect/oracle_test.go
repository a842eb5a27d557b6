package dialect

import (
	"fmt"
	"slices"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/interpreter"

	"github.com/thymus-network/thymus/internal/base/jsonv"
)

// An activation shows a scope to cel-go, both as its variables and as a value.
type activation struct {
	opaque
	scope *scope
}

func (activation) Parent() interpreter.Activation { return nil }

func (a activation) ResolveName(name string) (any, bool) {
	if read := globals[name]; read != nil {
		return read(a.scope), true
	}
	return a, name == scopeName
}

// interpreterEnv has cel-go run lowered trees, in which f(x) has become @f(scope, x).
var interpreterEnv = sync.OnceValue(func() *cel.Env {
	options := []cel.EnvOption{cel.OptionalTypes(cel.OptionalTypesVersion(0))}
	for name, f := range functions() {
		invoke := func(args ...ref.Val) ref.Val { return f.invoke(name, args[0].(activation).scope, args[1:]) }
		binding := []cel.FunctionOpt{cel.Overload("@"+name, nil, dyn), cel.SingletonFunctionBinding(invoke)}
		if f.rawArgs > 0 {
			args := slices.Repeat([]*cel.Type{dyn}, 1+f.rawArgs)
			binding = []cel.FunctionOpt{cel.Overload("@"+name, args, dyn, cel.OverloadIsNonStrict(), cel.FunctionBinding(invoke))}
		}
		options = append(options, cel.Function("@"+name, binding...))
	}
	return must(cel.NewEnv(options...))
})

// BothWays describes the value, cost and facts of an expression, by its plan and by cel-go's interpreter.
func BothWays(src Source, in Input, traced bool) (planned, interpreted string, _ error) {
	root, _, err := analyse(src, nil)
	if err != nil {
		return "", "", err
	}
	describe := func(p *plan, err error) string {
		if err != nil {
			return "no plan"
		}
		s := newScope(in, vocabularyOf(root).Words, p.slots)
		s.facts = Facts{}
		out := s.evaluate(p.root)
		result, spent := s.result(out), s.spent
		if optional, ok := out.(*types.Optional); ok && optional.HasValue() {
			out = listOf(types.String("optional"), optional.GetValue())
		}
		value := "an error"
		if s.fatal == nil && !failed(out) {
			value = kindOf(out) + string(jsonv.Encode(s.plain(out)))
		}
		return fmt.Sprintf("%s, absent %t, cost %d, facts %v", value, result.Absent, spent, result.Facts)
	}
	program, err := interpreterEnv().PlanProgram(ast.NewAST(lower(root, traced), nil))
	return describe(newPlan(lower(root, traced))), describe(&plan{root: func(s *scope) ref.Val {
		out, _, err := program.Eval(activation{scope: s})
		if out == nil {
			return types.WrapErr(err)
		}
		return out
	}}, err), nil
}
