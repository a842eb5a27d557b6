package sqlite

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/thymus-network/thymus/internal/testkit/property"
)

// Whatever the jobs of one batch queue, read, execute and take back, each sees
// what a table without a queue would show, and the table ends up the same.
func TestTheQueueCannotBeSeen(t *testing.T) {
	db, err := Open(filepath.Join(t.TempDir(), "db"), []string{`CREATE TABLE pairs (key TEXT PRIMARY KEY, value INTEGER)`}, func() {})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	model, entries := map[string]int64{}, int64(0)
	all := func(r Reader) (got map[string]int64, head int64) {
		var key string
		var value int64
		got = map[string]int64{}
		for range Rows(r, `SELECT * FROM pairs`, nil, &key, &value) {
			got[key] = value
		}
		_, _ = Get(r, `SELECT seq FROM heads WHERE seq = (SELECT count(*) FROM entries)`, nil, &head)
		return got, head
	}
	type step struct{ op, key string }
	steps := rapid.Custom(func(t *rapid.T) step {
		ops := []string{"set", "set", "set", "append", "many", "exec", "read", "fail"}
		return step{rapid.SampledFrom(ops).Draw(t, "op"), rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "key")}
	})
	property.Check(t, func(t *rapid.T) {
		var faults []string
		perform := func(tx *Tx, s step) (err error) {
			switch subject := (Subject{ID: s.key}); s.op {
			case "set":
				var old int64
				_, err = Get(About(tx, subject), `SELECT value FROM pairs WHERE key = ?`, []any{s.key}, &old)
				if old != model[s.key] {
					faults = append(faults, fmt.Sprint(s, " read ", old, " in ", model))
				}
				model[s.key]++
				err = errors.Join(err, tx.Delete(`DELETE FROM pairs WHERE key = ?`, s.key), tx.Insert("pairs", s.key, model[s.key]))
				tx.Touch(subject)
			case "append", "many":
				for range map[string]int{"append": 1, "many": 37}[s.op] {
					_, err = tx.Append("ns", "test", []byte("x"))
					entries++
				}
			case "exec":
				delete(model, s.key)
				err = tx.Exec(`DELETE FROM pairs WHERE key = ?`, s.key)
			case "read":
				if got, head := all(tx); !maps.Equal(got, model) || head != entries {
					faults = append(faults, fmt.Sprint("read ", got, head, " in ", model, entries))
				}
			case "fail":
				return errors.ErrUnsupported
			}
			return err
		}
		var batch []*job
		for _, steps := range rapid.SliceOfN(rapid.SliceOfN(steps, 1, 5), 1, 6).Draw(t, "jobs") {
			batch = append(batch, &job{done: make(chan struct{}), write: func(tx *Tx) error {
				before, entriesBefore := maps.Clone(model), entries
				for _, s := range steps {
					if err := perform(tx, s); err != nil {
						model, entries = before, entriesBefore
						return err
					}
				}
				return nil
			}})
		}
		late, taken := rapid.IntRange(1, 6).Draw(t, "the job that comes late"), 0
		next := func() *job {
			taken++
			if taken == len(batch) {
				return nil
			}
			if taken == late {
				_ = db.writer.tx.flushAll()
			}
			return batch[taken]
		}
		_ = db.between(t.Context(), func(*Tx) error { db.writer.commit(batch[0], next); return nil })
		_ = db.View(t.Context(), func(s *Snapshot) error {
			if got, head := all(s); !maps.Equal(got, model) || head != entries {
				faults = append(faults, fmt.Sprint("stored ", got, head, " for ", model, entries))
			}
			return nil
		})
		if len(faults) > 0 || slices.ContainsFunc(batch, func(j *job) bool { return errors.Is(j.err, ErrNotStored) }) {
			t.Fatal(faults, batch[0].err)
		}
	})
}
