// Command thymus runs a peer, and does everything that an operator does to one.
package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/operator/control"
)

// Exit codes.
const (
	exitFine    = 0
	exitFinding = 1 // a violation, a verdict other than passed, a broken chain, a refused capsule
	exitTrouble = 2 // the command could not be done
)

// errFinding ends a command that has printed its finding.
var errFinding = errors.New("finding")

// ballastSize is how much more garbage may gather between two collections. Under
// load, a node's small heap would otherwise be collected many times a second.
const ballastSize = 16 << 20

func main() {
	ballast := make([]byte, ballastSize) // never touched, so it takes no memory
	code := run(os.Args[1:])
	runtime.KeepAlive(ballast)
	os.Exit(code)
}

func run(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// After the first signal, a second ends the process at once.
	context.AfterFunc(ctx, stop)

	a := &app{ctx: ctx, out: &term.Printer{W: os.Stdout}, notes: &term.Printer{W: os.Stderr}}
	root := a.root()
	root.SetArgs(args)
	cmd, err := root.ExecuteC()
	if closeErr := a.close(); closeErr != nil && (err == nil || errors.Is(err, errFinding)) {
		err = closeErr
	}
	// Cobra shows help before it looks at the arguments.
	if rest := cmd.Flags().Args(); err == nil && !a.started && cmd.HasSubCommands() && len(rest) > 0 {
		err = chooseOne(cmd, rest)
	}
	switch {
	case err == nil:
		return exitFine
	case errors.Is(err, errFinding):
		return exitFinding
	case ctx.Err() != nil:
		err = errors.New("interrupted")
	case !a.started:
		err = misuse(cmd, err)
	}
	a.notes.Block("", "thymus: "+inPlainText(err))
	if control.IsFinding(err) {
		return exitFinding
	}
	return exitTrouble
}

func (a *app) root() *cobra.Command {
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
	root.SetHelpCommand(helpCommand())
	root.PersistentFlags().StringVar(&a.data, "data", "", "data `directory` (default $THYMUS_DATA, else the user's data directory)")
	_ = root.MarkPersistentFlagDirname("data") // it has just been defined
	a.addVersionFlag(root)
	root.PersistentFlags().String("config", "", "settings `file` (default $THYMUS_CONFIG, else config.yaml in the data directory)")
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print JSON")
	for _, section := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Agents:", []*cobra.Command{a.initialize(), a.status(), a.doctor(), a.hook(), a.mcp(), a.pending(), a.approve(), a.deny()}},
		{"Run:", []*cobra.Command{a.demo(), a.node(), a.ui(), a.service(), a.id(), a.alerts(), a.webhook()}},
		{"Rules and history:", []*cobra.Command{a.rule(), a.alias(), a.check(), a.importRuns(), a.migrate(), a.runs(), a.mark(), a.violations()}},
		{"Learning:", []*cobra.Command{a.incident(), a.learn(), a.ruleReport()}},
		{"Evidence:", []*cobra.Command{a.verify(), a.audit(), a.claim(), a.domain()}},
		{"State:", []*cobra.Command{a.snapshot(), a.failSafe(), a.bundle()}},
		{"Capsules:", []*cobra.Command{a.capsule(), a.search(), a.publish(), a.retest(), a.review(), a.adopt(), a.reject(), a.revoke()}},
		{"Trust:", []*cobra.Command{a.trust(), a.attest(), a.sign(), a.keys(), a.suspend(), a.resume()}},
		{"Network:", []*cobra.Command{a.invite(), a.join(), a.network(), a.peer(), a.sync()}},
		{"Upkeep:", []*cobra.Command{a.config(), a.backup(), a.version(), a.completion(), a.man()}},
	} {
		root.AddGroup(&cobra.Group{ID: section.title, Title: section.title})
		for _, cmd := range section.commands {
			cmd.GroupID = section.title
			root.AddCommand(cmd)
		}
	}
	return root
}
