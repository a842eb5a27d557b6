package engine_test

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"testing"

	"pgregory.net/rapid"

	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/internal/testkit/pgtest"
	"github.com/thymus-network/thymus/internal/testkit/property"
	"github.com/thymus-network/thymus/statecore/ledger/internal/engine"
	"github.com/thymus-network/thymus/statecore/ledger/internal/postgres"
	"github.com/thymus-network/thymus/statecore/ledger/internal/sqlite"
)

// Whatever the jobs of one batch queue, read, execute and take back, each sees
// what a table without a queue would show, and the table ends up the same.
func TestTheQueueCannotBeSeen(t *testing.T) {
	const pairs = `CREATE TABLE pairs (key TEXT PRIMARY KEY, value INTEGER)`
	t.Run("SQLite", func(t *testing.T) {
		db := testkit.Must(sqlite.Open(filepath.Join(t.TempDir(), "db"), []string{pairs}, 1, func() {}))
		defer db.Close()
		checkQueue(t, db.DB)
	})
	t.Run("PostgreSQL", func(t *testing.T) {
		noSecret := func(bool) ([]byte, error) { return nil, nil }
		server := testkit.Must(postgres.Connect(t.Context(), pgtest.Start(t).URL("postgres"), noSecret))
		defer server.Close()
		db := testkit.Must(server.Lead(t.Context(), []string{postgres.Definitions(pairs)}, func() {}))
		defer db.Close()
		checkQueue(t, db.DB)
	})
}

func checkQueue(t *testing.T, db *engine.DB) {
	model, entries := map[string]int64{}, int64(0)
	all := func(r engine.Reader) (got map[string]int64, head int64) {
		var key string
		var value int64
		got = map[string]int64{}
		for range engine.Rows(r, `SELECT * FROM pairs`, nil, &key, &value) {
			got[key] = value
		}
		_, _ = engine.Get(r, `SELECT seq FROM heads WHERE seq = (SELECT count(*) FROM entries)`, nil, &head)
		return got, head
	}
	type step struct{ op, key string }
	steps := rapid.Custom(func(t *rapid.T) step {
		ops := []string{"set", "set", "set", "append", "many", "exec", "read", "fail"}
		return step{rapid.SampledFrom(ops).Draw(t, "op"), rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "key")}
	})
	property.Check(t, func(t *rapid.T) {
		var faults []string
		perform := func(tx *engine.Tx, s step) (err error) {
			switch subject := (engine.Subject{ID: s.key}); s.op {
			case "set":
				var old int64
				_, err = engine.Get(engine.About(tx, subject), `SELECT value FROM pairs WHERE key = ?`, []any{s.key}, &old)
				if old != model[s.key] {
					faults = append(faults, fmt.Sprint(s, " read ", old, " in ", model))
				}
				model[s.key]++
				err = errors.Join(err, tx.Later(`DELETE FROM pairs WHERE key = ?`, s.key), tx.Insert("pairs", s.key, model[s.key]))
				tx.Touch(subject)
			case "append", "many":
				for range map[string]int{"append": 1, "many": 37}[s.op] {
					_, err = tx.Append("ns", "test", []byte("x"), []byte("x"))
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
		var batch []func(*engine.Tx) error
		for _, steps := range rapid.SliceOfN(rapid.SliceOfN(steps, 1, 5), 1, 6).Draw(t, "jobs") {
			batch = append(batch, func(tx *engine.Tx) error {
				before, entriesBefore := maps.Clone(model), entries
				for _, s := range steps {
					if err := perform(tx, s); err != nil {
						model, entries = before, entriesBefore
						return err
					}
				}
				return nil
			})
		}
		failures := db.CommitTogether(batch, rapid.IntRange(1, 6).Draw(t, "the job that comes late"))
		_ = db.View(t.Context(), func(s *engine.Snapshot) error {
			if got, head := all(s); !maps.Equal(got, model) || head != entries {
				faults = append(faults, fmt.Sprint("stored ", got, head, " for ", model, entries))
			}
			return nil
		})
		if len(faults) > 0 || errors.Is(failures, engine.ErrNotStored) {
			t.Fatal(faults, failures)
		}
	})
}
