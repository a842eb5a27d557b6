package sqlite_test

import (
	"context"
	"errors"
	"path/filepath"
	"testing"

	"github.com/thymus-network/thymus/statecore/ledger/internal/engine"
)

// counting yields 1, 2, 3 and so on for ever, and fails at the number that it is given.
const counting = `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i, CASE i WHEN ? THEN json('{') END FROM n`

func TestRowsAhead(t *testing.T) {
	db := open(t, filepath.Join(t.TempDir(), "db"), "SELECT 1")
	const many = 10_000 // several batches
	// count goes through the rows with a query of its own at each, until one ends the loop.
	count := func(ctx context.Context, failAt int, more func(n int) bool) (last int, _ error) {
		err := db.View(ctx, func(s *engine.Snapshot) error {
			var n, echo int
			for err := range engine.RowsAhead(s, counting, []any{failAt}, &n, new(any)) {
				if err == nil {
					_, err = engine.Get(s, `SELECT ?`, []any{n}, &echo)
				}
				if err != nil {
					return err
				}
				last++
				if n != last || echo != n {
					t.Fatalf("row %d is %d, and its own query gave %d", last, n, echo)
				} else if !more(n) {
					break
				}
			}
			// The same statement could not run again if the reading went on.
			_, err := engine.Get(s, counting, []any{0}, &n, new(any))
			return err
		})
		return last, err
	}

	if last, err := count(t.Context(), 0, func(n int) bool { return n < many }); last != many || err != nil {
		t.Errorf("a loop that breaks ended at row %d with %v", last, err)
	}
	if last, err := count(t.Context(), many, func(int) bool { return true }); last != many-1 || err == nil {
		t.Errorf("a query that fails ended at row %d with %v", last, err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	if _, err := count(ctx, 0, func(int) bool { cancel(); return true }); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled read ended with %v", err)
	}
}
