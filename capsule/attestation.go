package capsule

import (
	"errors"
	"regexp"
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

// Label describes the attestation.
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
