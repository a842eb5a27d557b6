package term

import (
	"bytes"
	"io"
	"log/slog"
	"os"
	"unicode/utf8"

	"golang.org/x/term"
)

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
