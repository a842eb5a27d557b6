// Package shell finds the simple commands in a shell script, so that a rule
// can ask what a script does rather than how it is spelled. It runs nothing and
// never looks at the file system or the environment.
//
// Every branch counts as taken and every cd as successful. What cannot be known
// keeps a spelling that no real path has: $NAME for a variable, $(…) for a
// substitution. On another host or in a container, home is still the Env's.
package shell

import (
	"fmt"
	"io"
	"runtime"
	"slices"
	"sort"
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

	Details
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
	return wordsIn(appendTable(appendTable(lists, programs), wrappers))
})

func wordsIn(lists []string) []string {
	words := strings.FieldsFunc(strings.Join(lists, " "), func(r rune) bool { return r == ' ' || r == '=' || r == '>' })
	slices.Sort(words)
	return slices.Compact(words)
}

func appendTable(lists []string, table map[string]*program) []string {
	for name, p := range table {
		lists = append(lists, name, p.valued, p.synonyms, p.long, p.chdir, p.script, p.inert, p.shellFlags)
		lists = appendTable(lists, p.subcommands)
	}
	return lists
}

// Exceeding one of these is an error.
const (
	maxScript    = 4 << 20 // the size of an event
	maxDepth     = 100
	maxCommands  = 10_000
	maxExpansion = 32 << 20 // bytes made on the way, which bounds time and memory
)

// Beyond these the script is only understood less well.
const (
	maxBraceWords = 256 // a larger brace expansion stays as written
	maxUnrolled   = 8   // a longer for loop has an unknown variable
	maxRecoveries = 8   // syntax errors read past
)

var (
	errTooLong  = fmt.Errorf("shell script is longer than %d MiB", maxScript>>20)
	errTooDeep  = fmt.Errorf("shell script is nested more than %d levels deep", maxDepth)
	errTooMany  = fmt.Errorf("shell script has more than %d commands", maxCommands)
	errTooLarge = fmt.Errorf("shell script expands to more than %d MiB", maxExpansion>>20)
)

// A budget keeps the first limit that was exceeded. From then on every request
// is refused, so the walk unwinds without passing errors around.
type budget struct {
	depth, spent int
	err          error
}

func (b *budget) fail(err error) {
	if b.err == nil {
		b.err = err
	}
}

// spend pays for texts, and reports whether the walk may go on.
func (b *budget) spend(texts ...string) bool {
	const stringHeader = 16
	for _, text := range texts {
		b.spent += stringHeader + len(text)
	}
	if b.spent > maxExpansion {
		b.fail(errTooLarge)
	}
	return b.err == nil
}

// descend reports whether the walk may go a level deeper. If so, the caller
// must ascend again.
func (b *budget) descend() bool {
	if b.depth == maxDepth {
		b.fail(errTooDeep)
	}
	if b.err != nil {
		return false
	}
	b.depth++
	return true
}

func (b *budget) ascend() { b.depth-- }

// A shallowReader stops feeding the parser once it has recursed too far. The
// parser has no limit of its own, and counting brackets beforehand would take a
// second parser to tell code from quoted text. It reads a kilobyte at a time,
// which bounds the overshoot.
type shallowReader struct {
	io.Reader
	ceiling int // in stack frames
}

func newShallowReader(r io.Reader) shallowReader {
	const allowance = 40 * maxDepth // no construct takes 40 frames a level
	bound := 64
	for stackDeeperThan(bound) {
		bound *= 2
	}
	here := sort.Search(bound, func(n int) bool { return !stackDeeperThan(n) })
	return shallowReader{r, here + allowance}
}

func (r shallowReader) Read(p []byte) (int, error) {
	if stackDeeperThan(r.ceiling) {
		return 0, errTooDeep
	}
	return r.Reader.Read(p)
}

func stackDeeperThan(frames int) bool {
	var pc [1]uintptr
	return runtime.Callers(frames, pc[:]) > 0
}
