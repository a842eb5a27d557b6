package datadir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/thymus-network/thymus/internal/base/userfile"
	"github.com/thymus-network/thymus/statecore"
)

// Default is THYMUS_DATA, or else the user's data directory. Many projects set DATA_DIR
// for their own ends, so that counts only if it has AgentState's data, or a store already.
func Default() (Dir, error) {
	if dir := os.Getenv("THYMUS_DATA"); dir != "" {
		return Dir(dir), nil
	}
	if dir := Dir(os.Getenv("DATA_DIR")); dir != "" && (dir.hasStore() || dir.HasAgentState()) {
		return dir, nil
	}
	return users()
}

// ForServer is [Default] for a node, which may be replacing an AgentState server that has no
// data yet. That is not so if DATA_DIR is in a git repository, or if the user has a store.
func ForServer() (Dir, error) {
	usual, err := Default()
	theirs := Dir(os.Getenv("DATA_DIR"))
	if theirs == "" || os.Getenv("THYMUS_DATA") != "" || err == nil && usual.hasStore() || theirs.inRepository() {
		return usual, err
	}
	return theirs, nil
}

func users() (Dir, error) { return usersUnder(os.Getenv("XDG_DATA_HOME")) }

func usersUnder(base string) (Dir, error) {
	var err error
	switch {
	case filepath.IsAbs(base):
	case runtime.GOOS == "windows":
		return onWindows(os.Getenv("LocalAppData"), os.Getenv("AppData"))
	case runtime.GOOS == "darwin":
		base, err = os.UserConfigDir()
	default:
		base, err = os.UserHomeDir()
		base = filepath.Join(base, ".local", "share")
	}
	if err != nil {
		return "", noDefault(err)
	}
	return Dir(filepath.Join(base, "thymus")), nil
}

// onWindows keeps a new store out of the roaming profile, which is copied between
// machines while it is open. One that is there already must not be left behind.
func onWindows(local, roaming string) (Dir, error) {
	dir, earlier := Dir(filepath.Join(local, "thymus")), Dir(filepath.Join(roaming, "thymus"))
	switch {
	case roaming != "" && earlier.hasStore() && !dir.hasStore():
		return earlier, nil
	case local == "":
		return "", noDefault(errors.New("%LocalAppData% is not defined"))
	}
	return dir, nil
}

func noDefault(cause error) error {
	return fmt.Errorf("there is no default data directory (%w); pass --data or set THYMUS_DATA", cause)
}

func (d Dir) hasStore() bool { return statecore.Exists(string(d)) && d.has(publisherKey) }

// HasAgentState reports whether d has the log of an AgentState server.
func (d Dir) HasAgentState() bool { return d.has("wal/*.wal") }

func (d Dir) has(pattern string) bool {
	found, _ := fs.Glob(os.DirFS(string(d)), pattern) // the patterns are sound
	return len(found) > 0
}

func (d Dir) inRepository() bool {
	_, found := userfile.Repository(string(d))
	return found
}
