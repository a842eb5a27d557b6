package ledger

import "time"

// These say how far the work behind the ledger has come: shadow rules, and monitors.
// They are in no entry. While any rule is in shadow, shadow_cursors has a row for [NodeNamespace].

// SetShadowing makes shadow rules start from now, not from the beginning, or forgets where they were.
func (w Writer) SetShadowing(on bool) error {
	if !on {
		return w.tx.Exec(`DELETE FROM shadow_cursors`)
	}
	return w.tx.Exec(`INSERT INTO shadow_cursors SELECT ns, seq FROM heads
		WHERE NOT EXISTS (SELECT 1 FROM shadow_cursors WHERE ns = ?)`, NodeNamespace)
}

func (r Reader) Shadowing() (bool, error) {
	return one[bool](r, `SELECT 1 FROM shadow_cursors WHERE ns = ?`, NodeNamespace)
}

// A ShadowCursor is how far shadow rules have read a namespace.
type ShadowCursor struct {
	Namespace  string
	Done, Head int64
	// Others is set if more namespaces have entries to read.
	Others bool
}

// FurthestBehind returns the cursor that has the most to read.
func (r Reader) FurthestBehind() (ShadowCursor, error) {
	return one[ShadowCursor](r, `SELECT ns, done, head, count(*) OVER () > 1
		FROM (SELECT ns, coalesce(c.seq, 0) AS done, heads.seq AS head FROM heads LEFT JOIN shadow_cursors AS c USING (ns)) AS places
		WHERE head > done AND ns != ? ORDER BY head - done DESC, ns LIMIT 1`, NodeNamespace)
}

// SaveShadowCursor does nothing if no rule is in shadow any more.
func (w Writer) SaveShadowCursor(c ShadowCursor) error {
	return w.tx.Exec(`INSERT INTO shadow_cursors SELECT ?1, ?2 WHERE EXISTS (SELECT 1 FROM shadow_cursors WHERE ns = ?3)
		ON CONFLICT (ns) DO UPDATE SET seq = ?2`, c.Namespace, c.Done, NodeNamespace)
}

// A Bookmark is a monitor's place, as positions of entries.
type Bookmark struct {
	Monitor           string
	Read, InstalledAt int64
	CaughtUp          bool // it has reached the head once
}

func (r Reader) Bookmarks() ([]Bookmark, error) {
	return all[Bookmark](r, `SELECT id, read, installed, caught_up FROM monitors ORDER BY id`)
}

func (w Writer) SaveBookmark(b Bookmark) error {
	return w.tx.Exec(`INSERT INTO monitors VALUES (?1, ?2, ?3, ?4)
		ON CONFLICT (id) DO UPDATE SET read = ?2, installed = ?3, caught_up = ?4`, b.Monitor, b.Read, b.InstalledAt, b.CaughtUp)
}

// RemoveMonitor deletes its bookmark and its states.
func (w Writer) RemoveMonitor(id string) error {
	if err := w.tx.Exec(`DELETE FROM monitors WHERE id = ?`, id); err != nil {
		return err
	}
	return w.tx.Exec(`DELETE FROM monitor_states WHERE monitor = ?`, id)
}

func (r Reader) MonitorState(id string, key []byte) ([]byte, error) {
	return one[[]byte](r, `SELECT state FROM monitor_states WHERE monitor = ? AND key = ?`, id, key)
}

func (r Reader) MonitorBytes(id string) (int, error) {
	return one[int](r, `SELECT coalesce(sum(length(state)), 0) FROM monitor_states WHERE monitor = ?`, id)
}

// OverdueTraces returns the keys of up to limit of its states whose deadline is before a time.
func (r Reader) OverdueTraces(id string, now time.Time, limit int) ([][]byte, error) {
	return all[[]byte](r, `SELECT key FROM monitor_states WHERE monitor = ? AND due < ? ORDER BY due, key LIMIT ?`, id, Nanos(now), limit)
}

// SaveMonitorState stores a state with its deadline, if it has one. A nil state is deleted.
func (w Writer) SaveMonitorState(id string, key, state []byte, due time.Time) error {
	if state == nil {
		return w.tx.Exec(`DELETE FROM monitor_states WHERE monitor = ? AND key = ?`, id, key)
	}
	return w.tx.Exec(`INSERT INTO monitor_states VALUES (?1, ?2, ?3, CASE WHEN ?4 = 0 THEN ?5 END)
		ON CONFLICT (monitor, key) DO UPDATE SET state = ?3, due = excluded.due`, id, key, state, due.IsZero(), Nanos(due))
}
