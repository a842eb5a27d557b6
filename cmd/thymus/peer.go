package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/base/worker"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/registry/peerbook"
)

func (a *app) peer() *cobra.Command {
	change := func(use, short string, op control.Op[peerbook.Peer, peerbook.Peer], missing control.IfMissing, blocked bool, done string) *cobra.Command {
		return a.command(&cobra.Command{Use: use, Short: short, Args: cobra.ExactArgs(1)}, func(args []string) error {
			return show(a, op, missing, peerbook.Peer{Addr: args[0], Blocked: blocked}, func(p peerbook.Peer) { a.out.Line(done, p.Addr) })
		})
	}
	return group("peer", "Save, list and block peers",
		change("add MULTIADDR", "Stay connected to a peer, also after a restart", control.AddPeer, control.Create, false, "Saved %s."),
		a.command(&cobra.Command{Use: "list", Short: "List the peers that are connected, saved or blocked"}, func([]string) error {
			return list(a, control.Peers, "No peers. Add one with thymus join or thymus peer add.", []any{"ID", "STATE", "NETWORKS", "BEHIND", "ADDRESS"},
				func(p control.PeerState) []any {
					return []any{p.ID, p.State, cmp.Or(strings.Join(p.Networks, ","), "-"), p.Behind, p.Addr}
				})
		}),
		change("block ID", "Refuse a peer, and reject the strangers' capsules that it brought", control.AddPeer, control.Create, true, "Blocked %s."),
		change("remove (MULTIADDR | ID)", "Forget a saved peer, or lift a block", control.RemovePeer, control.Fail, false, "Removed %s."))
}

func (a *app) sync() *cobra.Command {
	return a.command(&cobra.Command{
		Use:   "sync",
		Short: "Wait until the running node has all that its peers have",
		Long:  "A node catches up by itself. This has it compare with every peer now, and shows\nhow far it has got. It waits up to five seconds more for the retests.",
	}, func([]string) error {
		fetched, level, err := a.awaitLevel()
		if err == nil {
			level.Fetched = fetched
			a.print(level, func() {
				a.out.Line("Level with %s%s.", term.Count(len(level.Peers), "peer"), either(fetched > 0, ", after fetching "+term.Count(fetched, "document"), ""))
			})
		}
		return err
	})
}

// syncPatience is how long sync waits for a first peer, or for one that gives errors.
const syncPatience = 15 * time.Second

func (a *app) awaitLevel() (fetched int64, now control.Progress, _ error) {
	start, err := call(a, control.Sync, control.Fail, control.SyncRequest{Start: true})
	if err != nil {
		return 0, now, err
	}
	progress := term.StartProgress(a.notes.W, "connecting")
	defer progress.Done()
	for moved := time.Now(); ; {
		if now, err = control.Sync.Call(a.ctx, a.client, control.SyncRequest{}); err != nil {
			return 0, now, err
		}
		if now.Fetched-start.Fetched > fetched {
			fetched, moved = now.Fetched-start.Fetched, time.Now()
		}
		switch trouble := troubleIn(now); {
		case trouble != nil && time.Since(moved) > syncPatience:
			return fetched, now, trouble
		case now.Behind > 0:
			progress.Set("fetched %d of %d documents", fetched, fetched+int64(now.Behind))
		case now.Comparing:
			progress.Set("comparing with %s", term.Count(len(now.Peers), "peer"))
		case trouble == nil:
			_, err := control.Sync.Call(a.ctx, a.client, control.SyncRequest{Settle: true})
			return fetched, now, err
		}
		if !worker.Sleep(a.ctx, 100*time.Millisecond) {
			return fetched, now, a.ctx.Err()
		}
	}
}

func troubleIn(p control.Progress) error {
	if len(p.Peers) == 0 {
		return errors.New("no peer is connected; see: thymus peer list")
	}
	for _, peer := range p.Peers {
		if peer.Error != "" {
			return fmt.Errorf("cannot catch up with %s: %s", peer.ID, peer.Error)
		}
	}
	return nil
}
