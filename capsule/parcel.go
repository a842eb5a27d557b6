package capsule

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/zeebo/blake3"
)

const MaxParcel = 512 << 20

// minEnvelope is less than a key and its signature take. It bounds the lines of a parcel.
const minEnvelope = 128

// A Manifest ends a parcel, which is a file of documents, one envelope a line.
// It shows who put them together, and that none was added, dropped or changed since.
type Manifest struct {
	Publisher ID  `json:"publisher"`
	Documents int `json:"documents"`
	// Private is set if they are a private network's.
	Private bool `json:"private,omitempty"`
}

type manifestPayload struct {
	Version int `json:"version"`
	Manifest
	// Contents is the BLAKE3-256 of the documents' digests, in order.
	Contents Digest `json:"contents"`
}

// WriteParcel writes envelopes, and a manifest signed with key.
func WriteParcel(w io.Writer, envelopes iter.Seq2[[]byte, error], private bool, key *Key) (Manifest, error) {
	m := Manifest{Publisher: key.ID(), Private: private}
	contents, size := blake3.New(), 0
	write := func(envelope []byte) error {
		size += len(envelope) + 1
		if size > MaxParcel {
			return fmt.Errorf("a parcel holds at most %d MiB; name the capsules to put in each", MaxParcel>>20)
		}
		_, err := fmt.Fprintf(w, "%s\n", envelope)
		return err
	}
	for envelope, err := range envelopes {
		if err != nil {
			return m, err
		}
		if err := write(envelope); err != nil {
			return m, err
		}
		digest := DigestOf(envelope)
		_, _ = contents.Write(digest[:]) // a hash takes anything
		m.Documents++
	}
	signed, err := signStatement(kindManifest, manifestPayload{Version, m, Digest(contents.Sum(nil))}, key)
	if err != nil {
		return m, err
	}
	return m, write(signed)
}

// OpenParcel checks a parcel against its manifest, and returns its envelopes,
// which are still to be opened. Its errors are those of [Open].
func OpenParcel(data []byte) (Manifest, [][]byte, error) {
	if len(data) > MaxParcel {
		return Manifest{}, nil, fmt.Errorf("%w: the parcel is larger than the limit of %d MiB", ErrInvalid, MaxParcel>>20)
	}
	var lines [][]byte
	for rest := withoutMark(data); len(rest) > 0; {
		taken, line, _ := bufio.ScanLines(rest, true)
		rest = rest[taken:]
		line = bytes.TrimSpace(line)
		if len(line) == 0 {
			continue
		}
		if !bytes.HasPrefix(line, []byte(`{"payloadType":`)) || len(line) < minEnvelope && len(rest) > 0 {
			return Manifest{}, nil, fmt.Errorf("%w: it is not a parcel, which has one envelope on each line", ErrInvalid)
		}
		lines = append(lines, line)
	}
	if len(lines) == 0 || !bytes.Contains(lines[len(lines)-1], []byte(kindManifest.payloadType())) {
		return Manifest{}, nil, fmt.Errorf("%w: the parcel does not end with its manifest, so it may have been cut short", ErrInvalid)
	}
	var p manifestPayload
	envelopes := lines[:len(lines)-1]
	_, err := openStatement(kindManifest, lines[len(envelopes)], &p, func(Signed) error {
		contents := blake3.New()
		for _, envelope := range envelopes {
			digest := DigestOf(envelope)
			_, _ = contents.Write(digest[:])
		}
		if p.Documents != len(envelopes) || p.Contents != Digest(contents.Sum(nil)) {
			return errors.New("the parcel was changed after it was signed")
		}
		return nil
	})
	if err != nil {
		return Manifest{}, nil, err
	}
	return p.Manifest, envelopes, nil
}
