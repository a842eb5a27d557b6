package textfile

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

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

// ErrLongLine is ReadLine's error for a line past its limit.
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
