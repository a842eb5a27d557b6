// Package textfile reads text as editors and shells really save it. Use it once, where
// the text comes into the program. Parsers take plain UTF-8.
package textfile

import (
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

// TooLargeError reports a file past its limit.
type TooLargeError struct {
	Path  string
	Limit int64
}

func (e *TooLargeError) Error() string {
	return fmt.Sprintf("%s is larger than the limit of %d KiB", e.Path, e.Limit>>10)
}
