// Package service has the user's service manager keep a node running: systemd
// on Linux, launchd on macOS.
package service

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/thymus-network/thymus/internal/base/userfile"
)

// A Manager is one system's way to run a user's service.
type Manager struct {
	Name string
	File string // where the definition goes

	define      func(argv []string, log string) []byte
	start, stop func(context.Context) error
	probe       []string // a command that succeeds if the manager serves this user
}

// stopTime is how long a node gets to end before it is killed. It may take 25
// seconds to finish its requests, its last snapshots and its last push.
const stopTime = 40 * time.Second

// Local returns this system's manager.
func Local() (*Manager, error) {
	home, err := os.UserHomeDir()
	switch {
	case err != nil:
		return nil, err
	case runtime.GOOS == "linux":
		return systemd(home), nil
	case runtime.GOOS == "darwin":
		return launchd(home), nil
	}
	return nil, fmt.Errorf("there is no service for %s; have it run `thymus node` at login", runtime.GOOS)
}

// Definition returns the file that has argv run, with its output in log if the system keeps none.
func (m *Manager) Definition(argv []string, log string) ([]byte, error) {
	for _, word := range append(slices.Clip(argv), log) {
		if strings.ContainsFunc(word, unicode.IsControl) || !utf8.ValidString(word) {
			return nil, fmt.Errorf("%q has a character that a service's definition cannot hold", word)
		}
	}
	return m.define(argv, log), nil
}

// Usable reports whether the manager is there, and takes this user's services.
func (m *Manager) Usable(ctx context.Context) bool { return run(ctx, m.probe...) == nil }

// Installed reports whether there is a definition.
func (m *Manager) Installed() bool {
	_, err := os.Stat(m.File)
	return err == nil
}

// Write saves a definition, and returns where a different earlier one is kept.
func (m *Manager) Write(definition []byte) (backup string, _ error) {
	if old, err := os.ReadFile(m.File); err == nil && bytes.Equal(old, definition) {
		return "", nil
	}
	return userfile.Replace(m.File, definition)
}

// Start runs the service as it is now defined, and at each login.
func (m *Manager) Start(ctx context.Context) error {
	_ = m.Stop(ctx) // it need not be running
	return m.start(ctx)
}

// Stop ends the service, and keeps it from starting at login.
func (m *Manager) Stop(ctx context.Context) error { return m.stop(ctx) }

func run(ctx context.Context, argv ...string) error {
	if out, err := exec.CommandContext(ctx, argv[0], argv[1:]...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", strings.Join(argv, " "), err, bytes.TrimSpace(out))
	}
	return nil
}
