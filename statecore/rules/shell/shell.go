// Package shell finds the simple commands in a shell script, so that a rule
// can ask what a script does rather than how it is spelled. It runs nothing and
// never looks at the file system or the environment.
//
// Every branch counts as taken and every cd as successful. What cannot be known
// keeps a spelling that no real path has: $NAME for a variable, $(…) for a
// substitution. On another host or in a container, home is still the Env's.
package shell

import (
	"slices"
	"strings"
	"sync"
)

// A Command is one simple command. A redirection on its own has no Name.
type Command struct {
	Name string   // the base name: /bin/rm, \rm and "rm" are all rm
	Argv []string // the words after the name, unquoted and expanded

	// Flags are the options, one each and without values: -rf gives -r and -f.
	// For a well-known command, every spelling of each is present.
	Flags []string
	// Args are the operands, starting with the subcommand if there is one. The
	// separate value of an option that the package does not know is one too.
	Args []string
	// Paths are Args, each resolved against Dir.
	Paths []string

	Writes  []string // the files that its redirections truncate
	Appends []string // the files that its redirections append to
	Input   string   // its standard input, as far as the script spells it out

	PipedFrom []string // the commands whose output reaches it, by pipe or substitution
	Wrappers  []string // the commands that it runs under, outermost first
	Dir       string   // the directory in force
}

// Parse returns the commands in script: a substitution's before the command
// that uses it, and a wrapper before what it wraps. A syntax error is no error,
// since a shell runs what comes before one; only exceeding a limit is.
func Parse(script string, env Env) ([]Command, error) { return parse(script, env, setting{}) }

func parse(script string, env Env, in setting) ([]Command, error) {
	if len(script) > maxScript {
		return nil, errTooLong
	}
	w := newWalker(env)
	w.script(withoutMarks(script), in)
	return w.result()
}

// ParseArgv is [Parse] for a command that is already split into words. A
// leading ~ still means home, because many tools hand their words to a shell.
func ParseArgv(argv []string, env Env) ([]Command, error) {
	w := newWalker(env)
	words, size := slices.Clone(argv), 0
	for i, word := range words {
		size += len(word) + 1
		if size > maxScript {
			return nil, errTooLong
		}
		words[i] = w.expandTilde(withoutMarks(word))
	}
	if len(words) > 0 {
		w.run(words, setting{})
	}
	return w.result()
}

const (
	keywords  = "if then elif else fi for in while until do done case esac select function coproc let"
	variables = "HOME PWD OLDPWD"
	// otherWords are those that the code reads itself rather than from a table.
	otherWords = "-c -s -e -n -v -- dev null stdin stdout stderr tty fd exe"
)

// Words returns, sorted, every word that this package gives meaning to: the
// names of commands, subcommands, options, keywords and variables. None of them
// says anything about the script that it came from.
func Words() []string { return slices.Clone(vocabulary()) }

var vocabulary = sync.OnceValue(func() []string {
	lists := []string{keywords, variables, otherWords, builtins, declarations, findActions, findOptions, powerShellWords}
	lists = appendTable(lists, programs)
	lists = appendTable(lists, wrappers)
	words := strings.FieldsFunc(strings.Join(lists, " "), func(r rune) bool { return r == ' ' || r == '=' || r == '>' })
	slices.Sort(words)
	return slices.Compact(words)
})

func appendTable(lists []string, table map[string]*program) []string {
	for name, p := range table {
		lists = append(lists, name, p.valued, p.synonyms, p.long, p.chdir, p.script, p.inert, p.shellFlags)
		lists = appendTable(lists, p.subcommands)
	}
	return lists
}
