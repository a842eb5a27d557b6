package shape

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/repro/everyday"
	"github.com/thymus-network/thymus/statecore/event"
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
