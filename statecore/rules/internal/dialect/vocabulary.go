package dialect

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/schema"
	"github.com/thymus-network/thymus/statecore/event"
)

// A Vocabulary is what is written in a condition, and so is public once its
// rule is.
type Vocabulary struct {
	Words     map[string]bool // string literals and field names
	Fields    []string        // the field names alone
	Numbers   []json.Number
	Patterns  []string          // regular expressions
	Functions map[string]bool   // those it calls
	Implied   map[string]string // word → the function that gives it meaning
	Keys      []Lookup          // what it looks up across runs
	Tools     []string          // globs of the earlier calls that it may read
	Prev      bool              // it reads prev
	LooksBack bool              // it reads more than the event
	Second    bool              // it needs the second dialect
}

func vocabularyOf(root ast.Expr) Vocabulary {
	v := Vocabulary{Words: map[string]bool{}, Functions: map[string]bool{}, Implied: map[string]string{}}
	fields := map[string]bool{}
	for _, e := range nodes(root) {
		switch e.Kind() {
		case ast.SelectKind:
			if s := e.AsSelect(); s.Operand().AsIdent() != "params" {
				v.Words[s.FieldName()], fields[s.FieldName()] = true, true
			}
		case ast.IdentKind:
			if strings.TrimPrefix(e.AsIdent(), ".") == "prev" {
				v.Prev, v.LooksBack = true, true
			}
		case ast.CallKind:
			v.addCall(e.AsCall())
		case ast.LiteralKind:
			switch literal := e.AsLiteral().(type) {
			case types.String:
				v.Words[string(literal)] = true
			case types.Int, types.Uint:
				v.Numbers = append(v.Numbers, json.Number(integerDigits(literal)))
			case types.Double:
				v.Numbers = append(v.Numbers, jsonv.Float(float64(literal)))
			}
		}
	}
	v.Fields = jsonv.Keys(fields)
	if v.Second && slices.ContainsFunc(fromTheRun, func(field string) bool { return v.Words[field] }) {
		v.LooksBack = true
		v.Tools = append(v.Tools, "*")
	}
	return v
}

// ReadsAny reports whether the condition may read an earlier event of this op,
// whatever it is about. Tools and Prev say what else it reads.
func (v *Vocabulary) ReadsAny(op event.Op) bool {
	calls := v.Functions
	writes := op == event.Put || op == event.Delete
	hears := calls["said"] || calls["asked"] || calls["unasked"] || calls["wish"]
	return calls["history"] || calls["turn"] || op == event.Message && hears || writes && (calls["object"] || calls[fnProved])
}

func (v *Vocabulary) addCall(call ast.CallExpr) {
	name, args := call.FunctionName(), operands(call)
	v.Functions[name] = true
	if f := functions()[name]; f != nil {
		v.LooksBack = v.LooksBack || f.looksBack
		v.Second = v.Second || f.second
		for _, word := range f.words {
			v.Implied[word] = name
		}
	}
	switch name {
	case "matches", "find":
		v.Patterns = append(v.Patterns, literalStrings(args[1])...)
	case "unasked", "wish":
		v.Patterns = append(append(v.Patterns, literalStrings(args[0])...), english.String())
	case fnProved:
		v.Implied[event.ClaimPrefix+literalStrings(args[0])[0]] = name
	case "duplicates", "paused":
		v.Tools = append(v.Tools, "*")
	case "schema":
		v.Tools = append(v.Tools, schema.ListTool)
	case "calls":
		if len(args) == 0 || literalStrings(args[0]) == nil {
			v.Tools = append(v.Tools, "*")
		} else {
			v.Tools = append(v.Tools, literalStrings(args[0])...)
		}
	case "across":
		v.Tools = append(v.Tools, literalStrings(args[0])...)
		v.Keys = append(v.Keys, Lookup{Tools: literalStrings(args[0]), Arg: literalStrings(args[1])[0]})
	}
}

// A Mention is some events that a condition names, or a field of theirs. No
// compiler can tell whether it is spelt right; only recorded events can.
type Mention struct {
	// Op and Names select the events. With no Op, it is the one that is judged.
	// With an Op and no Names, it is the earlier writes of the judged object.
	Op    event.Op
	Names []string
	// Path leads to the field, as args, flights, date. Lists take no step of their own.
	Path []string
	// Optional is set if the condition asks whether the field is there.
	Optional bool
	// Kind, if set, is that of a literal which the field is compared with, and never equals as another kind.
	Kind string
}

// Mentions returns what the condition names. It passes over names that are computed.
func (c *Condition) Mentions() []Mention {
	var f mentionFinder
	f.visit(c.root, map[string][]Mention{
		"event": {{}},
		"args":  {{Path: []string{"args"}}},
		"body":  {{Path: []string{"body"}}},
		"prev":  {{Op: event.Put, Path: []string{"body"}}},
	})
	return f.found
}

// Bounds on the work, since a condition can choose among values in very many ways.
const (
	maxOrigins  = 16
	maxMentions = 512
)

// A mentionFinder follows values from the events that they come from to the fields that are read of them.
type mentionFinder struct{ found []Mention }

// visit notes the mentions in e, and returns where its value, or its elements, may come from.
func (f *mentionFinder) visit(e ast.Expr, origins map[string][]Mention) []Mention {
	switch e.Kind() {
	case ast.IdentKind:
		return origins[strings.TrimPrefix(e.AsIdent(), ".")]
	case ast.SelectKind:
		s := e.AsSelect()
		return f.step(f.visit(s.Operand(), origins), s.FieldName(), s.IsTestOnly())
	case ast.CallKind:
		return f.call(e.AsCall(), origins)
	case ast.ComprehensionKind:
		return f.loop(e.AsComprehension(), origins)
	case ast.ListKind:
		return union(f.visitAll(e.AsList().Elements(), origins)...)
	case ast.MapKind:
		f.visitAll(keysAndValues(e), origins)
	}
	return nil
}

func (f *mentionFinder) visitAll(all []ast.Expr, origins map[string][]Mention) [][]Mention {
	return each(all, func(e ast.Expr) []Mention { return f.visit(e, origins) })
}

func (f *mentionFinder) loop(c ast.ComprehensionExpr, outer map[string][]Mention) []Mention {
	inner := maps.Clone(outer)
	inner[c.IterVar()] = f.visit(c.IterRange(), outer)
	inner[c.AccuVar()] = f.visit(c.AccuInit(), outer)
	f.visit(c.LoopCondition(), inner)
	inner[c.AccuVar()] = union(inner[c.AccuVar()], f.visit(c.LoopStep(), inner))
	return f.visit(c.Result(), inner)
}

func (f *mentionFinder) call(call ast.CallExpr, origins map[string][]Mention) []Mention {
	args := operands(call)
	from := f.visitAll(args, origins)
	switch name := call.FunctionName(); name {
	case operators.Index, operators.OptIndex, operators.OptSelect:
		switch key := args[1].AsLiteral().(type) {
		case types.String:
			return f.step(from[0], string(key), name != operators.Index)
		case types.Int:
			return from[0]
		}
	case operators.In:
		if key, written := args[0].AsLiteral().(types.String); written && isWhole(from[1]) {
			f.step(from[1], string(key), true)
		}
		f.compared(from[0], args[1])
	case operators.NotEquals:
		f.comparedInKind(from[0], args[1])
		f.comparedInKind(from[1], args[0])
	case operators.Equals:
		f.compared(from[0], args[1])
		f.compared(from[1], args[0])
	case "history":
		return []Mention{{Op: "*", Names: []string{"*"}}}
	case "turn", "duplicates":
		return f.calls(nil)
	case "calls", "across":
		return f.calls(args)
	case "object":
		if names := literalStrings(args[0]); names != nil {
			return f.step(f.note(Mention{Op: event.Put, Names: names}), "body", false)
		}
	case operators.Conditional:
		return union(from[1:]...)
	case operators.Add, fnAppend, "or", "orValue":
		return union(from...)
	case fnFirst, "reverse", "last", "slice", "flatten", "within", "dyn", "try", "value":
		return from[0]
	}
	return nil
}

// isWhole reports whether a value is all of an event's arguments or body. Deeper
// down, what stands after "in" may as well be a list of values as an object.
func isWhole(from []Mention) bool {
	return len(from) == 1 && (slices.Equal(from[0].Path, []string{"args"}) || slices.Equal(from[0].Path, []string{"body"}))
}

// calls takes the arguments (), (tools) or (tools, arg, …).
func (f *mentionFinder) calls(args []ast.Expr) []Mention {
	if len(args) == 0 || literalStrings(args[0]) == nil {
		return []Mention{{Op: event.Call, Names: []string{"*"}}}
	}
	calls := f.note(Mention{Op: event.Call, Names: literalStrings(args[0])})
	if len(args) > 1 && len(literalStrings(args[1])) == 1 {
		f.step(f.step(calls, "args", false), literalStrings(args[1])[0], false)
	}
	return calls
}

// compared notes the tools or types that an earlier event's is compared with.
func (f *mentionFinder) compared(from []Mention, with ast.Expr) {
	f.comparedInKind(from, with)
	names := literalStrings(with)
	if len(from) != 1 || names == nil {
		return
	}
	// Which of its own tools a rule has met is for its match to say.
	m := Mention{Names: names, Optional: from[0].Op == ""}
	switch strings.Join(from[0].Path, ".") {
	case "tool":
		m.Op = event.Call
	case "type":
		m.Op = event.Put
	default:
		return
	}
	f.note(m)
}

// comparedInKind notes a field that is compared with a number, or with text that reads as one. Either may be a slip for the other.
func (f *mentionFinder) comparedInKind(from []Mention, with ast.Expr) {
	if len(from) != 1 || !isData(from[0].Path) {
		return
	}
	m := from[0]
	m.Optional = true // its absence has a mention of its own
	texts := literalStrings(with)
	switch with.AsLiteral().(type) {
	case types.Int, types.Double:
		m.Kind = "number"
	default:
		isWord := func(text string) bool { return !jsonv.IsNumber(text) && text != "true" && text != "false" }
		if texts == nil || slices.ContainsFunc(texts, isWord) {
			return
		}
		m.Kind = "string"
	}
	f.note(m)
}

// isData tells a path into what an event carries. The event's own fields are checked when the condition is compiled.
func isData(path []string) bool {
	return len(path) > 1 && slices.Contains([]string{"args", "result", "body", "tags"}, path[0])
}

func (f *mentionFinder) step(from []Mention, field string, optional bool) (to []Mention) {
	for _, m := range from {
		m.Path = append(slices.Clip(m.Path), field)
		m.Optional = m.Optional || optional
		if isData(m.Path) {
			f.note(m)
		}
		to = append(to, m)
	}
	return to
}

// note records a mention, and returns it as an origin.
func (f *mentionFinder) note(m Mention) []Mention {
	if i := slices.IndexFunc(f.found, m.same); i >= 0 {
		f.found[i].Optional = f.found[i].Optional || m.Optional
	} else if len(f.found) < maxMentions {
		f.found = append(f.found, m)
	}
	return []Mention{m}
}

func (m Mention) same(other Mention) bool {
	return m.Op == other.Op && m.Kind == other.Kind && slices.Equal(m.Names, other.Names) && slices.Equal(m.Path, other.Path)
}

func union(groups ...[]Mention) (all []Mention) {
	for _, m := range slices.Concat(groups...) {
		if len(all) < maxOrigins && !slices.ContainsFunc(all, m.same) {
			all = append(all, m)
		}
	}
	return all
}
