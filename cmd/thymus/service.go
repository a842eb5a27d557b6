package main

import (
	"cmp"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/internal/control"
	"github.com/thymus-network/thymus/internal/service"
	"github.com/thymus-network/thymus/internal/setup"
)

func (a *app) service() *cobra.Command {
	return group("service", "Keep a node running, with systemd or launchd", a.serviceInstall(), a.serviceUninstall())
}

func (a *app) serviceInstall() *cobra.Command {
	var listen string
	var noStart, onlyPrint bool
	cmd := &cobra.Command{
		Use:   "install",
		Short: "Run a node now and at each login",
		Long:  "Defines a service for this user, and starts it. The node takes its other settings\nfrom config.yaml in the data directory, or from the file that --config names.",
	}
	cmd.Flags().StringVar(&listen, "listen", "", "`HOST:PORT` for the node's HTTP API; hooks find it on any port")
	cmd.Flags().BoolVar(&noStart, "no-start", false, "write the definition, and run nothing")
	cmd.Flags().BoolVar(&onlyPrint, "print", false, "print the definition, and change nothing")
	return a.command(cmd, func([]string) error {
		manager, managerErr := service.Local()
		program, dir, err := a.whereabouts()
		config, configErr := namedConfig()
		if err = cmp.Or(managerErr, err, configErr); err != nil {
			return err
		}
		argv := []string{program, "node", "--data", string(dir)}
		if config != "" {
			argv = append(argv, "--config", config)
		}
		if listen != "" {
			argv = append(argv, "--listen", listen)
		}
		definition, err := manager.Definition(argv, dir.Path("node.log"))
		if err != nil {
			return err
		} else if onlyPrint {
			a.print(serviceDefinition{manager.File, string(definition)}, func() { a.out.Block("", string(definition)) })
			return nil
		}
		// This also checks the settings, and gives the log a directory to go in.
		if err := cmp.Or(a.connect(control.Create), a.release()); err != nil {
			return err
		}
		backup, err := manager.Write(definition)
		if err != nil {
			return err
		}
		if a.tell("Wrote %s.", manager.File); backup != "" {
			a.tell("  The old file is kept as %s.", backup)
		}
		if !noStart {
			if err := manager.Start(a.ctx); err != nil {
				return fmt.Errorf("%w\nthe service is defined but not started; without %s, run thymus node yourself", err, manager.Name)
			} else if err := setup.AwaitNode(a.ctx, dir); err != nil {
				return fmt.Errorf("%w\nif its port is taken, install again with --listen 127.0.0.1:0; to see its error, run thymus node", err)
			}
			a.tell("The node is running, and will start at each login.")
		}
		a.print(installedService{manager.File, !noStart}, func() {})
		return nil
	})
}

func (a *app) serviceUninstall() *cobra.Command {
	return a.command(&cobra.Command{
		Use:   "uninstall",
		Short: "Stop the service and remove it",
		Long:  "The data stays, and hooks go on working without a node.",
	}, func([]string) error {
		manager, err := service.Local()
		if err != nil {
			return err
		}
		installed, said := manager.Installed(), "There is no service in %s."
		if installed {
			if err := manager.Stop(a.ctx); err != nil {
				a.notes.Block("", "It may not have been running: "+err.Error())
			}
			if said, err = "Removed %s.", os.Remove(manager.File); err != nil {
				return err
			}
		}
		a.print(removedService{manager.File, installed}, func() { a.out.Line(said, manager.File) })
		return nil
	})
}
