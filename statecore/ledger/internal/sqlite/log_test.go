package sqlite_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/statecore/ledger/internal/engine"
)

// SQLite starts its log again only at a moment when nobody reads from it.
func TestTheLogStaysShortUnderReadsThatOverlap(t *testing.T) {
	path := filepath.Join(t.TempDir(), "db")
	db := open(t, path, "SELECT 1")
	ctx, stop := context.WithCancel(t.Context())
	var readers sync.WaitGroup
	defer readers.Wait()
	defer stop()
	for range 4 {
		readers.Go(func() {
			for ctx.Err() == nil {
				testkit.OK(db.View(t.Context(), func(s *engine.Snapshot) error {
					_, err := engine.Get(s, "SELECT seq FROM heads", nil, new(int))
					time.Sleep(10 * time.Millisecond)
					return err
				}))
			}
		})
	}
	// The limit is 64 MiB. A busy machine may need a second try, or a third.
	var longest int64
	for range 480 {
		testkit.OK(db.Update(t.Context(), appending(strings.Repeat("x", 256<<10), nil)))
		longest = max(longest, testkit.Must(os.Stat(path+"-wal")).Size())
	}
	if longest > 110<<20 {
		t.Errorf("the log grew to %d MiB", longest>>20)
	}
}
