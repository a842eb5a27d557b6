package capsule

import (
	"cmp"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/zeebo/blake3"
)

type Kind string

// The kinds that nodes pass on.
const (
	KindCapsule     Kind = "capsule"
	KindAttestation Kind = "attestation"
	KindRevocation  Kind = "revocation"
	KindRotation    Kind = "rotation"
)

const (
	kindCheckpoint Kind = "checkpoint"
	kindManifest   Kind = "manifest"

	typePrefix, typeSuffix = "application/vnd.thymus.", "+json"
)

func (k Kind) payloadType() string { return typePrefix + string(k) + typeSuffix }

// Known reports whether this release reads documents of the kind.
func (k Kind) Known() bool { return k == KindCapsule || k == KindAttestation || k.TakesBack() }

// TakesBack reports whether documents of the kind withdraw something, and so
// should be applied before the others.
func (k Kind) TakesBack() bool { return k == KindRevocation || k == KindRotation }

// A Document is a verified *[Sealed], *[Attestation], *[Revocation] or *[Rotation].
type Document interface {
	Label() Label
	Envelope() []byte
}

func (s Signed) Envelope() []byte { return s.Bytes }

// A Digest is the BLAKE3-256 of an envelope. Unlike a CID, it covers the signatures.
type Digest [32]byte

func DigestOf(envelope []byte) Digest { return blake3.Sum256(envelope) }

func (d Digest) String() string { return hex.EncodeToString(d[:]) }

func (d Digest) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

func (d *Digest) UnmarshalText(text []byte) error {
	if len(text) != hex.EncodedLen(len(d)) {
		return errors.New("a digest is 64 hex digits")
	}
	_, err := hex.Decode(d[:], text)
	return err
}

// A Label is enough of a document to decide whether it is worth verifying.
type Label struct {
	Digest Digest `json:"digest"`
	Kind   Kind   `json:"kind"`
	// Subject is the CID of the capsule, or the ID of the key, that it is about.
	Subject string `json:"subject"`
	Signers []ID   `json:"signers"`
}

func (s Signed) label(kind Kind, subject string) Label {
	return Label{Digest: DigestOf(s.Bytes), Kind: kind, Subject: subject, Signers: s.Signers}
}

func (s *Sealed) Label() Label { return s.label(KindCapsule, s.CID) }

// Peek returns what an envelope claims to be. It verifies nothing.
func Peek(data []byte) (Label, error) {
	var env struct {
		PayloadType string
		Payload     []byte
		Signatures  []signedBy
	}
	if len(data) > MaxSize {
		return Label{}, fmt.Errorf("%w: it is larger than the limit of %d KiB", ErrInvalid, MaxSize>>10)
	}
	if err := json.Unmarshal(data, &env); err != nil {
		return Label{}, fmt.Errorf("%w: it is not a DSSE envelope: %w", ErrInvalid, err)
	}
	kind := Kind(strings.TrimSuffix(strings.TrimPrefix(env.PayloadType, typePrefix), typeSuffix))
	if kind.payloadType() != env.PayloadType || len(env.Signatures) == 0 || len(env.Signatures) > MaxSignatures {
		return Label{}, fmt.Errorf("%w: it is not a Thymus document with 1 to %d signatures", ErrInvalid, MaxSignatures)
	}
	l := Label{Digest: DigestOf(data), Kind: kind, Subject: address(env.Payload)}
	for _, by := range env.Signatures {
		l.Signers = append(l.Signers, by.KeyID)
	}
	if kind != KindCapsule {
		var about struct{ Subject, Revokes, Publisher string }
		_ = json.Unmarshal(env.Payload, &about) // opening it will say what is wrong
		l.Subject = cmp.Or(about.Subject, about.Revokes, about.Publisher)
	}
	return l, nil
}

// OpenDocument verifies a document of any kind. Its errors are those of [Open],
// and only a capsule is returned along with [ErrUnsupported].
func OpenDocument(data []byte) (Document, error) {
	claimed, err := Peek(withoutMark(data))
	if err != nil {
		return nil, err
	}
	switch claimed.Kind {
	case KindCapsule:
		return document(Open(data))
	case KindAttestation:
		return document(openAttestation(data))
	case KindRevocation:
		return document(openRevocation(data))
	case KindRotation:
		return document(openRotation(data))
	}
	return nil, fmt.Errorf("%w: this release does not pass on documents of the kind %.40q", ErrUnsupported, claimed.Kind)
}

// document keeps a nil pointer from becoming a Document that is not nil.
func document[D interface {
	Document
	comparable
}](d D, err error) (Document, error) {
	var none D
	if d == none {
		return nil, err
	}
	return d, err
}

// Cosign returns the document with one more signature. Its CID does not change.
func Cosign[D Document](d D, key *Key) (none D, _ error) {
	l := d.Label()
	if slices.Contains(l.Signers, key.ID()) {
		return d, nil
	}
	env, err := parseEnvelope(d.Envelope(), MaxSize)
	if err != nil {
		return none, err
	}
	payload, _ := fromBase64(env.Payload) // it has been verified
	data, err := sign(l.Kind, payload, key, env.Signatures...)
	if err != nil {
		return none, err
	}
	signed, err := OpenDocument(data)
	if err != nil {
		return none, err
	}
	return signed.(D), nil
}

// A statement is the start of every payload but a capsule's.
type statement struct {
	Version   int `json:"version"`
	Publisher ID  `json:"publisher"`
}

func statementBy(key *Key) statement { return statement{Version: Version, Publisher: key.ID()} }

func signStatement(kind Kind, payload any, key *Key) ([]byte, error) {
	encoded, err := encode(payload)
	if err != nil {
		return nil, err
	}
	return sign(kind, encoded, key)
}

func openStatement(kind Kind, data []byte, payload any, check func(Signed) error) (Signed, error) {
	var header statement
	signed, err := verify(kind, data)
	if err == nil {
		err = signed.header(&header, &header.Publisher)
	}
	switch {
	case err != nil:
	case header.Version > Version:
		return signed, fmt.Errorf("%w: the %s has format %d; upgrade thymus", ErrUnsupported, kind, header.Version)
	case header.Version < 1:
		err = errors.New("its version must be at least 1")
	default:
		if err = decodeExactly(signed.Payload, payload); err == nil {
			err = check(signed)
		}
	}
	if err != nil {
		return signed, fmt.Errorf("%w: %s: %w", ErrInvalid, kind, err)
	}
	return signed, nil
}
