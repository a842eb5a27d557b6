package shell

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A scope is what a shell remembers from one command to the next.
type scope struct {
	place
	home    string              // a word; what ~ means until HOME is assigned
	vars    map[string][]string // a scalar has one element; nil is unknown
	journal []binding           // overwritten values, so that a subshell copies nothing
}

// A place is the working directory and the ways back from it.
type place struct {
	dir      string
	previous string // for cd -
	pushed   *place // for popd
}

type binding struct {
	name  string
	value []string
}

// fork starts a subshell, and returns the function that ends it.
func (s *scope) fork() (exit func()) {
	start, entries := s.place, len(s.journal)
	return func() {
		s.place = start
		s.unwind(entries)
	}
}

// unwind undoes assignments until the journal has only so many entries.
func (s *scope) unwind(entries int) {
	for _, old := range slices.Backward(s.journal[entries:]) {
		s.vars[old.name] = old.value
	}
	s.journal = s.journal[:entries]
}

func (s *scope) set(name string, value ...string) {
	s.journal = append(s.journal, binding{name, s.vars[name]})
	s.vars[name] = value
}

// forget makes a variable unknown, even one that has a default as HOME does.
func (s *scope) forget(name string) { s.set(name, markDollar+name) }

// bind assigns a scalar. One that holds a computed value reads better as $NAME.
func (s *scope) bind(name, value string) {
	if strings.Contains(value, markComputed) {
		s.forget(name)
	} else {
		s.set(name, value)
	}
}

// lookup returns a variable's elements, or else its spelling as an unknown.
func (s *scope) lookup(name string) []string {
	switch value := s.vars[name]; {
	case name == "PWD":
		return []string{markedPath(s.dir)}
	case name == "OLDPWD":
		return []string{markedPath(s.previous)}
	case value != nil:
		return value
	case name == "HOME":
		return []string{s.home}
	}
	return []string{markDollar + name}
}

func (s *scope) scalar(name string) string { return s.lookup(name)[0] }

func (s *scope) expandTilde(word string) string {
	prefix, _, _ := strings.Cut(word, "/")
	switch rest := word[len(prefix):]; {
	case prefix == "~":
		return s.scalar("HOME") + rest
	case prefix == "~+":
		return s.scalar("PWD") + rest
	case prefix == "~-":
		return s.scalar("OLDPWD") + rest
	case len(prefix) > 1 && prefix[0] == '~' && isLetter(prefix[1]):
		return markTilde + word[1:]
	}
	return word
}

func (s *scope) chdir(word string) {
	if word != "" {
		s.dir, s.previous = resolveWord(word, s.dir), s.dir
	}
}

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
		return cmp.Or(value, operand)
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
