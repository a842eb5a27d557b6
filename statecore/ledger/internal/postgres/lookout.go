package postgres

import (
	"context"
	"net"
	"strconv"
	"strings"
	"time"
)

const (
	// heartbeat is how often the writer shows that it is alive, and makes sure that it still has the lock.
	heartbeat = 500 * time.Millisecond
	// patience is how long it may be silent before its session is ended.
	patience = 3500 * time.Millisecond
	// lookTime bounds one look at the lock.
	lookTime = 2 * time.Second
)

// A Standing is how things are in the database at one moment.
type Standing struct {
	// Writer is the id of the session that has the lock, or 0.
	Writer int64
	// Announced is what that writer has said of itself, once it has.
	Announced string
	// Processes counts those that attend.
	Processes int
	Format    int
	// Vacated is set if the ledger has been moved away.
	Vacated bool
	// From is the address that this process has reached the server from, or nil if that was no network.
	From net.IP
}

const locksHeld = `FROM pg_locks WHERE locktype = 'advisory' AND granted AND objid::bigint = ?1
	AND database = (SELECT oid FROM pg_database WHERE datname = current_database()) AND classid::bigint = `

// The server ends a session that is idle for too long, but not one whose client has stopped in the
// middle of a message, or has stopped reading. That is left to whoever looks. Only the server's clock is used.
const selectStanding = `SELECT coalesce(writer.pid, 0), (SELECT count(*) ` + locksHeld + `?3),
		(SELECT value FROM meta WHERE key = '` + writerKey + `'), (SELECT value FROM meta WHERE key = '` + formatKey + `'),
		EXISTS (SELECT 1 FROM meta WHERE key = '` + vacatedKey + `'),
		(SELECT pg_terminate_backend(pid) FROM pg_stat_get_activity(writer.pid) WHERE writer.pid IS NOT NULL
			AND wait_event_type = 'Client' AND state_change < now() - ?4 * interval '1 ms'
			AND pg_has_role(usesysid, 'USAGE'))
	FROM (SELECT max(pid) AS pid ` + locksHeld + `?2) AS writer`

// Look returns how things stand, and deposes a writer that has gone silent.
func (d *Database) Look(ctx context.Context) (Standing, error) {
	d.looking.Lock()
	defer d.looking.Unlock()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lookTime) // to cut it short would cost the session
	defer cancel()
	standing, err := d.look(ctx)
	if err != nil {
		d.dropLookout()
	}
	return standing, err
}

func (d *Database) look(ctx context.Context) (s Standing, _ error) {
	if err := d.postLookout(ctx); err != nil {
		return s, err
	}
	row, err := d.lookout.first(selectStanding, d.lockKey(), writerLock, presenceLock, patience.Milliseconds())
	if err != nil {
		return s, err
	}
	s = Standing{Writer: row[0].(int64), Processes: int(row[1].(int64)), Vacated: row[4] == int64(1)}
	if note, _ := row[2].(string); strings.HasPrefix(note, announcement(s.Writer, "")) {
		s.Announced = strings.TrimPrefix(note, announcement(s.Writer, ""))
	}
	if local, ok := d.lookout.conn.Conn().LocalAddr().(*net.TCPAddr); ok {
		s.From = local.IP
	}
	format, _ := row[3].(string)
	s.Format, err = strconv.Atoi(format)
	return s, err
}

// announcement ties what a writer says to its session, so that it lapses with that.
func announcement(session int64, text string) string {
	return strconv.FormatInt(session, 10) + " " + text
}

// Attend has this process counted among the node's, from its next look on.
func (d *Database) Attend() {
	d.looking.Lock()
	defer d.looking.Unlock()
	d.attends = true
	d.dropLookout()
}

func (d *Database) postLookout(ctx context.Context) (err error) {
	if d.lookout != nil {
		d.lookout.ctx = ctx
		return nil
	}
	if d.lookout, err = d.newSession(ctx); err != nil || !d.attends {
		return err
	}
	// A process whose machine has died is counted for no longer than this.
	if err := d.lookout.script(`SET idle_session_timeout = '30s'`); err != nil {
		return err
	}
	_, err = d.lock(d.lookout, "pg_advisory_lock_shared", presenceLock)
	return err
}

func (d *Database) dropLookout() {
	if d.lookout != nil {
		d.lookout.close()
		d.lookout = nil
	}
}
