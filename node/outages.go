package node

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/thymus-network/thymus/internal/alerts"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/base/worker"
	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/table"
)

// outagePause is how often the node looks at its storage.
const outagePause = 5 * time.Second

// alertedUnchecked has, under one key, how many unchecked calls have been told of.
const alertedUnchecked table.Of[int64] = "unchecked"

// An outageWatch tells of failing storage, and of the calls that went by meanwhile.
type outageWatch struct {
	store *statecore.Store
	dir   datadir.Dir
	log   *slog.Logger
	// untold is a fault whose alert could not be stored yet.
	untold  error
	failing bool
}

func (w *outageWatch) run(ctx context.Context) {
	worker.Worker{Name: "storage", Wake: worker.Always, Work: w.look, Pause: outagePause}.Run(ctx, w.log)
}

func (w *outageWatch) look(ctx context.Context) error {
	fault := w.store.CheckStorage(ctx)
	if fault != nil && !w.failing && ctx.Err() == nil {
		w.log.Error("the node cannot store what it is sent", "error", fault)
		w.untold = fault
	}
	w.failing = fault != nil
	// The log's file may have room of its own, so the alert is tried at once, and until it is stored.
	if err := w.tell(ctx); !errors.Is(err, statecore.ErrNotStored) {
		return err
	}
	return nil
}

func (w *outageWatch) tell(ctx context.Context) error {
	unchecked := w.dir.Unchecked()
	if w.untold == nil && unchecked.Calls == 0 {
		return nil
	}
	err := w.store.Update(ctx, func(tx *statecore.Tx) error {
		if w.untold != nil {
			if err := alerts.Alarm(tx, "storage", "the node's storage has failed: "+w.untold.Error()); err != nil {
				return err
			}
		}
		told, _, err := alertedUnchecked.Get(tx.View, "calls")
		if err != nil || told == unchecked.Calls {
			return err
		}
		// A count that is lower has been started afresh.
		if told > unchecked.Calls {
			told = 0
		}
		message := fmt.Sprintf("%s went unchecked or unrecorded, the last at %s", term.Count(int(unchecked.Calls-told), "call"), unchecked.Last.Format(time.RFC3339))
		if err := alerts.Alarm(tx, "storage", message); err != nil {
			return err
		}
		return alertedUnchecked.Set(tx, "calls", unchecked.Calls)
	})
	if err == nil {
		w.untold = nil
	}
	return err
}
