package vault

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
)

// A Record is one version of an object. In a leaf it is a line: its entry's number,
// a space, and its JSON or, once it is erased, the SHA-256 of that. A leaf is named
// as if all its lines were erased, so an erasure changes no name and breaks no seal.
type Record struct {
	Seq int64 `json:"-"`
	// Salt is the entry's, and keeps the hash of an erased line from giving it away.
	Salt    []byte `json:"salt"`
	ID      string `json:"id"`
	Expires int64  `json:"expires,omitempty"`
	// Content is in the line or, if it is long, in the parts under Stored.
	Content json.RawMessage `json:"content,omitempty"`
	Stored  string          `json:"stored,omitempty"`
}

// Erased reports whether only the number is left.
func (r *Record) Erased() bool { return r.Salt == nil }

func splitLine(line []byte) (seq int64, number, rest []byte, whole bool) {
	number, rest, _ = bytes.Cut(line, []byte(" "))
	seq, _ = strconv.ParseInt(string(number), 10, 64)
	return seq, number, rest, bytes.HasPrefix(rest, []byte("{"))
}

// redact returns a leaf with some lines erased, and whether they were not before.
func redact(data []byte, erased func(seq int64) bool) (out []byte, changed bool) {
	for line := range bytes.Lines(data) {
		if seq, number, rest, whole := splitLine(line); whole && erased(seq) {
			out, changed = fmt.Appendf(out, "%s %s\n", number, digest(rest)), true
		} else {
			out = append(out, line...)
		}
	}
	return out, changed
}

func records(data []byte) (all []Record, _ error) {
	for line := range bytes.Lines(data) {
		seq, _, rest, whole := splitLine(line)
		r := Record{Seq: seq}
		if whole {
			if err := json.Unmarshal(rest, &r); err != nil {
				return nil, err
			}
		}
		all = append(all, r)
	}
	return all, nil
}

// withheld reports whether a leaf lacks a line that was never erased.
func withheld(data []byte, erased func(seq int64) bool) bool {
	for line := range bytes.Lines(data) {
		if seq, _, _, whole := splitLine(line); !whole && !erased(seq) {
			return true
		}
	}
	return false
}
