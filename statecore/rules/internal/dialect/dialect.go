// Package dialect compiles and evaluates the condition of a rule.
//
// The language is CEL with a fixed list of functions. cel-go parses and checks it.
// Then [lower] routes every call through this package's own table, and a [plan]
// evaluates it. The table is where numbers come to compare by value, maps to iterate
// in order, and work to be paid for before it is done, at prices that belong to
// the dialect's version and so are the same on every node.
//
// To add a function, give it a row in the table in functions.go, and one in docs/rules.md.
// Its code goes in the file for its subject, such as text.go. See also [Version].
package dialect

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"

	"github.com/thymus-network/thymus/internal/base/jsonv"
)

// Version changes whenever a condition could mean something new. That includes a release with
// a new function, as a node that lacks it must call a capsule unsupported, and not invalid.
// A condition is of the lowest version that has all that it uses.
const Version = 2

const (
	MaxSource = 8 << 10 // bytes, with its named parts
	MaxLets   = 32
	MaxCost   = 5_000_000 // for one evaluation; a unit is about one operation
)

type Source struct {
	When   string
	Let    map[string]string // named parts, each evaluated at most once
	Params []string
	// Does, if set, has the condition hold only for a call with one of these [effect.Kinds].
	Does []string
}

// A Condition is compiled, and safe for concurrent use.
type Condition struct {
	Vocabulary Vocabulary

	root   ast.Expr
	does   []string
	plain  func() (*plan, error)
	traced func() (*plan, error) // also records facts; only minimising needs it
}

type SourceError struct {
	Let  string // the named part, or "" for When
	Line int    // from 1, within that part
	Err  error
}

func (e *SourceError) Error() string { return e.Err.Error() }

// Compile checks a condition. Its errors are of type *SourceError.
func Compile(src Source) (*Condition, error) {
	c, err := load(src, checkEnv())
	if err != nil {
		return nil, err
	}
	return c.planned()
}

// planned makes the plan now, so that a fault in it is found before any event.
func (c *Condition) planned() (*Condition, error) {
	if _, err := c.plain(); err != nil {
		return nil, &SourceError{Line: 1, Err: err}
	}
	return c, nil
}

// Reload is Compile for a condition that has passed it before. It does not check
// the types again, and plans at the first evaluation; the program is the same.
func Reload(src Source) (*Condition, error) { return load(src, nil) }

func load(src Source, typed *cel.Env) (*Condition, error) {
	root, gives, err := analyse(src, typed)
	if err != nil {
		return nil, err
	}
	if gives != cel.BoolType && gives != cel.DynType {
		return nil, &SourceError{Line: 1, Err: fmt.Errorf("the condition gives a %s, not true or false", gives)}
	}
	c := newCondition(root)
	c.does = src.Does
	if len(src.Does) > 0 {
		c.Vocabulary.Second = true
	}
	return c, nil
}

func newCondition(root ast.Expr) *Condition {
	return &Condition{
		Vocabulary: vocabularyOf(root),
		root:       root,
		plain:      sync.OnceValues(func() (*plan, error) { return newPlan(lower(root, false)) }),
		traced:     sync.OnceValues(func() (*plan, error) { return newPlan(lower(root, true)) }),
	}
}

type Result struct {
	Match  bool
	Absent bool // there is no match because a field was missing
	Err    error
	Facts  Facts   // from Trace alone
	Found  []Thing // what the condition has singled out
	// Timely is set if it has read the event's time, or the name of its run, which the gate may be yet to give it.
	Timely bool
}

// A Fact is that one test within a condition came out true, or false.
type Fact struct {
	Test  int64
	Holds bool
}

type Facts = map[Fact]bool

func (c *Condition) Eval(in Input) Result { return c.run(c.plain, in, nil) }

// Trace is Eval that also records the facts.
func (c *Condition) Trace(in Input) Result { return c.run(c.traced, in, Facts{}) }

func (c *Condition) run(planned func() (*plan, error), in Input, facts Facts) Result {
	if len(c.does) > 0 {
		a := in.Memo.analysis(in.Event, in.Aliases, nil)
		if a.err != nil || !slices.ContainsFunc(c.does, a.Has) || in.Triggers != nil && !in.Triggers().pulledBy(a.Effects) {
			return Result{Err: a.err, Facts: facts}
		}
	}
	p, err := planned()
	if err != nil {
		return Result{Err: err}
	}
	s := newScope(in, c.Vocabulary.Words, p.slots)
	defer s.release()
	s.facts = facts
	return s.result(s.evaluate(p.root))
}

func (s *scope) result(out ref.Val) Result {
	result := Result{Facts: s.facts, Found: s.found, Timely: s.timely}
	err, _ := out.(error)
	match, ok := out.(types.Bool)
	switch {
	case s.fatal != nil:
		result.Err = s.fatal
	case ok:
		result.Match = bool(match)
	case out == types.NullValue, isAbsent(err), errors.Is(err, errEventLacks):
		result.Absent = true
	case err != nil:
		result.Err = err
	default:
		result.Err = fmt.Errorf("the condition gave a %s, not true or false", kindOf(out))
	}
	return result
}

// analyse checks each part and returns one expression that binds them all, and its type.
func analyse(src Source, typed *cel.Env) (root ast.Expr, _ *cel.Type, _ error) {
	size := len(src.When)
	for name, text := range src.Let {
		size += len(name) + len(text)
	}
	if size > MaxSource {
		return nil, nil, &SourceError{Line: 1, Err: fmt.Errorf("the condition is longer than the limit of %d bytes", MaxSource)}
	}
	if len(src.Let) > MaxLets {
		return nil, nil, &SourceError{Line: 1, Err: fmt.Errorf("there are more than %d names under let", MaxLets)}
	}
	c := checker{src: src, env: typed, done: map[string]bool{}}
	for _, name := range jsonv.Keys(src.Let) {
		if err := c.define(name); err != nil {
			return nil, nil, err
		}
	}
	when, err := c.check("", src.When)
	if err != nil {
		return nil, nil, err
	}
	root = when.expr
	for _, p := range slices.Backward(c.parts) {
		root = bind(p.name, p.expr, root)
	}
	return root, when.typ, nil
}

// lexeme finds CEL's strings, raw ones first, and the comments and white space between them.
var lexeme = regexp.MustCompile(`(?s)\b[bB]?[rR](?:""".*?"""|'''.*?'''|"[^"]*"|'[^']*')` +
	`|"""(?:\\.|.)*?"""|'''(?:\\.|.)*?'''|"(?:\\.|[^"])*"|'(?:\\.|[^'])*'|//[^\n]*|\s+`)

// Normal returns the source without its comments and layout. Fingerprints are
// made of it and peers recompute them, so it works on the text: how cel-go
// prints an expression may change with any release.
func (src Source) Normal() string {
	var b strings.Builder
	for _, name := range jsonv.Keys(src.Let) {
		b.WriteString(name + "=" + normal(src.Let[name]) + ";")
	}
	return b.String() + normal(src.When)
}

func normal(text string) string {
	return lexeme.ReplaceAllStringFunc(text, func(found string) string {
		switch {
		case strings.TrimSpace(found) == "" || strings.HasPrefix(found, "//"):
			return ""
		case found[0] == '\'' && !strings.HasPrefix(found, "'''") && !strings.ContainsAny(found, `"\`):
			return `"` + found[1:len(found)-1] + `"`
		}
		return found
	})
}

// maxLacked is how many missing fields a probe names.
const maxLacked = 16

// CompileProbe is [Compile] for an expression of any type, whose value [Condition.Read] gives.
func CompileProbe(src Source) (*Condition, error) {
	root, _, err := analyse(src, checkEnv())
	if err != nil {
		return nil, err
	}
	return newCondition(root).planned()
}

type Probed struct {
	Value any `json:"value"`
	// Absent is set if there is no value, because a field was missing.
	Absent bool `json:"absent,omitempty"`
	// Lacked names the fields that were looked for and missing, also in the elements of lists.
	Lacked []string `json:"missing_fields,omitempty"`
	Error  string   `json:"error,omitempty"`
}

func (c *Condition) Read(in Input) Probed {
	p, _ := c.plain() // CompileProbe has checked it
	s := newScope(in, c.Vocabulary.Words, p.slots)
	defer s.release()
	var r Probed
	s.lacked = &r.Lacked
	out := s.evaluate(func(s *scope) ref.Val {
		v := p.root(s)
		r.Value = s.shown(v) // converting costs too, so it must be able to abort
		return v
	})
	err, _ := out.(error)
	switch {
	case s.fatal != nil:
		r.Error = s.fatal.Error()
	case isAbsent(err), errors.Is(err, errEventLacks):
		r.Absent = true
	case err != nil:
		r.Error = err.Error()
	}
	return r
}

func (s *scope) shown(v ref.Val) any {
	if d, isDuration := v.(types.Duration); isDuration {
		return d.String()
	}
	return s.plain(v)
}

// noteLack records, for a probe, that a path has led nowhere.
func (s *scope) noteLack(path ast.Expr) {
	name := spell(path)
	if len(*s.lacked) < maxLacked && !slices.Contains(*s.lacked, name) {
		*s.lacked = append(*s.lacked, name)
	}
}

// spell writes a path as its rule does, with … for what is computed.
func spell(path ast.Expr) string {
	switch {
	case path.Kind() == ast.IdentKind:
		return path.AsIdent()
	case path.Kind() == ast.SelectKind:
		return spell(path.AsSelect().Operand()) + "." + path.AsSelect().FieldName()
	case !isQualifier(path):
		return "…"
	}
	operand, key := path.AsCall().Args()[0], path.AsCall().Args()[1]
	if names := literalStrings(key); len(names) > 0 {
		return spell(operand) + "." + strings.Join(names, ".")
	}
	return spell(operand) + "[…]"
}
