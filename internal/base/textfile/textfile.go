// Package textfile reads text as editors and shells really save it. Use it once, where
// the text comes into the program. Parsers take plain UTF-8.
package textfile

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// NewReader returns r as UTF-8 with no byte order mark. UTF-16, which
// PowerShell writes, is recognised by its mark.
func NewReader(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// Decode is [NewReader] for a request's body, or another program's output, that is in memory already.
func Decode(data []byte) []byte {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // the decoders replace what they cannot read
	return text
}

// Take reads r as text. It stops one byte past limit, so that the caller can tell a text that is too long.
func Take(r io.Reader, limit int64) ([]byte, error) {
	return io.ReadAll(io.LimitReader(NewReader(r), limit+1))
}

// Read returns the text of a file of at most limit bytes.
func Read(path string, limit int64) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := Take(f, limit)
	if err != nil {
		return nil, err
	}
	if int64(len(data)) > limit {
		return nil, &TooLargeError{Path: path, Limit: limit}
	}
	return data, nil
}

type TooLargeError struct {
	Path  string
	Limit int64
}

func (e *TooLargeError) Error() string {
	return fmt.Sprintf("%s is larger than the limit of %d KiB", e.Path, e.Limit>>10)
}

const gzipMagic = "\x1f\x8b"

// Unzipped returns r's content, whether or not it is gzipped.
func Unzipped(r io.Reader) (io.Reader, error) {
	buffered := bufio.NewReader(r)
	head, err := buffered.Peek(len(gzipMagic))
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if string(head) != gzipMagic {
		return buffered, nil
	}
	unzipped, err := gzip.NewReader(buffered)
	if err != nil {
		return nil, gzipError(err)
	}
	return gzipReader{unzipped}, nil
}

// gzipReader blames the compression for its errors, so that they are not taken for bad JSON.
type gzipReader struct{ r io.Reader }

func (g gzipReader) Read(p []byte) (int, error) {
	n, err := g.r.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = gzipError(err)
	}
	return n, err
}

func gzipError(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the gzip data is truncated")
	}
	return fmt.Errorf("cannot read the gzip data: %w", err)
}

// SplitLines returns [bufio.ScanLines] for one scanner whose lines may be long.
// That searches a line from its start after every read, which takes quadratic time.
func SplitLines() bufio.SplitFunc {
	searched := 0
	return func(data []byte, atEOF bool) (int, []byte, error) {
		if !atEOF && bytes.IndexByte(data[searched:], '\n') < 0 {
			searched = len(data)
			return 0, nil, nil
		}
		searched = 0
		return bufio.ScanLines(data, atEOF)
	}
}

var ErrLongLine = errors.New("the line is too long")

// ReadLine returns a line with its end or, with [ErrLongLine], a start of one that is
// longer than limit. [CopyLine] takes the rest of that.
func ReadLine(from *bufio.Reader, limit int) (line []byte, _ error) {
	for len(line) <= limit {
		part, err := from.ReadSlice('\n')
		line = append(line, part...)
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, err
		}
	}
	return line, ErrLongLine
}

// CopyLine copies up to the end of a line, however long that is.
func CopyLine(to io.Writer, from *bufio.Reader) error {
	for {
		part, err := from.ReadSlice('\n')
		if _, err := to.Write(part); err != nil {
			return err
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
}
