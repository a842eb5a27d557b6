// Package claimstore keeps claims in a ledger: it proves them, records their challenges
// and the outcomes of their consequences, and works out their standing.
//
// Get a [Reader] from a statecore.View, and a [Writer] from a statecore.Tx, by their Claims methods.
package claimstore

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/zeebo/blake3"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/claim"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
)

// A Reader sees the claims as they stood at one moment.
type Reader struct{ db ledger.Reader }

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

// EmptyPayload returns what an entry of this kind decodes into, or nil if it is not about a claim.
func EmptyPayload(kind string) ledger.Payload {
	switch kind {
	case ledger.KindClaim:
		return new(claimPayload)
	case ledger.KindChallenge, ledger.KindConsequence:
		return new(followUp)
	}
	return nil
}

// A claimPayload is a claim and its proof as they were made.
type claimPayload struct{ claim.Record }

func (p *claimPayload) Rows(seq int64) []ledger.Row {
	c := &p.Claim
	until := int64(ledger.End)
	if p.Proof.Status != claim.Proved {
		until = 0
	} else if end := c.Until(); !end.IsZero() {
		until = ledger.Nanos(end)
	}
	a := c.Assertion
	variant := blake3.Sum256(jsonv.Encode([]any{a.Object, a.Params}))
	rows := []ledger.Row{ledger.Claims.Row(c.ID, c.Domain, a.Predicate, jsonv.Name(a.Subject), jsonv.Name(a.Object), variant[:16], until)}
	if p.Proof.Status != claim.Proved {
		return append(rows, refutationRow(seq, c.ID, unproved))
	}
	for _, prior := range p.priors() {
		rows = append(rows, ledger.Priors.Row(prior))
	}
	return rows
}

func (p *claimPayload) priors() (seqs []int64) {
	for i, step := range p.Proof.Steps {
		citesClaim := step.Cites != nil && i < len(p.Claim.Premises) && p.Claim.Premises[i].Kind == claim.PriorClaim
		if citesClaim && !slices.Contains(seqs, step.Cites.Seq) {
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
		cited := premise.Kind == claim.PriorClaim || premise.Kind == claim.State
		if cited && p.Proof.Status == claim.Proved && p.Proof.Steps[i].Cites == nil {
			return false
		}
	}
	return !slices.ContainsFunc(p.priors(), func(prior int64) bool { return prior >= seq })
}

func (r Reader) load(ns string, seq int64) (*claimPayload, error) {
	p := new(claimPayload)
	entry, err := r.db.Load(ns, seq, p)
	if err != nil {
		return nil, err
	}
	if !p.sane(seq) {
		return nil, errDamaged(ns, seq)
	}
	p.Claim.Commit, p.Claim.Seq = hex.EncodeToString(entry.Hash), seq
	p.Proof.Stamp = p.Claim.Stamp
	return p, nil
}

func errDamaged(ns string, seq int64) error {
	return fmt.Errorf("entry %d of namespace %q is damaged; run thymus verify", seq, ns)
}

// A followUp is what later happens to a claim: a challenge as it is made
// or resolved, or else the outcome of a consequence.
type followUp struct {
	Claim       int64            `json:"claim_seq"`
	ClaimID     string           `json:"claim_id"`
	Challenge   *claim.Challenge `json:"challenge,omitempty"`
	Consequence int              `json:"consequence,omitempty"` // from 1
	Outcome     claim.Outcome    `json:"outcome,omitempty"`
}

// cause is empty unless it refutes its claim.
func (p *followUp) cause() string {
	switch {
	case p.Outcome == claim.Violated:
		return consequenceFailed
	case p.Challenge != nil && p.Challenge.Status == claim.Upheld:
		return challengeUpheld
	}
	return ""
}

func (p *followUp) Rows(seq int64) []ledger.Row {
	rows := []ledger.Row{ledger.FollowUps.Row(p.Claim, cmp.Or(p.Challenge, &claim.Challenge{}).ID, p.Consequence)}
	if cause := p.cause(); cause != "" {
		rows = append(rows, refutationRow(seq, p.ClaimID, cause))
	}
	return rows
}

func refutationRow(seq int64, claimID, cause string) ledger.Row {
	return ledger.HitRows([]ledger.Hit{{Rule: cause, Action: rules.Watch}}, seq, claimID, false)[0]
}

func (r Reader) Export(ns, id string) (*claim.Export, error) {
	a := r.assess(ns, r.db.Now())
	s, err := a.byID(id)
	if err != nil {
		return nil, err
	}
	made, err := r.load(ns, s.Claim.Seq)
	if err != nil {
		return nil, err
	}
	if made.Proof.Status != claim.Proved {
		return nil, ledger.Conflict("the claim was never proved: %s", made.Proof.Refutation)
	}
	x := &exporter{assessor: a, export: &claim.Export{Ledger: r.db.ID(), ClaimID: s.Claim.ID, Status: s.Claim.Status}}
	return x.export, x.addClaim(s.Claim.Seq)
}

type exporter struct {
	*assessor
	export *claim.Export
	bytes  int
}

func (x *exporter) addClaim(seq int64) error {
	if added, err := x.addEntry(x.ns, seq); !added {
		return err
	}
	s, err := x.claim(seq)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(x.export.Packs, func(p *claim.Pack) bool { return p.Key() == s.Claim.Domain }) {
		pack, err := x.Pack(s.Claim.Domain)
		if err != nil {
			return err
		}
		x.export.Packs = append(x.export.Packs, pack)
	}
	for i, premise := range s.Claim.Premises {
		cites := s.Proof.Steps[i].Cites
		switch premise.Kind {
		case claim.PriorClaim:
			err = x.addClaim(cites.Seq)
		case claim.State:
			_, err = x.addEntry(cites.Namespace, cites.Seq)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (x *exporter) addEntry(ns string, seq int64) (added bool, _ error) {
	if slices.ContainsFunc(x.export.Entries, func(e claim.Entry) bool { return e.Seq == seq && e.Namespace == ns }) {
		return false, nil
	}
	e, err := x.db.Entry(ns, seq)
	x.bytes += len(e.Payload)
	switch {
	case errors.Is(err, ledger.ErrNotFound):
		return false, ledger.Conflict("the proof cites entry %d of namespace %q, which was erased", seq, ns)
	case err != nil:
		return false, err
	case x.bytes > claim.MaxExport/2: // the rest is room for packs and layout
		return false, ledger.Conflict("the proof and its evidence are larger than the limit of %d MiB", claim.MaxExport>>21)
	}
	x.export.Entries = append(x.export.Entries, claim.Entry{
		Namespace: ns, Seq: seq, Kind: e.Kind, Nanos: e.Time, Prev: e.Prev, Salt: e.Salt, Payload: e.Payload,
	})
	return true, nil
}
