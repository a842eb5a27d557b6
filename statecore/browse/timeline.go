package browse

import (
	"time"

	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/internal/ledger"
)

// A Moment is when an object was put or deleted.
type Moment struct {
	Time    time.Time
	Deleted bool
}

// Timeline returns an object's moments in the order that they were written,
// expired or not. It tells a caller of [statecore.Tx.Restore] what is there already.
func Timeline(v statecore.View, ns, id string) (moments []Moment, _ error) {
	var at int64
	var op event.Op
	for err := range ledger.Rows(v, `SELECT at, op FROM versions WHERE ns = ? AND id = ? AND op != 'idle' ORDER BY seq`, []any{ns, id}, &at, &op) {
		if err != nil {
			return nil, err
		}
		moments = append(moments, Moment{Time: time.Unix(0, at).UTC(), Deleted: op == event.Delete})
	}
	return moments, nil
}
