// Command thymus runs a peer, and does everything that an operator does to one.
package main

import (
	"context"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/cmd/thymus/internal/agentcmd"
	"github.com/thymus-network/thymus/cmd/thymus/internal/capsulecmd"
	"github.com/thymus-network/thymus/cmd/thymus/internal/cli"
	"github.com/thymus-network/thymus/cmd/thymus/internal/feedcmd"
	"github.com/thymus-network/thymus/cmd/thymus/internal/fleetcmd"
	"github.com/thymus-network/thymus/cmd/thymus/internal/ledgercmd"
	"github.com/thymus-network/thymus/cmd/thymus/internal/nodecmd"
	"github.com/thymus-network/thymus/cmd/thymus/internal/peercmd"
	"github.com/thymus-network/thymus/cmd/thymus/internal/rulecmd"
)

// The garbage that may gather between two collections is gcPercent of the live heap and the ballast together.
// So a small heap is not collected many times a second, and a large one does not double.
const (
	ballastSize = 64 << 20
	gcPercent   = 35
)

func main() {
	ballast := make([]byte, ballastSize) // never touched, so it takes no memory
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// After the first signal, a second ends the process at once.
	context.AfterFunc(ctx, stop)

	a := cli.New(ctx)
	code := a.Execute(rootCommand(a))
	runtime.KeepAlive(ballast)
	os.Exit(code)
}

func rootCommand(a *cli.App) *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "thymus",
		Short: "A federated failure memory for AI agents",
		Long: `Thymus is a federated failure memory for AI agents. A node puts its agents'
actions through a gate of rules. A violation becomes a signed capsule with no
private data, which peers retest on their own history before they adopt it.

New here? To guard your agents: thymus init
To watch the whole cycle: thymus demo
Exit codes: 0 fine; 1 a finding; 2 could not do it.`,
		SilenceErrors: true, SilenceUsage: true,
	}
	a.AddSharedFlags(root)
	addVersionFlag(a, root)
	addHelp(a, root)

	section := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	section("Agents:",
		agentcmd.Init(a), agentcmd.Status(a), agentcmd.Doctor(a), agentcmd.Hook(a), agentcmd.MCP(a),
		agentcmd.Pending(a), agentcmd.Approve(a), agentcmd.Deny(a), agentcmd.Approver(a), agentcmd.Explain(a), agentcmd.Allow(a))
	section("Rules and history:",
		rulecmd.Rule(a), rulecmd.Pack(a), rulecmd.Alias(a), rulecmd.Check(a), rulecmd.Import(a), rulecmd.Runs(a), rulecmd.Mark(a),
		rulecmd.Outcomes(a), rulecmd.Unjudged(a), rulecmd.Violations(a), rulecmd.Report(a), rulecmd.Incident(a), rulecmd.Learn(a))
	section("Capsules:",
		capsulecmd.Capsule(a), capsulecmd.Search(a), capsulecmd.Publish(a), capsulecmd.Retest(a), capsulecmd.Review(a),
		capsulecmd.Adopt(a), capsulecmd.Reject(a), capsulecmd.Revoke(a), capsulecmd.Attest(a), capsulecmd.Sign(a),
		capsulecmd.Suspend(a), capsulecmd.Resume(a))
	section("Peers and trust:",
		peercmd.Invite(a), peercmd.Join(a), peercmd.Network(a), peercmd.Peer(a), peercmd.Sync(a), peercmd.Trust(a), peercmd.Key(a),
		fleetcmd.Fleet(a), fleetcmd.Rollout(a), feedcmd.Feed(a))
	section("Ledger and state:",
		ledgercmd.Verify(a), ledgercmd.Audit(a), ledgercmd.Claim(a), ledgercmd.Domain(a),
		ledgercmd.Snapshot(a), ledgercmd.FailSafe(a), ledgercmd.Bundle(a), ledgercmd.Migrate(a))
	section("The node:",
		nodecmd.Node(a), nodecmd.Demo(a), nodecmd.UI(a), nodecmd.Service(a), nodecmd.ID(a),
		nodecmd.Alerts(a), nodecmd.Webhook(a), nodecmd.Config(a), nodecmd.Backup(a), nodecmd.Move(a))
	section("This program:", versionCommand(a), completion(a), man(a))
	return root
}
