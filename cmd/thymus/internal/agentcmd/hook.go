package agentcmd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	xterm "golang.org/x/term"

	"github.com/thymus-network/thymus/cmd/thymus/internal/background"
	"github.com/thymus-network/thymus/cmd/thymus/internal/cli"
	"github.com/thymus-network/thymus/cmd/thymus/internal/early"
	"github.com/thymus-network/thymus/cmd/thymus/internal/setup"
	"github.com/thymus-network/thymus/internal/agent/hooks"
	"github.com/thymus-network/thymus/internal/config/settings"
	"github.com/thymus-network/thymus/internal/operator/captoken"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/operator/rulebook"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/starter"
)

func Hook(a *cli.App) *cobra.Command {
	commands := []*cobra.Command{hookInstall(a, nil), hookUninstall(a, nil), hookToken(a)}
	for _, host := range hooks.Hosts {
		commands = append(commands, hookAnswer(a, host))
	}
	return cli.Group("hook", "Guard "+hooks.Titles(hooks.Hosts), commands...)
}

func hookToken(a *cli.App) *cobra.Command {
	return a.Command(&cobra.Command{
		Use:   "token",
		Short: "Print the token for hooks on other machines",
		Long: `With this in THYMUS_TOKEN, a hook or the MCP proxy that is given --node can have
calls judged and recorded, in any namespace. It cannot approve, or change a
rule. It changes when the operator's token does.`,
	}, func([]string) error { return a.PrintToken(captoken.LocalAgentToken) })
}

func hookFlags(cmd *cobra.Command) *hooks.Hook {
	h := new(hooks.Hook)
	cmd.Flags().Var(&h.Fail, "fail",
		"whether a call that cannot be judged goes ahead with a warning, or is blocked (default open, or as installed)")
	cli.NamespaceFlag(cmd, &h.Namespace, "the `namespace` of the agent's runs")
	cli.DurationFlag(cmd, &h.Patience, "timeout", hooks.DefaultPatience, "how long a decision may take")
	return h
}

func hookAnswer(a *cli.App, host *hooks.Host) *cobra.Command {
	cmd := &cobra.Command{
		Use:   host.Name,
		Short: "Answer one payload from " + host.Title,
		Long: host.Title + ` runs this, with a JSON payload on standard input. A call is judged,
and a result or prompt is recorded. If no node is running, it starts one.`,
	}
	if host.Program != host.Name {
		cmd.Aliases = []string{host.Program}
	}
	cmd.AddCommand(hookInstall(a, host), hookUninstall(a, host))
	h := hookFlags(cmd)
	return a.Command(cmd, func([]string) error {
		if xterm.IsTerminal(int(os.Stdin.Fd())) {
			return fmt.Errorf("%s runs this, and pipes a payload to it; to set that up: %s",
				host.Title, a.Next("hook", "install", host.Name))
		}
		h.Host, h.Node, h.Start, h.Spent = host, a.Node, background.Start, early.Tried.Spent
		h.Dir, _ = a.Dir() // having none is a reason like any other not to decide
		answer := h.Respond(a.Ctx, early.Tried.Stdin)
		if answer.Reply != nil {
			a.Out.JSON(answer.Reply)
		}
		if answer.Block {
			return errors.New(answer.Note)
		}
		if answer.Note != "" {
			a.Notes.Line("%s", answer.Note)
		}
		return nil
	})
}

// A settingsChange is done to the user's settings of some hosts, or to a project's.
type settingsChange func(hosts []*hooks.Host, project string) error

// settingsCommand makes a command that changes the settings of one host or, if
// that is nil, of those that its arguments name.
func settingsCommand(a *cli.App, cmd *cobra.Command, only *hooks.Host, usual func() []*hooks.Host, change settingsChange) *cobra.Command {
	var project bool
	cmd.Flags().BoolVar(&project, "project", false, "change the settings of the project in this directory, not the user's")
	if only == nil {
		cmd.Use += " " + hostArguments()
		cmd.Args = cobra.ArbitraryArgs
	}
	return a.Command(cmd, func(names []string) error {
		if only != nil {
			names = []string{only.Name}
		}
		hosts, err := hostsOr(usual, names)
		switch {
		case err != nil:
			return err
		case project:
			return change(hosts, ".")
		}
		return change(hosts, "")
	})
}

// hostsOr returns the hosts with some names or, if none is named, the usual ones.
func hostsOr(usual func() []*hooks.Host, names []string) ([]*hooks.Host, error) {
	if len(names) > 0 {
		return hostsNamed(names)
	}
	if hosts := usual(); len(hosts) > 0 {
		return hosts, nil
	}
	return nil, errors.New("found no agent here; name one, as in: thymus hook install claude-code")
}

func hostArguments() string { return "[" + strings.Join(hooks.Names(hooks.Hosts), "|") + "]…" }

func allHosts() []*hooks.Host { return hooks.Hosts }

func hostsNamed(names []string) (hosts []*hooks.Host, _ error) {
	for _, name := range names {
		host, err := hooks.Named(name)
		if err != nil {
			return nil, err
		}
		hosts = append(hosts, host)
	}
	return hosts, nil
}

func hookInstall(a *cli.App, only *hooks.Host) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "install",
		Short: "Add the hook to an agent's settings",
		Long: `Merges the hook into the settings of the agents named, or of all that are found,
and keeps a backup. Installing again replaces it.`,
	}
	h := hookFlags(cmd)
	return settingsCommand(a, cmd, only, hooks.Found, func(hosts []*hooks.Host, project string) error {
		if a.Node != "" {
			changes, err := installHooks(a, *h, hosts, project)
			a.Print(changes, func() {
				a.Out.Line("Start the agent with %s set to what thymus hook token prints at the node.", control.TokenVariable)
			})
			return err
		}
		installed, err := cli.Call(a, control.Rules, control.Create, control.None{})
		if err != nil {
			return err
		}
		// A running node of an earlier release knows no bound, and its ledger is not new.
		if _, err := cli.Call(a, control.BoundIfNew, control.Create, control.None{}); err != nil && !errors.Is(err, statecore.ErrNotFound) {
			return err
		}
		if err := renewGuard(a, installed); err != nil {
			return err
		}
		changes, err := installHooks(a, *h, hosts, project)
		a.Print(changes, func() {
			if len(installed) == 0 && err == nil {
				a.Out.Line("There are no rules yet, so calls are only recorded. Try thymus rule add --starter.")
			}
		})
		return err
	})
}

// ownGuard is the starter rule that keeps agents away from Thymus itself.
const ownGuard = "thymus-switched-off"

// renewGuard brings that rule up to this release, unless it has been edited: an earlier one does not know the hook's client.
func renewGuard(a *cli.App, installed []statecore.Installed) error {
	outdated := func(r statecore.Installed) bool {
		return r.Name == ownGuard && r.Capsule == "" && !r.Shadow && starter.IsOutdated(r.Rule)
	}
	if !slices.ContainsFunc(installed, outdated) {
		return nil
	}
	_, err := cli.Call(a, control.AddRules, control.Fail, rulebook.NewRules{Restore: []string{ownGuard}})
	if err == nil {
		a.Tell("Brought the rule %s up to this release.", ownGuard)
	}
	return err
}

// dismissOnDemand ends a node that hooks have started. Any hook that is left starts another.
func dismissOnDemand(a *cli.App) error {
	dir, _ := a.Dir() // with none, there is no node
	if running, _ := dir.Running(); !running.OnDemand() {
		return nil
	}
	waiting, cancel := context.WithTimeout(a.Ctx, control.LeaveTime)
	defer cancel()
	return control.Dismiss(waiting, dir).Close()
}

// installHooks goes on past a host whose settings cannot be changed.
func installHooks(a *cli.App, h hooks.Hook, hosts []*hooks.Host, project string) (changes []hooks.Change, failures error) {
	if h.Patience <= 0 {
		return nil, errors.New("--timeout must be more than zero")
	}
	locate := locateProgram
	if a.Node != "" {
		locate = locateRemote
	}
	if err := locate(a, &h); err != nil {
		return nil, err
	}
	changes = []hooks.Change{}
	for _, h.Host = range hosts {
		change, err := changeSettings(h.Host, project, h.Install)
		failures = errors.Join(failures, err)
		if err != nil {
			continue
		}
		changes = append(changes, change)
		tellChange(a, change, fmt.Sprintf("Hooked %s, failing %s", h.Host.Title, change.Fail), h.Host.Title+" is already hooked")
		if change.Changed && h.Host.AfterInstall != "" {
			a.Tell("  %s", h.Host.AfterInstall)
		}
	}
	return changes, failures
}

func hookUninstall(a *cli.App, only *hooks.Host) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "uninstall",
		Short: "Take the hook out of an agent's settings",
		Long: `Removes Thymus's entries from the settings of the agents named, or of all, its MCP
server too, and keeps a backup. Other hooks stay, and so do the rules and the history.`,
	}
	return settingsCommand(a, cmd, only, allHosts, func(hosts []*hooks.Host, project string) (failures error) {
		changes := []hooks.Change{}
		for _, host := range hosts {
			change, err := changeSettings(host, project, host.Uninstall)
			failures = errors.Join(failures, err)
			if err == nil {
				changes = append(changes, change)
				tellChange(a, change, "Unhooked "+host.Title, host.Title+" has no hook")
			}
		}
		if project == "" {
			// With no hook, the server would have no calls to read.
			_, err := uninstallServers(a, hosts)
			failures = errors.Join(failures, err, dismissOnDemand(a))
		}
		a.Print(changes, func() {})
		return failures
	})
}

func changeSettings(host *hooks.Host, project string, change func(file string) (hooks.Change, error)) (hooks.Change, error) {
	file, err := host.Settings(project)
	if err != nil {
		return hooks.Change{}, err
	}
	return change(file)
}

func tellChange(a *cli.App, c hooks.Change, done, unneeded string) {
	if !c.Changed {
		done = unneeded
	}
	a.Tell("%s, in %s.", done, c.File)
	if c.Backup != "" {
		a.Tell("  The old file is kept as %s.", filepath.Base(c.Backup))
	}
}

// locateProgram tells a hook how its host must name the binary, the data and the settings.
func locateProgram(a *cli.App, h *hooks.Hook) (err error) {
	if h.Program, h.Dir, err = a.Whereabouts(); err != nil {
		return err
	}
	h.Config, err = namedConfig()
	return err
}

// locateRemote is locateProgram for a hook that has a node in place of data.
func locateRemote(a *cli.App, h *hooks.Hook) (err error) {
	h.Node = a.Node
	h.Program, err = setup.Program()
	return errors.Join(err, control.CheckRemote(a.Node))
}

// namedConfig returns the absolute path of the settings file, if it is not the data directory's own.
func namedConfig() (string, error) {
	if file := os.Getenv(settings.FileVariable); file != "" {
		return filepath.Abs(file)
	}
	return "", nil
}
