package dialect

import (
	"errors"
	"slices"
	"strings"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
)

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

// Probed is what a probe has found in one event.
type Probed struct {
	Value any `json:"value"`
	// Absent is set if there is no value, because a field was missing.
	Absent bool `json:"absent,omitempty"`
	// Lacked names the fields that were looked for and missing, also in the elements of lists.
	Lacked []string `json:"missing_fields,omitempty"`
	Error  string   `json:"error,omitempty"`
}

// Read evaluates a probe.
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
