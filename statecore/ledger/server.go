package ledger

import (
	"context"
	"time"

	"github.com/thymus-network/thymus/internal/base/disk"
	"github.com/thymus-network/thymus/statecore/ledger/internal/engine"
	"github.com/thymus-network/thymus/statecore/ledger/internal/postgres"
)

// Errors of a [Server].
var (
	ErrTaken       = postgres.ErrTaken
	ErrOtherSecret = postgres.ErrOtherSecret
)

// A Server is a PostgreSQL database that has a ledger for several processes, of which one at a time is the writer.
type Server struct{ db *postgres.Database }

// Connect reaches the one at a URL. secret returns what all the processes hold and the server
// does not, or else refuses. If isNew, and it does not refuse, an empty ledger is started.
func Connect(ctx context.Context, url string, secret func(isNew bool) ([]byte, error)) (*Server, error) {
	db, err := postgres.Connect(ctx, url, secret)
	if err != nil {
		return nil, err
	}
	return &Server{db}, nil
}

// String names it, with no password.
func (s *Server) String() string { return s.db.String() }

// Close comes after that of every [DB] from it.
func (s *Server) Close() { s.db.Close() }

// A Situation is how things are on a server at one moment.
type Situation = postgres.Standing

// Look also deposes a writer that has gone silent.
func (s *Server) Look(ctx context.Context) (Situation, error) { return s.db.Look(ctx) }

// Attend has this process counted among those that run, for as long as it keeps looking.
func (s *Server) Attend() { s.db.Attend() }

// Files are those that a ledger in a file has beside it. The server keeps them encrypted.
func (s *Server) Files() disk.Files { return s.db.Files() }

// CheckFormat refuses a format that only a later release can write.
func CheckFormat(format int) error { return engine.CheckFormat(format, Format) }

// A Term is one process's time as the writer. Once deposed, it can commit nothing, and is only to be closed.
type Term struct {
	*DB
	writer *postgres.DB
}

// Lead makes this process the writer, or fails with [ErrTaken]. forget is as for [Open].
func (s *Server) Lead(ctx context.Context, forget func()) (*Term, error) {
	db, err := s.db.Lead(ctx, serverMigrations[:], forget)
	if err != nil {
		return nil, err
	}
	return &Term{onServer(db), db}, nil
}

// OpenToRead is for views alone, whoever is the writer.
func (s *Server) OpenToRead(ctx context.Context) (*DB, error) {
	db, err := s.db.OpenToRead(ctx, Format)
	if err != nil {
		return nil, err
	}
	return onServer(db), nil
}

func onServer(db *postgres.DB) *DB { return &DB{DB: db.DB, backend: db, Now: time.Now} }

// Context ends when the term does, and has the cause.
func (t *Term) Context() context.Context { return t.writer.Term() }

// Announce sets what [Server.Look] tells others of the writer.
func (t *Term) Announce(ctx context.Context, text string) error { return t.writer.Announce(ctx, text) }

// Files are the server's, but cannot be written once the term has ended, nor within a [DB.Update].
func (t *Term) Files() disk.Files { return t.writer.Files() }

// Vacate removes the whole ledger and its files, and marks the place as one that it has left, until a [Writer.Copy].
func (t *Term) Vacate(ctx context.Context) error { return t.writer.Vacate(ctx) }

// Files returns those of a server as they stood at the reader's moment, or nil for a ledger in a file.
func (r Reader) Files() disk.Files {
	if db, ok := r.db.backend.(*postgres.DB); ok {
		return db.FilesIn(r.rows)
	}
	return nil
}
