package capsule

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
)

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
