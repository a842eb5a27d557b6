package node

import (
	"context"
	"sync"
	"time"

	"github.com/thymus-network/thymus/registry/search"
)

// work starts all that follows the store by itself: the cycle, upkeep, peering and the search index.
func (n *Node) work(context.Context) error {
	service, log := n.service, n.config.Log
	memory := search.Memory{Store: service.Store, Registry: service.Registry, Dir: service.Store.Dir()}
	n.undo = append(n.undo, n.windDown)
	n.inBackground(
		func(ctx context.Context) { service.Run(ctx, log) },
		func(ctx context.Context) { service.Upkeep.Run(ctx, log) },
		n.network.run,
		(&outageWatch{store: service.Store, dir: n.dir(), log: log}).run,
		func(ctx context.Context) { memory.KeepUp(ctx, log) },
	)
	return nil
}

// inBackground runs some work side by side, and has Close stop it and wait for it.
func (n *Node) inBackground(work ...func(context.Context)) {
	ctx, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	for _, do := range work {
		running.Go(func() { do(ctx) })
	}
	n.undo = append(n.undo, func() error {
		stop()
		running.Wait()
		return nil
	})
}

// windDownTime is how long the last snapshots and the last push may take.
const windDownTime = 20 * time.Second

// windDown loses nothing if it fails, as the ledger has it all, so it only logs that.
func (n *Node) windDown() error {
	if n.api == "" {
		return nil // it has not served
	}
	ctx, cancel := context.WithTimeout(context.Background(), windDownTime)
	defer cancel()
	if err := n.service.Upkeep.WindDown(ctx); err != nil {
		n.config.Log.Error("the last snapshot or push is not complete", "error", err)
	}
	return nil
}
