package formats

import (
	"bufio"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/zstd"

	"github.com/thymus-network/thymus/internal/base/textfile"
)

const (
	zstdMagic     = "\x28\xb5\x2f\xfd"
	maxZstdWindow = 128 << 20
)

// unpacked returns r's content, whether it is plain, gzipped, or in zstd, as Codex's old rollouts may be.
func unpacked(r io.Reader) (io.Reader, error) {
	buffered := bufio.NewReader(r)
	head, err := buffered.Peek(len(zstdMagic))
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if string(head) != zstdMagic {
		return textfile.Unzipped(buffered)
	}
	// With no concurrency it starts no goroutine, and needs no closing.
	unpacker, err := zstd.NewReader(buffered, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
	return zstdReader{unpacker}, err
}

// zstdReader blames the compression for its errors, so that they are not taken for bad JSON.
type zstdReader struct{ r io.Reader }

func (z zstdReader) Read(p []byte) (int, error) {
	n, err := z.r.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = fmt.Errorf("cannot read the zstd data: %w", err)
	}
	return n, err
}
