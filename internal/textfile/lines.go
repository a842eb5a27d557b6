package textfile

import (
	"bufio"
	"bytes"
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
