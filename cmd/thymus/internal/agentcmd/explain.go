package agentcmd

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/cmd/thymus/internal/cli"
	"github.com/thymus-network/thymus/internal/agent/facts"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/operator/rulebook"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

func Explain(a *cli.App) *cobra.Command {
	var ns string
	cmd := &cobra.Command{
		Use:   "explain 'COMMAND'",
		Short: "Say what the gate would do with a shell command, and why",
		Long: `Judges the command as if an agent began its session with it, in this directory.
Nothing is run or recorded. Exits with 1 if it would be denied or held.`,
		Example: "  thymus explain 'git reset --hard'",
		Args:    oneCommand,
	}
	cli.NamespaceFlag(cmd, &ns, "use the rules of this `namespace`")
	return a.Command(cmd, func(words []string) error {
		command := words[0]
		call, err := callHere(a, command)
		if err != nil {
			return err
		}
		in := rulebook.Call{Namespace: cmp.Or(ns, statecore.DefaultNamespace), Event: call}
		x, err := cli.Call(a, control.Explain, control.ReadAsEmpty, in)
		if err != nil {
			return err
		}
		a.Print(x, func() { printExplanation(a, command, x) })
		return cli.FindingUnless(!x.Decision.Stops())
	})
}

// oneCommand insists on quotes, or an option of the command, such as -n, would be taken for ours.
func oneCommand(_ *cobra.Command, args []string) error {
	if len(args) != 1 {
		return errors.New("give one command, in quotes")
	}
	return nil
}

// callHere returns a command as a hook would send it from this directory.
func callHere(a *cli.App, command string) (event.Event, error) {
	call := event.Event{Op: event.Call, Tool: "Bash", Args: map[string]any{"command": command}}
	dir, err := os.Getwd()
	if err != nil {
		return call, err
	}
	// Hosts give the real path, whereas a shell keeps the links that led to it.
	if call.Context.Cwd, err = filepath.EvalSymlinks(dir); err != nil {
		return call, err
	}
	call.Context.Home, _ = os.UserHomeDir() // without one, ~ stays as it is
	call.Context.Facts = facts.Gather(a.Ctx, &call)
	return call, nil
}

var outcomes = map[rules.Action]string{
	rules.Allow: "the command would go ahead",
	rules.Ask:   "the command would be held for you to approve",
	rules.Deny:  "the command would be stopped",
	rules.Patch: "the command would be mended, and go ahead",
}

func printExplanation(a *cli.App, command string, x rulebook.Explanation) {
	a.Out.Line("%s: %s.", x.Decision, outcomes[x.Decision])
	switch {
	case x.Rules == 0:
		a.Out.Line("There are no rules at the gate. To turn on the default packs: %s", a.Next("init"))
	case len(x.Reasons) == 0:
		a.Out.Line("No objection stands from %s. Some also go by what a session has done, or what you have said in it.",
			term.Count(x.Rules, "rule"))
	}
	for _, r := range x.Reasons {
		printReason(a, r)
	}
	if x.Decision == rules.Ask {
		a.Out.Line("\nTo allow just that in this project: %s", a.Next("allow", command))
	}
	if len(x.Off) > 0 && !x.Decision.Stops() {
		a.Out.Line("\nThese rules of the catalogue are not at the gate, and would object:")
		for _, r := range x.Off {
			printReason(a, r)
		}
	}
}

// mostReports is how many an explanation shows.
const mostReports = 3

func printReason(a *cli.App, r rulebook.Reason) {
	source := cli.Either(r.Capsule == "", "your own rule", "from capsule "+cli.ShortCID(r.Capsule))
	a.Out.Line("\n%s (%s; %s)", r.Rule, r.Action, cli.Either(r.Pack == "", source, "pack "+r.Pack))
	var rows [][]any
	row := func(label, text string) {
		if text != "" {
			rows = append(rows, []any{label, text})
		}
	}
	row("catches", r.Description)
	for _, thing := range r.Things {
		row("objects to", string(thing))
	}
	row("failed", r.Error)
	row("tells the agent", r.Message)
	for _, report := range r.Reports[:min(len(r.Reports), mostReports)] {
		row("reported in", report)
	}
	a.Out.Table("  ", rows)
}
