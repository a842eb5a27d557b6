package sqlite

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"modernc.org/sqlite"

	"github.com/thymus-network/thymus/statecore/ledger/internal/engine"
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
	taken   []any // the same row, as the engine takes it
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

func (c *conn) Exec(text string, args ...any) error {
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

func (c *conn) Query(q engine.Query, take func([]any) bool) error {
	s, err := c.bind(q.Statement, q.Args)
	if err != nil {
		return explain(err)
	}
	rows, err := s.QueryContext(context.Background(), c.bound)
	if err != nil {
		return explain(err)
	}
	s.running = true
	if len(s.row) != q.Columns {
		s.row, s.taken = make([]driver.Value, q.Columns), make([]any, q.Columns)
	}
	defer func() {
		_ = rows.Close() // it repeats the error of the last step
		clear(s.row)
		clear(s.taken)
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
		for i, value := range s.row {
			s.taken[i] = value
		}
		if !take(s.taken) {
			return nil
		}
	}
}

// first returns the first row of a query that takes no arguments, or nil.
func (c *conn) first(statement string, columns int) (row []any, _ error) {
	err := c.Query(engine.Query{Statement: statement, Columns: columns}, func(found []any) bool {
		row = slices.Clone(found)
		return false
	})
	return row, err
}
