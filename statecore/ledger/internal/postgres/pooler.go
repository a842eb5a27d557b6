package postgres

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/jackc/pgx/v5/pgconn"
)

// poolerRounds is how often a pooler is given the chance to swap sessions. A busy one may not do so every time.
const poolerRounds = 20

var errPooled = errors.New("a pooler in front of PostgreSQL lends one session to several clients in turn, " +
	"as PgBouncer does with pool_mode transaction or statement. The lock that chooses the writer belongs to a session, " +
	"so two processes could both write; connect to the server itself, or set pool_mode to session")

// checkPooler refuses a way to the server on which a connection does not keep one session.
// It comes before any setting is made, which would otherwise stay behind for the pooler's other clients.
func (d *Database) checkPooler(ctx context.Context, first *pgconn.PgConn) error {
	own, err := sessionID(ctx, first, "")
	if err != nil || own == strconv.Itoa(int(first.PID())) {
		return err // the server itself has answered the handshake
	}
	second, err := d.dial(ctx)
	if err != nil {
		return err
	}
	defer hangUp(second)
	for range poolerRounds {
		// While its transaction is open, the second keeps whichever session it has been lent.
		other, err := sessionID(ctx, second, "BEGIN;")
		if err != nil {
			return fmt.Errorf("%w (%w)", errPooled, err)
		}
		if other == own {
			return errPooled
		}
		again, err := sessionID(ctx, first, "")
		if err != nil {
			return err
		}
		if again != own {
			return errPooled
		}
		if err := second.Exec(ctx, "ROLLBACK").Close(); err != nil {
			return explain(err)
		}
	}
	return nil
}

func sessionID(ctx context.Context, c *pgconn.PgConn, before string) (string, error) {
	results, err := c.Exec(ctx, before+"SELECT pg_backend_pid()").ReadAll()
	if err != nil {
		return "", explain(err)
	}
	return string(results[len(results)-1].Rows[0][0]), nil
}
