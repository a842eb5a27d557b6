package engine

// Meta returns one of the ledger's notes to itself, which are in no entry, or "".
func Meta(r Reader, key string) (value string, _ error) {
	_, err := Get(r, `SELECT value FROM meta WHERE key = ?`, []any{key}, &value)
	return value, err
}

func (tx *Tx) SetMeta(key, value string) error {
	return tx.Exec(`INSERT INTO meta VALUES (?1, ?2) ON CONFLICT (key) DO UPDATE SET value = ?2`, key, value)
}

// A Scrubbing is what is left to do of an erasure. It is noted with the erasure, so that a crash cannot lose it.
type Scrubbing struct {
	// Stage is the back end's own. It starts as [Rewrite], and is empty if there is nothing to do.
	Stage string
	// Asked is set if a person has asked for any of it, and not retention alone.
	Asked bool
}

// Rewrite says that the database's files still hold copies of what was erased.
const Rewrite = "rewrite"

// NoteErasure says that payloads have been dropped.
func (tx *Tx) NoteErasure(asked bool) error {
	if asked {
		if err := tx.SetMeta("scrub_asked", "yes"); err != nil {
			return err
		}
	}
	return tx.SetMeta("scrub", Rewrite)
}

func PendingScrub(r Reader) (s Scrubbing, err error) {
	if s.Stage, err = Meta(r, "scrub"); err != nil || s.Stage == "" {
		return s, err
	}
	asked, err := Meta(r, "scrub_asked")
	s.Asked = asked != ""
	return s, err
}

// AdvanceScrub notes the stage that comes next, or with none that all is done.
func (tx *Tx) AdvanceScrub(next string) error {
	if next != "" {
		return tx.SetMeta("scrub", next)
	}
	return tx.Exec(`DELETE FROM meta WHERE key IN ('scrub', 'scrub_asked')`)
}
