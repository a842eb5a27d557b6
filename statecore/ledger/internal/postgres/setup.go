package postgres

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strconv"

	"github.com/jackc/pgx/v5"

	"github.com/thymus-network/thymus/statecore/ledger/internal/engine"
)

// tables are the engine's, and one for the files that SQLite has beside it.
const tables = `
CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE heads (ns TEXT PRIMARY KEY, seq INTEGER NOT NULL, hash BLOB NOT NULL);
CREATE TABLE entries (
	ns TEXT NOT NULL, seq INTEGER NOT NULL, prev BLOB, kind TEXT NOT NULL, time INTEGER NOT NULL,
	salt BLOB, commitment BLOB NOT NULL, hash BLOB NOT NULL, payload TEXT,
	rowid INTEGER NOT NULL UNIQUE, PRIMARY KEY (ns, seq)
);
CREATE TABLE files (name TEXT PRIMARY KEY, sealed BLOB NOT NULL);
ALTER TABLE files ALTER sealed SET STORAGE EXTERNAL;`

// takeNoSamples keeps agents' text out of the planner's statistics, where it would outlast an erasure.
const takeNoSamples = `DO $$ DECLARE c record; BEGIN
	FOR c IN SELECT table_name, column_name FROM information_schema.columns
		WHERE table_schema = current_schema AND data_type IN ('text', 'bytea') AND column_name NOT IN ('ns', 'kind', 'op')
	LOOP
		EXECUTE format('ALTER TABLE %I ALTER %I SET STATISTICS 0', c.table_name, c.column_name);
	END LOOP;
END $$`

// The keys of meta that only this back end has.
const (
	formatKey = "format"
	// secretKey has the fingerprint of the processes' secret, unless the place is vacated.
	secretKey = "secret"
	// writerKey has what the writer has announced, after the id of its session.
	writerKey = "writer"
	// vacatedKey is there once the ledger has been moved away.
	vacatedKey = "vacated"
)

// ErrOtherSecret is the error of a process that lacks the secret that the ledger was started with.
var ErrOtherSecret = errors.New("the ledger there was started with other keys")

func (d *Database) setUp(ctx context.Context, secret Secret) error {
	s, err := d.newSession(ctx)
	if err != nil {
		return err
	}
	defer s.close()
	exists, err := d.hasLedger(s)
	if err == nil && !exists {
		// Of several processes that start at once, one makes it. The lock goes with the session.
		if _, err = d.lock(s, "pg_advisory_lock", setUpLock); err == nil {
			exists, err = d.hasLedger(s)
		}
	}
	if err != nil {
		return err
	}
	held, err := secret(!exists)
	if err != nil {
		return err
	}
	d.sealer = newSealer(held)
	if !exists {
		return d.create(s)
	}
	row, err := s.first(`SELECT value FROM meta WHERE key = ?`, secretKey)
	if err == nil && row != nil && row[0] != d.sealer.fingerprint {
		return ErrOtherSecret
	}
	return err
}

func (d *Database) hasLedger(s *session) (bool, error) {
	row, err := s.first(`SELECT count(*), count(*) FILTER (WHERE tablename IN ('meta', 'heads', 'entries', 'files'))
		FROM pg_tables WHERE schemaname = ?`, d.schema)
	switch {
	case err != nil || row[0] == int64(0):
		return false, err
	case row[1] != int64(4):
		return false, fmt.Errorf("%s has tables that are not a Thymus ledger; name an empty schema by search_path in the URL", d)
	}
	return true, nil
}

func (d *Database) create(s *session) error {
	script := `BEGIN;`
	// Even with IF NOT EXISTS, that takes a privilege which the owner of a ready schema may lack.
	if row, err := s.first(`SELECT 1 FROM pg_namespace WHERE nspname = ?`, d.schema); err != nil {
		return err
	} else if row == nil {
		script += `CREATE SCHEMA ` + pgx.Identifier{d.schema}.Sanitize() + `;`
	}
	if err := s.script(script + functions + Definitions(tables)); err != nil {
		return fmt.Errorf("making %s: %w", d, err)
	}
	err := s.Exec(`INSERT INTO meta VALUES ('ledger_id', ?), (?, '0'), (?, ?)`, rand.Text(), formatKey, secretKey, d.sealer.fingerprint)
	if err != nil {
		return err
	}
	return s.Commit()
}

func formatOf(r engine.Reader) (int, error) {
	text, err := engine.Meta(r, formatKey)
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(text)
}

// migrate runs under the writer's lock, and in one transaction. So a process of another release sees the old schema or the new.
func (db *DB) migrate(tx *engine.Tx, migrations []string) error {
	format, err := formatOf(tx)
	if err != nil {
		return err
	}
	if err := engine.CheckFormat(format, len(migrations)); err != nil {
		return err
	}
	for _, step := range migrations[format:] {
		if err := db.session.script(step + ";" + takeNoSamples); err != nil {
			return err
		}
	}
	if format < len(migrations) {
		if err := tx.SetMeta(formatKey, strconv.Itoa(len(migrations))); err != nil {
			return err
		}
	}
	return db.ReadID(tx)
}
