package statecore

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/oklog/ulid/v2"
	"github.com/zeebo/blake3"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/claim"
	"github.com/thymus-network/thymus/statecore/internal/ledger"
	"github.com/thymus-network/thymus/statecore/internal/prover"
)

// maxPriors is how many claims one may rest on, directly or not. The gate reads them all.
const maxPriors = 256

var errNoClaim = fmt.Errorf("claim %w", ErrNotFound)

// A claimPayload is a claim and its proof as they were made. What happens to
// them later is in sequels.
type claimPayload struct{ claim.Record }

func (p *claimPayload) rows(seq int64) []row {
	c, until := &p.Claim, int64(never)
	if p.Proof.Status != claim.Proved {
		until = 0
	} else if end := c.Until(); !end.IsZero() {
		until = nanos(end)
	}
	a := c.Assertion
	variant := blake3.Sum256(jsonv.Encode([]any{a.Object, a.Params}))
	rows := []row{{"claims", []any{c.ID, c.Domain, a.Predicate, jsonv.Name(a.Subject), jsonv.Name(a.Object), variant[:16], until}}}
	if p.Proof.Status != claim.Proved {
		return append(rows, refutationRow(seq, c.ID, unproved))
	}
	for _, prior := range priorsOf(&p.Record) {
		rows = append(rows, row{"priors", []any{prior}})
	}
	return rows
}

// priorsOf returns the entries of the claims that one cites.
func priorsOf(r *claim.Record) (seqs []int64) {
	for i, step := range r.Proof.Steps {
		if step.Cites != nil && i < len(r.Claim.Premises) && r.Claim.Premises[i].Kind == claim.PriorClaim && !slices.Contains(seqs, step.Cites.Seq) {
			seqs = append(seqs, step.Cites.Seq)
		}
	}
	return seqs
}

// sane keeps an edited payload from sending its reader out of bounds or in circles.
func (p *claimPayload) sane(seq int64) bool {
	if len(p.Proof.Steps) < len(p.Claim.Premises) || len(p.Proof.Consequences) != len(p.Claim.Consequences) {
		return false
	}
	for i, premise := range p.Claim.Premises {
		if cited := premise.Kind == claim.PriorClaim || premise.Kind == claim.State; cited && p.Proof.Status == claim.Proved && p.Proof.Steps[i].Cites == nil {
			return false
		}
	}
	return !slices.ContainsFunc(priorsOf(&p.Record), func(prior int64) bool { return prior >= seq })
}

// A submission is a claim that is ready to be proved.
type submission struct {
	ns      string
	request claim.Request
	pack    *claim.Pack
	pinned  map[claim.Premise]int64 // the entries of pinned versions
}

// prepare does the part of proving a claim that need not hold up the gate.
func (v View) prepare(ns string, r claim.Request) (*submission, error) {
	r, err := r.Normalize(ns)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrInvalid, err)
	} else if err := checkNamespace(ns); err != nil {
		return nil, err
	}
	s := &submission{ns: ns, request: r, pinned: map[claim.Premise]int64{}}
	if s.pack, err = v.Pack(r.Domain); err != nil {
		return nil, err
	}
	for _, premise := range r.Premises {
		if premise.AtCommit != "" {
			if s.pinned[premise], err = v.pinnedBy(premise); err != nil {
				return nil, err
			}
		}
	}
	return s, nil
}

func (v View) pinnedBy(p claim.Premise) (seq int64, _ error) {
	var commit string
	for err := range ledger.Rows(v.reader, `SELECT seq, lower(hex(hash)) FROM versions CROSS JOIN entries USING (ns, seq)
		WHERE ns = ? AND id = ? AND op = 'put' ORDER BY versions.seq DESC`, []any{p.Namespace, p.ObjectID}, &seq, &commit) {
		if err != nil || p.Pins(commit) {
			return seq, err
		}
	}
	return 0, nil
}

// Claim proves or refutes a claim, records both, and checks the consequences that are due at once.
func (s *Store) Claim(ctx context.Context, ns string, r claim.Request) (claim.Record, error) {
	prepared, err := Read(ctx, s, func(v View) (*submission, error) { return v.prepare(ns, r) })
	if err != nil {
		return claim.Record{}, err
	}
	return write(ctx, s, func(tx *Tx) (claim.Record, error) { return tx.prove(prepared) })
}

func (tx *Tx) prove(s *submission) (_ claim.Record, err error) {
	p := &claimPayload{claim.Record{Claim: claim.Claim{ID: ulid.Make().String(), Namespace: s.ns, Request: s.request}}}
	now := tx.store.now().UTC()
	p.Claim.Time = now
	facts := &facts{pinned: s.pinned, priors: tx.assess(s.ns, now), rivals: tx.assess(s.ns, now)}
	if p.Proof, err = prover.Prove(&p.Claim, s.pack, facts); err != nil {
		return p.Record, err
	} else if len(facts.priors.assessed) > maxPriors {
		return p.Record, fmt.Errorf("%w: a claim may rest on at most %d others, directly or not", ErrInvalid, maxPriors)
	}
	p.Proof.ID, p.Claim.Status = ulid.Make().String(), p.Proof.Status
	entry, err := tx.append(s.ns, kindClaim, p)
	if err != nil {
		return p.Record, err
	}
	if p.Proof.Status == claim.Proved {
		err = tx.scheduleConsequences(entry.Seq, p, now)
	} else {
		err = tx.refute(Refutation{Namespace: s.ns, ClaimID: p.Claim.ID, Cause: unproved, Time: now})
	}
	if err != nil {
		return p.Record, err
	}
	recorded, err := tx.assess(s.ns, now).claim(entry.Seq)
	return recorded.Record, err
}

// facts answers the prover.
type facts struct {
	pinned         map[claim.Premise]int64
	priors, rivals *assessor
}

func (f *facts) Version(p claim.Premise) (*prover.Version, error) {
	v, now := f.priors.View, nanos(f.priors.now)
	var current int64
	if _, err := ledger.Get(v.reader, `SELECT seq FROM current WHERE ns = ? AND id = ?`, []any{p.Namespace, p.ObjectID}, &current); err != nil {
		return nil, err
	}
	seq, pinned := f.pinned[p]
	if !pinned {
		seq = current
	}
	stored, entry, err := v.event(p.Namespace, seq)
	if errors.Is(err, ErrNotFound) {
		return nil, nil
	} else if err != nil || stored.expires() < now {
		return nil, err
	}
	put := cmp.Or(stored.Patched, &stored.Sent)
	version := &prover.Version{
		Citation: claim.Citation{Namespace: p.Namespace, Seq: seq, Commit: hex.EncodeToString(entry.hash)},
		Type:     put.Type, Body: put.Body, Tags: put.Tags, Current: seq == current,
	}
	if stored.expires() != never {
		version.Expires = time.Unix(0, stored.expires()).UTC()
	}
	return version, nil
}

func (f *facts) Prior(id string) (*claim.Record, error) {
	prior, err := f.priors.byID(id)
	if errors.Is(err, errNoClaim) {
		return nil, nil
	}
	return &prior.Record, err
}

func (f *facts) InForce(a claim.Assertion, anyObject bool) (*claim.Claim, error) {
	var seq int64
	for err := range ledger.Rows(f.rivals.reader, `SELECT seq FROM claims INDEXED BY claims_by_assertion
		WHERE ns = ? AND predicate = ? AND subject = ? AND (? OR object = ?) AND until >= ? ORDER BY seq DESC`,
		[]any{f.rivals.ns, a.Predicate, jsonv.Name(a.Subject), anyObject, jsonv.Name(a.Object), nanos(f.rivals.now)}, &seq) {
		if err != nil {
			return nil, err
		}
		if rival, err := f.rivals.claim(seq); err != nil || rival.Claim.Status.InForce() {
			return &rival.Claim, err
		}
	}
	return nil, nil
}

// Claim returns a claim and its proof, with their standing now.
func (v View) Claim(ns, id string) (claim.Record, error) {
	found, err := v.assess(ns, v.store.now()).byID(id)
	return found.Record, err
}

// Claims lists the claims that follow an entry, oldest first. A limit of 0 is none.
func (v View) Claims(ns string, after int64, limit int) ([]claim.Claim, error) {
	seqs, err := v.seqs(`SELECT seq FROM claims WHERE ns = ? AND seq > ? ORDER BY seq LIMIT ?`, ns, after, cmp.Or(limit, -1))
	claims, a := make([]claim.Claim, len(seqs)), v.assess(ns, v.store.now())
	for i, seq := range seqs {
		found, err := a.trimmed().claim(seq)
		if err != nil {
			return nil, err
		}
		claims[i] = found.Claim
	}
	return claims, err
}
