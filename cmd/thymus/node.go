package main

import (
	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/config/settings"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/node"
)

func (a *app) node() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "node",
		Short: "Run a peer",
		Long: `Runs a peer until it is interrupted: the gate and the state store for agents,
and gossip with other nodes. It dials nobody unless it is told of them or told to
look. Flags override the variables THYMUS_<KEY>, which override the settings file;
thymus config lists every key.`,
		Example: `  thymus node
  thymus node --p2p /ip4/0.0.0.0/tcp/4701 --peer /ip4/192.0.2.7/tcp/4701/p2p/12D3Koo…`,
	}
	settings.AddFlags(cmd.Flags())
	return a.command(cmd, func([]string) error {
		dir, err := a.dirOr(datadir.ForServer)
		if err != nil {
			return err
		}
		s, err := a.loadSettings(dir, cmd.Flags())
		if err != nil {
			return err
		}
		log := a.notes.Log(a.json)
		n, err := node.Start(settings.NewContext(a.ctx, s.Report), node.Config{
			Dir: string(dir), Listen: s.Listen, GRPC: s.GRPC, AgentToken: s.AgentToken, Keys: node.Keys(s.Keys), TLS: s.TLS,
			P2P: s.P2P, Peers: s.Peers, MDNS: s.MDNS, DHT: s.DHT, Relay: s.Relay, Relays: s.Relays,
			Settings: control.CycleSettings(s), Snapshots: s.Snapshots, Log: log,
		})
		if err != nil {
			return err
		}
		identity := control.Identity{ID: n.ID(), Addrs: n.Addrs(), Running: true, API: n.API(), GRPC: n.GRPC()}
		a.print(identity, func() { a.printIdentity(identity) })
		<-a.ctx.Done()
		log.Info("shutting down")
		return n.Close()
	})
}

func (a *app) id() *cobra.Command {
	var quiet bool
	cmd := &cobra.Command{
		Use:   "id",
		Short: "Show this node's publisher identity, and where it listens",
		Long:  "Others give the identity to 'thymus trust add', and an address to 'thymus node --peer'.\nThe identity is made on first use.",
	}
	cmd.Flags().BoolVarP(&quiet, "quiet", "q", false, "print the identity alone")
	return a.command(cmd, func([]string) error {
		return show(a, control.Identify, control.Create, control.None{}, func(id control.Identity) {
			if quiet {
				a.out.Line("%s", id.ID)
			} else {
				a.printIdentity(id)
			}
		})
	})
}

func (a *app) printIdentity(id control.Identity) {
	rows := [][]any{{"id", id.ID}}
	if id.Running {
		rows = append(rows, []any{"api", id.API})
		if id.GRPC != "" {
			rows = append(rows, []any{"grpc", id.GRPC})
		}
		for _, addr := range id.Addrs {
			rows = append(rows, []any{"p2p", addr})
		}
		rows = append(rows, []any{"peers", id.Peers})
	} else {
		rows = append(rows, []any{"node", "not running"})
	}
	a.out.Table("", rows)
}
