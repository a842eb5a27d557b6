package ledger

import (
	"context"
	"time"

	"github.com/thymus-network/thymus/statecore/ledger/internal/engine"
	"github.com/thymus-network/thymus/statecore/ledger/internal/sqlite"
)

// A DB is an open ledger. It is safe for concurrent use.
type DB struct {
	*engine.DB
	backend
	// Now is the clock by which things expire.
	Now func() time.Time
	// upToDate is the writer's, and is set once it has seen that the format is the newest.
	upToDate bool
}

// A backend has what each database does in its own way.
type backend interface {
	// Scrub removes from the database's files what has been erased.
	Scrub(context.Context) error
	// CheckStorage returns the reason why writes fail or are about to, or nil.
	CheckStorage(context.Context) error
	// Migrate brings the ledger up to the newest format, as part of a write.
	Migrate(*engine.Tx) error
	StartFileCheck(engine.Reader) (await func() error)
	// Close finishes the writes under way and refuses later ones.
	Close() error
}

// Open opens or creates a ledger's file. It calls forget, on the writer's goroutine, whenever
// writes are rolled back: whatever was remembered of them must be dropped.
//
// A file of format 1 stays so until a piece is stored. Merely to look at it must not
// shut out the hooks of an earlier release, which may still be installed.
func Open(path string, forget func()) (*DB, error) {
	const leastFormat = 1
	opened := &DB{Now: time.Now}
	db, err := sqlite.Open(path, migrations[:], leastFormat, func() {
		opened.upToDate = false
		forget()
	})
	if err != nil {
		return nil, err
	}
	opened.DB, opened.backend = db.DB, db
	return opened, nil
}

// OpenToRead opens a file that another process may be writing, for views alone.
func OpenToRead(ctx context.Context, path string) (*DB, error) {
	db, err := sqlite.OpenToRead(ctx, path, Format)
	if err != nil {
		return nil, err
	}
	return &DB{DB: db.DB, backend: db, Now: time.Now}, nil
}

// needNewestFormat comes before a write that an older format has no place for.
func (w Writer) needNewestFormat() error {
	if w.db.upToDate {
		return nil
	}
	err := w.db.Migrate(w.tx)
	w.db.upToDate = err == nil
	return err
}
