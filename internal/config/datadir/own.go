package datadir

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// ownNames are patterns for what Thymus keeps at the top of a data directory.
var ownNames = []string{
	"ledger.db*", "*.lock", "*.key", "*.token", "*.sock", "config.yaml", "node.json", "p2p.addr", standInFile, uncheckedFile,
	"keys", "networks", "webhooks", "vault", Snapshots, ".backup",
}

// Keeps reports whether a path, which need not exist, is one of Thymus's own in d or
// in any other data directory. A file that a user has put beside those is not.
func (d Dir) Keeps(path string) bool {
	path, err := filepath.Abs(path)
	if err != nil {
		return false
	}
	for ; filepath.Dir(path) != path; path = filepath.Dir(path) {
		if isOwnName(filepath.Base(path)) && d.isDataDirectory(filepath.Dir(path)) {
			return true
		}
	}
	return false
}

// isOwnName ignores letter case, as some file systems do.
func isOwnName(name string) bool {
	return slices.ContainsFunc(ownNames, func(pattern string) bool {
		matches, _ := filepath.Match(pattern, strings.ToLower(name)) // the patterns are sound
		return matches
	})
}

func (d Dir) isDataDirectory(folder string) bool {
	if _, err := os.Stat(filepath.Join(folder, publisherKey)); err == nil {
		return true
	}
	own, err := os.Stat(string(d))
	if err != nil {
		return false
	}
	info, err := os.Stat(folder)
	return err == nil && os.SameFile(own, info)
}
