// Package chain is the ledger's hashing, apart from any storage.
package chain

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"slices"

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

func digest(domain string, fields ...[]byte) []byte {
	framed := binary.BigEndian.AppendUint64(make([]byte, 0, 512), uint64(len(domain)))
	framed = append(framed, domain...)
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

// KindErasure is the kind of entry that accounts for missing payloads. Its own
// payload lists them under "erased", and so can never be erased itself.
const KindErasure = "erasure"

// A Span is the first and the last of some consecutive entries.
type Span = [2]int64

type Spans []Span

// With adds an entry that comes after all the others.
func (s Spans) With(seq int64) Spans {
	if last := len(s) - 1; last >= 0 && s[last][1] == seq-1 {
		s[last][1] = seq
		return s
	}
	return append(s, Span{seq, seq})
}

// Erased reports whether the payload and its salt are both gone.
func (e *Entry) Erased() bool { return len(e.Payload) == 0 && len(e.Salt) == 0 }

// erasures matches the payloads that are missing with the entries that say why.
type erasures struct{ missing, named Spans }

// note takes an entry that is whole in itself.
func (x *erasures) note(e *Entry) {
	var p struct{ Erased Spans }
	if e.Erased() {
		x.missing = x.missing.With(e.Seq)
	} else if e.Kind == KindErasure && json.Unmarshal(e.Payload, &p) == nil {
		for _, span := range p.Erased {
			// An erasure cannot give leave for what comes after it.
			x.named = append(x.named, Span{span[0], min(span[1], e.Seq-1)})
		}
	}
}

func (x *erasures) reportUnnamed(report func(seq int64, reason string)) {
	slices.SortFunc(x.named, func(a, b Span) int { return cmp.Compare(a[0], b[0]) })
	named := x.named
	for _, span := range x.missing {
		for seq := span[0]; span[0] <= seq && seq <= span[1]; {
			switch {
			case len(named) > 0 && named[0][1] < seq:
				named = named[1:]
			case len(named) > 0 && named[0][0] <= seq:
				seq = named[0][1] + 1
			default:
				report(seq, "its payload is missing, and no erasure names it")
				seq++
			}
		}
	}
}
