package sqlite_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/statecore/ledger/internal/engine"
	"github.com/thymus-network/thymus/statecore/ledger/internal/sqlite"
)

// crashed returns a copy of an open ledger's files, with its log cut short by some bytes.
func crashed(t *testing.T, path string, torn int) string {
	to := filepath.Join(t.TempDir(), "db")
	log := testkit.Must(os.ReadFile(path + "-wal"))
	testkit.OK(os.WriteFile(to, testkit.Must(os.ReadFile(path)), 0o600))
	testkit.OK(os.WriteFile(to+"-wal", log[:len(log)-torn], 0o600))
	return to
}

func TestATornLogTailLosesNoLaterWrite(t *testing.T) {
	path := filepath.Join(t.TempDir(), "db")
	db := open(t, path, "SELECT 1")
	for _, payload := range []string{"a", "b", "torn"} {
		testkit.OK(db.Update(t.Context(), appending(payload, nil)))
	}
	for _, torn := range []int{1, 100, 5000} {
		second := crashed(t, path, torn)
		testkit.OK(open(t, second, "SELECT 1").Update(t.Context(), appending("later", nil)))
		third := open(t, crashed(t, second, 0), "SELECT 1")
		testkit.Equal(t, "all but the torn write, after a second crash",
			number(t, third, "SELECT group_concat(seq || payload) = '1a,2b,3later' FROM entries"), 1)
	}
}

func TestScrubOutlastsAReaderAndACrash(t *testing.T) {
	path := filepath.Join(t.TempDir(), "db")
	db := open(t, path, "SELECT 1")
	holds := func(path string) bool {
		return bytes.Contains(append(testkit.Must(os.ReadFile(path)), testkit.Must(os.ReadFile(path+"-wal"))...), []byte("hunter2"))
	}
	testkit.OK(db.Update(t.Context(), appending("hunter2", nil)))
	var restarted string
	testkit.OK(db.View(t.Context(), func(s *engine.Snapshot) error {
		testkit.Must(engine.Get(s, "SELECT count(*) FROM entries", nil, new(int)))
		testkit.OK(db.Update(t.Context(), func(tx *engine.Tx) error {
			return errors.Join(tx.Exec(`UPDATE entries SET payload = NULL`), tx.NoteErasure(true))
		}))
		restarted = crashed(t, path, 0)
		ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
		defer cancel()
		if err := db.Scrub(ctx); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("beside a reader of the old pages, got %v", err)
		}
		return nil
	}))
	for path, db := range map[string]*sqlite.DB{path: db, restarted: open(t, restarted, "SELECT 1")} {
		testkit.Equal(t, "there before", holds(path), true)
		testkit.OK(db.Scrub(t.Context()))
		testkit.Equal(t, "there after", holds(path), false)
	}
}
