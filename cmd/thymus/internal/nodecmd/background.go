package nodecmd

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/thymus-network/thymus/cmd/thymus/internal/cli"
	"github.com/thymus-network/thymus/cmd/thymus/internal/service"
	"github.com/thymus-network/thymus/cmd/thymus/internal/setup"
	"github.com/thymus-network/thymus/internal/base/child"
	"github.com/thymus-network/thymus/internal/base/disk"
	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/config/settings"
	"github.com/thymus-network/thymus/node"
)

const (
	logFile = "node.log"
	// maxLog is the size past which a start begins the log afresh.
	maxLog = 16 << 20
	// revivePause keeps hooks from starting, call after call, a node that cannot run.
	revivePause = 30 * time.Second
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
	if err := errors.Join(a.Release(), dir.KeepRunning(true)); err != nil {
		return "", err
	}
	if node.Runs(dir) {
		return RanAlready, setup.AwaitNode(a.Ctx, dir)
	}
	variables, err := serviceVariables(a, dir)
	if err != nil {
		return "", err
	}
	if err := dir.Save(serviceEnvFile, disk.Bytes(variables.Encode())); err != nil {
		return "", err
	}
	how = AsService
	if !startService(a, variables) {
		how, err = InBackground, detach(dir)
	}
	if err == nil {
		err = setup.AwaitNode(a.Ctx, dir)
	}
	if err != nil {
		return "", fmt.Errorf("%w; see %s, or run: %s", err, dir.Path(logFile), a.Next("node"))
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
	definition, err := manager.Definition(append([]string{program}, backgroundWords(dir, variables)...), dir.Path(logFile))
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

func backgroundWords(dir datadir.Dir, variables settings.Variables) []string {
	words := []string{"node", "--background", "--data", string(dir)}
	if config := variables[settings.FileVariable]; config != "" {
		words = append(words, "--config", config)
	}
	if len(variables) > 0 {
		words = append(words, "--"+settings.EnvFileFlag, dir.Path(serviceEnvFile))
	}
	return words
}

func detach(dir datadir.Dir) error {
	self, selfErr := os.Executable()
	absolute, absErr := filepath.Abs(string(dir))
	if err := errors.Join(selfErr, absErr); err != nil {
		return err
	}
	dir = datadir.Dir(absolute)
	mode := os.O_WRONLY | os.O_CREATE | os.O_APPEND
	if info, err := os.Stat(dir.Path(logFile)); err == nil && info.Size() > maxLog {
		mode |= os.O_TRUNC
	}
	log, err := os.OpenFile(dir.Path(logFile), mode, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	variables, _ := settings.ReadVariables(dir.Path(serviceEnvFile)) // with none, it has this process's
	cmd := exec.Command(self, backgroundWords(dir, variables)...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = absolute, log, log
	return child.Detach(cmd)
}

// Revive starts the node again after a restart of the machine. It is for a hook, so it never waits and never fails.
func Revive(dir datadir.Dir) {
	started, on := dir.KeptRunning()
	if dir == "" || !on || time.Since(started).Abs() < revivePause || node.Runs(dir) {
		return
	}
	if dir.KeepRunning(true) == nil {
		_ = detach(dir) // status says that no node is running
	}
}
