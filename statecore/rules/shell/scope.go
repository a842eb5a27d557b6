package shell

import (
	"slices"
	"strings"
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

func newScope(env Env) scope {
	return scope{
		place: place{dir: env.Resolve("."), previous: "$OLDPWD"},
		home:  markedPath(env.Resolve("~")),
		vars:  map[string][]string{},
	}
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

// expandTilde expands the start of an unquoted word.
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
