// Package background starts the node that Thymus runs by itself, in a process that outlasts this one.
package background

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/thymus-network/thymus/internal/base/child"
	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/config/settings"
)

// Files of the data directory.
const (
	LogFile = "node.log"
	// EnvFile has the variables of a node that must not depend on who starts it. Some are secrets.
	EnvFile = "service.env"
)

const (
	// maxLog is the size past which a start begins the log afresh.
	maxLog    = 16 << 20
	lookPause = 2 * time.Millisecond
)

// Start is a control.Starter. Of many callers at once, one starts the node, and the others wait for it.
func Start(ctx context.Context, dir datadir.Dir) {
	if served(dir) {
		return
	}
	turn := flock.New(dir.Path(datadir.StartLock))
	defer turn.Close()
	if locked, _ := turn.TryLockContext(ctx, lookPause); !locked {
		return
	}
	if served(dir) || dir.Held(datadir.NodeLock) || dir.Held(datadir.TakeoverLock) {
		return
	}
	ended, err := Detach(dir)
	if err != nil {
		return
	}
	for !served(dir) {
		select {
		case <-time.After(lookPause):
		case <-ended:
			return
		case <-ctx.Done():
			return
		}
	}
}

// served is not misled by what a killed node has announced.
func served(dir datadir.Dir) bool {
	running, announced := dir.Running()
	return announced && (running.Holder || dir.Held(datadir.NodeLock))
}

// Words returns the arguments that run the node, with the variables that are saved for it.
func Words(dir datadir.Dir, saved settings.Variables) []string {
	words := []string{"node", "--background", "--data", string(dir)}
	if config := saved[settings.FileVariable]; config != "" {
		words = append(words, "--config", config)
	}
	if len(saved) > 0 {
		words = append(words, "--"+settings.EnvFileFlag, dir.Path(EnvFile))
	}
	return words
}

// Detach starts the node's process, and returns a channel that is closed if that ends.
func Detach(dir datadir.Dir) (ended <-chan struct{}, _ error) {
	self, selfErr := os.Executable()
	absolute, absErr := filepath.Abs(string(dir))
	if err := errors.Join(selfErr, absErr); err != nil {
		return nil, err
	}
	dir = datadir.Dir(absolute)
	var saved settings.Variables
	if dir.KeptRunning() {
		saved, _ = settings.ReadVariables(dir.Path(EnvFile)) // with none, it has this process's
	}
	env, err := environment(dir)
	if err != nil {
		return nil, err
	}
	log, err := openLog(dir)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd := exec.Command(self, Words(dir, saved)...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = absolute, env, log, log
	return child.Detach(cmd)
}

// environment returns this process's, with paths that mean the same in the node's working directory.
func environment(dir datadir.Dir) ([]string, error) {
	s, err := settings.Load(string(dir), nil)
	if err != nil {
		return nil, err
	}
	variables, err := s.Variables()
	env, onDemand := os.Environ(), !dir.KeptRunning()
	for name, value := range variables {
		// A node on demand serves all projects. One project's variables must not have it publish, dial or run anything.
		if onDemand && settings.IsSetting(name) && name != "THYMUS_FEED_EVERY" {
			value = ""
		}
		env = append(env, name+"="+value)
	}
	return env, err
}

func openLog(dir datadir.Dir) (*os.File, error) {
	mode := os.O_WRONLY | os.O_CREATE | os.O_APPEND
	if info, err := os.Stat(dir.Path(LogFile)); err == nil && info.Size() > maxLog {
		mode |= os.O_TRUNC
	}
	return os.OpenFile(dir.Path(LogFile), mode, 0o600)
}
