// Package term prints for people and for scripts. Whatever it is given stays
// text: a peer's title cannot move the cursor, start a line or reverse one.
package term

import (
	"bytes"
	"fmt"
	"io"
	"log/slog"
	"os"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"text/tabwriter"
	"time"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/term"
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

func isTerminal(w io.Writer) bool {
	file, _ := w.(*os.File)
	return file != nil && term.IsTerminal(int(file.Fd()))
}

// Exact returns the writer for signed or hashed bytes. A file or a pipe gets
// them as they are, and a terminal with escapes.
func (p *Printer) Exact() io.Writer {
	if isTerminal(p.W) {
		return &escaper{w: p.W}
	}
	return p.W
}

// Log returns a structured log, as JSON lines or as text.
func (p *Printer) Log(json bool) *slog.Logger {
	if json {
		// This handler would let direction overrides and C1 controls through.
		return slog.New(slog.NewJSONHandler(&escaper{w: p.W}, nil))
	}
	return slog.New(slog.NewTextHandler(p.W, nil))
}

type escaper struct {
	w io.Writer
	// partial is the start of a character that the last write cut in two.
	partial []byte
}

func (e *escaper) Write(data []byte) (int, error) {
	text := bytes.ReplaceAll(append(e.partial, data...), []byte("\r\n"), []byte("\n"))
	whole := len(text)
	for i := max(0, len(text)-utf8.UTFMax+1); i < whole; i++ {
		if !utf8.FullRune(text[i:]) {
			whole = i
		}
	}
	e.partial = text[whole:]
	_, err := e.w.Write(escapeJSON(text[:whole]))
	return len(data), err
}

// Quick work shows nothing. A log gets a line now and then, and a terminal one
// line that is kept up to date.
const (
	terminalTick = 500 * time.Millisecond
	logTick      = 10 * time.Second
)

type Progress struct {
	status atomic.Value
	// Done ends the display. It may be called more than once.
	Done func()
}

func StartProgress(w io.Writer, status string) *Progress {
	interactive, tick := isTerminal(w), logTick
	if interactive {
		tick = terminalTick
	}
	p := new(Progress)
	p.status.Store(status)
	stop, stopped := make(chan struct{}), make(chan struct{})
	p.Done = sync.OnceFunc(func() { close(stop); <-stopped })
	go func() {
		defer close(stopped)
		const clearLine = "\r\x1b[K"
		for started := time.Now(); ; {
			select {
			case <-time.After(tick):
				line := fmt.Sprintf("%s… %s", Safe(p.status.Load().(string)), time.Since(started).Round(time.Second))
				if interactive {
					fmt.Fprint(w, clearLine, line)
				} else {
					fmt.Fprintln(w, line)
				}
			case <-stop:
				if interactive && time.Since(started) >= tick {
					fmt.Fprint(w, clearLine)
				}
				return
			}
		}
	}()
	return p
}

// Set changes the status.
func (p *Progress) Set(format string, args ...any) { p.status.Store(fmt.Sprintf(format, args...)) }
