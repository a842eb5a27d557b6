package statecore

import (
	"context"

	"github.com/thymus-network/thymus/internal/base/worker"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
)

// A page of updates ends at either of these.
const (
	updatesInPage = 256
	bytesInPage   = 4 << 20
)

// An Update is a put or a delete that took effect.
type Update struct {
	Seq    int64
	ID     string
	Object *Object // nil for a delete
}

// Updates returns the next updates after a cursor, waiting until there is one.
// It reads them from the ledger, so a watcher needs no buffer, misses nothing,
// and cannot slow a writer.
func (s *Store) Updates(ctx context.Context, ns string, after int64) ([]Update, error) {
	if err := ledger.CheckNamespace(ns); err != nil {
		return nil, err
	}
	return worker.Await(ctx, func() <-chan struct{} { return s.Changed(ns) }, func(ctx context.Context) ([]Update, error) {
		return Read(ctx, s, func(v View) ([]Update, error) { return v.updates(ns, after) })
	})
}

func (v View) updates(ns string, after int64) (updates []Update, _ error) {
	bytes := 0
	for e, err := range v.db.WritesAfter(ns, after, updatesInPage) {
		if err != nil {
			return nil, err
		}
		u := Update{Seq: e.Seq, ID: e.Sent.ID}
		if e.Sent.Op == event.Put {
			u.Object = new(objectOf(e))
		}
		updates = append(updates, u)
		bytes += e.Size
		if bytes > bytesInPage {
			break
		}
	}
	return updates, nil
}
