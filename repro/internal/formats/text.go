package formats

import (
	"bufio"
	"compress/gzip"
	"errors"
	"fmt"
	"io"

	"github.com/thymus-network/thymus/internal/textfile"
)

const gzipMagic = "\x1f\x8b"

// openText returns r's content as UTF-8, and fails it past limit bytes.
func openText(r io.Reader, limit int64) (io.Reader, error) {
	buffered := bufio.NewReader(r)
	head, err := buffered.Peek(len(gzipMagic))
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	r = buffered
	if string(head) == gzipMagic {
		unzipped, err := gzip.NewReader(buffered)
		if err != nil {
			return nil, gzipError(err)
		}
		r = gzipReader{unzipped}
	}
	return textfile.NewReader(&cappedReader{r: r, limit: limit}), nil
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

// cappedReader fails at its limit, where io.LimitReader would feign the end.
type cappedReader struct {
	r           io.Reader
	read, limit int64
}

func (c *cappedReader) Read(p []byte) (int, error) {
	n, err := c.r.Read(p)
	if c.read += int64(n); c.read > c.limit {
		return 0, fmt.Errorf("the content is larger than the limit of %d MiB; split the file", c.limit>>20)
	}
	return n, err
}
