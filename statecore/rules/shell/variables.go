package shell

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// parameter expands $x or ${x…} to one value, or to one for each element.
func (x *expander) parameter(p *syntax.ParamExp) []string {
	var operand, index string
	if p.Exp != nil {
		operand = x.text(p.Exp.Word)
	}
	if word, ok := p.Index.(*syntax.Word); ok {
		index = x.text(word)
	} else if p.Index != nil {
		x.search(p.Index)
		index = markComputed
	}
	if p.Repl != nil {
		x.text(p.Repl.Orig)
		x.text(p.Repl.With)
	}
	if p.Slice != nil {
		for _, bound := range []syntax.ArithmExpr{p.Slice.Offset, p.Slice.Length} {
			if bound != nil {
				x.search(bound)
			}
		}
	}
	if p.NestedParam != nil {
		x.text(&syntax.Word{Parts: []syntax.WordPart{p.NestedParam}})
	}
	if p.Param == nil || p.Excl || p.Length || p.Repl != nil || p.Slice != nil || len(p.Modifiers) > 0 {
		return []string{markComputed}
	}

	name := p.Param.Value
	elements := x.lookup(name)
	if name == "@" || index == "@" || index == "*" {
		return elements
	}
	value := elements[0]
	if value == markDollar+name {
		return elements
	}
	if index != "" {
		i, err := strconv.Atoi(index)
		if err != nil || i < 0 || i >= len(elements) {
			return []string{markComputed}
		}
		value = elements[i]
	}
	if p.Exp != nil {
		value = operate(value, p.Exp.Op, operand)
	}
	return []string{value}
}

// operate evaluates ${x:-operand} and its relatives for an x that is set.
func operate(value string, op syntax.ParExpOperator, operand string) string {
	isPattern := strings.ContainsAny(operand, "*?[")
	switch op {
	case syntax.DefaultUnset, syntax.AssignUnset, syntax.ErrorUnset:
		return value
	case syntax.DefaultUnsetOrNull, syntax.AssignUnsetOrNull:
		if value == "" {
			return operand
		}
		return value
	case syntax.ErrorUnsetOrNull:
		if value != "" { // else the shell stops here
			return value
		}
	case syntax.AlternateUnset:
		return operand
	case syntax.AlternateUnsetOrNull:
		if value == "" {
			return ""
		}
		return operand
	case syntax.RemSmallSuffix, syntax.RemLargeSuffix:
		if !isPattern {
			return strings.TrimSuffix(value, operand)
		}
	case syntax.RemSmallPrefix, syntax.RemLargePrefix:
		if !isPattern {
			return strings.TrimPrefix(value, operand)
		}
	}
	return markComputed
}

// assign carries out an assignment and returns it as a word.
func (x *expander) assign(a *syntax.Assign) string {
	if a.Name == nil {
		return x.text(a.Value)
	}
	name, value := a.Name.Value, x.text(a.Value)
	switch {
	case a.Naked:
		return name
	case a.Index != nil:
		x.search(a.Index)
		x.forget(name)
	case a.Array != nil:
		var elements []string
		if a.Append {
			elements = slices.Clone(x.vars[name])
		}
		for _, element := range a.Array.Elems {
			elements = append(elements, x.fields(element.Value)...)
		}
		x.spend(elements...)
		x.set(name, elements...)
	case a.Append:
		if whole := x.scalar(name) + value; x.spend(whole) {
			x.bind(name, whole)
		}
	default:
		x.bind(name, value)
	}
	return name + "=" + value
}

// declare carries out export, local and the like, and returns their words.
func (x *expander) declare(decl *syntax.DeclClause) []string {
	words := []string{decl.Variant.Value}
	for _, a := range decl.Args {
		words = append(words, x.assign(a))
	}
	return words
}

// setPositional sets $0 and on, as sh -c SCRIPT ARGS… does.
func (s *scope) setPositional(args []string) {
	for i, arg := range args {
		s.set(strconv.Itoa(i), arg)
	}
	if len(args) > 1 {
		s.set("@", args[1:]...)
	}
}
