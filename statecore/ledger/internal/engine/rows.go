package engine

import (
	"database/sql"
	"fmt"
	"iter"
	"reflect"
	"time"
)

// A Reader is a [Tx] or a [Snapshot].
type Reader interface {
	query(q Query, take func(row []any) bool) error
}

// Get scans the first row of a query into dest, and reports whether there was one.
func Get(r Reader, statement string, args []any, dest ...any) (found bool, _ error) {
	for err := range Few(r, statement, args, dest...) {
		return err == nil, err
	}
	return false, nil
}

// Rows scans each row of a query into dest in turn. An error is the last thing
// it yields. The same statement must not be run again within the loop.
func Rows(r Reader, statement string, args []any, dest ...any) iter.Seq[error] {
	return scanEach(r, Query{statement, args, len(dest), true}, dest)
}

// Few is [Rows] for a query whose rows are all wanted, and can be held at once.
func Few(r Reader, statement string, args []any, dest ...any) iter.Seq[error] {
	return scanEach(r, Query{statement, args, len(dest), false}, dest)
}

func scanEach(r Reader, q Query, dest []any) iter.Seq[error] {
	return func(yield func(error) bool) {
		wanted := true
		err := r.query(q, func(row []any) bool {
			err := scan(row, dest)
			wanted = yield(err) && err == nil
			return wanted
		})
		if err != nil && wanted {
			yield(err)
		}
	}
}

// Raw returns a row that takes values as they are stored, and where to scan them.
func Raw(columns int) (row, dest []any) {
	row, dest = make([]any, columns), make([]any, columns)
	for i := range row {
		dest[i] = &row[i]
	}
	return row, dest
}

func scan(row []any, dest []any) error {
	for i, value := range row {
		if err := convert(value, dest[i]); err != nil {
			return fmt.Errorf("column %d: %w", i+1, err)
		}
	}
	return nil
}

// convert follows the rules of database/sql, but reads a time from nanoseconds.
func convert(value any, dest any) error {
	switch dest := dest.(type) {
	case *any:
		*dest = value
		return nil
	case *time.Time:
		return convertTo(value, func(nanos int64) { *dest = time.Unix(0, nanos).UTC() })
	}
	target := reflect.ValueOf(dest).Elem()
	switch {
	case value == nil && (target.Kind() == reflect.Slice || target.Kind() == reflect.Pointer):
		target.SetZero()
		return nil
	case target.Kind() == reflect.Pointer:
		target.Set(reflect.New(target.Type().Elem()))
		return convert(value, target.Interface())
	case target.Kind() == reflect.Slice:
		return convertTo(value, target.SetBytes)
	case target.Kind() == reflect.String:
		return convertTo(value, target.SetString)
	case target.Kind() == reflect.Bool:
		return convertTo(value, target.SetBool)
	case target.CanInt():
		return convertTo(value, target.SetInt)
	}
	return fmt.Errorf("cannot be read into %T", dest)
}

func convertTo[T any](value any, set func(T)) error {
	if same, ok := value.(T); ok {
		set(same)
		return nil
	}
	var converted sql.Null[T]
	if err := converted.Scan(value); err != nil {
		return err
	}
	if !converted.Valid {
		return fmt.Errorf("NULL cannot be read as %T", converted.V)
	}
	set(converted.V)
	return nil
}
