package shell

import (
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// An expander expands the words of one statement, walking the commands that it
// meets inside them.
type expander struct {
	*walker
	around  setting
	readers []*syntax.ProcSubst // each >(…), to be walked after the statement
}

type quoting int

const (
	unquoted quoting = iota
	unsplit          // unquoted, but one word whatever it holds: x=$y
	inDoubleQuotes
	inHeredoc
)

// fields expands words as the arguments of a command.
func (x *expander) fields(words ...*syntax.Word) []string {
	var f fieldList
	for _, word := range words {
		for _, parts := range x.braces(word) {
			x.expand(&f, parts, unquoted)
			f.end()
		}
	}
	return f.done
}

// text expands a word that is never split, such as an assigned value.
func (x *expander) text(word *syntax.Word) string {
	if word == nil {
		return ""
	}
	var f fieldList
	x.expand(&f, word.Parts, unsplit)
	return f.joined()
}

func (x *expander) expand(f *fieldList, parts []syntax.WordPart, q quoting) {
	if !x.descend() {
		return
	}
	defer x.ascend()
	for i, part := range parts {
		var values []string
		split := false
		switch part := part.(type) {
		case *syntax.Lit:
			values = []string{x.literal(part.Value, q, i == 0, i == len(parts)-1)}
		case *syntax.SglQuoted:
			values = []string{part.Value}
			if part.Dollar {
				values[0] = interpretEscapes(part.Value)
			}
		case *syntax.DblQuoted:
			f.add("")
			x.expand(f, part.Parts, inDoubleQuotes)
		case *syntax.ParamExp:
			values, split = x.parameter(part), q == unquoted
		case *syntax.CmdSubst:
			values, split = []string{x.substitute(part.Stmts)}, q == unquoted
		case *syntax.ProcSubst:
			values = []string{markComputed}
			if part.Op == syntax.CmdOut {
				x.readers = append(x.readers, part)
			} else {
				x.substitute(part.Stmts)
			}
		case *syntax.ExtGlob:
			values = []string{part.Op.String() + part.Pattern.Value + ")"}
		default:
			x.search(part)
			values = []string{markComputed}
		}
		if !x.spend(values...) {
			return
		}
		for n, value := range values {
			if n > 0 {
				f.end()
			}
			// Whoever writes $HOME means home, even if its name has a space.
			if split && value != x.home && value != x.dir {
				f.addSplit(value)
			} else {
				f.add(value)
			}
		}
	}
}

// literal expands the plain text that may be a word's first or last part.
func (x *expander) literal(text string, q quoting, first, last bool) string {
	switch {
	case q == inDoubleQuotes:
		return unescape(text, "$`\\\"")
	case q == inHeredoc:
		return unescape(text, "$`\\")
	case first && hasDrive(text):
		return text // not meant for a shell that escapes with backslashes
	case first && (last || strings.Contains(text, "/")):
		if name, value, ok := strings.Cut(text, "="); ok && syntax.ValidName(name) {
			return name + "=" + x.tilde(value)
		}
		return x.tilde(text)
	}
	return unescape(text, "")
}

func (x *expander) tilde(text string) string {
	if strings.HasPrefix(text, "~") {
		return x.expandTilde(unescape(text, ""))
	}
	return unescape(text, "")
}

// unescape drops the backslash before each of special, or before anything if
// special is empty.
func unescape(text, special string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	var b strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && (special == "" || strings.IndexByte(special, text[i+1]) >= 0) {
			i++
		}
		b.WriteByte(text[i])
	}
	return b.String()
}

// substitute walks $(…) and returns its value, which is known for $(pwd),
// $(echo ~) and the like.
func (x *expander) substitute(stmts []*syntax.Stmt) string {
	if len(stmts) == 0 || isEllipsis(stmts) {
		return markComputed
	}
	defer x.fork()()
	first := len(x.commands)
	out := x.list(stmts, x.inner())
	x.hide(first, len(x.commands))
	if out.partial || out.text == "" {
		return markComputed
	}
	return strings.TrimRight(out.text, "\n")
}

// isEllipsis recognises this package's own spelling of a substitution.
func isEllipsis(stmts []*syntax.Stmt) bool {
	cmd, ok := stmts[0].Cmd.(*syntax.CallExpr)
	return ok && len(stmts) == 1 && len(stmts[0].Redirs)+len(cmd.Assigns) == 0 &&
		len(cmd.Args) == 1 && cmd.Args[0].Lit() == ellipsis
}

// inner is the setting inside a substitution, whose output goes to no file.
func (x *expander) inner() setting {
	in := x.around
	in.writes, in.appends = nil, nil
	return in
}

// search walks the commands inside a construct whose value is of no interest,
// such as a test or arithmetic.
func (x *expander) search(root syntax.Node) {
	syntax.Walk(root, func(node syntax.Node) bool {
		switch node := node.(type) {
		case nil:
			x.ascend()
			return false
		case *syntax.Word:
			x.text(node)
			return false
		}
		return x.descend()
	})
}

type fieldList struct {
	done    []string
	current []byte
	open    bool // "" makes a word, where an empty $x makes none
}

func (f *fieldList) add(text string) { f.current, f.open = append(f.current, text...), true }

func (f *fieldList) addSplit(text string) {
	for _, c := range []byte(text) {
		if c == ' ' || c == '\t' || c == '\n' {
			f.end()
		} else {
			f.current = append(f.current, c)
			f.open = true
		}
	}
}

func (f *fieldList) end() {
	if f.open {
		f.done = append(f.done, string(f.current))
	}
	f.current, f.open = f.current[:0], false
}

func (f *fieldList) joined() string {
	f.end()
	return strings.Join(f.done, " ")
}

// braces returns the parts of each word that a{b,c} stands for.
func (w *walker) braces(word *syntax.Word) [][]syntax.WordPart {
	if word == nil {
		return nil
	}
	asWritten := [][]syntax.WordPart{word.Parts}
	split := *word // a loop's body is walked again, so the tree must not change
	if !hasFewBraces(word) || !syntax.SplitBraces(&split) {
		return asWritten
	}
	var all [][]syntax.WordPart
	for alternative, err := range expand.BracesSeq(nil, &split) {
		if err != nil || len(all) == maxBraceWords {
			return asWritten
		}
		all = append(all, w.joinLiterals(alternative.Parts))
		if w.err != nil {
			return nil
		}
	}
	return all
}

// hasFewBraces keeps from the expander the words that would cost it quadratic time.
func hasFewBraces(word *syntax.Word) bool {
	const few = 16
	braces := 0
	for _, part := range word.Parts {
		if lit, ok := part.(*syntax.Lit); ok {
			braces += strings.Count(lit.Value, "{")
		}
	}
	return 0 < braces && braces <= few
}

// joinLiterals mends what brace expansion cut, so that {~,x}/y starts with ~/.
func (w *walker) joinLiterals(parts []syntax.WordPart) []syntax.WordPart {
	var joined []syntax.WordPart
	var text strings.Builder
	flush := func() {
		if w.spend(text.String()) && text.Len() > 0 {
			joined = append(joined, &syntax.Lit{Value: text.String()})
		}
		text.Reset()
	}
	for _, part := range parts {
		if lit, ok := part.(*syntax.Lit); ok {
			text.WriteString(lit.Value)
		} else {
			flush()
			joined = append(joined, part)
		}
	}
	flush()
	return joined
}

// While a script is walked, what is unknown is held in words as Unicode
// noncharacters. That tells a real ~ or $ from a quoted one, and survives being
// quoted and parsed again by sh -c.
const (
	markTilde    = "\uFDD0" // the ~ of an unknown home
	markDollar   = "\uFDD1" // the $ of an unknown variable
	markComputed = "\uFDD2" // the result of a substitution
	markStart    = "\uFDD3" // the unknown directory where the script started

	markPrefix = "\xEF\xB7" // the bytes that all marks start with
)

const (
	ellipsis = "…"
	computed = "$(" + ellipsis + ")"
)

var (
	speller = strings.NewReplacer(markTilde, "~", markDollar, "$", markComputed, computed, markStart, ".")
	eraser  = strings.NewReplacer(markTilde, "\uFFFD", markDollar, "\uFFFD", markComputed, "\uFFFD", markStart, "\uFFFD")
)

// spell returns word as callers see it.
func spell(word string) string {
	if !strings.Contains(word, markPrefix) {
		return word
	}
	return speller.Replace(word)
}

func spellAll(words []string) []string {
	var spelled []string
	for _, word := range words {
		spelled = append(spelled, spell(word))
	}
	return spelled
}

// withoutMarks makes outside text safe to walk: the parser refuses invalid
// UTF-8, and a script must not forge a mark.
func withoutMarks(text string) string {
	text = strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", ""), "\uFFFD")
	if !strings.Contains(text, markPrefix) {
		return text
	}
	return eraser.Replace(text)
}

// markedPath turns a resolved path into a word that names the same place from
// any directory.
func markedPath(p string) string {
	switch root, _ := splitRoot(p); {
	case p == ".":
		return markStart
	case root == "":
		return markStart + "/" + p
	case root[0] == '~':
		return markTilde + p[1:]
	case strings.HasPrefix(root, computed):
		return markComputed + p[len(computed):]
	case root[0] == '$':
		return markDollar + p[1:]
	}
	return p
}

func resolveWord(word, dir string) string {
	switch {
	case strings.HasPrefix(word, markStart):
		dir = ""
	case strings.HasPrefix(word, "~"), strings.HasPrefix(word, "$"):
		word = "./" + word
	}
	return Env{Cwd: dir}.Resolve(spell(word))
}
