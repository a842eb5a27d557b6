package dialect

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/env"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/ext"
	"cel.dev/cel-go/parser"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/timetext"
)

// A checker finds what is wrong with a condition before any event meets it. A
// slip that would only ever read as "absent" must be caught here, or the rule
// would silently never match.
type checker struct {
	src   Source
	env   *cel.Env        // nil if the types were checked before
	done  map[string]bool // false while a part is being checked
	parts []part          // each after those it uses
}

type part struct {
	name string
	expr ast.Expr
	typ  *cel.Type
}

var identifier = regexp.MustCompile(`^[a-zA-Z_][a-zA-Z0-9_]*$`)

func (c *checker) define(name string) error {
	fail := func(why string) error {
		return &SourceError{Let: name, Line: 1, Err: fmt.Errorf("%q %s", name, why)}
	}
	switch done, started := c.done[name]; {
	case done:
		return nil
	case started:
		return fail("is defined in terms of itself")
	case variables[name] != nil:
		return fail("is a built-in name")
	case !identifier.MatchString(name):
		return fail("is not a name of letters, digits and _")
	}
	c.done[name] = false
	p, err := c.check(name, c.src.Let[name])
	if err != nil {
		return err
	}
	if c.env != nil {
		if c.env, err = c.env.Extend(cel.Variable(name, p.typ)); err != nil {
			return fail(err.Error())
		}
	}
	c.done[name] = true
	c.parts = append(c.parts, p)
	return nil
}

func (c *checker) check(name, text string) (part, error) {
	// The type checker rewrites the tree it is given, so it has one of its own.
	var parsed *cel.Ast
	var issues *cel.Issues
	if c.env != nil {
		parsed, issues = c.env.Parse(text)
		if issues.Err() != nil {
			return part{}, firstIssue(name, text, issues)
		}
	}
	tree, faults := quickParser().Parse(common.NewTextSource(text))
	if len(faults.GetErrors()) > 0 {
		return part{}, firstIssue(name, text, cel.NewIssues(faults))
	}
	expr := tree.Expr()
	for _, e := range nodes(expr) {
		if e.Kind() == ast.IdentKind && c.src.Let[e.AsIdent()] != "" {
			if err := c.define(e.AsIdent()); err != nil {
				return part{}, err
			}
		}
		if err := c.checkNode(e); err != nil {
			line := tree.SourceInfo().GetStartLocation(e.ID()).Line()
			return part{}, &SourceError{Let: name, Line: max(line, 1), Err: err}
		}
	}
	if c.env == nil {
		return part{name: name, expr: expr, typ: dyn}, nil
	}
	untypeLiterals(parsed.NativeRep())
	checked, issues := c.env.Check(parsed)
	if issues.Err() != nil {
		return part{}, firstIssue(name, text, issues)
	}
	return part{name: name, expr: expr, typ: checked.OutputType()}, nil
}

// untypeLiterals has the type checker take each list and map literal as dyn.
// Its work grows steeply with the size of a type and no budget covers it, so
// nothing in the dialect may wrap one type in another: not these, not the map
// macro, not type().
func untypeLiterals(tree *ast.AST) {
	lastID := ast.MaxID(tree)
	ast.PostOrderVisit(tree.Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		if members := slices.Concat(e.AsList().Elements(), keysAndValues(e)); len(members) > 0 {
			lastID++
			e.SetKindCase(factory.NewCall(e.ID(), "dyn", factory.NewList(lastID, members, nil)))
		}
	}))
}

func (c *checker) checkNode(e ast.Expr) error {
	switch e.Kind() {
	case ast.StructKind:
		return errors.New("rules cannot build messages")
	case ast.SelectKind:
		if s := e.AsSelect(); s.Operand().AsIdent() == "params" && !slices.Contains(c.src.Params, s.FieldName()) {
			return fmt.Errorf("params.%s has no default under params", s.FieldName())
		}
	case ast.CallKind:
		return checkCall(e.AsCall())
	}
	return nil
}

func checkCall(call ast.CallExpr) (err error) {
	name, args := call.FunctionName(), operands(call)
	if functions()[name] == nil && !interpreted[name] {
		return fmt.Errorf("there is no function %s with these arguments", name)
	}
	if name == "across" && len(args) == 4 && (literalStrings(args[0]) == nil || len(literalStrings(args[1])) != 1) {
		return errors.New("across needs its tool and argument names written out, so that they can be indexed")
	}
	if len(args) == 0 {
		return nil
	}
	if name == fnProved {
		return checkFact(args[0])
	}
	if last, ok := args[len(args)-1].AsLiteral().(types.String); ok {
		switch name {
		case "matches", "find":
			_, err = compilePattern(string(last))
		case "duration", "within", "across", "duplicates", "paused":
			_, err = timetext.Duration(string(last))
		case "timestamp":
			_, _, err = timetext.Parse(string(last))
		}
	}
	return err
}

func firstIssue(name, text string, issues *cel.Issues) error {
	issue := issues.Errors()[0]
	message, _, _ := strings.Cut(issue.Message, " (in container")
	message, _, _ = strings.Cut(message, " expecting {")
	line, column := max(issue.Location.Line(), 1), issue.Location.Column()
	if lines := strings.Split(text, "\n"); line <= len(lines) && column >= 0 {
		if source := []rune(lines[line-1]); column < len(source) {
			message += fmt.Sprintf(", at %.30q", string(source[column:]))
		}
	}
	return &SourceError{Let: name, Line: line, Err: errors.New(message)}
}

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
	processType  = cel.ObjectType("process")
	processList  = cel.ListType(processType)
	fileList     = cel.ListType(cel.ObjectType("file"))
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
	"process": {
		"name": str, "argv": strs, "flags": strs, "args": strs, "paths": strs, "writes": strs, "input": str,
		"piped_from": strs, "wrappers": strs, "dir": str,
		"host": str, "line": str, "subcommand": str, "options": dyn, "vars": dyn, "dry_run": boolean, "branch": str,
		"verb": str, "shown": boolean, "scratch": boolean, "orphans": cel.IntType,
	},
	"file": {
		"path": str, "host": str, "by": str, "whole": boolean, "recursive": boolean, "literal": boolean,
		"added": str, "removed": str, "before": str, "calls": eventList, "size": cel.IntType,
		"exists": boolean, "seen": boolean, "made": boolean, "saved": boolean, "ignored": boolean, "scratch": boolean,
		"own": boolean, "shown": boolean,
	},
	"request":  {"method": str, "url": str, "host": str, "path": str, "body": str, "by": str},
	"query":    {"text": str, "verb": str, "object": str, "table": str, "all_rows": boolean, "database": str, "by": str, "made": boolean},
	"project":  {"root": str, "start": str, "worktree": boolean, "branch": str, "remote": str},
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
