package nodecmd

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/thymus-network/thymus/cmd/thymus/internal/background"
	"github.com/thymus-network/thymus/cmd/thymus/internal/cli"
	"github.com/thymus-network/thymus/cmd/thymus/internal/service"
	"github.com/thymus-network/thymus/cmd/thymus/internal/setup"
	"github.com/thymus-network/thymus/internal/base/disk"
	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/config/settings"
	"github.com/thymus-network/thymus/internal/operator/control"
)

// How a node has come to run.
const (
	RanAlready   = "running"
	AsService    = "service"
	InBackground = "background"
)

// KeepRunning sees to it that a node runs, now and after a restart, and returns once it answers.
// The user's own data directory gets a service, if there is a manager and no other service of ours.
func KeepRunning(a *cli.App) (how string, _ error) {
	dir, err := a.Dir()
	if err != nil {
		return "", err
	}
	if err := a.Release(); err != nil {
		return "", err
	}
	if running, _ := dir.Running(); dir.Held(datadir.NodeLock) && !running.OnDemand() {
		return RanAlready, errors.Join(dir.KeepRunning(true), setup.AwaitNode(a.Ctx, dir))
	}
	variables, err := serviceVariables(a, dir)
	if err != nil {
		return "", err
	}
	if err := dir.Save(background.EnvFile, disk.Bytes(variables.Encode())); err != nil {
		return "", err
	}
	if err := dir.KeepRunning(true); err != nil {
		return "", err
	}
	// A node on demand makes way, as it listens for no peer.
	waiting, cancel := context.WithTimeout(a.Ctx, 2*control.LeaveTime)
	defer cancel()
	if err := control.Dismiss(waiting, dir).Close(); err != nil {
		return "", err
	}
	how = AsService
	if !startService(a, variables) {
		how = InBackground
		_, err = background.Detach(dir)
	}
	if err == nil {
		err = setup.AwaitNode(a.Ctx, dir)
	}
	if err != nil {
		return "", fmt.Errorf("%w; see %s, or run: %s", err, dir.Path(background.LogFile), a.Next("node"))
	}
	return how, nil
}

// startService reports whether it has. It leaves no definition behind that does not start.
func startService(a *cli.App, variables settings.Variables) bool {
	manager, err := service.Local()
	if err != nil || a.Data != "" || os.Getenv("THYMUS_DATA") != "" || manager.Installed() || !manager.Usable(a.Ctx) {
		return false
	}
	program, dir, err := a.Whereabouts()
	if err != nil {
		return false
	}
	definition, err := manager.Definition(append([]string{program}, background.Words(dir, variables)...), dir.Path(background.LogFile))
	if err != nil {
		return false
	}
	if _, err := manager.Write(definition); err != nil {
		return false
	}
	if manager.Start(a.Ctx) != nil {
		_ = os.Remove(manager.File) // it is harmless if it stays
		return false
	}
	return true
}
