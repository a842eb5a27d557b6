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
}

// A backend has what each database does in its own way.
type backend interface {
	// Scrub removes from the database's files what has been erased.
	Scrub(context.Context) error
	// CheckStorage returns the reason why writes fail or are about to, or nil.
	CheckStorage(context.Context) error
	StartFileCheck(engine.Reader) (await func() error)
	// Close finishes the writes under way and refuses later ones.
	Close() error
}

// Open opens or creates a ledger's file. It calls forget, on the writer's goroutine, whenever
// writes are rolled back: whatever was remembered of them must be dropped.
func Open(path string, forget func()) (*DB, error) {
	return inFile(sqlite.Open(path, migrations[:], forget))
}

// OpenToRead opens a file that another process may be writing, for views alone.
func OpenToRead(ctx context.Context, path string) (*DB, error) {
	return inFile(sqlite.OpenToRead(ctx, path, Format))
}

func inFile(db *sqlite.DB, err error) (*DB, error) {
	if err != nil {
		return nil, err
	}
	return &DB{db.DB, db, time.Now}, nil
}
