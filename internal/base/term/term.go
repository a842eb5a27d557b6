// Package term prints for people and for scripts. Whatever it is given stays
// text: a peer's title cannot move the cursor, start a line or reverse one.
package term

import (
	"bytes"
	"fmt"
	"io"
	"reflect"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"

	"github.com/thymus-network/thymus/internal/base/jsonv"
)

// Safe writes as escapes the characters that a terminal would act on or hide.
func Safe(s string) string {
	var b strings.Builder
	for _, r := range s {
		if unicode.IsPrint(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return b.String()
}

// A Printer writes lines, and remembers the first failure to.
type Printer struct {
	W   io.Writer
	Err error
}

// Line prints a line. The format is trusted, and the arguments are made safe.
func (p *Printer) Line(format string, args ...any) {
	safe := make([]any, len(args))
	for i, arg := range args {
		// An int may be a width, which must stay one.
		safe[i] = arg
		if reflect.TypeOf(arg) != reflect.TypeFor[int]() {
			safe[i] = escaped{arg}
		}
	}
	p.write([]byte(fmt.Sprintf(format, safe...) + "\n"))
}

// escaped is a value of any type whose text is made safe, also that of its fields and elements.
type escaped struct{ value any }

func (e escaped) Format(f fmt.State, verb rune) {
	fmt.Fprint(f, Safe(fmt.Sprintf(fmt.FormatString(f, verb), e.value)))
}

// Prompt prints a question, and stays on its line.
func (p *Printer) Prompt(question string) { p.write([]byte(Safe(question) + " ")) }

// Block prints text that may have several lines, each after an indent.
func (p *Printer) Block(indent, text string) {
	for line := range strings.Lines(text) {
		p.Line(indent+"%s", strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "    "))
	}
}

// Table prints rows in aligned columns.
func (p *Printer) Table(indent string, rows [][]any) {
	var out bytes.Buffer
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = Safe(fmt.Sprint(cell))
		}
		fmt.Fprintln(table, indent+strings.Join(cells, "\t"))
	}
	table.Flush()
	for line := range strings.Lines(out.String()) {
		p.write([]byte(strings.TrimRight(line, " \n") + "\n"))
	}
}

// JSON prints v on one line.
func (p *Printer) JSON(v any) {
	encoded, err := jsonv.Marshal(v)
	if err != nil {
		p.Err = err
		return
	}
	p.write(append(escapeJSON(encoded), '\n'))
}

// escapeJSON writes as \u escapes what a terminal would act on or hide, but for the ends of lines.
func escapeJSON(text []byte) (out []byte) {
	for _, r := range string(text) {
		if unicode.IsPrint(r) || r == '\n' {
			out = utf8.AppendRune(out, r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			out = fmt.Appendf(out, `\u%04x`, unit)
		}
	}
	return out
}

func (p *Printer) write(data []byte) {
	if p.Err == nil {
		_, p.Err = p.W.Write(data)
	}
}

// Clip shortens s to at most n characters.
func Clip(s string, n int) string {
	if utf8.RuneCountInString(s) <= n {
		return s
	}
	return string([]rune(s)[:n-1]) + "…"
}

// Count writes "1 run" or "2 runs".
func Count[N int | int64](n N, thing string) string {
	if n != 1 {
		thing += "s"
	}
	return fmt.Sprint(n, " ", thing)
}

// Quoted lists the first few of some words, each in quotes.
func Quoted(words []string) string {
	const most = 12
	var quoted []string
	for _, word := range words[:min(len(words), most)] {
		quoted = append(quoted, fmt.Sprintf("%.80q", word))
	}
	if len(words) > most {
		quoted = append(quoted, fmt.Sprint("and ", len(words)-most, " more"))
	}
	return strings.Join(quoted, ", ")
}

// Command writes words so that they can be pasted into a shell.
func Command(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		var err error
		if quoted[i], err = syntax.Quote(word, syntax.LangBash); err != nil {
			quoted[i] = "''" // only a NUL cannot be quoted, and no program could be given one
		}
	}
	return strings.Join(quoted, " ")
}
