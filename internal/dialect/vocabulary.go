package dialect

import (
	"encoding/json"
	"strconv"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/types"

	"github.com/thymus-network/thymus/internal/jsonv"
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
	LooksBack bool              // it reads more than the event
}

func vocabularyOf(root ast.Expr) Vocabulary {
	v := Vocabulary{Words: map[string]bool{}, Functions: map[string]bool{}, Implied: map[string]string{}}
	fields := map[string]bool{}
	for e := range nodes(root) {
		switch e.Kind() {
		case ast.SelectKind:
			if s := e.AsSelect(); s.Operand().AsIdent() != "params" {
				v.Words[s.FieldName()], fields[s.FieldName()] = true, true
			}
		case ast.IdentKind:
			v.LooksBack = v.LooksBack || e.AsIdent() == "prev"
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

func (v *Vocabulary) addCall(call ast.CallExpr) {
	name, args := call.FunctionName(), operands(call)
	v.Functions[name] = true
	if f := functions()[name]; f != nil && f.words != nil {
		for _, word := range f.words() {
			v.Implied[word] = name
		}
	}
	if _, ok := historyFunctions()[name]; ok {
		v.LooksBack = true
	}
	switch name {
	case "matches", "find":
		v.Patterns = append(v.Patterns, literalStrings(args[1])...)
	case fnProved:
		v.Implied[event.ClaimPrefix+literalStrings(args[0])[0]] = name
	case "across":
		v.Keys = append(v.Keys, Lookup{Tools: literalStrings(args[0]), Arg: literalStrings(args[1])[0]})
	}
}
