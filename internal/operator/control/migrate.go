package control

import (
	"context"

	"github.com/thymus-network/thymus/internal/archive/migrate"
)

var migratePart = define("migrate", func(s *Service, ctx context.Context, p migrate.Part) (migrate.Migrated, error) {
	return migrate.Apply(ctx, s.Store, p)
})

// A part ends at either of these. It is one transaction, which the gate waits for.
const (
	changesInPart = 500
	bytesInPart   = 4 << 20
)

// Migrate brings in a source, part by part. It keeps no bookmark: the objects'
// own histories show what is missing, so it can be cut off and run again.
func (c *Client) Migrate(ctx context.Context, source *migrate.Source, progress func(done int)) (migrate.Migrated, error) {
	total := migrate.Migrated{Refused: []migrate.Refused{}}
	for rest := source.Changes; ; {
		n := partLength(rest)
		p := migrate.Part{Changes: rest[:n]}
		rest = rest[n:]
		if len(rest) == 0 {
			p.Invariants = source.Invariants
		}
		if err := ctx.Err(); err != nil {
			return total, err
		}
		m, err := migratePart.Call(ctx, c, p)
		if err != nil {
			return total, err
		}
		total.Add(m)
		if len(rest) == 0 {
			return total, nil
		}
		progress(len(source.Changes) - len(rest))
	}
}

func partLength(changes []migrate.Change) (n int) {
	for size := 0; n < min(len(changes), changesInPart) && size < bytesInPart; n++ {
		size += len(changes[n].Body)
	}
	return n
}
