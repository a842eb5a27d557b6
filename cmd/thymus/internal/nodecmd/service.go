package nodecmd

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/cmd/thymus/internal/background"
	"github.com/thymus-network/thymus/cmd/thymus/internal/cli"
	"github.com/thymus-network/thymus/cmd/thymus/internal/service"
	"github.com/thymus-network/thymus/cmd/thymus/internal/setup"
	"github.com/thymus-network/thymus/internal/base/disk"
	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/config/settings"
	"github.com/thymus-network/thymus/internal/operator/control"
)

func Service(a *cli.App) *cobra.Command {
	return cli.Group("service", "Keep a node running, with systemd or launchd", serviceInstall(a), serviceUninstall(a))
}

type ServiceDefinition struct {
	File       string `json:"file"`
	Definition string `json:"definition"`
}

type InstalledService struct {
	File    string `json:"file"`
	Started bool   `json:"started"`
}

func serviceInstall(a *cli.App) *cobra.Command {
	var listen string
	var noStart, onlyPrint bool
	cmd := &cobra.Command{
		Use:   "install",
		Short: "Run a node now and at each login",
		Long: `Defines a service for this user, and starts it. The node takes its settings from
config.yaml in the data directory, or from the file that --config names. The variables
that are in effect, such as THYMUS_AGENT_TOKEN, are saved for it in service.env there.`,
	}
	cmd.Flags().StringVar(&listen, "listen", "", "`HOST:PORT` for the node's HTTP API; hooks find it on any port")
	cmd.Flags().BoolVar(&noStart, "no-start", false, "write the definition, and run nothing")
	cmd.Flags().BoolVar(&onlyPrint, "print", false, "print the definition, and change nothing")
	return a.Command(cmd, func([]string) error {
		manager, err := service.Local()
		if err != nil {
			return err
		}
		program, dir, err := a.Whereabouts()
		if err != nil {
			return err
		}
		variables, err := serviceVariables(a, dir)
		if err != nil {
			return err
		}
		argv := []string{program, "node", "--data", string(dir)}
		if config := variables[settings.FileVariable]; config != "" {
			argv = append(argv, "--config", config)
		}
		if listen != "" {
			argv = append(argv, "--listen", listen)
		}
		if len(variables) > 0 {
			argv = append(argv, "--"+settings.EnvFileFlag, dir.Path(background.EnvFile))
		}
		definition, err := manager.Definition(argv, dir.Path(background.LogFile))
		if err != nil {
			return err
		}
		if onlyPrint {
			a.Print(ServiceDefinition{manager.File, string(definition)}, func() { a.Out.Block("", string(definition)) })
			return nil
		}
		// This also gives the log a directory to go in.
		if err := a.Connect(control.Create); err != nil {
			return err
		}
		if err := a.Release(); err != nil {
			return err
		}
		if err := saveServiceVariables(a, dir, variables); err != nil {
			return err
		}
		backup, err := manager.Write(definition)
		if err != nil {
			return err
		}
		a.Tell("Wrote %s.", manager.File)
		if backup != "" {
			a.Tell("  The old file is kept as %s.", backup)
		}
		if !noStart {
			if err := manager.Start(a.Ctx); err != nil {
				return fmt.Errorf("%w\nthe service is defined but not started; without %s, run thymus node yourself", err, manager.Name)
			}
			if err := setup.AwaitNode(a.Ctx, dir); err != nil {
				return fmt.Errorf("%w\nif its port is taken, install again with --listen 127.0.0.1:0; "+
					"to see its error, run thymus node", err)
			}
			a.Tell("The node is running, and will start at each login.")
		}
		a.Print(InstalledService{manager.File, !noStart}, func() {})
		return nil
	})
}

// serviceVariables returns those in effect, and those of an earlier install that they
// do not replace. An install from another shell thus never takes a node's token away.
func serviceVariables(a *cli.App, dir datadir.Dir) (settings.Variables, error) {
	earlier, err := settings.ReadVariables(dir.Path(background.EnvFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if err := earlier.Inherit(); err != nil {
		return nil, err
	}
	s, err := loadSettings(a, dir, nil)
	if err != nil {
		return nil, err
	}
	return s.Variables(earlier.Names()...)
}

func saveServiceVariables(a *cli.App, dir datadir.Dir, variables settings.Variables) error {
	if err := dir.Save(background.EnvFile, disk.Bytes(variables.Encode())); err != nil {
		return err
	}
	if len(variables) > 0 {
		a.Tell("The service gets %s from %s.", strings.Join(variables.Names(), ", "), dir.Path(background.EnvFile))
	}
	return nil
}

type RemovedService struct {
	File    string `json:"file"`
	Removed bool   `json:"removed"`
}

func serviceUninstall(a *cli.App) *cobra.Command {
	return a.Command(&cobra.Command{
		Use:   "uninstall",
		Short: "Stop the service and remove it",
		Long:  "The data stays, and hooks start a node when they need one.",
	}, func([]string) error {
		manager, err := service.Local()
		if err != nil {
			return err
		}
		installed := manager.Installed()
		if installed {
			if err := manager.Stop(a.Ctx); err != nil {
				a.Notes.Block("", "It may not have been running: "+err.Error())
			}
			if err := os.Remove(manager.File); err != nil {
				return err
			}
		}
		said := cli.Either(installed, "Removed %s.", "There is no service in %s.")
		a.Print(RemovedService{manager.File, installed}, func() { a.Out.Line(said, manager.File) })
		return nil
	})
}
