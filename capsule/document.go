package capsule

import (
	"cmp"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/zeebo/blake3"

	"github.com/thymus-network/thymus/internal/base/didkey"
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
	kindFeed       Kind = "feed"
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

// AboutKey reports whether the document rotates or revokes a key.
func (l Label) AboutKey() bool {
	return l.Kind.TakesBack() && strings.HasPrefix(l.Subject, didkey.Prefix)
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

// TakingBackFirst returns envelopes in the order to take them in, so that nothing retracted is enforced for a moment.
func TakingBackFirst(envelopes [][]byte) [][]byte {
	var first, rest [][]byte
	for _, envelope := range envelopes {
		if label, _ := Peek(envelope); label.Kind.TakesBack() {
			first = append(first, envelope)
		} else {
			rest = append(rest, envelope)
		}
	}
	return append(first, rest...)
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

// An Attestation is a node's verified word on what it has done with a capsule.
type Attestation struct {
	Signed
	Publisher ID
	Stance
}

// A Stance is all that an attestation says. Its words are not a closed set, so
// that a later release can add to them.
type Stance struct {
	Subject string `json:"subject"` // the capsule's CID
	// Serial orders one node's attestations of one capsule, with no need of a clock.
	Serial  int     `json:"serial"`
	Status  string  `json:"status"`
	Verdict Verdict `json:"verdict,omitempty"`
	// Basis is what the status rests on: "operator", "admin", "trust" or "quorum".
	Basis string `json:"basis,omitempty"`
	Counts
}

// Counts are all that an attestation shows of a history. Each is rounded down
// to 0, 1, 10, 100 or 1,000.
type Counts struct {
	Events    int `json:"events"`    // in scope, outside failed runs
	Exposed   int `json:"exposed"`   // failed runs that the repair hits
	Conflicts int `json:"conflicts"` // other runs that it hits
}

// CountsOf returns the coarse counts of a retest.
func CountsOf(r *Report) Counts {
	t := r.Tolerance
	if t == nil {
		return Counts{}
	}
	return Counts{t.Events, t.Failed.Hit, t.OK.Hit + t.Unknown.Hit}.coarse()
}

func (c Counts) coarse() Counts {
	round := func(n int) (floor int) {
		for step := 1; step <= min(n, 1000); step *= 10 {
			floor = step
		}
		return floor
	}
	return Counts{round(c.Events), round(c.Exposed), round(c.Conflicts)}
}

type attestationPayload struct {
	statement
	Stance
}

func (a *Attestation) Label() Label { return a.label(KindAttestation, a.Subject) }

// Attest signs a stance.
func Attest(s Stance, key *Key) (*Attestation, error) {
	data, err := signStatement(KindAttestation, attestationPayload{statementBy(key), s}, key)
	if err != nil {
		return nil, err
	}
	return openAttestation(data)
}

var word = regexp.MustCompile(`^[a-z-]{0,24}$`)

const maxSerial = 1 << 30

func openAttestation(data []byte) (*Attestation, error) {
	var p attestationPayload
	signed, err := openStatement(KindAttestation, data, &p, func(s Signed) error {
		switch {
		case s.Signers[0] != p.Publisher:
			return errors.New("its publisher must be the first to sign")
		case p.Serial < 1 || p.Serial > maxSerial:
			return errors.New("its serial must be from 1 to 2^30")
		case p.Status == "" || !word.MatchString(p.Status) || !word.MatchString(string(p.Verdict)) || !word.MatchString(p.Basis):
			return errors.New("its status, verdict and basis must each be one short word")
		case p.Counts != p.coarse():
			return errors.New("its counts must each be 0, 1, 10, 100 or 1000")
		}
		return checkCID(p.Subject)
	})
	if err != nil {
		return nil, err
	}
	return &Attestation{Signed: signed, Publisher: p.Publisher, Stance: p.Stance}, nil
}

// A Revocation takes back a capsule, or the key that signs it and with it all
// that the key has published. Against a capsule it counts only if its publisher
// is the capsule's. It has no date: it holds whenever it arrives.
type Revocation struct {
	Signed
	Revokes   string // a capsule's CID, or the publisher's own ID
	Publisher ID
}

type revocationPayload struct {
	statement
	Revokes string `json:"revokes"`
}

func (r *Revocation) Label() Label { return r.label(KindRevocation, r.Revokes) }

// Revoke signs the revocation of a capsule, by its CID, or of key, by its ID.
func Revoke(subject string, key *Key) (*Revocation, error) {
	data, err := signStatement(KindRevocation, revocationPayload{statementBy(key), subject}, key)
	if err != nil {
		return nil, err
	}
	return openRevocation(data)
}

// openRevocation verifies a revocation. Its errors are those of [Open].
func openRevocation(data []byte) (*Revocation, error) {
	var p revocationPayload
	signed, err := openStatement(KindRevocation, data, &p, func(s Signed) error {
		if len(s.Signers) > 1 {
			return errors.New("it must have one signature")
		}
		if p.Revokes == string(p.Publisher) {
			return nil
		}
		return checkCID(p.Revokes)
	})
	if err != nil {
		return nil, err
	}
	return &Revocation{Signed: signed, Revokes: p.Revokes, Publisher: p.Publisher}, nil
}

const maxKept = 4000

// A Rotation retires a key in favour of another, and is signed by both. With no
// clock to say what the old key signed in time, it lists the capsules for which
// the old signature still counts.
type Rotation struct {
	Signed
	Publisher, Successor ID
	Keeps                []string // CIDs, in order
	// Follows is the CID of the rotation that brought in the old key, if any. Once
	// retired, that key cannot take on other predecessors.
	Follows string
}

type rotationPayload struct {
	statement
	Successor ID       `json:"successor"`
	Keeps     []string `json:"keeps,omitempty"`
	Follows   string   `json:"follows,omitempty"`
}

func (r *Rotation) Label() Label { return r.label(KindRotation, string(r.Publisher)) }

// Rotate signs the change from one key to the next.
func Rotate(old, next *Key, follows string, keeps []string) (*Rotation, error) {
	if len(keeps) > maxKept {
		return nil, fmt.Errorf("%w: a rotation can keep %d capsules, and this key has signed %d", ErrInvalid, maxKept, len(keeps))
	}
	keeps = slices.Compact(slices.Sorted(slices.Values(keeps)))
	data, err := signStatement(KindRotation, rotationPayload{statementBy(old), next.ID(), keeps, follows}, old)
	if err != nil {
		return nil, err
	}
	return Cosign(&Rotation{Signed: Signed{Bytes: data}}, next)
}

func openRotation(data []byte) (*Rotation, error) {
	var p rotationPayload
	signed, err := openStatement(KindRotation, data, &p, func(s Signed) error {
		if !slices.Equal(s.Signers, []ID{p.Publisher, p.Successor}) {
			return errors.New("it must be signed by the old key and then the new, and no other")
		}
		if len(p.Keeps) > maxKept || !slices.IsSorted(p.Keeps) {
			return fmt.Errorf("it may keep %d capsules, in order", maxKept)
		}
		for _, cid := range p.Keeps {
			if err := checkCID(cid); err != nil {
				return err
			}
		}
		if p.Follows == "" {
			return nil
		}
		return checkCID(p.Follows)
	})
	if err != nil {
		return nil, err
	}
	return &Rotation{Signed: signed, Publisher: p.Publisher, Successor: p.Successor, Keeps: p.Keeps, Follows: p.Follows}, nil
}
