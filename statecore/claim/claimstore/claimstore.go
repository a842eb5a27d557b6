// Package claimstore keeps claims in a ledger: it proves them, records their challenges
// and the outcomes of their consequences, and works out their standing.
//
// Get a [Reader] from a statecore.View, and a [Writer] from a statecore.Tx, by their Claims methods.
package claimstore

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/thymus-network/thymus/statecore/claim"
	"github.com/thymus-network/thymus/statecore/ledger"
)

// A Reader sees the claims as they stood at one moment.
type Reader struct{ db ledger.Reader }

// NewReader reads the claims in a view of a ledger.
func NewReader(db ledger.Reader) Reader { return Reader{db} }

// A Writer changes them within one transaction.
type Writer struct {
	Reader
	tx      ledger.Writer
	refuted func(Refutation) error
}

// NewWriter has refuted told of each refutation. An error from that undoes the write.
func NewWriter(tx ledger.Writer, refuted func(Refutation) error) Writer {
	return Writer{Reader{tx.Reader}, tx, refuted}
}

// Get returns a claim and its proof, with their standing now.
func (r Reader) Get(ns, id string) (claim.Record, error) {
	found, err := r.assess(ns, r.db.Now()).byID(id)
	return found.Record, err
}

// After lists the claims that follow an entry, oldest first. A limit of 0 is none.
func (r Reader) After(ns string, after int64, limit int) ([]claim.Claim, error) {
	seqs, err := r.db.ClaimsAfter(ns, after, limit)
	if err != nil {
		return nil, err
	}
	return r.list(ns, seqs)
}

// Before lists up to limit claims before an entry, newest first. With 0 it starts at the newest.
func (r Reader) Before(ns string, before int64, limit int) ([]claim.Claim, error) {
	seqs, err := r.db.ClaimsBefore(ns, cmp.Or(before, ledger.End), limit)
	if err != nil {
		return nil, err
	}
	return r.list(ns, seqs)
}

func (r Reader) list(ns string, seqs []int64) ([]claim.Claim, error) {
	a := r.assess(ns, r.db.Now())
	claims := make([]claim.Claim, len(seqs))
	for i, seq := range seqs {
		found, err := a.trimmed().claim(seq)
		if err != nil {
			return nil, err
		}
		claims[i] = found.Claim
	}
	return claims, nil
}

// maxCandidates is how many claims of one predicate and subject the gate looks at, newest first.
const maxCandidates = 256

// ProvedBefore returns the body that event.ClaimPrefix describes, as of just before an entry.
// A claim that rests on anything unverified is left out, since an agent can make that up.
func (r Reader) ProvedBefore(ns string, before int64, fact, subject string) (any, error) {
	parts := strings.SplitN(fact, "/", 3)
	if len(parts) < 3 {
		return nil, nil
	}
	a := r.assess(ns, r.db.Now())
	judged, err := r.db.Stamp(ns, before)
	if err != nil {
		return nil, err
	}
	if judged.Position != 0 {
		a.horizon, a.now = judged.Position, judged.Time
	}
	topic := ledger.Topic{Domain: parts[0] + "/" + parts[1], Predicate: parts[2], Subject: subject}
	candidates, err := r.db.Candidates(ns, topic, before, a.now, maxCandidates)
	if err != nil {
		return nil, err
	}
	var standing []any
	found := map[string]bool{} // of claims that say the same, one that stands is enough
	for _, c := range candidates {
		if found[c.Variant] {
			continue
		}
		s, err := a.claim(c.Seq)
		if err != nil {
			return nil, err
		}
		if s.Proof.Status == claim.Proved && s.Proof.Confidence == claim.Certain {
			found[c.Variant] = true
			standing = append(standing, map[string]any{"object": s.Claim.Assertion.Object, "params": s.Claim.Assertion.Params})
		}
	}
	if standing == nil {
		return nil, nil // an absent object, and not an empty list
	}
	return standing, nil
}

// Needed returns the entries that retention must leave: those of claims
// that are in force, have a consequence to check or have an entry since the
// cutoff, and of all that these rest on in the namespace or are disputed through.
func (r Reader) Needed(ns string, cutoff, now time.Time) ([]int64, error) {
	// Newest first, so a claim is marked before it is reached.
	seqs, err := r.db.ClaimsBefore(ns, ledger.End, 0)
	if err != nil {
		return nil, err
	}
	active, err := r.db.ActiveClaims(ns, cutoff)
	if err != nil {
		return nil, err
	}
	needed := map[int64]bool{}
	keep := func(seqs ...int64) {
		for _, seq := range seqs {
			needed[seq] = true
		}
	}
	keep(active...)
	a := r.assess(ns, now)
	for _, seq := range seqs {
		s, err := a.trimmed().claim(seq)
		if err != nil {
			return nil, err
		}
		if !needed[seq] && !s.Claim.Status.InForce() {
			continue
		}
		keep(seq)
		keep(s.followUps...)
		keep(s.borrowed...)
		for _, step := range s.Proof.Steps {
			if step.Cites != nil && step.Cites.Namespace == ns {
				keep(step.Cites.Seq)
			}
		}
	}
	return slices.Collect(maps.Keys(needed)), nil
}
