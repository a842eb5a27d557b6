package capsule

import (
	"errors"
	"fmt"
)

// A Revocation is a verified retraction of a capsule. It counts only if its
// publisher is the capsule's, and has no date: it holds whenever it arrives.
type Revocation struct {
	Signed
	Revokes   string // the capsule's CID
	Publisher ID
}

type revocationPayload struct {
	Version   int    `json:"version"`
	Publisher ID     `json:"publisher"`
	Revokes   string `json:"revokes"`
}

// Revoke signs the retraction of a capsule.
func Revoke(cid string, key *Key) (*Revocation, error) {
	payload, err := encode(revocationPayload{Version: Version, Publisher: key.ID(), Revokes: cid})
	if err != nil {
		return nil, err
	}
	data, err := sign(revocationType, payload, key)
	if err != nil {
		return nil, err
	}
	return OpenRevocation(data)
}

// OpenRevocation verifies a revocation. Its errors are those of [Open].
func OpenRevocation(data []byte) (*Revocation, error) {
	var p revocationPayload
	signed, err := verify(revocationType, data)
	if err == nil {
		err = signed.header(&p, &p.Publisher)
	}
	switch {
	case err != nil:
	case p.Version > Version:
		return nil, fmt.Errorf("%w: the revocation has format %d; upgrade thymus", ErrUnsupported, p.Version)
	case p.Version < 1:
		err = errors.New("its version must be at least 1")
	default:
		err = errors.Join(decodeExactly(signed.Payload, &p), checkCID(p.Revokes))
	}
	if err != nil {
		return nil, fmt.Errorf("%w: revocation: %w", ErrInvalid, err)
	}
	return &Revocation{Signed: signed, Revokes: p.Revokes, Publisher: p.Publisher}, nil
}
