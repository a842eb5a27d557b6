package mcpserver

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/thymus-network/thymus/internal/shrink"
)

// ProjectOf returns the spellings of the project that a directory is in: the git
// repository around it, or else the directory itself.
func ProjectOf(dir string) ([]string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	spellings := []string{dir, repositoryOf(dir)}
	// Some hosts report a directory by its links, and some by its real path.
	for _, spelling := range slices.Clone(spellings) {
		if resolved, err := filepath.EvalSymlinks(spelling); err == nil {
			spellings = append(spellings, resolved)
		}
	}
	return shrink.Distinct(spellings), nil
}

func repositoryOf(dir string) string {
	for at := dir; at != filepath.Dir(at); at = filepath.Dir(at) {
		if _, err := os.Stat(filepath.Join(at, ".git")); err == nil {
			return at
		}
	}
	return dir
}
