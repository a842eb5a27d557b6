// Package postgres keeps a ledger in a schema of a PostgreSQL database, which several processes may share.
//
// One of them is the writer: it holds a lock in the session that it writes through. So once
// that session has ended, another can take the lock, and the first can commit nothing more.
// Start with [Connect], and then [Database.Lead].
package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/thymus-network/thymus/statecore/ledger/internal/engine"
)

const (
	// usualSchema has the tables, unless the URL's search_path names another.
	usualSchema = "thymus"
	// oldestServer is the first that can end an idle session by itself.
	oldestServer = 14
	// connectTime bounds the making of one connection, unless the URL's connect_timeout does.
	connectTime = 3 * time.Second

	// How many connections a process has for views, and for files. Those have their own, as they are read within views.
	viewConns, fileConns = 12, 2
)

// A Database is one process's way to the ledger. It is safe for concurrent use.
type Database struct {
	config *pgconn.Config
	schema string
	views  pool
	files  pool
	sealer sealer

	// looking guards the session through which the process watches the writer's lock.
	looking sync.Mutex
	lookout *session
	attends bool
}

// A Secret returns what all of a node's processes hold, and the database does not. isNew says that there is no ledger there yet.
type Secret func(isNew bool) ([]byte, error)

// Connect reaches the database at a URL. If it has no ledger, and secret lets it, it starts an empty one.
func Connect(ctx context.Context, url string, secret Secret) (_ *Database, err error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, err
	}
	d := &Database{config: &config.ConnConfig.Config}
	d.configure()
	if err := d.checkServer(ctx); err != nil {
		return nil, err
	}
	if err := d.setUp(ctx, secret); err != nil {
		return nil, err
	}
	if d.views, err = d.newPool(config, viewConns); err != nil {
		return nil, err
	}
	if d.files, err = d.newPool(config, fileConns); err != nil {
		d.views.Close()
		return nil, err
	}
	return d, nil
}

func (d *Database) configure() {
	c := d.config
	d.schema = cmp.Or(c.RuntimeParams["search_path"], usualSchema)
	delete(c.RuntimeParams, "search_path") // a pooler would refuse it
	c.RuntimeParams["application_name"] = cmp.Or(c.RuntimeParams["application_name"], "thymus")
	c.RuntimeParams["client_encoding"] = "UTF8"
	c.ConnectTimeout = cmp.Or(c.ConnectTimeout, connectTime)
	// A standby may be behind, so not even a read goes there. Of several hosts, this picks the primary.
	c.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsReadWrite
}

// String names the database, with no password.
func (d *Database) String() string {
	return fmt.Sprintf("the schema %s of the database %s on %s", d.schema, cmp.Or(d.config.Database, d.config.User), d.config.Host)
}

// Close ends the connections that are not the writer's.
func (d *Database) Close() {
	d.views.Close()
	d.files.Close()
	d.looking.Lock()
	defer d.looking.Unlock()
	d.dropLookout()
}

// settings make PostgreSQL go about a query as SQLite does, for which each was written:
// by an index, with the joins in their order, whatever the tables held when it was planned.
const settings = `SET enable_seqscan = off; SET enable_mergejoin = off; SET join_collapse_limit = 1;
	SET plan_cache_mode = force_generic_plan; SET jit = off; SET max_parallel_workers_per_gather = 0;
	SET standard_conforming_strings = on; SET statement_timeout = 0; SET idle_in_transaction_session_timeout = 0;
	SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off';`

func (d *Database) prepareSession(ctx context.Context, c *pgconn.PgConn) error {
	return c.Exec(ctx, settings+`SET search_path = `+pgx.Identifier{d.schema}.Sanitize()).Close()
}

func (d *Database) dial(ctx context.Context) (*pgconn.PgConn, error) {
	c, err := pgconn.ConnectConfig(ctx, d.config)
	return c, explain(err)
}

// newSession returns a connection of its own, whose work ends with ctx.
func (d *Database) newSession(ctx context.Context) (*session, error) {
	c, err := d.dial(ctx)
	if err != nil {
		return nil, err
	}
	if err := d.prepareSession(ctx, c); err != nil {
		hangUp(c)
		return nil, explain(err)
	}
	return sessionOn(ctx, c), nil
}

// hangUp does not wait for a server that may be gone.
func hangUp(c *pgconn.PgConn) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = c.Close(ctx) // the connection is closed all the same
}

// The locks of one schema.
const (
	writerLock = iota + 0x5448594d // "THYM"
	// presenceLock is shared by all running processes.
	presenceLock
	setUpLock
)

// lockKey is the second half of each one's key.
func (d *Database) lockKey() int64 { return int64(crc32.ChecksumIEEE([]byte(d.schema)) >> 1) }

// lock calls one of the functions for advisory locks, and reports whether that did not refuse.
func (d *Database) lock(s *session, function string, lock int) (taken bool, _ error) {
	row, err := s.first(`SELECT `+function+`(?::int, ?::int)::text != 'false'`, lock, d.lockKey())
	return err == nil && row[0] == int64(1), err
}

func (d *Database) checkServer(ctx context.Context) error {
	c, err := d.dial(ctx)
	if err != nil {
		return err
	}
	defer hangUp(c)
	version := c.ParameterStatus("server_version")
	major, _, _ := strings.Cut(version, ".")
	if number, err := strconv.Atoi(major); err == nil && number < oldestServer {
		return fmt.Errorf("the server is PostgreSQL %s, and Thymus needs %d or later", version, oldestServer)
	}
	if encoding := c.ParameterStatus("server_encoding"); encoding != "UTF8" && encoding != "SQL_ASCII" {
		return fmt.Errorf("the database's encoding is %s, which cannot hold all text; create it with ENCODING 'UTF8'", encoding)
	}
	return d.checkPooler(ctx, c)
}

// explain marks the error of a server that is away or cannot work just now, as opposed to one that refuses a statement.
func explain(err error) error {
	if err == nil || errors.Is(err, engine.ErrUnavailable) {
		return err
	}
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		switch refusal.Code[:2] {
		case "08", "53", "57", "58": // the connection, resources, a shutdown, the system
		default:
			return fmt.Errorf("PostgreSQL: %w", err)
		}
	}
	return fmt.Errorf("%w: %w", engine.ErrUnavailable, err)
}
