// Package replica pushes a node's ledger and snapshots to a mirror, and rebuilds a node from one.
//
// The ledger goes as segments, each named by its SHA-256 and naming the one before.
// A push ends with a mark: a signed checkpoint that names the last segment. So one
// signature covers everything, and nothing needs to be read or replaced to add more.
package replica

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/klauspost/compress/zstd"

	"github.com/thymus-network/thymus/statecore/chain"
)

const (
	format = 1
	// A segment ends after usualSegment bytes, and no entry could take it past maxSegment.
	usualSegment, maxSegment = 4 << 20, 256 << 20
	marks                    = "marks/"
)

// A segment is JSON Lines in zstd: a header, and then entries.
type header struct {
	Format int    `json:"format"`
	Prev   string `json:"prev,omitempty"`
}

// An entry has the fields of a [chain.Entry], under the names of the format.
type entry struct {
	Namespace  string `json:"ns"`
	Seq        int64  `json:"seq"`
	Prev       []byte `json:"prev"`
	Kind       string `json:"kind"`
	Time       int64  `json:"time"`
	Salt       []byte `json:"salt"`
	Payload    []byte `json:"payload"`
	Commitment []byte `json:"commitment"`
	Hash       []byte `json:"hash"`
}

func digest(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

var segmentName = regexp.MustCompile(`^[0-9a-f]{64}$`)

func segmentKey(name string) string { return "ledger/" + name + ".zst" }

func pack(lines []byte) ([]byte, error) {
	w, err := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1))
	if err != nil {
		return nil, err
	}
	return w.EncodeAll(lines, nil), w.Close()
}

// unpack returns a segment's header and, if there is a visit, gives it the entries until it returns false.
func unpack(data []byte, visit func(*chain.Entry) bool) (h header, _ error) {
	r, err := zstd.NewReader(bytes.NewReader(data), zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(maxSegment))
	if err != nil {
		return h, err
	}
	defer r.Close()
	lines := json.NewDecoder(io.LimitReader(r, maxSegment))
	if err := lines.Decode(&h); err != nil {
		return h, err
	}
	if h.Format > format {
		return h, fmt.Errorf("the mirror has format %d and this release reads up to %d; upgrade thymus", h.Format, format)
	}
	for more := visit != nil; more; {
		var e entry
		if err := lines.Decode(&e); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return h, err
		}
		more = visit((*chain.Entry)(&e))
	}
	return h, nil
}
