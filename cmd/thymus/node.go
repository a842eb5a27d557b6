package main

import (
	"cmp"
	"os"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/internal/control"
	"github.com/thymus-network/thymus/node"
)

func (a *app) node() *cobra.Command {
	var flags node.Config
	cmd := &cobra.Command{
		Use:   "node",
		Short: "Run a peer",
		Long: `Runs a peer until it is interrupted: the gate and the state store for agents,
and gossip with other nodes. It dials nobody unless it is told of them or told to
look. Flags override config.yaml in the data directory. AgentState's CAP_KEY_*, REGION and
TLS_* variables are honoured.`,
		Example: `  thymus node
  thymus node --p2p /ip4/0.0.0.0/tcp/4701 --peer /ip4/192.0.2.7/tcp/4701/p2p/12D3Koo…`,
	}
	cmd.Flags().StringVar(&flags.Listen, "listen", "", "`HOST:PORT` for the HTTP API; port 0 picks a free one (default "+node.DefaultListen+")")
	cmd.Flags().StringVar(&flags.GRPC, "grpc", "", "`HOST:PORT` for the state store's gRPC service (default off)")
	cmd.Flags().StringArrayVar(&flags.P2P, "p2p", nil, "`MULTIADDR` to listen on for peers (default "+node.DefaultP2P+")")
	cmd.Flags().StringArrayVar(&flags.Peers, "peer", nil, "`MULTIADDR` of a peer to stay connected to; may be repeated")
	cmd.Flags().BoolVar(&flags.MDNS, "mdns", false, "find peers on the local network")
	cmd.Flags().BoolVar(&flags.DHT, "dht", false, "find more peers through those that are known")
	cmd.Flags().BoolVar(&flags.Relay, "relay", false, "carry connections for peers that cannot dial each other")
	cmd.Flags().StringArrayVar(&flags.Relays, "via", nil, "`MULTIADDR` of a relay through which peers can dial this node; may be repeated")
	cmd.Flags().BoolVar(&flags.AutoPublish, "auto-publish", false, "publish a capsule for each local rule's first violation, unasked")
	return a.command(cmd, func([]string) error {
		config, err := a.nodeConfig(flags, cmd.Flags().Changed)
		if err != nil {
			return err
		}
		n, err := node.Start(a.ctx, config)
		if err != nil {
			return err
		}
		identity := control.Identity{ID: n.ID(), Addrs: n.Addrs(), Running: true, API: n.API(), GRPC: n.GRPC()}
		a.print(identity, func() { a.printIdentity(identity) })
		<-a.ctx.Done()
		config.Log.Info("shutting down")
		return n.Close()
	})
}

func (a *app) nodeConfig(flags node.Config, given func(flag string) bool) (node.Config, error) {
	dir, err := a.dir()
	if err != nil {
		return flags, err
	}
	file, err := dir.Config()
	c := node.Config{
		Dir: string(dir), Listen: cmp.Or(flags.Listen, file.Listen), GRPC: cmp.Or(flags.GRPC, file.GRPC), P2P: file.P2P, Peers: file.Peers,
		MDNS: file.MDNS, DHT: file.DHT, Relay: file.Relay, Relays: file.Relays,
		AgentToken: cmp.Or(os.Getenv("THYMUS_AGENT_TOKEN"), file.AgentToken), Settings: file.Settings, Snapshots: file.Snapshots,
		Keys: node.Keys{
			ActiveID: os.Getenv("CAP_KEY_ACTIVE_ID"), Active: os.Getenv("CAP_KEY_ACTIVE"),
			NextID: os.Getenv("CAP_KEY_NEXT_ID"), Next: os.Getenv("CAP_KEY_NEXT"), Region: os.Getenv("REGION"),
		},
		TLS: node.TLS{Cert: os.Getenv("TLS_CERT_PATH"), Key: os.Getenv("TLS_KEY_PATH"), ClientCA: os.Getenv("TLS_CLIENT_CA_PATH")},
		Log: a.notes.Log(a.json),
	}
	for flag, override := range map[string]func(){
		"p2p":          func() { c.P2P = flags.P2P },
		"peer":         func() { c.Peers = flags.Peers },
		"mdns":         func() { c.MDNS = flags.MDNS },
		"dht":          func() { c.DHT = flags.DHT },
		"relay":        func() { c.Relay = flags.Relay },
		"via":          func() { c.Relays = flags.Relays },
		"auto-publish": func() { c.AutoPublish = flags.AutoPublish },
	} {
		if given(flag) {
			override()
		}
	}
	return c, err
}

func (a *app) id() *cobra.Command {
	return a.command(&cobra.Command{
		Use:   "id",
		Short: "Show this node's publisher identity, and where it listens",
		Long:  "Others give the identity to 'thymus trust add', and an address to 'thymus node --peer'.\nThe identity is made on first use.",
	}, func([]string) error {
		return show(a, control.Identify, control.Create, control.None{}, a.printIdentity)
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
