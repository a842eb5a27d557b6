// Package ledger keeps hash chains in SQLite: one writer, group commit, and a
// write acknowledged only once it is durable.
package ledger

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	_ "modernc.org/sqlite" // registers the driver
)

// applicationID marks the file as ours: "THYM".
const applicationID = 0x5448594d

// busyWait is how long a connection waits for a lock that another holds.
const busyWait = 10 * time.Second

// How many reading connections are kept open, and how many statements on each.
const (
	idleReaders   = 8
	maxStatements = 256
)

const schema = `
CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE heads (ns TEXT PRIMARY KEY, seq INTEGER NOT NULL, hash BLOB NOT NULL) WITHOUT ROWID;
CREATE TABLE entries (
	ns TEXT NOT NULL, seq INTEGER NOT NULL, prev BLOB, kind TEXT NOT NULL, time INTEGER NOT NULL,
	salt BLOB, commitment BLOB NOT NULL, hash BLOB NOT NULL, payload TEXT,
	UNIQUE (ns, seq)
);`

// A DB is an open ledger. It is safe for concurrent use.
type DB struct {
	ID string

	readers *sql.DB
	// statements are prepared once on each reader, as that costs more than most queries.
	statements *lru.Cache[string, *sql.Stmt]
	writer     *writer
	observer   atomic.Pointer[func(Batch)]

	mu      sync.Mutex
	changed map[string]chan struct{} // by namespace, while someone waits
}

// Open opens or creates the file. migrations[i] takes the caller's tables from
// format i to i+1. Forget is called, on the writer's goroutine, whenever writes
// are rolled back: whatever was remembered of them must be dropped.
func Open(path string, migrations []string, forget func()) (*DB, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		err = create(path, migrations)
	} else if err == nil && info.Size() == 0 {
		err = fmt.Errorf("%s is empty; restore a backup, or remove it to start a new history", path)
	}
	if err != nil {
		return nil, err
	}
	return open(path, migrations, forget)
}

// create makes the file appear whole, so that an empty one is always damage.
func create(path string, migrations []string) error {
	// SQLite would make the file readable by all, and copies its mode to the WAL.
	f, err := os.CreateTemp(filepath.Dir(path), ".new-ledger-*")
	if err != nil {
		return err
	}
	f.Close()
	defer os.Remove(f.Name())
	db, err := open(f.Name(), migrations, func() {})
	if err == nil {
		err = db.Close()
	}
	if err != nil {
		return err
	}
	return os.Rename(f.Name(), path)
}

func open(path string, migrations []string, forget func()) (_ *DB, err error) {
	db := &DB{changed: map[string]chan struct{}{}}
	// One that is dropped while a snapshot uses it is closed when that ends.
	db.statements, _ = lru.NewWithEvict(maxStatements, func(_ string, stmt *sql.Stmt) { stmt.Close() })
	if db.writer, err = newWriter(db, path, forget); err != nil {
		return nil, fmt.Errorf("opening %s: %w", path, err)
	}
	if db.readers, err = connect(path, "query_only(1)"); err == nil {
		db.readers.SetMaxIdleConns(idleReaders)
		err = db.Update(context.Background(), func(tx *Tx) error { return db.migrate(tx, migrations) })
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("opening %s: %w", path, err), db.Close())
	}
	return db, nil
}

func connect(path string, pragmas ...string) (*sql.DB, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	name := url.URL{
		Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"),
		RawQuery: url.Values{"_pragma": append(pragmas, fmt.Sprintf("busy_timeout(%d)", busyWait.Milliseconds()))}.Encode(),
	}
	return sql.Open("sqlite", name.String())
}

func (db *DB) migrate(tx *Tx, migrations []string) error {
	var application, format, tables int
	if _, err := Get(tx, `SELECT * FROM pragma_application_id, pragma_user_version, (SELECT count(*) FROM sqlite_schema)`,
		nil, &application, &format, &tables); err != nil {
		return err
	}
	var steps []string
	switch {
	case tables == 0:
		steps = append(steps, schema, fmt.Sprintf(`PRAGMA application_id = %d; INSERT INTO meta VALUES ('ledger_id', '%s')`, applicationID, rand.Text()))
		format = 0
	case application != applicationID || format < 1:
		return errors.New("it is not a Thymus ledger")
	case format > len(migrations):
		return fmt.Errorf("it has format %d and this release reads up to %d; upgrade thymus", format, len(migrations))
	}
	for ; format < len(migrations); format++ {
		steps = append(steps, migrations[format], fmt.Sprintf(`PRAGMA user_version = %d`, format+1))
	}
	for _, step := range steps {
		if _, err := tx.conn.ExecContext(context.Background(), step); err != nil {
			return err
		}
	}
	_, err := Get(tx, `SELECT value FROM meta WHERE key = 'ledger_id'`, nil, &db.ID)
	return err
}

// Close finishes the writes under way and refuses later ones.
func (db *DB) Close() error {
	var err error
	if db.readers != nil {
		err = db.readers.Close()
	}
	return errors.Join(err, db.writer.close())
}

// Changed returns a channel that is closed when the next entry of a namespace,
// or of any if ns is empty, is durable.
func (db *DB) Changed(ns string) <-chan struct{} {
	db.mu.Lock()
	defer db.mu.Unlock()
	if db.changed[ns] == nil {
		db.changed[ns] = make(chan struct{})
	}
	return db.changed[ns]
}

func (db *DB) announce(namespaces map[string]bool) {
	db.mu.Lock()
	defer db.mu.Unlock()
	for ns := range namespaces {
		if waiting := db.changed[ns]; waiting != nil {
			close(waiting)
			delete(db.changed, ns)
		}
	}
}

// A Reader is a [Tx] or a [Snapshot].
type Reader interface {
	query(statement string, args []any) (*sql.Rows, error)
}

// A Snapshot sees the ledger as it was at its first read, whatever is written meanwhile.
type Snapshot struct {
	db       *DB
	ctx      context.Context
	tx       *sql.Tx
	prepared map[string]*sql.Stmt
}

// View calls read with a snapshot. It never holds up the writer.
func (db *DB) View(ctx context.Context, read func(*Snapshot) error) error {
	tx, err := db.readers.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // nothing was written
	return read(&Snapshot{db: db, ctx: ctx, tx: tx, prepared: map[string]*sql.Stmt{}})
}

func (s *Snapshot) query(statement string, args []any) (*sql.Rows, error) {
	if s.prepared[statement] == nil {
		shared, err := s.db.statement(s.ctx, statement)
		if err != nil {
			return nil, err
		}
		s.prepared[statement] = s.tx.StmtContext(s.ctx, shared)
	}
	// The transaction ends with the context; passing it again would cost a goroutine a query.
	return s.prepared[statement].Query(args...)
}

func (db *DB) statement(ctx context.Context, text string) (*sql.Stmt, error) {
	if stmt, known := db.statements.Get(text); known {
		return stmt, nil
	}
	stmt, err := db.readers.PrepareContext(ctx, text)
	if err != nil {
		return nil, err
	}
	if first, raced, _ := db.statements.PeekOrAdd(text, stmt); raced {
		return first, stmt.Close()
	}
	return stmt, nil
}

// Get scans the first row of a query into dest, and reports whether there was one.
func Get(r Reader, statement string, args []any, dest ...any) (found bool, err error) {
	for err := range Rows(r, statement, args, dest...) {
		return err == nil, err
	}
	return false, nil
}

// Rows scans each row of a query into dest in turn. An error is the last thing
// it yields. The same statement must not be run again within the loop.
func Rows(r Reader, statement string, args []any, dest ...any) iter.Seq[error] {
	return func(yield func(error) bool) {
		rows, err := r.query(statement, args)
		if err != nil {
			yield(err)
			return
		}
		defer rows.Close()
		for rows.Next() {
			if err := rows.Scan(dest...); !yield(err) || err != nil {
				return
			}
		}
		if err := rows.Err(); err != nil {
			yield(err)
		}
	}
}
