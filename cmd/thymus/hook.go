package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
	xterm "golang.org/x/term"

	"github.com/thymus-network/thymus/cmd/thymus/internal/setup"
	"github.com/thymus-network/thymus/internal/agent/hooks"
	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/statecore"
)

func (a *app) hook() *cobra.Command {
	commands := []*cobra.Command{a.hookInstall(nil), a.hookUninstall(nil)}
	for _, host := range hooks.Hosts {
		commands = append(commands, a.hookAnswer(host))
	}
	return group("hook", "Guard "+hooks.Titles(hooks.Hosts), commands...)
}

func hookFlags(cmd *cobra.Command) *hooks.Hook {
	h := new(hooks.Hook)
	cmd.Flags().Var(&h.Fail, "fail", "whether a call that cannot be judged goes ahead with a warning, or is blocked (default open, or as installed)")
	cmd.Flags().StringVarP(&h.Namespace, "ns", "n", statecore.DefaultNamespace, "the `namespace` of the agent's runs")
	durationFlag(cmd, &h.Patience, "timeout", hooks.DefaultPatience, "how long a decision may take")
	return h
}

func (a *app) hookAnswer(host *hooks.Host) *cobra.Command {
	cmd := &cobra.Command{
		Use:   host.Name,
		Short: "Answer one payload from " + host.Title,
		Long: host.Title + ` runs this, with a JSON payload on standard input. A call is judged,
and a result or prompt is recorded. It needs no running node.`,
	}
	if host.Program != host.Name {
		cmd.Aliases = []string{host.Program}
	}
	cmd.AddCommand(a.hookInstall(host), a.hookUninstall(host))
	h := hookFlags(cmd)
	return a.command(cmd, func([]string) error {
		if xterm.IsTerminal(int(os.Stdin.Fd())) {
			return fmt.Errorf("%s runs this, and pipes a payload to it; to set that up: %s", host.Title, a.next("hook", "install", host.Name))
		}
		// With no node, most of this short life goes on compiling rules, and collecting after that.
		debug.SetGCPercent(800)
		h.Host = host
		h.Dir, _ = a.dir() // having none is a reason like any other not to decide
		answer := h.Respond(a.ctx, os.Stdin)
		if answer.Reply != nil {
			a.out.JSON(answer.Reply)
		}
		if answer.Block {
			return errors.New(answer.Note)
		}
		if answer.Note != "" {
			a.notes.Line("%s", answer.Note)
		}
		return nil
	})
}

// settingsCommand makes a command that changes the settings of one host or, if
// that is nil, of those that its arguments name.
func (a *app) settingsCommand(cmd *cobra.Command, only *hooks.Host, otherwise func() []*hooks.Host, change func([]*hooks.Host, string) error) *cobra.Command {
	var project bool
	cmd.Flags().BoolVar(&project, "project", false, "change the settings of the project in this directory, not the user's")
	if only == nil {
		cmd.Use, cmd.Args = cmd.Use+" "+hostArguments(), cobra.ArbitraryArgs
	}
	return a.command(cmd, func(names []string) error {
		if only != nil {
			names = []string{only.Name}
		}
		hosts, err := hostsOr(otherwise, names)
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

func (a *app) hookInstall(only *hooks.Host) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "install",
		Short: "Add the hook to an agent's settings",
		Long:  "Merges the hook into the settings of the agents named, or of all that are found,\nand keeps a backup. Installing again replaces it.",
	}
	h := hookFlags(cmd)
	return a.settingsCommand(cmd, only, hooks.Found, func(hosts []*hooks.Host, project string) error {
		installed, err := call(a, control.Rules, control.Create, control.None{})
		if err != nil {
			return err
		}
		changes, err := a.installHooks(*h, hosts, project)
		a.print(changes, func() {
			if len(installed) == 0 && err == nil {
				a.out.Line("There are no rules yet, so calls are only recorded. Try thymus rule add --starter.")
			}
		})
		return err
	})
}

// installHooks goes on past a host whose settings cannot be changed.
func (a *app) installHooks(h hooks.Hook, hosts []*hooks.Host, project string) (changes []hooks.Change, failures error) {
	if h.Patience <= 0 {
		return nil, errors.New("--timeout must be more than zero")
	}
	if err := a.locateProgram(&h); err != nil {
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
		a.tellChange(change, fmt.Sprintf("Hooked %s, failing %s", h.Host.Title, change.Fail), h.Host.Title+" is already hooked")
		if change.Changed && h.Host.AfterInstall != "" {
			a.tell("  %s", h.Host.AfterInstall)
		}
	}
	return changes, failures
}

func (a *app) hookUninstall(only *hooks.Host) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "uninstall",
		Short: "Take the hook out of an agent's settings",
		Long:  "Removes Thymus's entries from the settings of the agents named, or of all, its MCP\nserver too, and keeps a backup. Other hooks stay, and so do the rules and the history.",
	}
	return a.settingsCommand(cmd, only, allHosts, func(hosts []*hooks.Host, project string) (failures error) {
		changes := []hooks.Change{}
		for _, host := range hosts {
			change, err := changeSettings(host, project, host.Uninstall)
			failures = errors.Join(failures, err)
			if err == nil {
				changes = append(changes, change)
				a.tellChange(change, "Unhooked "+host.Title, host.Title+" has no hook")
			}
		}
		if project == "" {
			// With no hook, the server would have no calls to read.
			_, err := a.uninstallServers(hosts)
			failures = errors.Join(failures, err)
		}
		a.print(changes, func() {})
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

func (a *app) tellChange(c hooks.Change, done, unneeded string) {
	if !c.Changed {
		done = unneeded
	}
	a.tell("%s, in %s.", done, c.File)
	if c.Backup != "" {
		a.tell("  The old file is kept as %s.", filepath.Base(c.Backup))
	}
}

// tell prints a line that is for people alone.
func (a *app) tell(format string, args ...any) {
	if !a.json {
		a.out.Line(format, args...)
	}
}

// locateProgram tells a hook how its host must name the binary, the data and the settings.
func (a *app) locateProgram(h *hooks.Hook) (err error) {
	if h.Program, h.Dir, err = a.whereabouts(); err != nil {
		return err
	}
	h.Config, err = namedConfig()
	return err
}

// whereabouts returns the binary and the data directory as another program must name them.
func (a *app) whereabouts() (program string, _ datadir.Dir, _ error) {
	dir, dirErr := a.dir()
	absolute, absErr := filepath.Abs(string(dir))
	program, err := setup.Program()
	return program, datadir.Dir(absolute), errors.Join(dirErr, absErr, err)
}
