package dialect

import (
	"encoding/json"
	"strconv"
	"strings"

	"cel.dev/cel-go/common/ast"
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
			case types.Int:
				v.Numbers = append(v.Numbers, json.Number(strconv.FormatInt(int64(literal), 10)))
			case types.Uint:
				v.Numbers = append(v.Numbers, json.Number(strconv.FormatUint(uint64(literal), 10)))
			case types.Double:
				v.Numbers = append(v.Numbers, jsonv.Float(float64(literal)))
			}
		}
	}
	v.Fields = jsonv.Keys(fields)
	return v
}

// ReadsAny reports whether the condition may read an earlier event of this op,
// whatever it is about. Tools and Prev say what else it reads.
func (v *Vocabulary) ReadsAny(op event.Op) bool {
	calls := v.Functions
	writes := op == event.Put || op == event.Delete
	return calls["history"] || op == event.Message && calls["said"] || writes && (calls["object"] || calls[fnProved])
}

func (v *Vocabulary) addCall(call ast.CallExpr) {
	name, args := call.FunctionName(), operands(call)
	v.Functions[name] = true
	if f := functions()[name]; f != nil {
		v.LooksBack = v.LooksBack || f.looksBack
		for _, word := range f.words {
			v.Implied[word] = name
		}
	}
	switch name {
	case "matches", "find":
		v.Patterns = append(v.Patterns, literalStrings(args[1])...)
	case fnProved:
		v.Implied[event.ClaimPrefix+literalStrings(args[0])[0]] = name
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
