package shell

import (
	"errors"
	"io"
	"regexp"
	"slices"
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

// PowerShell is read as if it were a POSIX shell, once its backslashes, which never
// escape anything, have become slashes. That is near enough for plain commands.

func ParsePowerShell(script string, env Env) ([]Command, error) {
	return parse(script, env, setting{powerShell: true})
}

const powerShellWords = "Set-Location sl chdir ri erase -Path -LiteralPath -Recurse -Force -Command"

var (
	backslashes = strings.NewReplacer("\\\n", "\\\n", `\`, "/", "`\r\n", " ", "`\n", " ")
	// punctuation matches what ends a statement, a block or a condition, or else something whose brackets are its own.
	punctuation = regexp.MustCompile(`'[^']*'|"[^"]*"|#.*|[$@]\{[^}]*\}|\$\([^()]*\)|[{}();]`)
	keyword     = regexp.MustCompile(`(?im)^[ \t]*(if|elseif|else|while|for|do|until|function)\b[ \t]`)

	windowsCommand = regexp.MustCompile(`^(?i:(remove|get|set|new|move|copy|rename|clear)-(item|childitem|content|location)` +
		`|cmd(\.exe)?|ri|rd|del|erase|try|foreach-object|%)$`)
	windowsPath = regexp.MustCompile(`^(\.\.?|~|[A-Za-z]:)\\[\w.]`)
	bracedBlock = regexp.MustCompile(`(?im)(^|;)[ \t]*(if|while|foreach)[ \t]*(\(.*\)|\[\[.*\]\])[ \t]*\{`)
)

// asPOSIX puts each block and each condition on lines of its own, since every branch counts as taken.
func asPOSIX(script string) string {
	script = punctuation.ReplaceAllStringFunc(backslashes.Replace(script), func(found string) string {
		if len(found) == 1 && found != "#" {
			return " \n"
		}
		return found
	})
	return keyword.ReplaceAllString(script, "")
}

// hasBracedBlock reports whether a script has a block as PowerShell or zsh writes it, and is no valid bash.
func hasBracedBlock(script string) bool {
	if !strings.Contains(script, "{") || strings.Contains(script, "<<") || !bracedBlock.MatchString(script) {
		return false
	}
	_, err := syntax.NewParser().Parse(newShallowReader(strings.NewReader(script)), "")
	return err != nil
}

// forWindows reports whether a script has a command or a bare path that no POSIX
// shell would be given. Several hosts run PowerShell under the name of a shell tool.
func forWindows(stmts []*syntax.Stmt) bool {
	for _, stmt := range stmts {
		for node := range syntax.Preorder(stmt) {
			call, isCall := node.(*syntax.CallExpr)
			if !isCall || len(call.Args) == 0 {
				continue
			}
			isPath := func(word *syntax.Word) bool { return windowsPath.MatchString(word.Lit()) }
			if windowsCommand.MatchString(call.Args[0].Lit()) || slices.ContainsFunc(call.Args, isPath) {
				return true
			}
		}
	}
	return false
}

// spelledOut gives a cmdlet and its parameters in full. PowerShell takes them in any
// letter case, by aliases, and cut short.
func spelledOut(name string, argv []string) (string, []string) {
	switch strings.ToLower(name) {
	case "set-location", "sl", "chdir":
		isPathOption := func(word string) bool { return strings.HasSuffix(strings.ToLower(word), "path") && word[0] == '-' }
		return "cd", slices.DeleteFunc(slices.Clone(argv), isPathOption)
	case "remove-item", "ri":
	case "del", "erase", "rd", "rmdir":
		// With /s they are cmd's own.
		if !slices.ContainsFunc(argv, isRecurse) {
			return name, argv
		}
	default:
		return name, argv
	}
	var words []string
	for _, word := range argv {
		if isRecurse(word) {
			words = append(words, "-Recurse")
		} else {
			words = append(words, strings.FieldsFunc(word, func(r rune) bool { return r == ',' })...)
		}
	}
	return "Remove-Item", words
}

func isRecurse(word string) bool {
	parameter, _, _ := strings.Cut(strings.ToLower(word), ":")
	return len(parameter) > 1 && strings.HasPrefix("-recurse", parameter)
}
