package statecore

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/thymus-network/thymus/statecore/claim"
	"github.com/thymus-network/thymus/statecore/internal/ledger"
)

// An assessor works out the standing of a namespace's claims at one moment.
// Standing is never stored, so it cannot lag behind what it follows from.
type assessor struct {
	View
	ns  string
	now time.Time
	// horizon is the rowid, over all namespaces, of the first entry not to be seen.
	horizon  int64
	assessed map[int64]assessment
	disputed map[topic]map[basis][]assessment
	bases    map[int64]basis
}

type assessment struct {
	claim.Record
	challenges []claim.Challenge
	sequels    []int64
	borrowed   []int64 // the entries of its disputed copies, and their sequels
}

func (v View) assess(ns string, now time.Time) *assessor {
	return &assessor{
		View: v, ns: ns, now: now, horizon: math.MaxInt64,
		assessed: map[int64]assessment{}, disputed: map[topic]map[basis][]assessment{}, bases: map[int64]basis{},
	}
}

// trimmed bounds what is remembered in a pass over all claims.
func (a *assessor) trimmed() *assessor {
	if len(a.assessed) > 16*maxPriors {
		clear(a.assessed)
		clear(a.disputed)
		clear(a.bases)
	}
	return a
}

func (a *assessor) byID(id string) (assessment, error) {
	var seq int64
	found, err := ledger.Get(a.reader, `SELECT seq FROM claims INDEXED BY claims_by_id WHERE ns = ? AND id = ?`, []any{a.ns, strings.ToUpper(id)}, &seq)
	if !found {
		return assessment{}, cmp.Or(err, errNoClaim)
	}
	return a.claim(seq)
}

func (v View) claimEntry(ns string, seq int64) (p claimPayload, _ error) {
	entry, err := v.entry(ns, seq)
	if err == nil {
		err = decode(ns, seq, entry.payload, &p)
	}
	if err == nil && !p.sane(seq) {
		err = errDamagedClaim(ns, seq)
	}
	p.Claim.Commit, p.Claim.Seq = hex.EncodeToString(entry.hash), seq
	p.Proof.Stamp = p.Claim.Stamp
	return p, err
}

func errDamagedClaim(ns string, seq int64) error {
	return fmt.Errorf("entry %d of namespace %q is damaged; run thymus verify", seq, ns)
}

// recorded returns a claim as it was made, and its sequels.
func (a *assessor) recorded(seq int64) (assessment, error) {
	p, err := a.claimEntry(a.ns, seq)
	if err != nil {
		return assessment{}, err
	}
	s := assessment{Record: p.Record}
	err = a.readSequels(&s)
	return s, err
}

func (a *assessor) claim(seq int64) (assessment, error) {
	if known, ok := a.assessed[seq]; ok {
		return known, nil
	}
	s, err := a.recorded(seq)
	if err != nil {
		return assessment{}, err
	}
	proved := s.Proof.Status == claim.Proved
	if proved {
		err = cmp.Or(a.weighConsequences(&s), a.weighGrounds(&s))
	}
	for _, c := range s.challenges {
		s.Proof.Challenges = append(s.Proof.Challenges, c.ID)
		switch c.Status {
		case claim.Open:
			s.lower(claim.Challenged, "challenge %s is open", c.ID)
		case claim.Upheld:
			s.lower(claim.Refuted, "challenge %s was upheld", c.ID)
		}
	}
	if proved {
		err = cmp.Or(err, a.weighCopies(&s))
	}
	if until := s.Claim.Until(); !until.IsZero() && a.now.After(until) {
		s.lower(claim.Expired, "it was valid until %s", until.Format(time.RFC3339))
	}
	a.assessed[seq] = s
	return s, err
}

var bestToWorst = []claim.Status{claim.Proved, claim.Challenged, claim.Expired, claim.Refuted}

// lower gives the claim a status, unless it has one as bad.
func (s *assessment) lower(to claim.Status, format string, args ...any) {
	if slices.Index(bestToWorst, to) <= slices.Index(bestToWorst, s.Proof.Status) {
		return
	}
	p := &s.Proof
	s.Claim.Status, p.Status, p.StatusReason = to, to, fmt.Sprintf(format, args...)
	if to == claim.Refuted {
		p.Confidence, p.Refutation, p.StatusReason = claim.None, p.StatusReason, ""
	}
}

func (a *assessor) readSequels(s *assessment) error {
	var seq int64
	var payload []byte
	for err := range ledger.Rows(a.reader, `SELECT seq, payload FROM sequels CROSS JOIN entries USING (ns, seq)
		WHERE ns = ? AND claim = ? AND entries.rowid < ? ORDER BY sequels.seq`, []any{a.ns, s.Claim.Seq, a.horizon}, &seq, &payload) {
		var p sequelPayload
		if err = cmp.Or(err, decode(a.ns, seq, payload, &p)); err != nil {
			return err
		} else if p.Challenge == nil && (p.Consequence < 1 || p.Consequence > len(s.Proof.Consequences)) {
			return errDamagedClaim(a.ns, seq)
		}
		s.sequels = append(s.sequels, seq)
		if p.Challenge == nil {
			s.Proof.Consequences[p.Consequence-1].Status = p.Outcome
		} else if i := s.challenge(p.Challenge.ID); i >= 0 {
			s.challenges[i] = *p.Challenge
		} else {
			s.challenges = append(s.challenges, *p.Challenge)
		}
	}
	return nil
}

func (s *assessment) challenge(id string) int {
	return slices.IndexFunc(s.challenges, func(c claim.Challenge) bool { return c.ID == id })
}

// weighConsequences does not wait for an outcome to be recorded: no node may be running.
func (a *assessor) weighConsequences(s *assessment) (err error) {
	for i, q := range s.Claim.Consequences {
		check := &s.Proof.Consequences[i]
		if check.Status == claim.Pending && !check.Due.After(a.now) {
			if check.Status, err = a.outcomeOf(&s.Claim, q); err != nil {
				return err
			}
		}
		s.Claim.Consequences[i].Status = check.Status
		if check.Status == claim.Violated {
			s.lower(claim.Refuted, "consequence %d failed: when it was due, object %s was absent or did not meet %s", i+1, s.Claim.About(q), check.Predicate)
		}
	}
	return nil
}

func (a *assessor) weighGrounds(s *assessment) error {
	for i, premise := range s.Claim.Premises {
		switch cites := s.Proof.Steps[i].Cites; premise.Kind {
		case claim.PriorClaim:
			prior, err := a.claim(cites.Seq)
			if err != nil {
				return err
			}
			s.lower(prior.Claim.Status, "it rests on claim %s, which is %s", prior.Claim.ID, prior.Claim.Status)
		case claim.State:
			if fate, err := a.fateOf(premise.ObjectID, cites); err != nil {
				return err
			} else if fate != "" {
				s.lower(claim.Expired, "its %s, object %s, %s", premise.Role, premise.ObjectID, fate)
			}
		}
	}
	return nil
}

// fateOf says why a cited version no longer counts, if it does not.
func (a *assessor) fateOf(id string, cited *claim.Citation) (string, error) {
	var kept, replaced bool
	_, err := ledger.Get(a.reader, `SELECT EXISTS (SELECT 1 FROM versions WHERE ns = ?1 AND id = ?2 AND seq = ?3),
		coalesce((SELECT entries.rowid < ?4 FROM versions CROSS JOIN entries USING (ns, seq)
			WHERE ns = ?1 AND id = ?2 AND versions.seq > ?3 AND op != 'idle' ORDER BY versions.seq LIMIT 1), FALSE)`,
		[]any{cited.Namespace, id, cited.Seq, a.horizon}, &kept, &replaced)
	switch {
	case !kept:
		return "was erased", err
	case cited.Live && replaced:
		return "has changed", err
	case cited.Live && !cited.Expires.IsZero() && a.now.After(cited.Expires):
		return "has expired", err
	}
	return "", err
}

// maxCandidates is how many claims of one predicate and subject the gate looks at, newest first.
const maxCandidates = 256

// provedBefore returns the body that [event.ClaimPrefix] describes, as of just before an entry.
// A claim that rests on anything unverified is left out, since an agent can make that up.
func (v View) provedBefore(ns string, before int64, fact, subject string) (any, error) {
	parts := strings.SplitN(fact, "/", 3)
	if len(parts) < 3 {
		return nil, nil
	}
	a, judged := v.assess(ns, v.store.now()), int64(0)
	if past, err := ledger.Get(v.reader, `SELECT rowid, time FROM entries WHERE ns = ? AND seq = ?`, []any{ns, before}, &a.horizon, &judged); err != nil {
		return nil, err
	} else if past {
		a.now = time.Unix(0, judged)
	}
	var standing []any
	var seq int64
	var variant string
	found := map[string]bool{} // of claims that say the same, one that stands is enough
	for err := range ledger.Rows(v.reader, `SELECT seq, variant FROM claims INDEXED BY claims_by_assertion
		WHERE ns = ? AND predicate = ? AND subject = ? AND seq < ? AND domain = ? AND until >= ? ORDER BY seq DESC LIMIT ?`,
		[]any{ns, parts[2], subject, before, parts[0] + "/" + parts[1], nanos(a.now), maxCandidates}, &seq, &variant) {
		var s assessment
		if err == nil && !found[variant] {
			s, err = a.claim(seq)
		}
		if err != nil {
			return nil, err
		} else if s.Proof.Status == claim.Proved && s.Proof.Confidence == claim.Certain {
			standing, found[variant] = append(standing, map[string]any{"object": s.Claim.Assertion.Object, "params": s.Claim.Assertion.Params}), true
		}
	}
	if standing == nil {
		return nil, nil // an absent object, and not an empty list
	}
	return standing, nil
}
