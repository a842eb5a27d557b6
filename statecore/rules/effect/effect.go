// Package effect says what a call does, whatever the host and the tool: the commands that it
// runs, the files that it reads, writes and deletes, the requests and the SQL that it sends.
//
// [Of] goes by the call alone. A [Scene] adds what was recorded with the call, and what its run has shown.
// Nothing is run, and no file is read.
//
// All of this is part of the second dialect of rules. Once that is released, a change of an answer needs a third.
package effect

import (
	"fmt"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/internal/base/alias"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules/shell"

	_ "embed"
)

// Effects are all that one call does, each kind in the order in which it happens.
type Effects struct {
	Commands               []Command
	Reads, Writes, Deletes []File
	Requests               []Request
	Queries                []Query
}

// A File is one thing that is done to a file or a folder.
type File struct {
	Path string // resolved; see [shell.Env.Resolve]
	Host string // as for a command
	// By is the program, ">" or ">>", or for a tool one of read_file, write_file, edit_file, apply_patch and delete_file.
	By string
	// Whole is set if all of it is read, replaced or deleted, and Recursive if that includes what is in a folder.
	Whole, Recursive bool
	// Checkout is set if git discards the changes in all of the checkout, even above Path.
	Checkout bool
	// Literal is set if the call spells out what it writes, as Added. An edit also spells out what that replaces.
	Literal        bool
	Added, Removed string

	verb  string
	after int // how many of the call's commands have begun by then
}

// Verb is read, write or delete, or discard where git throws changes away.
func (f *File) Verb() string {
	if f.By == "git" {
		return "discard"
	}
	return f.verb
}

// Unread stands for the effects of a call that was too large to read.
var Unread = &Effects{Commands: []Command{{Command: shell.Command{Name: unknown}}}}

// Kinds are the names by which a rule's match asks for an effect.
var Kinds = []string{"run", "read", "write", "delete", "request", "sql"}

// Has reports whether there is an effect of one of the [Kinds].
func (e *Effects) Has(kind string) bool {
	counts := [...]int{len(e.Commands), len(e.Reads), len(e.Writes), len(e.Deletes), len(e.Requests), len(e.Queries)}
	return counts[slices.Index(Kinds, kind)] > 0
}

// A finder gathers the effects of one call.
type finder struct {
	Effects
	call       *event.Event
	loadResult func()
	aliases    *alias.Table
	place      shell.Env
	host       string
	scripts    int
	err        error
}

// Of returns the effects of a call. It fails only if the call is past a limit.
func Of(call *event.Event, aliases *alias.Table) (*Effects, error) {
	return OfLoading(call, aliases, func() {})
}

// OfLoading is [Of] for a call that lacks its result until loadResult is called. Few calls need it.
func OfLoading(call *event.Event, aliases *alias.Table, loadResult func()) (*Effects, error) {
	place := shell.Env{Cwd: call.Context.Cwd, Home: call.Context.Home, Thorough: true}
	f := &finder{call: call, loadResult: loadResult, aliases: aliases, place: place}
	if call.Op == event.Call {
		f.tool()
	}
	return &f.Effects, f.err
}

// maxFiles bounds the files of each kind in one call, since every operand of every command may be one.
const maxFiles = 50_000

var errTooManyFiles = fmt.Errorf("the call touches more than %d files", maxFiles)

// add completes a file whose path is as the call spells it.
func (f *finder) add(to *[]File, verb string, file File) {
	file.verb = verb
	file.Path = f.place.Resolve(file.Path)
	file.Host = f.host
	file.after = len(f.Commands)
	switch {
	case len(*to) == maxFiles:
		f.err = errTooManyFiles
	case file.Path != "":
		*to = append(*to, file)
	}
}

func (f *finder) read(file File)   { f.add(&f.Reads, "read", file) }
func (f *finder) write(file File)  { f.add(&f.Writes, "write", file) }
func (f *finder) delete(file File) { f.add(&f.Deletes, "delete", file) }

//go:embed words.txt
var words string

// Words returns every word that this package gives meaning to. None of them says anything about the call that it came from.
func Words() []string {
	return slices.Concat(strings.Fields(words), shell.ThoroughWords(), slices.Concat(alias.Tools...), slices.Concat(alias.Args...))
}

func oneOf(word, list string) bool {
	for item := range strings.FieldsSeq(list) {
		if item == word {
			return true
		}
	}
	return false
}
