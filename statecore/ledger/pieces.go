package ledger

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"strconv"
	"sync"

	"github.com/klauspost/compress/zstd"
	"github.com/zeebo/blake3"

	"github.com/thymus-network/thymus/statecore/chain"
)

// Most of a ledger is what tools were given and have returned, and much of that comes again and again.
// So the bulk of such an event is cut out of its payload, in pieces that are each stored once, compressed.
// What is left is still JSON, for the queries. Hashes are of the whole, which is all that callers see.
//
// No payload has a tab of its own. One that lacks some pieces starts with a tab, and has in place of each a tab
// and a string: the piece's name, a space, and the bytes that it takes. A piece may lack others in turn.
const mark = '\t'

const (
	// A piece costs about 100 bytes, so a value is one from minValue bytes on. The context is in most calls alike.
	minValue, minContext = 320, 96
	// Within a value, a string of minString bytes is a piece by itself: it may be a file that other calls have too.
	minString = 1 << 10
	// maxPiece is far above any event, and bounds what a damaged piece can unfold to.
	maxPiece = 64 << 20
	// nameBytes is how much of its hash names a piece.
	nameBytes = 24
)

// smallestPiece is by the members of an event. No query reads these. Objects are left whole, as they are read often.
var smallestPiece = map[string]int{
	`"args"`: minValue, `"result"`: minValue, `"error"`: minValue, `"text"`: minValue, `"context"`: minContext,
}

// Neither fails with these options.
var (
	compressor = sync.OnceValue(func() *zstd.Encoder {
		e, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20), zstd.WithEncoderCRC(false))
		return e
	})
	decompressor = sync.OnceValue(func() *zstd.Decoder {
		d, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(maxPiece))
		return d
	})
)

// A cutter collects the pieces of one payload.
type cutter struct{ pieces []piece }

type piece struct {
	name string
	data []byte // compressed
}

// cut returns a payload as it is stored, having stored its pieces.
func (w Writer) cut(kind string, payload []byte) ([]byte, error) {
	if kind != KindEvent || len(payload) < minContext || bytes.IndexByte(payload, mark) >= 0 {
		return payload, nil
	}
	var c cutter
	stored := c.cutEvents(payload)
	for _, p := range c.pieces {
		if err := w.needNewestFormat(); err != nil {
			return nil, err
		}
		err := w.tx.Later(`INSERT INTO pieces VALUES (?, 1, ?) ON CONFLICT (name) DO UPDATE SET uses = pieces.uses + 1`, p.name, p.data)
		if err != nil {
			return nil, err
		}
	}
	return stored, nil
}

// cutEvents looks into the event as it was sent, and as it was patched.
func (c *cutter) cutEvents(payload []byte) []byte {
	var stored []byte
	done := 0
	for name, e := range members(payload, span{0, len(payload)}) {
		if string(name) != `"event"` && string(name) != `"patched"` {
			continue
		}
		for name, value := range members(payload, e) {
			if least := smallestPiece[string(name)]; least > 0 && value.end-value.start >= least {
				stored = c.appendValue(append(stored, payload[done:value.start]...), payload[value.start:value.end], least)
				done = value.end
			}
		}
	}
	if done == 0 {
		return payload
	}
	return append(append([]byte{mark}, stored...), payload[done:]...)
}

func (c *cutter) appendValue(to, value []byte, least int) []byte {
	first, done := len(c.pieces), 0
	var rest []byte
	for text := range stringsIn(value) {
		if text.end-text.start >= minString {
			rest = c.appendPiece(append(rest, value[done:text.start]...), value[text.start:text.end], len(c.pieces))
			done = text.end
		}
	}
	rest = append(rest, value[done:]...)
	if len(rest) < least {
		return append(to, rest...)
	}
	return c.appendPiece(to, rest, first)
}

// appendPiece writes what stands for a text. The pieces from first on are within it.
func (c *cutter) appendPiece(to, text []byte, first int) []byte {
	sum := blake3.Sum256(text)
	name := base64.RawURLEncoding.EncodeToString(sum[:nameBytes])
	c.pieces = append(c.pieces, piece{name, compressor().EncodeAll(text, nil)})
	size := 0
	for _, p := range c.pieces[first:] {
		size += len(p.data)
	}
	return fmt.Appendf(to, `%c"%s %d"`, mark, name, size)
}

func lacksPieces(stored []byte) bool { return len(stored) > 0 && stored[0] == mark }

// nextPiece splits a text around the first piece that it lacks. The name is empty if there is none.
func nextPiece(text []byte) (before []byte, name string, size int, after []byte) {
	before, rest, _ := bytes.Cut(text, []byte{mark, '"'})
	standIn, after, _ := bytes.Cut(rest, []byte{'"'})
	nameText, sizeText, _ := bytes.Cut(standIn, []byte{' '})
	size, _ = strconv.Atoi(string(sizeText)) // it is only counted
	return before, string(nameText), size, after
}

// storedSize is the bytes that a payload takes beside the pieces that are counted already, to which it adds its own.
func storedSize(stored []byte, counted map[string]bool) int {
	total := len(stored)
	for rest := stored; len(rest) > 0; {
		_, name, size, after := nextPiece(rest)
		if !counted[name] {
			total += size
		}
		counted[name], rest = true, after
	}
	return total
}

var errLostPiece = errors.New("a piece of its payload is missing or damaged")

// restore makes an entry's payload whole. If a piece is lost, the error wraps errLostPiece.
func (r Reader) restore(e *chain.Entry) error { return r.restoreWith(e, func(string) {}) }

// restoreWith also names each piece that is used.
func (r Reader) restoreWith(e *chain.Entry, used func(name string)) error {
	if !lacksPieces(e.Payload) {
		return nil
	}
	// A value has strings, and nothing is deeper.
	const depth = 2
	whole, err := r.appendWhole(nil, e.Payload[1:], depth, used)
	if errors.Is(err, errLostPiece) {
		return fmt.Errorf("entry %d of namespace %q is unreadable (%w); run thymus verify", e.Seq, e.Namespace, err)
	}
	if err == nil {
		e.Payload = whole
	}
	return err
}

func (r Reader) appendWhole(whole, text []byte, depth int, used func(string)) ([]byte, error) {
	for len(text) > 0 {
		before, name, _, after := nextPiece(text)
		whole, text = append(whole, before...), after
		if name == "" {
			continue
		}
		used(name)
		data, err := one[[]byte](r, `SELECT data FROM pieces WHERE name = ?`, name)
		if err != nil {
			return nil, err
		}
		inner, err := decompressor().DecodeAll(data, nil)
		if err != nil || len(inner) == 0 || depth == 0 || len(whole) > maxPiece {
			return nil, errLostPiece
		}
		if whole, err = r.appendWhole(whole, inner, depth-1, used); err != nil {
			return nil, err
		}
	}
	return whole, nil
}

// dropPieces is for entries that are about to be erased. A piece goes with the last entry that has it.
func (w Writer) dropPieces(ns string, seqs []int64) error {
	uses := map[string]int{}
	for stored, err := range each[[]byte](w.Reader, `SELECT payload FROM entries WHERE ns = ?1 AND seq IN `+listed, ns, list(seqs)) {
		if err == nil {
			err = w.restoreWith(&chain.Entry{Payload: stored}, func(name string) { uses[name]++ })
		}
		// Damage must not keep the rest of an entry from being erased.
		if err != nil && !errors.Is(err, errLostPiece) {
			return err
		}
	}
	for name, count := range uses {
		if err := w.tx.Later(`DELETE FROM pieces WHERE name = ? AND uses <= ?`, name, count); err != nil {
			return err
		}
		if err := w.tx.Later(`UPDATE pieces SET uses = uses - ? WHERE name = ?`, count, name); err != nil {
			return err
		}
	}
	return nil
}
