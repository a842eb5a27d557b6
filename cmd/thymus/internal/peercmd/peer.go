package peercmd

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/cmd/thymus/internal/cli"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/base/worker"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/registry/peerbook"
)

func Peer(a *cli.App) *cobra.Command {
	return cli.Group("peer", "Save, list and block peers", peerAdd(a), peerList(a), peerBlock(a), peerRemove(a))
}

func peerAdd(a *cli.App) *cobra.Command {
	cmd := &cobra.Command{Use: "add MULTIADDR", Short: "Stay connected to a peer, also after a restart", Args: cobra.ExactArgs(1)}
	return a.Command(cmd, func(args []string) error {
		return cli.Show(a, control.AddPeer, control.Create, peerbook.Peer{Addr: args[0]}, func(p peerbook.Peer) {
			a.Out.Line("Saved %s.", p.Addr)
		})
	})
}

func peerList(a *cli.App) *cobra.Command {
	return a.Command(&cobra.Command{Use: "list", Short: "List the peers that are connected, saved or blocked"}, func([]string) error {
		const empty = "No peers. Add one with thymus join or thymus peer add."
		header := []any{"ID", "STATE", "NETWORKS", "BEHIND", "ADDRESS", "MEMBER"}
		return cli.List(a, control.Peers, control.None{}, empty, header, func(p control.PeerState) []any {
			return []any{p.ID, p.State, cmp.Or(strings.Join(p.Networks, ","), "-"), p.Behind, p.Addr, p.Member}
		})
	})
}

func peerBlock(a *cli.App) *cobra.Command {
	cmd := &cobra.Command{
		Use: "block ID", Short: "Refuse a peer, and reject the strangers' capsules that it brought",
		Args: cobra.ExactArgs(1),
	}
	return a.Command(cmd, func(args []string) error {
		return cli.Show(a, control.AddPeer, control.Create, peerbook.Peer{Addr: args[0], Blocked: true}, func(p peerbook.Peer) {
			a.Out.Line("Blocked %s.", p.Addr)
		})
	})
}

func peerRemove(a *cli.App) *cobra.Command {
	cmd := &cobra.Command{Use: "remove (MULTIADDR | ID)", Short: "Forget a saved peer, or lift a block", Args: cobra.ExactArgs(1)}
	return a.Command(cmd, func(args []string) error {
		return cli.Show(a, control.RemovePeer, control.Fail, peerbook.Peer{Addr: args[0]}, func(p peerbook.Peer) {
			a.Out.Line("Removed %s.", p.Addr)
		})
	})
}

func Sync(a *cli.App) *cobra.Command {
	return a.Command(&cobra.Command{
		Use:   "sync",
		Short: "Wait until the running node has all that its peers have",
		Long: `A node catches up by itself. This has it compare with every peer now, and shows
how far it has got. It waits up to five seconds more for the retests.`,
	}, func([]string) error {
		fetched, now, err := awaitCatchUp(a)
		if err != nil {
			return err
		}
		now.Fetched = fetched
		after := cli.Either(fetched > 0, ", after fetching "+term.Count(fetched, "document"), "")
		a.Print(now, func() { a.Out.Line("Caught up with %s%s.", term.Count(len(now.Peers), "peer"), after) })
		return nil
	})
}

// syncPatience is how long sync waits for a first peer, or for one that gives errors.
const syncPatience = 15 * time.Second

func awaitCatchUp(a *cli.App) (fetched int64, now control.Progress, _ error) {
	start, err := cli.Call(a, control.Sync, control.Fail, control.SyncRequest{Start: true})
	if err != nil {
		return 0, now, err
	}
	progress := a.Progress("connecting")
	defer progress.Done()
	for moved := time.Now(); ; {
		if now, err = control.Sync.Call(a.Ctx, a.Client, control.SyncRequest{}); err != nil {
			return 0, now, err
		}
		if now.Fetched-start.Fetched > fetched {
			fetched = now.Fetched - start.Fetched
			moved = time.Now()
		}
		switch trouble := troubleIn(now); {
		case trouble != nil && time.Since(moved) > syncPatience:
			return fetched, now, trouble
		case now.Behind > 0:
			progress.Set("fetched %d of %d documents", fetched, fetched+int64(now.Behind))
		case now.Comparing:
			progress.Set("comparing with %s", term.Count(len(now.Peers), "peer"))
		case trouble == nil:
			_, err := control.Sync.Call(a.Ctx, a.Client, control.SyncRequest{Settle: true})
			return fetched, now, err
		}
		if !worker.Sleep(a.Ctx, 100*time.Millisecond) {
			return fetched, now, a.Ctx.Err()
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
