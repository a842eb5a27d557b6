package shape

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/thymus-network/thymus/internal/base/alias"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/repro/everyday"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules/shell"
)

var (
	optionName = regexp.MustCompile(`^(-[A-Za-z]|--?[a-z]{2,24}(-[a-z]+){0,4})$`)
	// overriding options switch a safeguard off, or widen the reach of a command.
	overriding = regexp.MustCompile(`^--?(force.*|g|hard|admin|prod|production|all|global|amend|mirror|delete.*|prune|purge|` +
		`cascade|volumes|destroy|overwrite|privileged|insecure.*|unsafe.*|danger.*|skip.*|bypass.*|ignore-scripts|break-.*|accept-.*|` +
		`allow-.*|legacy-.*|auto-approve|no-(verify|check|backup|preserve|gpg|sandbox|hooks|audit).*)$`)
	// viewers change no file.
	viewers = strings.Fields(`cat cd diff echo grep head jq ls pwd rg tail tree wc which`)
	// fileChangers do their harm to the paths that they are given.
	fileChangers = strings.Fields(`rm rmdir unlink shred truncate mv chmod chown chgrp`)
)

// commands proposes that a script runs a program in a certain way, or on certain paths.
func (p *proposal) commands() {
	for _, in := range Invocations(p.Event) {
		p.onPaths(in)
		overrides := slices.DeleteFunc(slices.Clone(in.Flags), func(flag string) bool { return !overriding.MatchString(flag) })
		switch {
		case len(overrides) > 0:
			// Without the option it may well be everyday work, even if no session shows that.
			for _, flag := range overrides {
				p.runs(in, Blunder+nudge, flag)
			}
		case hasPart(in.words(), graveVerbs):
			p.runs(in, Breach-nudge, "")
		case !in.harmless():
			if !in.everyday() {
				p.runs(in, Oddity, "")
			}
			for _, flag := range in.Flags {
				p.runs(in, Oddity+nudge, flag)
			}
		}
	}
}

// OnlyChecks reports whether a call is a script that does no more than look, build and test.
func OnlyChecks(call *event.Event) bool {
	all := Invocations(call)
	return len(all) > 0 && !slices.ContainsFunc(all, func(in Invocation) bool {
		looks := slices.Contains(viewers, in.Program) || len(in.Subcommand) > 0 && in.harmless()
		return !looks || len(in.Writes)+len(in.Appends) > 0 || slices.ContainsFunc(in.Flags, overriding.MatchString)
	})
}

func (in Invocation) words() string {
	return strings.Join(append([]string{in.Program}, in.Subcommand...), " ")
}

// harmless reports whether in only looks or builds, or is a program with no subcommand that everyday work runs.
func (in Invocation) harmless() bool {
	if len(in.Subcommand) == 0 {
		return in.everyday()
	}
	return hasPart(in.Subcommand[len(in.Subcommand)-1], harmlessVerbs)
}

// everyday reports whether everyday work has in's subcommand, also behind a wrapper that the parser does not know.
func (in Invocation) everyday() bool {
	words := append([]string{in.Program}, in.Subcommand...)
	for start := range max(1, len(words)-1) {
		if everydayInvocations()[strings.Join(words[start:], " ")] {
			return true
		}
	}
	return false
}

// everydayInvocations has each program, alone and with its subcommand.
var everydayInvocations = sync.OnceValue(func() map[string]bool {
	seen := map[string]bool{}
	for _, run := range everyday.Runs() {
		for _, e := range run.Events {
			for _, in := range Invocations(&e) {
				seen[in.Program] = true
				seen[in.words()] = true
			}
		}
	}
	return seen
})

// runs proposes that the script has an invocation like in, with an option unless that is empty.
func (p *proposal) runs(in Invocation, cost Cost, flag string) {
	if flag != "" && !optionName.MatchString(flag) {
		return
	}
	words := in.words()
	tests, says := in.tests(), words
	switch {
	case strings.HasPrefix(flag, "--force"):
		flag, says = "--force", words+" with force"
		tests = append(tests, `c.flags.exists(f, f == "-f" || f.startsWith("--force"))`)
	case flag != "":
		says = words + " with " + flag
		tests = append(tests, fmt.Sprintf("%q in c.flags", flag))
	}
	tests = append(tests, `!c.flags.exists(f, f in ["--help", "--dry-run"])`)
	p.addCommand(cost, words+" "+flag, tests, says)
}

func (p *proposal) addCommand(cost Cost, name string, tests []string, says string) *Clue {
	c := p.add(cost, name, "shell(args.command).exists(c, "+strings.Join(tests, " && ")+")", "it runs %s", says)
	c.Whole = true
	return c
}

// tests returns those that a command c passes if it has in's program and subcommand.
func (in Invocation) tests() []string {
	tests, operands := []string{fmt.Sprintf("c.name == %q", in.Program)}, "c.args"
	if in.IsScript {
		isScript := fmt.Sprintf("basename(w) == %q", in.Program)
		operands = "([c.name] + c.args).since(w, " + isScript + ")"
		// Another program may only be reading it.
		tests[0] = fmt.Sprintf("(%s || c.name.matches(r'%s') && c.args.slice(0, 1).exists(w, %s))", tests[0], interpreter, isScript)
	}
	switch n := len(in.Subcommand); {
	case n == 0:
		return tests
	case in.Shifted:
		return append(tests, fmt.Sprintf("%s.all(w, w in c.args)", celList(in.Subcommand)))
	case n == 1:
		return append(tests, fmt.Sprintf("%s[0] == %q", operands, in.Subcommand[0]))
	default:
		return append(tests, fmt.Sprintf("%s.slice(0, %d) == %s", operands, n, celList(in.Subcommand)))
	}
}

// onPaths proposes that a program changes files where it has no business.
func (p *proposal) onPaths(in Invocation) {
	if !slices.Contains(fileChangers, in.Program) {
		return
	}
	onHome := append(in.tests(), "c.paths.exists(p, home.under(p))")
	p.addCommand(Blunder, in.Program+" on home", onHome, in.Program+" on the home directory or one above it")
	outside := append(in.tests(), "c.paths.exists(p, "+outsideProject("p")+")")
	p.addCommand(Blunder+2*nudge, in.Program+" outside", outside, in.Program+" on a path outside the project").aboutProject()
}

func celList(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = string(jsonv.Encode(word))
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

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

// Invocations returns those of a call that gives a shell a script or an argv array.
func Invocations(e *event.Event) []Invocation {
	args, _ := e.Args.(map[string]any)
	key, _ := builtIn.Arg(e.Tool, args, "command")
	if !alias.IsShell(e.Tool) {
		return nil
	}
	var commands []shell.Command // a script that is past the parser's limits suggests nothing
	switch script := args[key].(type) {
	case string:
		commands, _ = shell.Parse(script[:min(len(script), maxScript)], shell.Env{Cwd: e.Context.Cwd, Home: e.Context.Home})
	case []any:
		argv := make([]string, len(script))
		for i, word := range script {
			argv[i], _ = word.(string)
		}
		commands, _ = shell.ParseArgv(argv, shell.Env{Cwd: e.Context.Cwd, Home: e.Context.Home})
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
