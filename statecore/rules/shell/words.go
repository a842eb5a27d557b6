package shell

import (
	"slices"
	"strings"
	"sync"
)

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
