package mcpserver

import (
	"path/filepath"
	"slices"

	"github.com/thymus-network/thymus/internal/base/shrink"
	"github.com/thymus-network/thymus/internal/base/userfile"
)

// ProjectOf returns the spellings of the project that a directory is in: the git
// repository around it, or else the directory itself.
func ProjectOf(dir string) ([]string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	spellings := []string{dir}
	if top, found := userfile.Repository(dir); found {
		spellings = append(spellings, top)
	}
	// Some hosts report a directory by its links, and some by its real path.
	for _, spelling := range slices.Clone(spellings) {
		if resolved, err := filepath.EvalSymlinks(spelling); err == nil {
			spellings = append(spellings, resolved)
		}
	}
	return shrink.Distinct(spellings), nil
}
