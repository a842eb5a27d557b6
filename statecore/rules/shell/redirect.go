package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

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
			x.text(r.Word)
			if r.N == nil {
				in.input = ""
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
