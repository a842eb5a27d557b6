// Package chain is the ledger's hashing, apart from any storage.
package chain

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"sync"

	"github.com/zeebo/blake3"
)

// Version is hashed into every entry.
const Version = 1

// An Entry is one link. Everything that a caller supplied is in Payload, which
// the hash covers only through a salted commitment.
type Entry struct {
	Namespace  string
	Seq        int64  // from 1
	Prev       []byte // empty for the first
	Kind       string
	Time       int64 // Unix nanoseconds
	Salt       []byte
	Payload    []byte
	Commitment []byte
	Hash       []byte
}

// Seal fills in the commitment and the hash.
func (e *Entry) Seal(ledgerID string) {
	e.Commitment = e.commit()
	e.Hash = e.hash(ledgerID)
}

func (e *Entry) commit() []byte { return digest("thymus ledger payload", e.Salt, e.Payload) }

func (e *Entry) hash(ledgerID string) []byte {
	return digest("thymus ledger entry", number(Version), []byte(ledgerID), []byte(e.Namespace),
		number(e.Seq), e.Prev, []byte(e.Kind), number(e.Time), e.Commitment)
}

func number(n int64) []byte { return binary.BigEndian.AppendUint64(nil, uint64(n)) }

// keptBuffer is enough for most entries.
const keptBuffer = 4 << 10

var buffers = sync.Pool{New: func() any { return new([keptBuffer]byte) }}

func digest(domain string, fields ...[]byte) []byte {
	buffer := buffers.Get().(*[keptBuffer]byte)
	defer buffers.Put(buffer)
	framed := append(binary.BigEndian.AppendUint64(buffer[:0], uint64(len(domain))), domain...)
	for _, field := range fields {
		framed = append(binary.BigEndian.AppendUint64(framed, uint64(len(field))), field...)
	}
	sum := blake3.Sum256(framed)
	return sum[:]
}

// A Head is the latest entry of a namespace.
type Head struct {
	Seq  int64
	Hash []byte
}

// A Checker follows one namespace's entries in order, and reports each that is
// not as it was written.
type Checker struct {
	LedgerID string
	Report   func(seq int64, reason string)

	last     Head
	intact   bool
	erasures erasures
}

// Check takes the next entry, and reports whether it is whole in itself.
func (c *Checker) Check(e *Entry) bool {
	var fault string
	switch {
	case !bytes.Equal(e.hash(c.LedgerID), e.Hash):
		fault = "its hash does not match its fields: it was edited or moved"
	case e.Erased():
	case len(e.Payload) == 0:
		fault = "its payload is missing"
	case !bytes.Equal(e.commit(), e.Commitment):
		fault = "its payload was edited"
	}
	c.follow(e.Seq-1, e.Prev, fault == "")
	if fault != "" {
		c.Report(e.Seq, fault)
	} else {
		c.erasures.note(e)
	}
	c.last, c.intact = Head{e.Seq, e.Hash}, fault == ""
	return c.intact
}

// End takes the head that the chain should have reached.
func (c *Checker) End(head Head) {
	c.erasures.reportUnnamed(c.Report)
	if head.Seq < c.last.Seq {
		c.Report(head.Seq+1, "it lies beyond the recorded head")
		return
	}
	c.follow(head.Seq, head.Hash, true)
}

// follow checks a claim that the entry before is seq and has this hash.
func (c *Checker) follow(seq int64, hash []byte, credible bool) {
	switch missing := seq - c.last.Seq; {
	case missing == 1:
		c.Report(seq, "it was removed")
	case missing > 1:
		c.Report(c.last.Seq+1, fmt.Sprintf("it was removed, with the %d after it", missing-1))
	case missing < 0:
		c.Report(seq+1, "it occurs more than once")
	case credible && c.intact && !bytes.Equal(hash, c.last.Hash):
		c.Report(seq, "it was replaced: what follows was built on another")
	}
}
