package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/thymus-network/thymus/statecore/ledger/internal/engine"
)

// poolWait is how long a read waits for a connection.
const poolWait = 30 * time.Second

// A pool is an [engine.Backend].
type pool struct {
	*pgxpool.Pool
	// life ends all that is under way, as nothing else does where the server has gone silent.
	life context.Context
}

func (d *Database) newPool(config *pgxpool.Config, size int32) (pool, error) {
	config = config.Copy()
	config.MaxConns, config.MaxConnIdleTime, config.PingTimeout = size, time.Minute, time.Second
	config.AfterConnect = func(ctx context.Context, c *pgx.Conn) error { return d.prepareSession(ctx, c.PgConn()) }
	p, err := pgxpool.NewWithConfig(context.Background(), config)
	return pool{p, context.Background()}, err
}

// until returns the same pool for work that ends with life.
func (p pool) until(life context.Context) pool { return pool{p.Pool, life} }

func (p pool) View(ctx context.Context, read func(engine.Conn) error) error {
	return p.lend(ctx, func(s *session) error {
		if err := s.Exec("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"); err != nil {
			return err
		}
		return read(s)
	})
}

func (p pool) lend(caller context.Context, use func(*session) error) error {
	// The caller's leaving is noticed between round trips. To cut one short would cost the connection.
	ctx, cancel := context.WithCancel(p.life)
	defer cancel()
	defer context.AfterFunc(caller, func() { time.AfterFunc(time.Second, cancel) })()

	waiting, stop := context.WithTimeout(ctx, poolWait)
	defer stop()
	c, err := p.Acquire(waiting)
	if err != nil {
		return explain(err)
	}
	defer c.Release()
	s := sessionOn(ctx, c.Conn().PgConn())
	defer s.Rollback()
	return use(s)
}
