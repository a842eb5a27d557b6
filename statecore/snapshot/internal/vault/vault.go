// Package vault keeps snapshots as trees of read-only files that are named by their SHA-256.
//
// A chunk is a piece of some long content. A leaf has a line for each of some
// objects. An index has a line for each part below it. Where parts end depends on
// their content alone, so a change leaves all but a few as they were.
package vault

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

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

// A Vault is the folder that has the parts.
type Vault string

func (v Vault) path(name string) string { return filepath.Join(string(v), name[:2], name) }

// Has reports whether a part is there, without reading it.
func (v Vault) Has(name string) bool {
	_, err := os.Stat(v.path(name))
	return err == nil
}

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

// write makes a part appear whole. Its name is durable once its folder is synced.
func (v Vault) write(name string, data []byte) error {
	path := v.path(name)
	if there, err := os.ReadFile(path); err == nil && bytes.Equal(there, data) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return disk.Put(path, disk.ReadOnly, disk.Bytes(data))
}

// CopyTo puts every part into another vault, as a hard link if it can.
func (v Vault) CopyTo(ctx context.Context, other Vault) error {
	return filepath.WalkDir(string(v), func(path string, entry fs.DirEntry, err error) error {
		if path == string(v) && errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if err := errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		target := filepath.Join(string(other), strings.TrimPrefix(path, string(v)))
		if entry.IsDir() {
			return os.MkdirAll(target, 0o700)
		}
		if halfWritten := strings.HasPrefix(entry.Name(), "."); halfWritten || os.Link(path, target) == nil {
			return nil
		}
		data, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		return os.WriteFile(target, data, 0o400)
	})
}

// Sweep removes every file but the parts to keep.
func (v Vault) Sweep(keep map[string]bool) error {
	swept := map[string]bool{}
	err := filepath.WalkDir(string(v), func(path string, file fs.DirEntry, err error) error {
		if err != nil || file.IsDir() || keep[file.Name()] {
			return err
		}
		swept[filepath.Dir(path)] = true
		return os.Remove(path)
	})
	for folder := range swept {
		if err := disk.SyncFolder(folder); err != nil {
			return err
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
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
