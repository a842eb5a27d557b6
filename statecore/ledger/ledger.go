// Package ledger is a store's storage: the hash-chained entries, the tables that index them,
// and all the SQL, with each query under a name.
//
// A [Reader] has the queries, and a [Writer] the changes. They take and return plain Go values,
// so no other package knows which database answers: SQLite after [Open], or PostgreSQL after [Connect].
//
// Each query is written once, in the SQL that both read, and says its order if it needs one. A flag is 1 or 0.
// SQLite's hints (INDEXED BY, CROSS JOIN and a unary +) hold for both. Of JSON there is only json_each, and
// ->> for a member that is neither a list nor an object. internal/postgres/dialect.go has the translation.
package ledger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"reflect"
	"strings"
	"time"
	"unicode"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/actor"
	"github.com/thymus-network/thymus/statecore/ledger/internal/engine"
)

// Namespaces with a meaning of their own.
const (
	DefaultNamespace = "default"
	// NodeNamespace holds node-wide decisions: rules, trust, adoption.
	NodeNamespace = "@node"
)

const maxNamespace = 128 // bytes

// Errors that callers can act on.
var (
	ErrNotFound  = errors.New("not found")
	ErrInvalid   = errors.New("invalid request")
	ErrConflict  = errors.New("conflict")
	ErrNotStored = engine.ErrNotStored
	// ErrUnavailable is for a database server that cannot be reached just now.
	ErrUnavailable = engine.ErrUnavailable
)

func Conflict(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrConflict, fmt.Sprintf(format, args...))
}

func Invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %w", ErrInvalid, fmt.Errorf(format, args...))
}

func NotFound(format string, args ...any) error {
	return fmt.Errorf("%s: %w", fmt.Sprintf(format, args...), ErrNotFound)
}

// CheckNamespace refuses a name that an agent may not use.
func CheckNamespace(ns string) error {
	unfit := func(r rune) bool { return r == '/' || r == unicode.ReplacementChar || !unicode.IsPrint(r) }
	if ns == "" || len(ns) > maxNamespace || ns[0] == '@' || strings.ContainsFunc(ns, unfit) {
		return Invalid("namespace %.40q must be 1 to %d bytes of printable text, with no / and no leading @", ns, maxNamespace)
	}
	return nil
}

// A Reader sees the ledger as it stood at one moment. Where one of its methods
// returns a single value and says no more, that is the zero value if there is none.
type Reader struct {
	db   *DB
	rows engine.Reader
}

// Ledger lets a Reader stand wherever a view of a store does.
func (r Reader) Ledger() Reader { return r }

// ID tells this ledger from all others.
func (r Reader) ID() string { return r.db.ID }

func (r Reader) Now() time.Time { return r.db.Now().UTC() }

// View calls read with a consistent view, which never holds up the writer.
func (db *DB) View(ctx context.Context, read func(Reader) error) error {
	return db.DB.View(ctx, func(s *engine.Snapshot) error { return read(Reader{db, s}) })
}

// Read is [DB.View] for a function with a result.
func Read[T any](ctx context.Context, db *DB, read func(Reader) (T, error)) (result T, err error) {
	err = db.View(ctx, func(r Reader) error {
		result, err = read(r)
		return err
	})
	return result, err
}

// A Writer reads and writes within one [DB.Update].
type Writer struct {
	Reader
	// Actor is whom its entries are by.
	Actor string
	tx    *engine.Tx
}

// Update runs write alone, for the actor of ctx. If it returns nil, all that
// write did is durable; otherwise none of it happened.
func (db *DB) Update(ctx context.Context, write func(Writer) error) error {
	return db.DB.Update(ctx, func(tx *engine.Tx) error { return write(Writer{Reader{db, tx}, actor.Of(ctx), tx}) })
}

// Batch numbers the group of writes that this one will be committed with, from 1.
func (w Writer) Batch() int64 { return w.tx.Batch() }

// End is past every entry and every time. It is also the expiry of what has none.
const End = math.MaxInt64

// Nanos is UnixNano, held within the years that it can count.
func Nanos(t time.Time) int64 { return int64(t.Sub(time.Unix(0, 0))) }

func (r Reader) nanosNow() int64 { return Nanos(r.db.Now()) }

// Bit is 1 for true, which is how a row holds it.
func Bit(b bool) int {
	if b {
		return 1
	}
	return 0
}

// one returns a query's first row, or the zero T.
func one[T any](r Reader, query string, args ...any) (row T, err error) {
	_, err = engine.Get(r.rows, query, args, columns(&row)...)
	return row, err
}

// each yields a query's rows. An error is the last thing that it yields.
func each[T any](r Reader, query string, args ...any) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var row T
		for err := range engine.Rows(r.rows, query, args, columns(&row)...) {
			if !yield(row, err) {
				return
			}
		}
	}
}

func all[T any](r Reader, query string, args ...any) ([]T, error) {
	rows := []T{}
	var row T
	for err := range engine.Few(r.rows, query, args, columns(&row)...) {
		if err != nil {
			return nil, err
		}
		rows = append(rows, row)
	}
	return rows, nil
}

// countBy returns the counts of a query whose last column counts what the others name.
func countBy[K comparable](r Reader, query string, args ...any) (map[K]int, error) {
	rows, err := all[struct {
		Key   K
		Count int
	}](r, query, args...)
	counts := make(map[K]int, len(rows))
	for _, row := range rows {
		counts[row.Key] = row.Count
	}
	return counts, err
}

// columns returns where a row's values go: into a struct's fields in order, or into one value.
func columns(row any) (dest []any) {
	value := reflect.ValueOf(row).Elem()
	if _, isTime := row.(*time.Time); isTime || value.Kind() != reflect.Struct {
		return []any{row}
	}
	for i := range value.NumField() { //nolint:modernize // Fields would describe each field, for every row
		dest = append(dest, columns(value.Field(i).Addr().Interface())...)
	}
	return dest
}

// list encodes numbers or names for json_each.
func list[T any](values []T) string {
	text, _ := jsonv.Marshal(append([]T{}, values...)) // neither can fail
	return string(text)
}

// orAll makes a limit of 0 none.
func orAll(limit int) int64 { return cmp.Or(int64(limit), End) }

// pastPrefix sorts after every name that starts with prefix.
func pastPrefix(prefix string) string { return prefix + string(unicode.MaxRune) }

// justAfter is the least text that sorts after a name.
func justAfter(name string) string { return name + "\x00" }

// isTrue tests a member of a payload, which may be absent.
func isTrue(member string) string { return `coalesce(CAST(` + member + ` AS TEXT), '') = '1'` }
