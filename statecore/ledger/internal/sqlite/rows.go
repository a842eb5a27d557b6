package sqlite

import (
	"database/sql"
	"database/sql/driver"
	"fmt"
	"iter"
	"reflect"
	"time"
)

// A Reader is a [Tx] or a [Snapshot].
type Reader interface {
	each(statement string, args, dest []any, more func() bool) error
}

// Get scans the first row of a query into dest, and reports whether there was one.
func Get(r Reader, statement string, args []any, dest ...any) (found bool, err error) {
	err = r.each(statement, args, dest, func() bool {
		found = true
		return false
	})
	return found, err
}

// Rows scans each row of a query into dest in turn. An error is the last thing
// it yields. The same statement must not be run again within the loop.
func Rows(r Reader, statement string, args []any, dest ...any) iter.Seq[error] {
	return func(yield func(error) bool) {
		if err := r.each(statement, args, dest, func() bool { return yield(nil) }); err != nil {
			yield(err)
		}
	}
}

func scan(row []driver.Value, dest []any) error {
	for i, value := range row {
		if anything, ok := dest[i].(*any); ok {
			*anything = value
			continue
		}
		if assignAsIs[string](value, dest[i]) || assignAsIs[int64](value, dest[i]) || assignAsIs[[]byte](value, dest[i]) {
			continue
		}
		if err := convert(value, dest[i]); err != nil {
			return fmt.Errorf("column %d: %w", i+1, err)
		}
	}
	return nil
}

func assignAsIs[T any](value driver.Value, dest any) bool {
	target, fits := dest.(*T)
	if fits {
		*target, fits = value.(T)
	}
	return fits
}

// convert follows the rules of database/sql, but reads a time from nanoseconds.
func convert(value driver.Value, dest any) error {
	if scanner, ok := dest.(sql.Scanner); ok {
		return scanner.Scan(value)
	}
	if t, ok := dest.(*time.Time); ok {
		return convertTo(value, func(nanos int64) { *t = time.Unix(0, nanos).UTC() })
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
	case target.CanFloat():
		return convertTo(value, target.SetFloat)
	}
	return fmt.Errorf("cannot be read into %T", dest)
}

func convertTo[T any](value driver.Value, set func(T)) error {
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
