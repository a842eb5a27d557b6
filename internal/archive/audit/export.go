// Package audit writes the ledger out for other people, and verifies what it
// wrote with nothing but a public key.
package audit

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"time"
	"unicode/utf8"

	"github.com/zeebo/blake3"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/chain"
)

// Format is the version of an export's layout.
const Format = 1

const formatName = "thymus-audit"

// A header is the first line of an export. Entries follow it, and then a trailer.
type header struct {
	Format    string `json:"format"`
	Version   int    `json:"version"`
	Chain     int    `json:"chain"`
	Ledger    string `json:"ledger"`
	Namespace string `json:"ns,omitempty"` // if it is of one alone
}

type entryLine struct {
	Namespace  string          `json:"ns"`
	Seq        int64           `json:"seq"`
	Kind       string          `json:"kind"`
	Time       time.Time       `json:"time"`
	Prev       hexBytes        `json:"prev"`
	Commitment hexBytes        `json:"commitment"`
	Hash       hexBytes        `json:"hash"`
	Salt       hexBytes        `json:"salt,omitempty"`
	Payload    json.RawMessage `json:"payload,omitempty"`
	// Damaged stands in for a payload that is no longer the JSON that was written.
	Damaged string `json:"payload_base64,omitempty"`
}

// trailerStart is followed by the checkpoint's envelope and a closing brace.
const trailerStart = `{"checkpoint":`

func trailer(c *capsule.Checkpoint) []byte { return fmt.Appendf(nil, "%s%s}", trailerStart, c.Bytes) }

type hexBytes []byte

func (h hexBytes) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, h), nil }

func (h *hexBytes) UnmarshalText(text []byte) (err error) {
	*h, err = hex.AppendDecode(nil, text)
	return err
}

func lineOf(e *chain.Entry) entryLine {
	line := entryLine{
		Namespace: e.Namespace, Seq: e.Seq, Kind: e.Kind, Time: time.Unix(0, e.Time).UTC(),
		Prev: e.Prev, Commitment: e.Commitment, Hash: e.Hash, Salt: e.Salt,
	}
	var compact bytes.Buffer
	if json.Compact(&compact, e.Payload) == nil && compact.Len() == len(e.Payload) && utf8.Valid(e.Payload) {
		line.Payload = e.Payload
	} else {
		line.Damaged = base64.StdEncoding.EncodeToString(e.Payload)
	}
	return line
}

func (l *entryLine) entry() (e *chain.Entry, err error) {
	e = &chain.Entry{
		Namespace: l.Namespace, Seq: l.Seq, Kind: l.Kind, Time: l.Time.UnixNano(),
		Prev: l.Prev, Commitment: l.Commitment, Hash: l.Hash, Salt: l.Salt, Payload: l.Payload,
	}
	if l.Damaged != "" {
		e.Payload, err = base64.StdEncoding.DecodeString(l.Damaged)
	}
	return e, err
}

// A Signer signs a checkpoint as the node.
type Signer func(capsule.Statement) (*capsule.Checkpoint, error)

// WriteJSONL exports one namespace, or all if ns is empty.
func WriteJSONL(w io.Writer, v statecore.View, ns string, sign Signer) error {
	heads, err := v.Checkpoint(ns)
	if err != nil {
		return err
	}
	out, digest := bufio.NewWriterSize(w, 64<<10), blake3.New()
	lines := json.NewEncoder(io.MultiWriter(out, digest))
	lines.SetEscapeHTML(false) // a payload must stay as it was hashed
	if err := lines.Encode(header{formatName, Format, chain.Version, heads.Ledger, ns}); err != nil {
		return err
	}
	if err := eachEntry(v, heads, func(e *chain.Entry) error { return lines.Encode(lineOf(e)) }); err != nil {
		return err
	}
	signed, err := sign(capsule.Statement{Checkpoint: heads, Export: hex.EncodeToString(digest.Sum(nil))})
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "%s\n", trailer(signed))
	return out.Flush()
}

func eachEntry(v statecore.View, c statecore.Checkpoint, visit func(*chain.Entry) error) error {
	for _, head := range c.Heads {
		for e, err := range v.Ledger().Entries(head.Namespace, 0) {
			if err == nil {
				err = visit(&e)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}
