package vault

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/internal/base/disk"
	"github.com/thymus-network/thymus/internal/base/jsonv"
)

const (
	maxInline          = 2 << 10 // bytes of content in a line
	usualLeaf, maxLeaf = 64, 512 // lines
	usualIndex         = 32
	maxIndex           = 256
	minChunk, maxChunk = 4 << 10, 64 << 10
	chunkBoundaryOdds  = 14 // a power of two
)

// A Writer adds parts. They are durable after Sync.
type Writer struct{ batch disk.Batch }

// NewWriter returns a writer, which is for one goroutine.
func (v Vault) NewWriter() *Writer { return &Writer{disk.Batch{To: v.Files}} }

func (w *Writer) put(kind string, data []byte) (string, error) {
	name := nameOf(kind, data)
	return name, w.batch.Add(fileOf(name, slices.Clone(data)))
}

func (w *Writer) Sync() error { return w.batch.Flush() }

// Bytes stores content of any length, and returns its root.
func (w *Writer) Bytes(data []byte) (string, error) {
	tree := w.NewTree()
	for len(data) > 0 {
		end := chunkEnd(data)
		name, err := w.put(chunk, data[:end])
		if err != nil {
			return "", err
		}
		if err := tree.Add(name); err != nil {
			return "", err
		}
		data = data[end:]
	}
	return tree.Root()
}

var gear = func() (table [256]uint64) {
	for i := range table {
		sum := sha256.Sum256([]byte{byte(i)})
		table[i] = binary.BigEndian.Uint64(sum[:])
	}
	return table
}()

// chunkEnd cuts where a hash of the last 64 bytes starts with zeros.
func chunkEnd(data []byte) int {
	var hash uint64
	end := min(len(data), maxChunk)
	for i := minChunk; i < end; i++ {
		hash = hash<<1 + gear[data[i]]
		if hash>>(64-chunkBoundaryOdds) == 0 {
			return i
		}
	}
	return end
}

// EndsLeaf reports whether an object, the nth of its leaf, is the last.
func EndsLeaf(id string, nth int) bool { return oneIn(usualLeaf, id) || nth >= maxLeaf }

func oneIn(odds byte, text string) bool { return sha256.Sum256([]byte(text))[0]%odds == 0 }

// Line appends a record to a leaf that is being made.
func (w *Writer) Line(lines []byte, r Record) (_ []byte, err error) {
	if len(r.Content) > maxInline {
		if r.Stored, err = w.Bytes(r.Content); err != nil {
			return nil, err
		}
		r.Content = nil
	}
	data, err := jsonv.Marshal(r)
	return fmt.Appendf(lines, "%d %s\n", r.Seq, data), err
}

func (w *Writer) Leaf(lines []byte) (string, error) { return w.put(leaf, lines) }

// A Tree puts indexes over parts, and holds one unfinished index of each level.
type Tree struct {
	w      *Writer
	levels [][]string
}

func (w *Writer) NewTree() *Tree { return &Tree{w: w, levels: make([][]string, 1)} }

func (t *Tree) Add(name string) error { return t.add(0, name) }

func (t *Tree) add(level int, name string) error {
	if level == len(t.levels) {
		t.levels = append(t.levels, nil)
	}
	t.levels[level] = append(t.levels[level], name)
	if n := len(t.levels[level]); n > 1 && oneIn(usualIndex, name) || n == maxIndex {
		return t.close(level)
	}
	return nil
}

func (t *Tree) close(level int) error {
	name, err := t.w.put(index, []byte(strings.Join(append(t.levels[level], ""), "\n")))
	t.levels[level] = nil
	if err != nil {
		return err
	}
	return t.add(level+1, name)
}

// Root ends the tree, and returns the part from which all others are reached.
func (t *Tree) Root() (string, error) {
	for level := 0; ; level++ {
		names, top := t.levels[level], level == len(t.levels)-1
		if top && len(names) == 1 {
			return names[0], nil
		}
		if top || len(names) > 0 {
			if err := t.close(level); err != nil {
				return "", err
			}
		}
	}
}
