package dialect

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
)

// A function is one entry in the dialect's fixed list.
type function struct {
	// call pays for its work through the scope, and returns nil for arguments
	// of types that it does not take.
	call func(s *scope, args []ref.Val) ref.Val
	// signatures is nil where cel-go's own declaration stands.
	signatures []signature
	// words are the literals that the function gives meaning to, and which a
	// reproduction may therefore need although the rule does not spell them.
	words func() []string
	// rawArgs, if set, is how many arguments it takes as they are, errors included.
	rawArgs int
}

type signature struct {
	method bool
	result *cel.Type
	args   []*cel.Type
}

func global(result *cel.Type, args ...*cel.Type) []signature {
	return []signature{{result: result, args: args}}
}

func method(result *cel.Type, args ...*cel.Type) []signature {
	return []signature{{method: true, result: result, args: args}}
}

var functions = sync.OnceValue(func() map[string]*function {
	all := map[string]*function{}
	for _, table := range []map[string]*function{
		operatorFunctions(), loopFunctions(), textFunctions(), timeFunctions(),
		historyFunctions(), dataFunctions(), lenientFunctions(), shellFunctions(),
	} {
		maps.Copy(all, table)
	}
	return all
})

// Functions lists the functions and macros that a condition may call.
func Functions() (names []string) {
	for name := range functions() {
		if identifier.MatchString(name) && name[0] != '_' {
			names = append(names, name)
		}
	}
	for _, macro := range macros {
		names = append(names, macro.Function())
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (f *function) declaration(name string) cel.EnvOption {
	var overloads []cel.FunctionOpt
	for i, sig := range f.signatures {
		declare := cel.Overload
		if sig.method {
			declare = cel.MemberOverload
		}
		overloads = append(overloads, declare(fmt.Sprint(name, "/", i), sig.args, sig.result))
	}
	return cel.Function(name, overloads...)
}

func (f *function) invoke(name string, s *scope, args []ref.Val) ref.Val {
	if f.rawArgs == 0 && name != operators.Equals && name != operators.NotEquals {
		for i, arg := range args {
			if _, ok := arg.(noError); ok {
				args[i] = types.String("")
			}
		}
	}
	if out := f.call(s, args); out != nil {
		return out
	}
	// Many APIs say null for a field that they lack.
	if slices.Contains(args, ref.Val(types.NullValue)) {
		return absent()
	}
	kinds := make([]string, len(args))
	for i, arg := range args {
		kinds[i] = kindOf(arg)
	}
	return types.NewErr("%s does not apply to %s", strings.Trim(name, "_@"), strings.Join(kinds, " and "))
}

// standard takes a function from cel-go, and charges for reading its arguments.
func standard(name string) *function { return priced(name, nil) }

// priced is standard with an extra charge, for work that is more than linear.
func priced(name string, extra func(args []ref.Val) int) *function {
	bindings := must(standardEnv().Functions()[name].Bindings())
	dispatch := bindings[len(bindings)-1] // the one that takes any overload's arguments
	return &function{call: func(s *scope, args []ref.Val) ref.Val {
		for _, arg := range args {
			s.spend(byteLen(arg) / bytesPerUnit)
		}
		if extra != nil {
			s.spend(extra(args))
		}
		var out ref.Val
		switch {
		case dispatch.OperandTrait != 0 && !args[0].Type().HasTrait(dispatch.OperandTrait):
			return nil
		case len(args) == 1 && dispatch.Unary != nil:
			out = dispatch.Unary(args[0])
		case len(args) == 2 && dispatch.Binary != nil:
			out = dispatch.Binary(args[0], args[1])
		default:
			out = dispatch.Function(args...)
		}
		if err, ok := out.(*types.Err); ok && strings.HasPrefix(err.Error(), "no such overload") {
			return nil
		}
		return out
	}}
}

// onText adapts a function of strings alone.
func onText(call func(s *scope, args []string) ref.Val) func(*scope, []ref.Val) ref.Val {
	return func(s *scope, args []ref.Val) ref.Val {
		texts := make([]string, len(args))
		for i, arg := range args {
			text, ok := arg.(types.String)
			if !ok {
				return nil
			}
			s.spend(len(text) / bytesPerUnit)
			texts[i] = string(text)
		}
		return call(s, texts)
	}
}
