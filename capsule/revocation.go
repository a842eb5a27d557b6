package capsule

import (
	"errors"
	"fmt"
	"slices"
)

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

// Label describes the revocation.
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
		} else if p.Revokes == string(p.Publisher) {
			return nil
		}
		return checkCID(p.Revokes)
	})
	if err != nil {
		return nil, err
	}
	return &Revocation{Signed: signed, Revokes: p.Revokes, Publisher: p.Publisher}, nil
}

// MaxKept is how many capsules a rotation can keep.
const MaxKept = 4000

// A Rotation retires a key in favour of another, and is signed by both. With no
// clock to say what the old key signed in time, it lists the capsules for which
// the old signature still counts.
type Rotation struct {
	Signed
	Publisher, Successor ID
	Keeps                []string // CIDs, in order
	// Follows is the CID of the rotation that brought in the old key, if any. Once
	// retired, that key cannot take on other forebears.
	Follows string
}

type rotationPayload struct {
	statement
	Successor ID       `json:"successor"`
	Keeps     []string `json:"keeps,omitempty"`
	Follows   string   `json:"follows,omitempty"`
}

// Label describes the rotation.
func (r *Rotation) Label() Label { return r.label(KindRotation, string(r.Publisher)) }

// Rotate signs the change from one key to the next.
func Rotate(old, next *Key, follows string, keeps []string) (*Rotation, error) {
	if len(keeps) > MaxKept {
		return nil, fmt.Errorf("%w: a rotation can keep %d capsules, and this key has signed %d", ErrInvalid, MaxKept, len(keeps))
	}
	payload, err := encode(rotationPayload{statementBy(old), next.ID(), slices.Compact(slices.Sorted(slices.Values(keeps))), follows})
	if err != nil {
		return nil, err
	}
	data, err := sign(KindRotation, payload, old)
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
		} else if len(p.Keeps) > MaxKept || !slices.IsSorted(p.Keeps) {
			return fmt.Errorf("it may keep %d capsules, in order", MaxKept)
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
