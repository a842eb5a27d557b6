package datadir

import (
	"os"
	"path/filepath"

	"github.com/thymus-network/thymus/internal/base/textfile"
)

// A signpost lies where the data would be if no variable had moved it, and says where it is.
// It is for MCP servers, which some clients start without those variables.
const signpostFile = "data-is-at"

// LeaveSignpost does nothing if the usual place has a store, be it d or another.
func (d Dir) LeaveSignpost() error {
	usual, err := usersUnder("")
	if err != nil || usual.hasStore() {
		return err
	}
	path, err := filepath.Abs(string(d))
	if err != nil {
		return err
	}
	if err := os.MkdirAll(string(usual), 0o700); err != nil {
		return err
	}
	return os.WriteFile(usual.Path(signpostFile), []byte(path), 0o600)
}

// Signposted returns the directory that a signpost names, if that still has a store. Otherwise it is empty.
func Signposted() Dir {
	usual, err := usersUnder("")
	if err != nil {
		return ""
	}
	path, _ := textfile.Read(usual.Path(signpostFile), 64<<10) // there seldom is one
	if !filepath.IsAbs(string(path)) || !Dir(path).hasStore() {
		return ""
	}
	return Dir(path)
}
