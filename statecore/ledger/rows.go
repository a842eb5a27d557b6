package ledger

import (
	"cmp"
	"iter"
	"math"
	"reflect"
	"time"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/ledger/internal/sqlite"
)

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
	_, err = sqlite.Get(r.rows, query, args, columns(&row)...)
	return row, err
}

// each yields a query's rows. An error is the last thing that it yields.
func each[T any](r Reader, query string, args ...any) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var row T
		for err := range sqlite.Rows(r.rows, query, args, columns(&row)...) {
			if !yield(row, err) {
				return
			}
		}
	}
}

// all returns a query's rows.
func all[T any](r Reader, query string, args ...any) ([]T, error) {
	rows := []T{}
	for row, err := range each[T](r, query, args...) {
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
	for i := range value.NumField() {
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
func orAll(limit int) int { return cmp.Or(limit, -1) }
