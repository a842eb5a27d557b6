package postgres

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/thymus-network/thymus/internal/base/worker"
	"github.com/thymus-network/thymus/statecore/ledger/internal/engine"
)

const (
	// readersWait is how long Scrub waits for readers in all, and scrubPause how long between two tries.
	readersWait = time.Minute
	scrubPause  = 100 * time.Millisecond

	lockNotAvailable = "55P03"
)

var errBeingRead = errors.New("a long transaction, such as an export, a dump or one on a standby, still uses the old rows")

// Scrub removes from the tables' files every copy of what a person has had erased. A plain VACUUM leaves
// bytes in free space, so each table is rewritten, while writes wait. What retention has erased is left to autovacuum.
func (db *DB) Scrub(ctx context.Context) error {
	var pending engine.Scrubbing
	var tables []string
	var erasures int64
	err := db.View(ctx, func(s *engine.Snapshot) (err error) {
		if pending, err = engine.PendingScrub(s); err != nil || !pending.Asked {
			return err
		}
		if erasures, err = countErasures(s); err != nil {
			return err
		}
		tables, err = db.tables(s)
		return err
	})
	if err != nil || !pending.Asked {
		return err
	}
	deadline := time.Now().Add(readersWait)
	if err := db.outwaitReaders(ctx, deadline); err != nil {
		return err
	}
	for _, table := range tables {
		rewrite := func(*engine.Tx) error { return db.rewrite(table) }
		if err := retry(ctx, time.Now().Add(readersWait), func() error { return db.Between(ctx, rewrite) }); err != nil {
			return err
		}
	}
	return db.Update(ctx, func(tx *engine.Tx) error {
		// An erasure that came meanwhile keeps its mark.
		if now, err := countErasures(tx); err != nil || now != erasures {
			return err
		}
		return tx.AdvanceScrub("")
	})
}

func countErasures(r engine.Reader) (n int64, _ error) {
	_, err := engine.Get(r, `SELECT count(*) FROM entries WHERE kind = 'erasure'`, nil, &n)
	return n, err
}

// outwaitReaders returns once no transaction can see the erased rows, as a rewrite would keep them for it.
func (db *DB) outwaitReaders(ctx context.Context, deadline time.Time) error {
	return db.database.views.until(db.term).lend(ctx, func(s *session) error {
		now, err := s.first(`SELECT pg_snapshot_xmax(pg_current_snapshot())::xid::text`)
		if err != nil {
			return err
		}
		return retry(ctx, deadline, func() error {
			// A standby's reads count too, if it tells the server of them.
			older, err := s.first(`SELECT 1 FROM pg_stat_activity WHERE age(backend_xmin) > age(?1::xid)
					AND (datname = current_database() OR datname IS NULL) AND backend_type IS DISTINCT FROM 'autovacuum worker'
				UNION ALL SELECT 1 FROM pg_replication_slots WHERE age(xmin) > age(?1::xid)`, now[0])
			if older != nil {
				return errBeingRead
			}
			return err
		})
	})
}

// rewrite gives up soon if it cannot have a table to itself, as all who come after it would wait too.
func (db *DB) rewrite(table string) error {
	// For any other role, VACUUM only warns.
	owned, err := db.session.first(`SELECT 1 FROM pg_class WHERE oid = ?::regclass AND pg_has_role(relowner, 'USAGE')`, table)
	if err != nil {
		return err
	}
	if owned == nil {
		return fmt.Errorf("only its owner can rewrite the table %s; make this role the owner of all in %s", table, db.database)
	}
	if err := db.session.script(`SET lock_timeout = '200ms'`); err != nil {
		return err
	}
	err = db.session.script(`VACUUM FULL ` + table)
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == lockNotAvailable {
		err = errBeingRead
	}
	return errors.Join(err, db.session.script(`RESET lock_timeout`))
}

func retry(ctx context.Context, deadline time.Time, try func() error) error {
	for {
		if err := try(); !errors.Is(err, errBeingRead) || time.Now().After(deadline) {
			return err
		}
		if !worker.Sleep(ctx, scrubPause) {
			return ctx.Err()
		}
	}
}
