package main

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/internal/agent/hooks"
	"github.com/thymus-network/thymus/statecore"
)

func (a *app) mcpInstall() *cobra.Command {
	var h hooks.Hook
	cmd := &cobra.Command{
		Use:   "install " + hostArguments(),
		Short: "Let your agents turn their mistakes into proposals",
		Long: `Adds 'thymus mcp serve' to the settings of the agents named, or of all that are
found, with a skill named never-again. The settings are backed up first.`,
		Args: cobra.ArbitraryArgs,
	}
	cmd.Flags().StringVarP(&h.Namespace, "ns", "n", statecore.DefaultNamespace, "the `namespace` of the agent's runs")
	return a.command(cmd, func(names []string) error {
		hosts, err := hostsOr(hooks.Found, names)
		if err != nil {
			return err
		}
		changes, err := a.installServers(h, hosts)
		a.print(changes, func() {})
		return err
	})
}

func (a *app) mcpUninstall() *cobra.Command {
	return a.command(&cobra.Command{
		Use:   "uninstall " + hostArguments(),
		Short: "Take the server and its skill out of your agents' settings",
		Args:  cobra.ArbitraryArgs,
	}, func(names []string) error {
		hosts, err := hostsOr(allHosts, names)
		if err != nil {
			return err
		}
		changes, err := a.uninstallServers(hosts)
		a.print(changes, func() {
			if !slices.ContainsFunc(changes, func(c hooks.ServerChange) bool { return c.Changed }) && err == nil {
				a.out.Line("Thymus has installed no MCP server there.")
			}
		})
		return err
	})
}

// installServers goes on past a host whose settings cannot be changed.
func (a *app) installServers(h hooks.Hook, hosts []*hooks.Host) (changes []hooks.ServerChange, failures error) {
	if err := a.locateProgram(&h); err != nil {
		return nil, err
	}
	for _, h.Host = range hosts {
		change, err := h.InstallServer()
		if err != nil {
			failures = errors.Join(failures, err)
			continue
		}
		changes = append(changes, change)
		if change.Own {
			a.tell("%s has your own MCP server named thymus, in %s. It stays as it is.", h.Host.Title, change.File)
		} else {
			a.tellChange(change.Change, "Gave "+h.Host.Title+" the MCP server and the skill never-again", h.Host.Title+" already has the MCP server")
		}
	}
	return changes, failures
}

func (a *app) uninstallServers(hosts []*hooks.Host) (changes []hooks.ServerChange, failures error) {
	for _, host := range hosts {
		change, err := host.UninstallServer()
		if err != nil {
			failures = errors.Join(failures, err)
			continue
		}
		changes = append(changes, change)
		if change.Changed {
			a.tellChange(change.Change, "Took the MCP server and its skill from "+host.Title, "")
		}
	}
	return changes, failures
}
