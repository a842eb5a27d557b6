package shell

import (
	"errors"
	"io"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// statements parses script, reading past syntax errors: the shell that runs it
// may accept what this parser does not.
func statements(script string) ([]*syntax.Stmt, error) {
	var all []*syntax.Stmt
	for range maxRecoveries {
		stmts, err := parseAs(syntax.LangBash, script)
		if err == nil {
			return append(all, stmts...), nil
		}
		if errors.Is(err, errTooDeep) {
			return nil, errTooDeep
		}
		if delimiter, ok := unclosedHeredoc(err); ok {
			script += "\n" + delimiter + "\n" // shells end it at the end of input
			continue
		}
		if stmts, err := parseAs(syntax.LangZsh, script); err == nil {
			return append(all, stmts...), nil
		}
		at := min(errorOffset(err), len(script))
		if before, _ := parseAs(syntax.LangBash, script[:at]); len(before) >= len(stmts) {
			stmts = before
		}
		all = append(all, stmts...)

		lineStart := strings.LastIndexByte(script[:at], '\n') + 1
		line, rest, _ := strings.Cut(script[lineStart:], "\n")
		if strings.Contains(line, "<<") {
			return all, nil // what follows is data
		}
		script = rest
	}
	stmts, err := parseAs(syntax.LangBash, script)
	if errors.Is(err, errTooDeep) {
		return nil, errTooDeep
	}
	return append(all, stmts...), nil
}

// parseAs returns the statements before the first error. Whatever is left open
// at the end of the script is closed.
func parseAs(lang syntax.LangVariant, script string) ([]*syntax.Stmt, error) {
	var r io.Reader = strings.NewReader(script)
	if len(script) > 1024 { // less cannot nest deeply enough to matter
		r = newShallowReader(r)
	}
	file, err := syntax.NewParser(syntax.Variant(lang), syntax.RecoverErrors(maxDepth)).Parse(r, "")
	return file.Stmts, err
}

func errorOffset(err error) int {
	if e, ok := errors.AsType[syntax.ParseError](err); ok {
		return int(e.Pos.Offset())
	}
	if e, ok := errors.AsType[syntax.LangError](err); ok {
		return int(e.Pos.Offset())
	}
	return 0
}

func unclosedHeredoc(err error) (delimiter string, ok bool) {
	e, _ := errors.AsType[syntax.ParseError](err)
	quoted, ok := strings.CutPrefix(e.Text, "unclosed here-document ")
	delimiter, err = strconv.Unquote(quoted)
	return delimiter, ok && err == nil
}
