package ledger

import "time"

// These answer for what a write may depend on: state, leases, idempotency keys and approvals.

// A Moment is the latest write and the latest expiry among some objects.
type Moment struct{ Seq, Expiry int64 }

// mortal lets a query use the index of objects that have a TTL.
const mortal = `expires < 9223372036854775807`

func (r Reader) ObjectMoment(ns, id string) (Moment, error) {
	return one[Moment](r, `SELECT
		coalesce((SELECT seq FROM versions WHERE ns = ?1 AND id = ?2 AND op != 'idle' ORDER BY seq DESC LIMIT 1), 0),
		coalesce((SELECT expires FROM current WHERE ns = ?1 AND id = ?2 AND expires < ?3), 0)`, ns, id, r.nanosNow())
}

func (r Reader) NamespaceMoment(ns string) (Moment, error) {
	return one[Moment](r, `SELECT
		coalesce((SELECT seq FROM `+versionsInOrder+` WHERE ns = ?1 AND op != 'idle' ORDER BY seq DESC LIMIT 1), 0),
		coalesce((SELECT max(expires) FROM current WHERE ns = ?1 AND expires < ?2 AND `+mortal+`), 0)`, ns, r.nanosNow())
}

// ObjectHash returns the commit of an object that has not expired.
func (r Reader) ObjectHash(ns, id string) (string, error) {
	return one[string](r, `SELECT lower(hex(hash)) FROM current CROSS JOIN entries USING (ns, seq)
		WHERE ns = ? AND id = ? AND expires >= ?`, ns, id, r.nanosNow())
}

// TouchedSince returns the ids of up to limit objects that have been written or have expired since a moment.
func (r Reader) TouchedSince(ns string, then Moment, limit int) ([]string, error) {
	return all[string](r, `SELECT id FROM (
			SELECT id FROM `+versionsInOrder+` WHERE ns = ?1 AND seq > ?2 AND op != 'idle' ORDER BY seq LIMIT ?5
		) AS written UNION SELECT id FROM (
			SELECT id FROM current WHERE ns = ?1 AND expires > ?3 AND expires < ?4 AND `+mortal+` ORDER BY expires LIMIT ?5
		) AS expired ORDER BY id LIMIT ?5`,
		ns, then.Seq, then.Expiry, r.nanosNow(), limit)
}

func (r Reader) LastLease(ns, key string) (int64, error) {
	return one[int64](r, `SELECT seq FROM leases WHERE ns = ? AND key = ? ORDER BY seq DESC LIMIT 1`, ns, key)
}

// A KeyUse is a write that came under an idempotency key, with a digest of its request.
type KeyUse struct {
	Seq     int64
	Request string
	Time    time.Time
}

func (r Reader) LastKeyUse(ns, key string) (KeyUse, error) {
	return one[KeyUse](r, `SELECT seq, request, time FROM idempotency CROSS JOIN entries USING (ns, seq)
		WHERE ns = ? AND key = ? ORDER BY idempotency.seq DESC LIMIT 1`, ns, key)
}

// SettledBy returns the entry that answered a question or used a permit.
func (r Reader) SettledBy(ns string, seq int64) (int64, error) {
	return one[int64](r, `SELECT seq FROM settled WHERE ns = ? AND target = ?`, ns, seq)
}

type Ref struct {
	Namespace string
	Seq       int64
}

const openAsks = `asks WHERE expires > ?1 AND NOT EXISTS (SELECT 1 FROM settled WHERE settled.ns = asks.ns AND target = asks.seq)`

// OpenAsks returns the events that wait for a person, oldest first. A limit of 0 is none.
func (r Reader) OpenAsks(limit int) ([]Ref, error) {
	return all[Ref](r, `SELECT ns, seq FROM `+openAsks+` ORDER BY expires, ns, seq LIMIT ?2`, r.nanosNow(), orAll(limit))
}

// OpenAsksAfter returns those of one namespace that follow an entry.
func (r Reader) OpenAsksAfter(ns string, after int64) ([]int64, error) {
	return all[int64](r, `SELECT seq FROM `+openAsks+` AND ns = ?2 AND seq > ?3 ORDER BY seq`, r.nanosNow(), ns, after)
}

// ApprovedSince returns the events that have answered the questions which were still open at a time, oldest first.
func (r Reader) ApprovedSince(ns string, open time.Time) ([]int64, error) {
	return all[int64](r, `SELECT settled.seq FROM asks
		CROSS JOIN settled ON settled.ns = asks.ns AND target = asks.seq
		CROSS JOIN entries ON entries.ns = settled.ns AND entries.seq = settled.seq
		WHERE asks.expires > ? AND asks.ns = ? AND kind = ? ORDER BY settled.seq`, Nanos(open), ns, KindEvent)
}

// A Backlog is what waits, and when the latest snapshot was taken.
type Backlog struct {
	// Asks wait for a person, and Snapshots for the node to take them.
	Asks, Snapshots int
	LatestSnapshot  time.Time
}

// Backlog reads no payload.
func (r Reader) Backlog() (Backlog, error) {
	return one[Backlog](r, `SELECT (SELECT count(*) FROM `+openAsks+`), (SELECT count(*) FROM owed_snapshots),
		coalesce((SELECT time FROM entries WHERE ns = ?2 AND seq = (SELECT max(seq) FROM snapshots WHERE ns = ?2)), 0)`,
		r.nanosNow(), NodeNamespace)
}
