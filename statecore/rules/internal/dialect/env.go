package dialect

import (
	"fmt"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/env"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/ext"
	"cel.dev/cel-go/parser"

	"github.com/thymus-network/thymus/internal/base/jsonv"
)

var (
	dyn     = cel.DynType
	str     = cel.StringType
	boolean = cel.BoolType
	anyItem = cel.TypeParamType("T")
	anyList = cel.ListType(anyItem)
	strs    = cel.ListType(str)

	eventType    = cel.ObjectType("event")
	commandType  = cel.ObjectType("command")
	exchangeType = cel.ObjectType("exchange")
	eventList    = cel.ListType(eventType)
	memberList   = cel.ListType(cel.ObjectType("member"))
)

var variables = map[string]*cel.Type{
	"event": eventType, "args": dyn, "body": dyn, "prev": dyn,
	"now": cel.TimestampType, "params": dyn, "cwd": str, "home": str,
}

// recordFields lets the type checker catch a misspelt field.
var recordFields = map[string]map[string]*cel.Type{
	"event": {
		"op": str, "run": str, "agent": str, "ts": cel.TimestampType, "call_id": str, "context": dyn,
		"tool": str, "args": dyn, "result": dyn, "error": str, "status": str, "uncertain": boolean,
		"type": str, "id": str, "body": dyn, "tags": dyn, "role": str, "text": str,
	},
	"command": {
		"name": str, "argv": strs, "flags": strs, "args": strs, "paths": strs, "writes": strs,
		"appends": strs, "input": str, "piped_from": strs, "wrappers": strs, "dir": str,
	},
	"exchange": {"path": str, "id": str, "state": str},
	"member":   {"path": str, "key": str, "value": dyn, "kind": str, "want": strs},
}

type recordTypes struct{ *types.Registry }

func (r recordTypes) FindStructType(name string) (*types.Type, bool) {
	if recordFields[name] == nil {
		return r.Registry.FindStructType(name)
	}
	return types.NewTypeTypeWithParam(types.NewObjectType(name)), true
}

func (r recordTypes) FindStructFieldType(name, field string) (*types.FieldType, bool) {
	t := recordFields[name][field]
	return &types.FieldType{Type: t}, t != nil
}

// interpreted holds the operators that need no price or change of meaning, and
// that a plan evaluates lazily or as part of a field path.
var interpreted = map[string]bool{
	operators.LogicalAnd: true, operators.LogicalOr: true, operators.LogicalNot: true,
	operators.Conditional: true, operators.NotStrictlyFalse: true,
	operators.Index: true, operators.OptIndex: true, operators.OptSelect: true,
	"or": true, "orValue": true, "hasValue": true, "value": true,
}

// checkEnv parses and type-checks. It has CEL's declarations, except those that
// the table replaces.
var checkEnv = sync.OnceValue(func() *cel.Env {
	replaced := &env.LibrarySubset{ExcludeMacros: []string{operators.Map, operators.Filter}}
	var own []cel.EnvOption
	for _, name := range jsonv.Keys(functions()) {
		if f := functions()[name]; f.types != nil {
			replaced.ExcludeFunctions = append(replaced.ExcludeFunctions, env.NewFunction(name))
			own = append(own, f.declaration(name))
		}
	}
	for name, t := range variables {
		own = append(own, cel.Variable(name, t))
	}
	base := must(cel.NewCustomEnv(cel.StdLib(cel.StdLibSubset(replaced)), cel.OptionalTypes(cel.OptionalTypesVersion(0)),
		ext.Strings(ext.StringsVersion(2)), ext.Bindings(), cel.Macros(macros...),
		cel.ParserRecursionLimit(64)))
	return must(base.Extend(append(own, cel.CustomTypeProvider(recordTypes{must(types.NewRegistry())}))...))
})

// quickParser makes every tree that is evaluated, as a process that judges one
// event cannot afford checkEnv's parser. That one decides what is accepted, and how deep.
var quickParser = sync.OnceValue(func() *parser.Parser {
	return must(parser.NewParser(parser.EnablePrattParser(true), parser.EnableOptionalSyntax(true),
		parser.Macros(checkEnv().Macros()...), parser.MaxRecursionDepth(MaxSource)))
})

// typeNames knows what a name such as string or google.protobuf.Timestamp stands for.
var typeNames = sync.OnceValue(func() types.Provider {
	return must(cel.NewCustomEnv(cel.OptionalTypes(cel.OptionalTypesVersion(0)))).CELTypeProvider()
})

// standardEnv is where the functions taken unchanged from cel-go are looked up.
var standardEnv = sync.OnceValue(func() *cel.Env {
	return must(cel.NewEnv(ext.Strings(ext.StringsVersion(2))))
})

func must[T any](v T, err error) T {
	if err != nil {
		panic(fmt.Sprintf("dialect: the built-in declarations are wrong: %v", err))
	}
	return v
}
