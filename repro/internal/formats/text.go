package formats

import (
	"fmt"
	"io"

	"github.com/thymus-network/thymus/internal/base/textfile"
)

// openText returns r's content as UTF-8, and fails it past limit bytes.
func openText(r io.Reader, limit int64) (io.Reader, error) {
	r, err := textfile.Unzipped(r)
	if err != nil {
		return nil, err
	}
	return textfile.NewReader(&cappedReader{r: r, limit: limit}), nil
}

// cappedReader fails at its limit, where io.LimitReader would feign the end.
type cappedReader struct {
	r           io.Reader
	read, limit int64
}

func (c *cappedReader) Read(p []byte) (int, error) {
	n, err := c.r.Read(p)
	c.read += int64(n)
	if c.read > c.limit {
		return 0, fmt.Errorf("the content is larger than the limit of %d MiB; split the file", c.limit>>20)
	}
	return n, err
}
