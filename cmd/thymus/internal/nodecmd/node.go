// Package nodecmd has the commands that run a node, watch it and back it up.
package nodecmd

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/thymus-network/thymus/cmd/thymus/internal/cli"
	"github.com/thymus-network/thymus/cmd/thymus/internal/setup"
	"github.com/thymus-network/thymus/internal/agent/hooks"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/config/settings"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/operator/protection"
	"github.com/thymus-network/thymus/node"
	"github.com/thymus-network/thymus/statecore"
)

func Node(a *cli.App) *cobra.Command {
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
	var background bool
	cmd.Flags().BoolVar(&background, "background", false, "run as a hook or 'join' starts it, giving way to another node")
	return a.Command(cmd, func([]string) error {
		dir, err := a.DirOr(datadir.ForServer)
		if err != nil {
			return err
		}
		s, err := loadSettings(a, dir, cmd.Flags())
		if err != nil {
			return err
		}
		isUsualAPI := func(e settings.Entry) bool { return e.Key == "listen" && e.Source == settings.Default }
		if background && slices.ContainsFunc(s.Report.Settings, isUsualAPI) {
			s.Listen = "127.0.0.1:0"
		}
		log := a.Notes.Log(a.JSON)
		n, err := node.Start(settings.NewContext(a.Ctx, s.Report), node.Config{
			Dir: string(dir), Listen: s.Listen, GRPC: s.GRPC, AgentToken: s.AgentToken, Keys: node.Keys(s.Keys), TLS: s.TLS,
			P2P: s.P2P, Peers: s.Peers, MDNS: s.MDNS, DHT: s.DHT, Relay: s.Relay, Relays: s.Relays,
			Settings: control.CycleSettings(s), Snapshots: s.Snapshots, FeedEvery: s.FeedEvery, Log: log,
			QuietAfter: s.QuietAfter, Background: background, PublicURL: s.PublicURL,
			Database: s.Database, ProcessAddress: s.ProcessAddress, SettingsDigest: s.Digest(), Hooks: hooks.Relayed,
			Agents: func(installed []statecore.Installed) []protection.Host { return setup.Guarded(dir, installed) },
		})
		if background && errors.Is(err, node.ErrRunning) {
			return nil // a service manager would otherwise start it again and again
		}
		if err != nil {
			return err
		}
		if n.API() != "" {
			identity := control.Identity{ID: n.ID(), Addrs: n.Addrs(), Running: true, API: n.API(), GRPC: n.GRPC()}
			a.Print(identity, func() { printIdentity(a, identity) })
		}
		if reason := n.Wait(a.Ctx); reason == "" {
			log.Info("shutting down")
		} else {
			log.Info("shutting down", "why", reason)
			// Nobody is there to end it if it is stuck, and no other node can start meanwhile.
			time.AfterFunc(control.LeaveTime, func() { os.Exit(cli.ExitTrouble) })
		}
		return n.Close()
	})
}

func ID(a *cli.App) *cobra.Command {
	var quiet bool
	cmd := &cobra.Command{
		Use:   "id",
		Short: "Show this node's publisher identity, and where it listens",
		Long: `Others give the identity to 'thymus trust add', and an address to 'thymus node --peer'.
The identity is made on first use.`,
	}
	cmd.Flags().BoolVarP(&quiet, "quiet", "q", false, "print the identity alone")
	return a.Command(cmd, func([]string) error {
		return cli.Show(a, control.Identify, control.Create, control.None{}, func(id control.Identity) {
			if quiet {
				a.Out.Line("%s", id.ID)
			} else {
				printIdentity(a, id)
			}
		})
	})
}

func printIdentity(a *cli.App, id control.Identity) {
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
		if s := id.Shared; s != nil {
			rows = append(rows, []any{"ledger", s.Database}, []any{"processes", s.Processes}, []any{"writer", s.Writer})
		}
	} else if id.OnDemand != 0 {
		rows = append(rows, []any{"node", setup.DescribeOnDemand(id)})
	} else {
		rows = append(rows, []any{"node", "not running"})
	}
	a.Out.Table("", rows)
}

// loadSettings reads them for a node's start, and warns of variables that seem misspelt.
func loadSettings(a *cli.App, dir datadir.Dir, flags *pflag.FlagSet) (*settings.Settings, error) {
	meant := settings.Misspelt()
	for _, variable := range jsonv.Keys(meant) {
		a.Notes.Line("$%s is not a setting; did you mean $%s?", variable, meant[variable])
	}
	return settings.Load(string(dir), flags)
}

type SettingsInEffect struct {
	Running bool `json:"running"`
	settings.Report
}

func Config(a *cli.App) *cobra.Command {
	var nextStart bool
	cmd := &cobra.Command{
		Use:   "config",
		Short: "Show the settings in effect, and where each came from",
		Long: `Shows the running node's settings, or else those that a node would start with.
A flag overrides the variable THYMUS_<KEY>, which overrides the file. Secrets are masked.`,
		Example: `  thymus config
  thymus config --next-start --config new.yaml`,
	}
	cmd.Flags().BoolVar(&nextStart, "next-start", false, "read and check the file and the environment now, even if a node is running")
	return a.Command(cmd, func([]string) error {
		dir, err := a.Dir()
		if err != nil {
			return err
		}
		shown, err := settingsInEffect(a, dir, nextStart)
		if err != nil {
			return err
		}
		if file := cmp.Or(shown.File, dir.Path(settings.FileName)); shown.Running && shown.Outdated(file) {
			a.Notes.Line("%s has changed since the node started. Check it with --next-start, then restart the node.", file)
		}
		a.Print(shown, func() { printSettings(a, shown) })
		return nil
	})
}

func settingsInEffect(a *cli.App, dir datadir.Dir, nextStart bool) (SettingsInEffect, error) {
	// Of several processes the writer would answer, whose settings may be others.
	if _, announced := dir.Running(); announced && !nextStart && statecore.InFile(string(dir)) {
		report, err := cli.Call(a, control.Settings, control.ReadAsEmpty, control.None{})
		if err != nil {
			return SettingsInEffect{}, err
		}
		if report != nil {
			return SettingsInEffect{Running: true, Report: *report}, nil
		}
	}
	s, err := loadSettings(a, dir, nil)
	if err != nil {
		return SettingsInEffect{}, err
	}
	return SettingsInEffect{Report: s.Report}, nil
}

func printSettings(a *cli.App, s SettingsInEffect) {
	whose := cli.Either(s.Running, "the running node", "a node that is started from here")
	a.Out.Table("", [][]any{{"for", whose}, {"data", s.Data}, {"file", cmp.Or(s.File, "none")}})
	a.Out.Line("")
	rows := [][]any{{"KEY", "FROM", "VALUE"}}
	for _, e := range s.Settings {
		rows = append(rows, []any{e.Key, cmp.Or(e.From, string(e.Source)), cmp.Or(settingText(e.Value), "-")})
	}
	a.Out.Table("", rows)
}

func settingText(value any) string {
	items, isList := value.([]any)
	if value == nil {
		return ""
	}
	if !isList {
		return fmt.Sprint(value)
	}
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = fmt.Sprint(item)
	}
	return strings.Join(texts, ", ")
}
