package shell

import (
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// String writes c alone as a line that parses back to the same Name, Flags and
// Args, with each flag on its own: rm -r -f ~. Redirections and Input are kept;
// wrappers, pipes and the directory are not.
func (c Command) String() string {
	var line []string
	if words := c.words(); c.Name != "" || len(words) > 0 {
		line = append(line, quoteName(c.Name))
		literal := c.literalArgs()
		for _, word := range words {
			if literal[word] {
				line = append(line, quote(word))
			} else {
				line = append(line, quotePath(word))
			}
		}
	}
	for _, file := range c.Writes {
		line = append(line, ">", quotePath(file))
	}
	for _, file := range c.Appends {
		line = append(line, ">>", quotePath(file))
	}
	if c.Input != "" {
		line = append(line, "<<<", quote(strings.TrimSuffix(c.Input, "\n")))
	}
	return strings.Join(line, " ")
}

// words follows Argv, which knows the order and the options' values, unless
// Flags or Args have been changed to say something else.
func (c Command) words() []string {
	given := parseCall(c.Name, c.Argv)
	if slices.Equal(given.flags, c.Flags) && slices.Equal(given.operands, c.Args) {
		return given.separated
	}

	rebuilt := call{program: programNamed(c.Name)}
	rebuilt.addOperands(c.Args)
	p, operands := rebuilt.program, c.Args[rebuilt.subcommands:]
	if p.runs == runsActions {
		return slices.Concat(c.Args, c.Flags)
	}
	words := slices.Clone(c.Args[:rebuilt.subcommands])
	for _, flag := range c.Flags {
		if words = append(words, flag); p.takesValue(flag) {
			words = append(words, "")
		}
	}
	if slices.ContainsFunc(operands, func(word string) bool { return word == "--" || p.isOption(word) }) {
		words = append(words, "--")
	}
	return append(words, operands...)
}

// literalArgs returns the Args whose leading ~ or $ was quoted, as Paths show.
func (c Command) literalArgs() map[string]bool {
	literal := map[string]bool{}
	for i, arg := range c.Args[:min(len(c.Args), len(c.Paths))] {
		literal[arg] = c.Paths[i] == resolveWord(arg, c.Dir)
	}
	return literal
}

var (
	plainWord   = regexp.MustCompile(`^[\w@%+=:,./*?-]+$`)
	unknownRoot = regexp.MustCompile(`^(?:~(?:[A-Za-z]\w*)?|\$[A-Za-z_]\w*|\$\d|` + regexp.QuoteMeta(computed) + `)(?:/|$)`)
)

// quotePath quotes all of word but a leading ~, $NAME or $(…).
func quotePath(word string) string {
	root := unknownRoot.FindString(word)
	switch name := strings.TrimSuffix(root, "/"); {
	case root == "" || name == "$HOME" || name == "$PWD":
		return quote(word)
	case root == word:
		return word
	}
	return root + quote(word[len(root):])
}

func quoteName(name string) string {
	if syntax.IsKeyword(name) || listed("elif let nameref "+declarations, name) || strings.ContainsAny(name, "=@") {
		return singleQuote(name)
	}
	return quote(name)
}

func quote(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return singleQuote(word)
}

// The parser drops a carriage return before a line feed, even within quotes.
var singleQuoteEscapes = strings.NewReplacer("'", `'\''`, "\r", `'$'\r''`)

func singleQuote(word string) string { return "'" + singleQuoteEscapes.Replace(word) + "'" }
