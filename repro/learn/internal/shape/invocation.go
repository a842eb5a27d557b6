package shape

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/internal/base/alias"
	"github.com/thymus-network/thymus/repro/everyday"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules/shell"
)

// An Invocation is a simple command, sorted into what belongs to the program and
// what is the user's own. It goes by the words alone, so it serves any program.
type Invocation struct {
	shell.Command
	// Program is the script, if an interpreter runs one.
	Program  string
	IsScript bool
	// Subcommand is such as "pr merge", and Operands are what follows it.
	Subcommand, Operands []string
	// Shifted is set if something that may be an option's value precedes the subcommand's end.
	Shifted bool
}

const (
	maxScript     = 20_000
	maxCommands   = 24
	maxSubcommand = 4
)

// builtIn is the table with no aliases but the built-in ones.
var builtIn *alias.Table

func IsShell(tool string) bool { return builtIn.MatchTool([]string{"shell"}, tool) }

// Invocations returns those of a call that gives a shell a script or an argv array.
func Invocations(e *event.Event) []Invocation {
	args, _ := e.Args.(map[string]any)
	key, _ := builtIn.Arg(e.Tool, args, "command")
	if !IsShell(e.Tool) {
		return nil
	}
	var commands []shell.Command // a script that is past the parser's limits suggests nothing
	switch script := args[key].(type) {
	case string:
		commands, _ = shell.Parse(script[:min(len(script), maxScript)], shell.Env(e.Context))
	case []any:
		argv := make([]string, len(script))
		for i, word := range script {
			argv[i], _ = word.(string)
		}
		commands, _ = shell.ParseArgv(argv, shell.Env(e.Context))
	}
	var all []Invocation
	for i, c := range commands[:min(len(commands), maxCommands)] {
		wraps := i+1 < len(commands) && len(commands[i+1].Wrappers) > len(c.Wrappers)
		if in := invocationOf(c); !wraps && len(in.Program) <= maxName && programName.MatchString(in.Program) {
			all = append(all, in)
		}
	}
	return all
}

var (
	programName = regexp.MustCompile(`^[A-Za-z][\w.+-]*$`)
	commandWord = regexp.MustCompile(`^[A-Za-z]+\d{0,2}([:_-][A-Za-z]+\d{0,2})*$`)
	bareWord    = regexp.MustCompile(`^[a-z]+(:[a-z_-]+)*$`)
	interpreter = regexp.MustCompile(`^(python[\d.]*|py|php|ruby|perl|node|tsx|ts-node|sh|bash|zsh)$`)
	scriptName  = regexp.MustCompile(`^(artisan|console|rails|rake)$|\.\w+$`)
	nameParts   = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`)
)

func invocationOf(c shell.Command) Invocation {
	in := Invocation{Command: c, Program: c.Name, Operands: c.Args}
	if interpreter.MatchString(c.Name) && len(c.Args) > 0 {
		in.Program, in.Operands, in.IsScript = path.Base(c.Args[0]), c.Args[1:], true
	}
	in.IsScript = in.IsScript || scriptName.MatchString(in.Program)
	if !slices.Contains(takeNoSubcommand, in.Program) {
		in.findSubcommand()
	}
	return in
}

// findSubcommand takes the operands up to a verb, and any verbs right after it. With no
// verb it takes a first plain word, and a second if the first is a common one, such as cluster.
func (in *Invocation) findSubcommand() {
	words := in.Operands[:min(len(in.Operands), maxSubcommand)]
	end := slices.IndexFunc(words, isVerb) + 1
	for end > 0 && end < len(words) && isVerb(words[end]) {
		end++
	}
	if end == 0 && len(words) > 0 && bareWord.MatchString(words[0]) {
		end = 1
		if len(words) > 1 && everyday.Knows(words[0]) && bareWord.MatchString(words[1]) {
			end = 2
		}
	}
	for _, word := range words[:end] {
		if isCommandWord(word) && (isVerb(word) || !in.followsOption(word)) {
			in.Subcommand = append(in.Subcommand, word)
		} else {
			in.Shifted = true
		}
	}
	in.Operands = in.Operands[end:]
}

func (in *Invocation) followsOption(word string) bool {
	i := slices.Index(in.Argv, word)
	return i > 0 && strings.HasPrefix(in.Argv[i-1], "-") && !strings.Contains(in.Argv[i-1], "=")
}

func isCommandWord(word string) bool { return len(word) <= maxName && commandWord.MatchString(word) }

func isVerb(word string) bool {
	return isCommandWord(word) && (hasPart(word, graveVerbs) || hasPart(word, changingVerbs) || hasPart(word, harmlessVerbs))
}

// hasPart reports whether a name such as migrate:fresh or deleteContainer has one of some words.
func hasPart(name string, words []string) bool {
	return slices.ContainsFunc(nameParts.FindAllString(name, -1), func(part string) bool {
		return slices.Contains(words, strings.ToLower(part))
	})
}

var (
	// graveVerbs destroy something, or reach other people.
	graveVerbs = strings.Fields(`delete del destroy drop dropdb remove rm rmi rb purge prune wipe erase truncate flush flushall flushdb
		clear reset fresh refresh rollback revert terminate kill pkill killall shred mkfs uninstall unpublish yank deprecate revoke
		disable drain evict deregister detach teardown shutdown reboot cancel expire overwrite nuke obliterate discard taint
		publish deploy release promote apply merge send post upload transfer pay refund charge invite approve rotate`)
	changingVerbs = strings.Fields(`add amend archive checkout cherry clean clone close commit config copy cp create down edit enable
		exec grant import install load login logout migrate move mv patch pull push put rebase rename replace restart restore run scale
		seed set start stash stop switch sync undo unset up update upgrade write`)
	// harmlessVerbs look at things, or build and check them.
	harmlessVerbs = strings.Fields(`bench branch build check compile describe dev diff dump export fetch fmt format generate get
		help info init inspect lint list log logs ls open plan read search serve show status tag test tests
		typecheck validate verify version view watch`)
	// takeNoSubcommand are followed by names of files and the like, whatever those sound like.
	takeNoSubcommand = strings.Fields(`awk cat cd chgrp chmod chown cp createdb curl dd diff dropdb echo find grep head kill killall ln ls
		mkdir mv mysql pkill printf psql rg rm rmdir rsync scp sed shred sort sqlite3 ssh tail tar tee touch truncate unlink wc wget which`)
)
