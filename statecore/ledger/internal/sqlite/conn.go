package sqlite

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"net/url"
	"path/filepath"
	"reflect"
	"strings"
	"time"

	"modernc.org/sqlite"
)

const busyWait = 10 * time.Second

const maxStatements = 512

// A conn is one connection, for one goroutine at a time. It goes to the driver
// directly: most statements here take a few microseconds, and so would
// database/sql's locks, goroutines and conversions around each.
type conn struct {
	driver   driver.Conn
	prepared map[string]*statement
	bound    []driver.NamedValue
}

type statement struct {
	preparedStatement
	row     []driver.Value
	running bool
}

type preparedStatement interface {
	driver.Stmt
	driver.StmtExecContext
	driver.StmtQueryContext
}

func fileURL(path string) (*url.URL, error) {
	path, err := filepath.Abs(path)
	return &url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}, err
}

var readWrite = url.Values{"mode": {"rw"}}

func connect(path string, access url.Values, pragmas ...string) (*conn, error) {
	name, err := fileURL(path)
	if err != nil {
		return nil, err
	}
	query := maps.Clone(access)
	query["_pragma"] = append(pragmas, fmt.Sprintf("busy_timeout(%d)", busyWait.Milliseconds()))
	name.RawQuery = query.Encode()
	c, err := new(sqlite.Driver).Open(name.String())
	if err != nil {
		return nil, explain(err)
	}
	return &conn{driver: c, prepared: map[string]*statement{}}, nil
}

func (c *conn) close() error { return errors.Join(c.dropStatements(), c.driver.Close()) }

func (c *conn) dropStatements() (err error) {
	for text, s := range c.prepared {
		if !s.running {
			delete(c.prepared, text)
			err = errors.Join(err, s.Close())
		}
	}
	return err
}

func (c *conn) prepare(text string) (*statement, error) {
	if s := c.prepared[text]; s != nil {
		if s.running {
			return nil, fmt.Errorf("internal error: %.60q is run within its own loop", text)
		}
		return s, nil
	}
	if len(c.prepared) >= maxStatements {
		if err := c.dropStatements(); err != nil {
			return nil, err
		}
	}
	s, err := c.driver.Prepare(text)
	if err != nil {
		return nil, err
	}
	c.prepared[text] = &statement{preparedStatement: s.(preparedStatement)}
	return c.prepared[text], nil
}

// bind prepares a statement and its arguments, which are good until the next bind.
func (c *conn) bind(text string, args []any) (*statement, error) {
	clear(c.bound)
	c.bound = c.bound[:0]
	for i, arg := range args {
		value, err := driver.DefaultParameterConverter.ConvertValue(arg)
		if err != nil {
			return nil, err
		}
		c.bound = append(c.bound, driver.NamedValue{Ordinal: i + 1, Value: value})
	}
	return c.prepare(text)
}

func (c *conn) exec(text string, args ...any) error {
	s, err := c.bind(text, args)
	if err == nil {
		_, err = s.ExecContext(context.Background(), c.bound)
	}
	return explain(err)
}

// execOnce is for a script, or for a pragma that acts when it is prepared.
func (c *conn) execOnce(text string) error {
	_, err := c.driver.(driver.ExecerContext).ExecContext(context.Background(), text, nil)
	return explain(err)
}

// each scans the rows of a query into dest, for as long as more says.
func (c *conn) each(text string, args, dest []any, more func() bool) error {
	s, err := c.bind(text, args)
	if err != nil {
		return explain(err)
	}
	rows, err := s.QueryContext(context.Background(), c.bound)
	if err != nil {
		return explain(err)
	}
	s.running = true
	if len(s.row) != len(dest) {
		s.row = make([]driver.Value, len(dest))
	}
	defer func() {
		_ = rows.Close() // it repeats the error of the last step
		clear(s.row)
		s.running = false
	}()
	for {
		err := rows.Next(s.row)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return explain(err)
		}
		if err := scan(s.row, dest); err != nil || !more() {
			return err
		}
	}
}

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
		if err := convert(value, dest[i]); err != nil {
			return fmt.Errorf("column %d: %w", i+1, err)
		}
	}
	return nil
}

// convert follows the rules of database/sql, but reads a time from nanoseconds.
func convert(value driver.Value, dest any) error {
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
