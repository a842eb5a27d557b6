package statecore

import (
	"context"

	"github.com/thymus-network/thymus/internal/base/worker"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/internal/ledger"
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
	if err := checkNamespace(ns); err != nil {
		return nil, err
	}
	return worker.Await(ctx, func() <-chan struct{} { return s.Changed(ns) }, func(ctx context.Context) ([]Update, error) {
		return Read(ctx, s, func(v View) ([]Update, error) { return v.updates(ns, after) })
	})
}

func (v View) updates(ns string, after int64) (updates []Update, _ error) {
	var u Update
	var op event.Op
	var size, bytes int
	for err := range ledger.Rows(v.reader, `SELECT seq, id, op, octet_length(payload) FROM versions CROSS JOIN entries USING (ns, seq)
		WHERE ns = ? AND versions.seq > ? AND op != 'idle' ORDER BY versions.seq LIMIT ?`, []any{ns, after, updatesInPage}, &u.Seq, &u.ID, &op, &size) {
		u.Object = nil
		if err == nil && op == event.Put {
			u.Object = new(Object)
			*u.Object, err = v.version(ns, u.Seq)
		}
		if err != nil {
			return nil, err
		}
		updates, bytes = append(updates, u), bytes+size
		if bytes > bytesInPage {
			break
		}
	}
	return updates, nil
}
