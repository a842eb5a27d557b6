package ledger

import (
	"cmp"
	"iter"
	"time"
)

func (r Reader) ClaimWithID(ns, id string) (int64, error) {
	return one[int64](r, `SELECT seq FROM claims INDEXED BY claims_by_id WHERE ns = ? AND id = ?`, ns, id)
}

// ClaimsAfter returns up to limit claims that follow an entry, oldest first. A limit of 0 is none.
func (r Reader) ClaimsAfter(ns string, after int64, limit int) ([]int64, error) {
	return all[int64](r, `SELECT seq FROM claims WHERE ns = ? AND seq > ? ORDER BY seq LIMIT ?`, ns, after, orAll(limit))
}

// ClaimsBefore is the same for those before an entry, newest first.
func (r Reader) ClaimsBefore(ns string, before int64, limit int) ([]int64, error) {
	return all[int64](r, `SELECT seq FROM claims WHERE ns = ? AND seq < ? ORDER BY seq DESC LIMIT ?`, ns, before, orAll(limit))
}

// A Topic is what claims are about: a pack's key, a predicate and a subject.
type Topic struct{ Domain, Predicate, Subject string }

const claimsOnTopic = `claims INDEXED BY claims_by_assertion WHERE ns = ?1 AND predicate = ?2 AND /*hashed*/ subject = ?3 `

// UnexpiredClaims yields, newest first, the claims of any pack on a topic that are valid at a time.
// They must have the object too, unless that is nil.
func (r Reader) UnexpiredClaims(ns string, t Topic, object *string, at time.Time) iter.Seq2[int64, error] {
	return each[int64](r, `SELECT seq FROM `+claimsOnTopic+`AND (?4 = 1 OR object = ?5) AND until >= ?6 ORDER BY seq DESC`,
		ns, t.Predicate, t.Subject, object == nil, *cmp.Or(object, new("")), Nanos(at))
}

// A Candidate is a claim, and a digest of its object and params.
type Candidate struct {
	Seq     int64
	Variant string
}

// Candidates returns up to limit claims on a topic before an entry that are valid at a time, newest first.
func (r Reader) Candidates(ns string, t Topic, before int64, at time.Time, limit int) ([]Candidate, error) {
	return all[Candidate](r, `SELECT seq, variant FROM `+claimsOnTopic+`AND seq < ?4 AND domain = ?5 AND until >= ?6
		ORDER BY seq DESC LIMIT ?7`, ns, t.Predicate, t.Subject, before, t.Domain, Nanos(at), limit)
}

// ChallengedOn returns the claims on a topic that have ever been challenged.
func (r Reader) ChallengedOn(ns string, t Topic) ([]int64, error) {
	return all[int64](r, `SELECT seq FROM `+claimsOnTopic+`
		AND EXISTS (SELECT 1 FROM sequels WHERE ns = ?1 AND claim = claims.seq AND +challenge > '') AND domain = ?4 ORDER BY seq`,
		ns, t.Predicate, t.Subject, t.Domain)
}

func (r Reader) ChallengedClaims(ns string) ([]int64, error) {
	return all[int64](r, `SELECT DISTINCT claim FROM sequels WHERE ns = ? AND challenge > '' ORDER BY claim`, ns)
}

func (r Reader) ClaimOfChallenge(ns, id string) (int64, error) {
	return one[int64](r, `SELECT claim FROM sequels INDEXED BY sequels_by_challenge
		WHERE ns = ? AND challenge = ? AND challenge != ''`, ns, id)
}

// FollowUps returns the entries before a position that challenge a claim or record an outcome of it.
func (r Reader) FollowUps(ns string, claim, position int64) ([]int64, error) {
	return all[int64](r, `SELECT seq FROM sequels CROSS JOIN entries USING (ns, seq)
		WHERE ns = ? AND claim = ? AND entries.rowid < ? ORDER BY sequels.seq`, ns, claim, position)
}

// CountDependents counts the claims that rest on one, directly or not.
func (r Reader) CountDependents(ns string, claim int64) (int, error) {
	return one[int](r, `WITH RECURSIVE fallen(seq) AS (
			SELECT ?2 UNION SELECT priors.seq FROM fallen CROSS JOIN priors ON ns = ?1 AND prior = fallen.seq
		) SELECT count(*) - 1 FROM fallen`, ns, claim)
}

// A VersionFate says whether a version is still in the ledger, and whether a later one is.
type VersionFate struct{ Kept, Replaced bool }

// VersionFate counts only a later version that is before a position.
func (r Reader) VersionFate(ns, id string, seq, position int64) (VersionFate, error) {
	return one[VersionFate](r, `SELECT EXISTS (SELECT 1 FROM versions WHERE ns = ?1 AND id = ?2 AND seq = ?3),
		coalesce((SELECT entries.rowid < ?4 FROM versions CROSS JOIN entries USING (ns, seq)
			WHERE ns = ?1 AND id = ?2 AND versions.seq > ?3 AND op != 'idle' ORDER BY versions.seq LIMIT 1), FALSE)`, ns, id, seq, position)
}

// A Check is the nth consequence of a claim, from 1.
type Check struct {
	Namespace string
	Claim     int64
	Nth       int
}

// NextCheck returns the one that has been due for longest.
func (r Reader) NextCheck() (Check, error) {
	return one[Check](r, `SELECT ns, seq, consequence FROM dues WHERE at <= ? ORDER BY at, ns, seq, consequence LIMIT 1`, r.nanosNow())
}

// IsChecked reports whether its outcome is recorded.
func (r Reader) IsChecked(c Check) (bool, error) {
	return one[bool](r, `SELECT 1 FROM sequels WHERE ns = ? AND claim = ? AND consequence = ? LIMIT 1`, c.Namespace, c.Claim, c.Nth)
}

func (w Writer) RemoveCheck(c Check, due time.Time) error {
	return w.tx.Exec(`DELETE FROM dues WHERE at = ? AND ns = ? AND seq = ? AND consequence = ?`, Nanos(due), c.Namespace, c.Claim, c.Nth)
}

// ActiveClaims returns those that have a consequence to check, or an entry since a time.
func (r Reader) ActiveClaims(ns string, since time.Time) ([]int64, error) {
	return all[int64](r, `SELECT seq FROM dues WHERE ns = ?1
		UNION SELECT seq FROM claims CROSS JOIN entries USING (ns, seq) WHERE ns = ?1 AND time >= ?2
		UNION SELECT claim FROM sequels CROSS JOIN entries USING (ns, seq) WHERE ns = ?1 AND time >= ?2 ORDER BY 1`, ns, Nanos(since))
}
