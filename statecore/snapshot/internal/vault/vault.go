// Package vault keeps snapshots as trees of read-only files that are named by their SHA-256.
//
// A chunk is a piece of some long content. A leaf has a line for each of some
// objects. An index has a line for each part below it. Where parts end depends on
// their content alone, so a change leaves all but a few as they were.
package vault

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"

	"github.com/thymus-network/thymus/internal/base/disk"
)

// The kinds of part, as their names end.
const (
	chunk = ".chunk"
	leaf  = ".leaf"
	index = ".index"
)

// MaxPart is more bytes than any part has.
const MaxPart = 16 << 20

var partName = regexp.MustCompile(`^[0-9a-f]{64}\.(chunk|leaf|index)$`)

// Folder has the parts.
const Folder = "vault/parts"

// A Vault is the files among which they are.
type Vault struct{ Files disk.Files }

func pathOf(name string) string { return path.Join(Folder, name[:2], name) }

// Has reports whether a part is there, without reading it.
func (v Vault) Has(name string) bool { return v.Files.Has(pathOf(name)) }

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

func nameOf(kind string, data []byte) string {
	if kind == leaf {
		data, _ = redact(data, func(int64) bool { return true })
	}
	return digest(data) + kind
}

func fileOf(name string, data []byte) disk.File {
	return disk.File{Name: pathOf(name), Data: data, ReadOnly: true}
}

// Sweep removes every file but the parts to keep.
func (v Vault) Sweep(keep map[string]bool) error {
	paths, err := v.Files.List(Folder)
	if err != nil {
		return err
	}
	return v.Files.Remove(slices.DeleteFunc(paths, func(each string) bool { return keep[path.Base(each)] })...)
}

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
