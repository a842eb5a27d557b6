package migrate

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/klauspost/compress/zstd"

	"github.com/thymus-network/thymus/internal/base/textfile"
)

const (
	maxWindow   = 128 << 20 // bytes that zstd may keep
	maxBadLines = 1000      // after which a file is given up
)

// dump reads a file of one object a line, which is also what a snapshot is.
func (r *reader) dump(ctx context.Context, path string, visit func(version)) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	text, err := decompress(f)
	if err != nil {
		r.Damaged = append(r.Damaged, Flaw{File: path, Reason: err.Error()})
		return ctx.Err()
	}
	defer text.Close()
	return r.lines(ctx, path, text, visit)
}

const zstdMagic = "\x28\xb5\x2f\xfd"

func decompress(file io.Reader) (io.ReadCloser, error) {
	in := bufio.NewReader(file)
	// A shorter file is text, and an error comes again.
	if magic, _ := in.Peek(len(zstdMagic)); string(magic) != zstdMagic {
		text, err := textfile.Unzipped(in)
		return io.NopCloser(text), err
	}
	z, err := zstd.NewReader(in, zstd.WithDecoderMaxWindow(maxWindow), zstd.WithDecoderConcurrency(1))
	if err != nil {
		return nil, err
	}
	return z.IOReadCloser(), nil
}

func (r *reader) lines(ctx context.Context, path string, text io.Reader, visit func(version)) error {
	var start, end int64
	lines := bufio.NewScanner(textfile.NewReader(text))
	lines.Buffer(nil, maxRecord)
	split := textfile.SplitLines()
	lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		n, line, err := split(data, atEOF)
		start, end = end, end+int64(n)
		return n, line, err
	})
	n, bad := 1, 0
	flaw := func(offset int64, reason string) {
		r.Damaged = append(r.Damaged, Flaw{File: path, Offset: offset, Line: n, Reason: reason})
		bad++
	}
	for ; lines.Scan() && ctx.Err() == nil; n++ {
		if len(bytes.TrimSpace(lines.Bytes())) == 0 {
			continue
		}
		v, err := parseVersion(lines.Bytes())
		if err == nil {
			visit(v)
			continue
		}
		flaw(start, err.Error())
		if bad == maxBadLines {
			first := r.Damaged[len(r.Damaged)-bad]
			return fmt.Errorf("%s does not look like an AgentState dump: %d lines are no objects, the first being %s", path, bad, first)
		}
	}
	if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) {
		flaw(end, fmt.Sprintf("the line is longer than the limit of %d MiB, and the rest was not read", maxRecord>>20))
	} else if err != nil {
		flaw(end, "the rest cannot be read: "+err.Error())
	}
	return ctx.Err()
}
