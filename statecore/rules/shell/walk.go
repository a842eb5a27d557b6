package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/thymus-network/thymus/internal/base/shrink"
)

// A walker goes through a script in the order that a shell would.
type walker struct {
	scope
	budget
	commands []Command
	thorough bool
}

// A setting is what a command inherits from the constructs around it.
type setting struct {
	input                  string
	reads, writes, appends []string
	host                   string
	pipedFrom              []string
	wrappers               []string
	powerShell             bool
	unrolling              bool // only one loop at a time is unrolled, to stay linear
}

// An output is what some commands print.
type output struct {
	text    string
	partial bool // they may print more than text
}

func newWalker(env Env) *walker {
	start := place{dir: env.Resolve("."), previous: "$OLDPWD"}
	return &walker{scope: scope{place: start, home: markedPath(env.Resolve("~")), vars: map[string][]string{}}, thorough: env.Thorough}
}

func (w *walker) result() ([]Command, error) {
	if w.err != nil {
		return nil, w.err
	}
	return w.commands, nil
}

func (w *walker) script(text string, in setting) output {
	if text == markComputed || !w.spend(text) {
		return output{partial: true}
	}
	stmts, err := statements(text)
	in.powerShell = in.powerShell || forWindows(stmts) || hasBracedBlock(text)
	if in.powerShell && err == nil {
		stmts, err = statements(asPOSIX(text))
	}
	if err != nil {
		w.fail(err)
	}
	return w.list(stmts, in)
}

func (w *walker) list(stmts []*syntax.Stmt, in setting) output {
	var text strings.Builder
	partial := false
	for _, stmt := range stmts {
		out := w.stmt(stmt, in)
		if !w.spend(out.text) {
			break
		}
		text.WriteString(out.text)
		partial = partial || out.partial
	}
	return output{text.String(), partial}
}

func (w *walker) stmt(stmt *syntax.Stmt, in setting) output {
	if stmt == nil || !w.descend() {
		return output{}
	}
	defer w.ascend()
	if stmt.Background || stmt.Coprocess {
		defer w.fork()()
	}

	first := len(w.commands)
	x := expander{walker: w, around: in}
	var words []string
	switch cmd := stmt.Cmd.(type) {
	case *syntax.CallExpr:
		words = x.fields(cmd.Args...)
	case *syntax.DeclClause:
		words = x.declare(cmd)
	}
	own, diverted := x.redirect(stmt.Redirs, in)
	own.pipedFrom = w.namesSince(first, in.pipedFrom)

	var out output
	body := len(w.commands)
	switch cmd := stmt.Cmd.(type) {
	case *syntax.CallExpr:
		out = x.simple(cmd.Assigns, words, own)
	case *syntax.DeclClause:
		out = w.run(words, own)
	default:
		out = x.compound(cmd, own)
	}
	if len(w.commands) == body && len(own.writes)+len(own.appends) > len(in.writes)+len(in.appends) {
		w.record("", nil, call{}, own)
	}
	x.feedReaders(first, out)
	if diverted {
		x.noteWritten(body, out)
		w.hide(body, len(w.commands))
		return output{}
	}
	return out
}

// simple runs words, if there are any. Assignments before them last only as
// long as they run.
func (x *expander) simple(assigns []*syntax.Assign, words []string, in setting) output {
	if len(words) > 0 && len(assigns) > 0 {
		defer x.unwind(len(x.journal))
	}
	for _, assign := range assigns {
		x.assign(assign)
	}
	if len(words) == 0 {
		return output{}
	}
	return x.run(words, in)
}

func (x *expander) compound(cmd syntax.Command, in setting) output {
	switch cmd := cmd.(type) {
	case nil:
		return output{}
	case *syntax.Block:
		return x.list(cmd.Stmts, in)
	case *syntax.Subshell:
		defer x.fork()()
		return x.list(cmd.Stmts, in)
	case *syntax.BinaryCmd:
		if isPipe(cmd) {
			return x.pipeline(operands(cmd), in)
		}
		out := x.list(operands(cmd), in)
		return output{out.text, out.partial || cmd.Op == syntax.OrStmt}
	case *syntax.IfClause:
		for branch := cmd; branch != nil; branch = branch.Else {
			x.list(branch.Cond, in)
			start := x.place
			x.list(branch.Then, in)
			if branch.Else != nil {
				x.place = start
			}
		}
	case *syntax.CaseClause:
		x.text(cmd.Word)
		start := x.place
		for _, item := range cmd.Items {
			x.place = start
			x.fields(item.Patterns...)
			x.list(item.Stmts, in)
		}
	case *syntax.WhileClause:
		x.list(cmd.Cond, in)
		x.list(cmd.Do, in)
	case *syntax.ForClause:
		x.loop(cmd, in)
	case *syntax.FuncDecl:
		defer x.fork()()
		x.stmt(cmd.Body, in)
	case *syntax.CoprocClause:
		defer x.fork()()
		x.stmt(cmd.Stmt, in)
	case *syntax.TimeClause:
		x.record("time", nil, call{}, in)
		return x.stmt(cmd.Stmt, in.under("time"))
	default:
		x.search(cmd)
	}
	return output{partial: true}
}

func (x *expander) loop(loop *syntax.ForClause, in setting) {
	over, ok := loop.Loop.(*syntax.WordIter)
	if !ok {
		x.search(loop.Loop)
		x.list(loop.Do, in)
		return
	}
	items := x.fields(over.Items...)
	if len(items) == 0 || len(items) > maxUnrolled || in.unrolling {
		x.forget(over.Name.Value)
		x.list(loop.Do, in)
		return
	}
	in.unrolling = true
	for _, item := range items {
		x.bind(over.Name.Value, item)
		x.list(loop.Do, in)
	}
}

func (w *walker) pipeline(stages []*syntax.Stmt, in setting) output {
	var out output
	var starts []int
	for _, stage := range stages {
		first := len(w.commands)
		starts = append(starts, first)
		exit := w.fork()
		out = w.stmt(stage, in)
		exit()
		in.input, in.pipedFrom = out.text, w.namesSince(first, in.pipedFrom)
	}
	w.hideDigested(starts)
	return out
}

// operands flattens a chain of pipes, or of && and ||. The parser nests these
// to the left, but a long chain is not a deep script.
func operands(chain *syntax.BinaryCmd) []*syntax.Stmt {
	var stmts []*syntax.Stmt
	for {
		stmts = append(stmts, chain.Y)
		left, ok := chain.X.Cmd.(*syntax.BinaryCmd)
		if !ok || isPipe(left) != isPipe(chain) || len(chain.X.Redirs) > 0 {
			stmts = append(stmts, chain.X)
			slices.Reverse(stmts)
			return stmts
		}
		chain = left
	}
}

func isPipe(cmd *syntax.BinaryCmd) bool { return cmd.Op == syntax.Pipe || cmd.Op == syntax.PipeAll }

// namesSince adds to names those of the commands found from index first on.
func (w *walker) namesSince(first int, names []string) []string {
	if first == len(w.commands) || !w.spend(names...) {
		return names
	}
	names = slices.Clone(names)
	for _, c := range w.commands[first:] {
		if c.Name != "" && w.spend(c.Name) {
			names = append(names, c.Name)
		}
	}
	return shrink.Distinct(names)
}

func (s setting) under(wrapper string) setting {
	s.wrappers = append(slices.Clip(s.wrappers), wrapper)
	return s
}

// streams are the paths that can be written to without changing any file.
var streams = []string{"/dev/null", "/dev/stdout", "/dev/stderr", "/dev/tty"}

// redirect applies redirections to a setting, and reports whether they divert
// standard output.
func (x *expander) redirect(redirs []*syntax.Redirect, in setting) (_ setting, diverted bool) {
	in.writes, in.appends = slices.Clip(in.writes), slices.Clip(in.appends)
	for _, r := range redirs {
		switch r.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			in.input = x.heredoc(r)
		case syntax.WordHdoc:
			in.input = x.text(r.Word) + "\n"
		case syntax.RdrIn, syntax.RdrInOut, syntax.DplIn:
			source := x.text(r.Word)
			if r.N == nil {
				in.input = ""
			}
			if x.thorough && r.Op != syntax.DplIn {
				in.reads = append(slices.Clip(in.reads), resolveWord(source, x.dir))
			}
		default:
			diverted = diverted || r.N == nil || r.N.Value == "1"
			if r.Op == syntax.AppOut || r.Op == syntax.AppAll {
				in.appends = append(in.appends, x.targets(r)...)
			} else {
				in.writes = append(in.writes, x.targets(r)...)
			}
		}
	}
	return in, diverted
}

// targets returns the files that an output redirection opens.
func (x *expander) targets(r *syntax.Redirect) []string {
	var files []string
	readers := len(x.readers)
	for _, word := range x.fields(r.Word) {
		isDescriptor := r.Op == syntax.DplOut && (r.N != nil || strings.Trim(word, "0123456789-") == "")
		file := resolveWord(word, x.dir)
		isStream := slices.Contains(streams, file) || strings.HasPrefix(file, "/dev/fd/") || len(x.readers) > readers
		if x.spend(file) && file != "" && !isDescriptor && !isStream {
			files = append(files, file)
		}
	}
	return files
}

func (x *expander) heredoc(r *syntax.Redirect) string {
	if r.Hdoc == nil {
		return ""
	}
	body := r.Hdoc.Lit()
	if delimiter := r.Word.Lit(); delimiter != "" && !strings.Contains(delimiter, `\`) {
		var f fieldList
		x.expand(&f, r.Hdoc.Parts, inHeredoc)
		body = f.joined()
	}
	if r.Op != syntax.DashHdoc || !x.spend(body) {
		return body
	}
	var b strings.Builder
	for line := range strings.Lines(body) {
		b.WriteString(strings.TrimLeft(line, "\t"))
	}
	return b.String()
}

// feedReaders walks the statement's >(…) substitutions, which read what the
// commands from index first on have printed.
func (x *expander) feedReaders(first int, out output) {
	if len(x.readers) == 0 {
		return
	}
	in := x.inner()
	in.input, in.pipedFrom = out.text, x.namesSince(first, x.around.pipedFrom)
	for _, reader := range x.readers {
		exit := x.fork()
		x.list(reader.Stmts, in)
		exit()
	}
}
