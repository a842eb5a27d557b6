package dialect

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/types"

	"github.com/thymus-network/thymus/internal/base/timetext"
)

// A checker finds what is wrong with a condition before any event meets it. A
// slip that would only ever read as "absent" must be caught here, or the rule
// would silently never match.
type checker struct {
	src   Source
	env   *cel.Env // nil if the types were checked before
	state map[string]progress
	parts []part // each after those it uses
}

type progress int

const (
	started progress = iota + 1
	finished
)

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
	switch {
	case c.state[name] == finished:
		return nil
	case c.state[name] == started:
		return fail("is defined in terms of itself")
	case variables[name] != nil:
		return fail("is a built-in name")
	case !identifier.MatchString(name):
		return fail("is not a name of letters, digits and _")
	}
	c.state[name] = started
	p, err := c.check(name, c.src.Let[name])
	if err != nil {
		return err
	}
	if c.env != nil {
		if c.env, err = c.env.Extend(cel.Variable(name, p.typ)); err != nil {
			return fail(err.Error())
		}
	}
	c.state[name] = finished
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
		case "duration", "within", "across":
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
