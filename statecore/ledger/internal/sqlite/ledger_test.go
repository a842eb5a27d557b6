package sqlite_test

import (
	"errors"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/statecore/ledger/internal/engine"
	"github.com/thymus-network/thymus/statecore/ledger/internal/sqlite"
)

func open(t *testing.T, path string, migrations ...string) *sqlite.DB {
	db := testkit.Must(sqlite.Open(path, migrations, len(migrations), func() {}))
	t.Cleanup(func() { testkit.OK(db.Close()) })
	return db
}

func number(t *testing.T, db *sqlite.DB, query string) (n int) {
	testkit.OK(db.View(t.Context(), func(s *engine.Snapshot) error {
		_, err := engine.Get(s, query, nil, &n)
		return err
	}))
	return n
}

func appending(payload string, then error) func(*engine.Tx) error {
	return func(tx *engine.Tx) error {
		_, err := tx.Append("ns", "test", []byte(payload), []byte(payload))
		return errors.Join(err, then)
	}
}

func TestAFailedWriteTakesNoOtherWithIt(t *testing.T) {
	db := open(t, filepath.Join(t.TempDir(), "db"), "SELECT 1")
	var writers sync.WaitGroup
	for i := range 300 {
		writers.Go(func() {
			refusal := []error{nil, nil, errors.New("no")}[i%3]
			if err := db.Update(t.Context(), appending("x", refusal)); (err == nil) != (refusal == nil) {
				t.Errorf("write %d gave %v", i, err)
			}
		})
	}
	writers.Wait()
	testkit.Equal(t, "entries, and the last one's number",
		[]int{number(t, db, "SELECT count(*) FROM entries"), number(t, db, "SELECT seq FROM heads")}, "[200 200]")
}

func TestWritesShareSyncsOnOneProcessor(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	db := open(t, filepath.Join(t.TempDir(), "db"), "SELECT 1")
	const rounds, writes = 20, 8
	before := db.Batches()
	for range rounds {
		var writers sync.WaitGroup
		for range writes {
			writers.Go(func() { testkit.OK(db.Update(t.Context(), appending("x", nil))) })
		}
		writers.Wait()
	}
	if syncs := db.Batches() - before; syncs >= 2*rounds {
		t.Errorf("%d rounds of %d writes at once took %d syncs", rounds, writes, syncs)
	}
}

func TestAFullDiskIsNeverAcknowledged(t *testing.T) {
	db := open(t, filepath.Join(t.TempDir(), "db"), "SELECT 1")
	limit := func(pages string) {
		testkit.OK(db.Update(t.Context(), func(tx *engine.Tx) error { return tx.Exec("PRAGMA max_page_count = " + pages) }))
	}
	large := appending(strings.Repeat("x", 1<<20), nil)
	limit("50")
	if err := db.Update(t.Context(), large); !errors.Is(err, engine.ErrNotStored) {
		t.Errorf("with no room, got %v", err)
	}
	limit("5000")
	testkit.OK(db.Update(t.Context(), large))
	testkit.Equal(t, "the entry's number once there is room", number(t, db, "SELECT max(seq) FROM entries"), 1)
}

func TestWritesAreSyncedInFull(t *testing.T) {
	var mode int
	testkit.OK(open(t, filepath.Join(t.TempDir(), "db"), "SELECT 1").Update(t.Context(), func(tx *engine.Tx) error {
		_, err := engine.Get(tx, "PRAGMA synchronous", nil, &mode)
		return err
	}))
	testkit.Equal(t, "synchronous", mode, 2)
}

func TestMigrationsRunOnceAndAllOrNone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "db")
	steps := []string{"CREATE TABLE t (n)", "INSERT INTO t VALUES (1)"}
	first := open(t, path, steps[0])
	testkit.OK(first.Close())
	if err := first.Update(t.Context(), appending("x", nil)); !errors.Is(err, engine.ErrNotStored) {
		t.Errorf("after Close, got %v", err)
	}
	_, err := sqlite.Open(path, append(steps, "NOT SQL"), 3, func() {})
	testkit.WantError(t, err, "syntax error")
	for range 2 {
		db := open(t, path, steps...)
		testkit.Equal(t, "rows and id", []any{number(t, db, "SELECT count(*) FROM t"), db.ID}, []any{1, first.ID})
		testkit.OK(db.Close())
	}
}
