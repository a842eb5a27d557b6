package effect

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/internal/base/alias"
	"github.com/thymus-network/thymus/statecore/rules/shell"
)

// A Command is one simple command that a call runs.
type Command struct {
	shell.Command
	// Verb is the word by which it says what it does, such as delete or list, or "".
	Verb     string
	position int // among the call's commands
}

// maxScripts bounds the scripts in one call, which code that runs commands can have many of.
const maxScripts = 100

var errTooManyScripts = fmt.Errorf("the call has more than %d scripts", maxScripts)

func (f *finder) script(text string) { f.commands(shell.Parse(text, f.place)) }

func (f *finder) commands(all []shell.Command, err error) {
	f.scripts++
	if err == nil && f.scripts > maxScripts {
		err = errTooManyScripts
	}
	if err != nil {
		f.err = err
	}
	place, host := f.place, f.host
	for _, c := range all {
		if f.err != nil {
			break
		}
		c.Host = cmp.Or(c.Host, host)
		f.place.Cwd, f.host = c.Dir, c.Host
		command := Command{Command: c, Verb: verbOf(&c), position: len(f.Commands)}
		f.Commands = append(f.Commands, command)
		f.redirections(&command)
		f.program(&command)
	}
	f.place, f.host = place, host
}

// Line is the command's words, with spaces between them.
func (c *Command) Line() string {
	return strings.Join(slices.Insert(slices.Clone(c.Argv), 0, c.Name), " ")
}

func (c *Command) has(flags string) bool {
	return slices.ContainsFunc(c.Flags, func(flag string) bool { return oneOf(flag, flags) })
}

// option returns the value of the first of some options that has one.
func (c *Command) option(flags string) string {
	for flag := range strings.FieldsSeq(flags) {
		if value := c.Options[flag]; value != "" {
			return value
		}
	}
	return ""
}

// DryRun reports whether the command only shows its help, or what it would do.
func (c *Command) DryRun() bool {
	switchedOff := slices.ContainsFunc(c.Argv, func(word string) bool { return oneOf(word, "--dry-run=false --dry-run=none --dry-run=0") })
	if len(c.Argv) == 1 && oneOf(c.Argv[0], "--version /?") {
		return true
	}
	return c.has("--help -help --dry-run --dryrun -WhatIf") && !switchedOff
}

var plainWord = regexp.MustCompile(`^[a-z][a-z0-9:_-]*$`)

// Subcommand returns the plain words that the operands start with, apart from any that may be an option's value.
// Nothing tells a subcommand from a plain argument, so git push origin gives both push and origin.
func (c *Command) Subcommand() (path []string) {
	for i, arg := range c.Args {
		if c.mayBeValue(i) {
			continue
		}
		if !plainWord.MatchString(arg) {
			break
		}
		path = append(path, arg)
	}
	return path
}

// Is reports whether the command fits a pattern such as "terraform|tofu apply -destroy". That has the program, its first
// operands in order, and flags in any order. A word may have * and ?, and alternatives between bars.
func (c *Command) Is(pattern string) bool {
	if !c.IsProgramOf(pattern) {
		return false
	}
	_, rest, _ := strings.Cut(pattern, " ")
	next := []int{0} // where the next operand may be
	for word := range strings.FieldsSeq(rest) {
		if word[0] != '-' {
			next = c.afterOperand(word, next)
		} else if !slices.ContainsFunc(c.Flags, func(flag string) bool { return fits(word, flag) }) {
			return false
		}
	}
	return len(next) > 0
}

// afterOperand returns the positions after each operand that fits a word, at one of some positions or past what may be options' values.
func (c *Command) afterOperand(word string, from []int) (after []int) {
	tried := 0
	for _, start := range from {
		for i := max(start, tried); i < len(c.Args) && (i == start || c.mayBeValue(i-1)); i++ {
			if fits(word, c.Args[i]) {
				after = append(after, i+1)
			}
			tried = i + 1
		}
	}
	return after
}

// IsProgramOf is the quick part of [Command.Is].
func (c *Command) IsProgramOf(pattern string) bool {
	program, _, _ := strings.Cut(pattern, " ")
	return fits(program, c.Name)
}

func (c *Command) mayBeValue(arg int) bool {
	_, found := slices.BinarySearch(c.Loose, arg)
	return found
}

// MaxWord is how much of a word a pattern is compared with, in bytes.
const MaxWord = 256

func fits(word, text string) bool {
	text = text[:min(len(text), MaxWord)]
	if !strings.Contains(word, text) && strings.IndexByte(word, '*') < 0 && strings.IndexByte(word, '?') < 0 {
		return false // as most are, and far quicker to tell
	}
	for glob := range strings.SplitSeq(word, "|") {
		if alias.MatchAny([]string{glob}, text) {
			return true
		}
	}
	return false
}

// ProgramsOf returns the names and globs of the programs that can fit a pattern.
func ProgramsOf(pattern string) []string {
	programs, _, _ := strings.Cut(pattern, " ")
	return strings.Split(programs, "|")
}

// StandsAlone reports whether a command's own words, variables and place say all that it will do. They do not if
// another command feeds it, or may give it an environment, as dotenv and source do.
func (e *Effects) StandsAlone(c *Command) bool {
	supplies := func(wrapper string) bool {
		return !oneOf(wrapper, "bash sh zsh sudo env time timeout nohup npx bunx pnpm yarn python node php bundle")
	}
	sources := func(other Command) bool { return oneOf(other.Name, "source . eval") }
	earlier := e.Commands[:min(c.position, len(e.Commands))]
	return len(c.PipedFrom) == 0 && !slices.ContainsFunc(c.Wrappers, supplies) && !slices.ContainsFunc(earlier, sources)
}
