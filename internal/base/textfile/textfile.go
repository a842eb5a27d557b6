// Package textfile reads text as editors and shells really save it.
package textfile

import (
	"bytes"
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

// Clean is [NewReader] for text already in memory.
func Clean(data []byte) []byte {
	// Reading from memory cannot fail, and the decoders replace what they cannot read.
	clean, _ := io.ReadAll(NewReader(bytes.NewReader(data)))
	return clean
}

// Read returns the cleaned text of a file of at most limit bytes.
func Read(path string, limit int64) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(NewReader(f), limit+1))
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
