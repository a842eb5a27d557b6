package ledger

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/thymus-network/thymus/statecore/chain"
)

// MaxReason is the longest reason that an operator may give, in characters.
const MaxReason = 280

// An Erasure is the payload that accounts for others which are gone.
type Erasure struct {
	Reason  string      `json:"reason"`
	Erased  chain.Spans `json:"erased"`
	Objects int64       `json:"objects,omitempty"`
}

func (*Erasure) Rows(int64) []Row { return nil }

// listed selects the entries of a [list] that is a query's second argument.
const listed = `(SELECT CAST(value AS BIGINT) FROM json_each(?2))`

// Erase drops the payloads, salts and rows of some entries. Copies stay in the files until DB.Scrub.
// asked says that a person has asked for it, and not retention.
func (w Writer) Erase(ns string, seqs []int64, asked bool) error {
	erased := list(seqs)
	for table := range derivedColumns {
		if err := w.tx.Exec(`DELETE FROM `+string(table)+` WHERE ns = ?1 AND seq IN `+listed, ns, erased); err != nil {
			return err
		}
	}
	if err := w.tx.Exec(`UPDATE entries SET payload = NULL, salt = NULL WHERE ns = ?1 AND seq IN `+listed, ns, erased); err != nil {
		return err
	}
	return w.tx.NoteErasure(asked)
}

const erasures = `entries INDEXED BY erasures WHERE kind = 'erasure' `

// CountErasures counts those of all namespaces. It only grows, so it tells whoever
// keeps a copy whether there has been another.
func (r Reader) CountErasures() (int64, error) {
	return one[int64](r, `SELECT count(*) FROM `+erasures)
}

func (r Reader) LastErasure(ns string) (int64, error) {
	return one[int64](r, `SELECT seq FROM `+erasures+`AND ns = ? ORDER BY seq DESC LIMIT 1`, ns)
}

// LastErasureOfObjects returns the latest erasure that took an object away.
func (r Reader) LastErasureOfObjects(ns string) (int64, error) {
	return one[int64](r, `SELECT seq FROM `+erasures+`AND ns = ? AND payload ->> '$.objects' IS NOT NULL ORDER BY seq DESC LIMIT 1`, ns)
}

func (r Reader) IsErased(ns string, seq int64) (bool, error) {
	return one[bool](r, `SELECT 1 FROM entries WHERE ns = ? AND seq = ? AND salt IS NULL`, ns, seq)
}

// ErasedSpans returns, in order, what a namespace's erasures name.
func (r Reader) ErasedSpans(ns string) (spans chain.Spans, _ error) {
	seqs, err := all[int64](r, `SELECT seq FROM `+erasures+`AND ns = ?`, ns)
	if err != nil {
		return nil, err
	}
	for _, seq := range seqs {
		var p Erasure
		if _, err := r.Load(ns, seq, &p); err != nil {
			return nil, err
		}
		spans = append(spans, p.Erased...)
	}
	slices.SortFunc(spans, func(a, b chain.Span) int { return cmp.Compare(a[0], b[0]) })
	return spans, nil
}

// recordsInForce are the node's settings and decisions as they stand. The note of
// an import only keeps a run from coming in twice, and may go with the run, as may
// all other notes on a run.
const recordsInForce = `SELECT max(seq) AS seq FROM records WHERE ns = ?1 AND kind != '` + ImportTable + `' AND NOT ` + isAboutRun + `
	GROUP BY kind, key` + stands

const isAboutRun = `substr(records.kind, 1, length('` + AboutRun + `')) = '` + AboutRun + `'`

// An Unerased entry has its payload, and may have a reason to keep it.
type Unerased struct {
	Seq                int64
	IsErasure, InForce bool
}

// Unerased returns those among some entries, in order.
func (r Reader) Unerased(ns string, seqs []int64) ([]Unerased, error) {
	return all[Unerased](r, `SELECT seq, kind = 'erasure', held.seq IS NOT NULL
		FROM entries LEFT JOIN (`+recordsInForce+`) AS held USING (seq)
		WHERE ns = ?1 AND seq IN `+listed+` AND salt IS NOT NULL ORDER BY seq`, ns, list(seqs))
}

var entangled = strings.Join([]string{
	earlierThanLatest("versions", "id", "op != 'idle'"),
	earlierThanLatest("versions", "id, type", "TRUE"), // as rules know an object
	earlierThanLatest("leases", "key", "TRUE"),
	earlierThanLatest("handovers", "agent, holder", "TRUE"),
	earlierThanLatest("records", "kind, key", "TRUE"),
	// A question or a permit would be open again without what settled it.
	`SELECT target FROM settled WHERE ns = ?1 AND seq IN ` + listed,
	`SELECT seq FROM hits WHERE ns = ?1 AND event != seq AND event IN ` + listed,
	// A claim must not outlive what could refute it: it goes with any of its
	// follow-ups, and takes them and its dependents along.
	`SELECT claim FROM sequels WHERE ns = ?1 AND seq IN ` + listed,
	`SELECT seq FROM sequels WHERE ns = ?1 AND claim IN ` + listed,
	`SELECT seq FROM priors WHERE ns = ?1 AND prior IN ` + listed,
}, " UNION ")

func earlierThanLatest(table, key, counts string) string {
	return fmt.Sprintf(`SELECT seq FROM (
			SELECT %[2]s, max(seq) AS latest FROM %[1]s WHERE ns = ?1 AND %[3]s GROUP BY %[2]s HAVING max(seq) IN %[4]s
		) AS gone CROSS JOIN %[1]s USING (%[2]s) WHERE ns = ?1 AND seq < latest`, table, key, counts, listed)
}

// Entangled returns the entries that must go with some others, or else an older state would come back.
func (r Reader) Entangled(ns string, seqs []int64) ([]int64, error) {
	return all[int64](r, `SELECT seq FROM entries WHERE ns = ?1 AND salt IS NOT NULL AND seq IN (`+entangled+`)`, ns, list(seqs))
}

// CountCurrent counts the objects whose current version is among some entries.
func (r Reader) CountCurrent(ns string, seqs []int64) (int64, error) {
	return one[int64](r, `SELECT count(*) FROM current WHERE ns = ?1 AND seq IN `+listed, ns, list(seqs))
}

type LastWrite struct {
	ID   string
	Time time.Time
}

// LastWrites returns those of the objects whose last version is among some entries.
func (r Reader) LastWrites(ns string, seqs []int64) ([]LastWrite, error) {
	return all[LastWrite](r, `SELECT id, max(at) FROM versions WHERE ns = ?1 AND op != 'idle' GROUP BY id HAVING max(seq) IN `+listed+`
		ORDER BY id`, ns, list(seqs))
}

// HasBackdatedVersion reports whether any version is dated more than a minute from its entry.
func (r Reader) HasBackdatedVersion(ns string) (bool, error) {
	return one[bool](r, `SELECT 1 FROM versions CROSS JOIN entries USING (ns, seq)
		WHERE ns = ?1 AND at NOT BETWEEN time - ?2 AND time + ?2 LIMIT 1`, ns, time.Minute)
}

// EntriesOfObject returns an object's writes, and the claims that are about it, cite it or predict something of it.
// Refused and imported writes are no versions, but have the same content.
func (r Reader) EntriesOfObject(ns, id string) ([]int64, error) {
	seqs, err := all[int64](r, `SELECT seq FROM events CROSS JOIN entries USING (ns, seq)
		WHERE ns = ? AND op IN ('put', 'delete') AND payload ->> '$.event.id' = ?`, ns, id)
	if err != nil {
		return nil, err
	}
	type row struct {
		Seq     int64
		IsAbout bool
		Payload []byte
	}
	for c, err := range each[row](r, `SELECT seq, ? IN (subject, object), payload FROM claims CROSS JOIN entries USING (ns, seq)
		WHERE ns = ?`, id, ns) {
		var p claimMentions
		if err == nil {
			err = Decode(&chain.Entry{Namespace: ns, Seq: c.Seq, Payload: c.Payload}, &p)
		}
		if err != nil {
			return nil, err
		}
		if c.IsAbout || p.has(ns, id) {
			seqs = append(seqs, c.Seq)
		}
	}
	return seqs, nil
}

// claimMentions is as much of a claim's payload as names objects.
type claimMentions struct {
	Claim struct{ Premises, Consequences []mention } `json:"claim"`
}

type mention struct {
	Namespace string `json:"ns"`
	ID        string `json:"object_id"`
}

func (p claimMentions) has(ns, id string) bool {
	return slices.Contains(p.Claim.Premises, mention{ns, id}) ||
		slices.ContainsFunc(p.Claim.Consequences, func(m mention) bool { return m.ID == id })
}

// EntriesOfRun returns a run's events, marks, hits and permits.
func (r Reader) EntriesOfRun(ns, run string) ([]int64, error) {
	return all[int64](r, `SELECT seq FROM events WHERE ns = ?1 AND run = ?2
		UNION SELECT seq FROM outcomes WHERE ns = ?1 AND run = ?2
		UNION SELECT seq FROM hits WHERE ns = ?1 AND run = ?2
		UNION SELECT seq FROM entries WHERE ns = ?1 AND kind = 'permit' AND payload ->> '$.call.run' = ?2`, ns, run)
}

// EntriesMatching returns those whose payload matches, in one namespace or in all if ns is empty.
func (r Reader) EntriesMatching(ns string, matches func(payload []byte) bool) (found []Ref, _ error) {
	type row struct {
		Ref
		Payload []byte
	}
	for e, err := range each[row](r, `SELECT ns, seq, payload FROM entries WHERE ?1 IN ('', ns)`, ns) {
		if err != nil {
			return nil, err
		}
		if matches(e.Payload) {
			found = append(found, e.Ref)
		}
	}
	return found, nil
}

// NotesOnRun returns the entries of [NodeNamespace] that are about a run.
func (r Reader) NotesOnRun(ns, run string) ([]int64, error) {
	return all[int64](r, `SELECT seq FROM records CROSS JOIN entries USING (ns, seq)
		WHERE records.kind = ?1 AND substr(key, 1, length(?2)) = ?2 AND payload ->> '$.value.run' = ?3
		UNION SELECT seq FROM records CROSS JOIN entries USING (ns, seq)
		WHERE `+isAboutRun+` AND (payload ->> '$.value.ns') || '/' = ?2 AND payload ->> '$.value.run' = ?3`,
		ImportTable, ns+"/", run)
}

// PastRetention returns the entries from before oldest, apart from those to keep and those that are
// in force at now. An idempotency key is in force if it was used after keysSince.
func (r Reader) PastRetention(ns string, oldest, now, keysSince time.Time, keep []int64) ([]int64, error) {
	return all[int64](r, `SELECT seq FROM entries WHERE ns = ?1 AND time < ?3 AND kind != 'erasure' AND salt IS NOT NULL
		EXCEPT SELECT seq FROM current WHERE ns = ?1 AND expires >= ?4
		EXCEPT SELECT max(seq) FROM leases WHERE ns = ?1 GROUP BY key HAVING max(seq) = max(seq) FILTER (WHERE expires > ?4)
		EXCEPT SELECT max(seq) FROM handovers WHERE ns = ?1 GROUP BY agent, holder
		EXCEPT SELECT seq FROM asks WHERE ns = ?1 AND expires > ?4
		EXCEPT `+recordsInForce+`
		EXCEPT SELECT * FROM `+listed+` AS kept
		EXCEPT SELECT seq FROM idempotency CROSS JOIN entries USING (ns, seq) WHERE ns = ?1 AND time > ?5
		ORDER BY 1`,
		ns, list(keep), Nanos(oldest), Nanos(now), Nanos(keysSince))
}
