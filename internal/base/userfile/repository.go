package userfile

import (
	"os"
	"path/filepath"
)

// Repository returns the top folder of the git repository that a directory is in, if any.
func Repository(dir string) (top string, found bool) {
	at, err := filepath.Abs(dir)
	if err != nil {
		return "", false
	}
	for ; at != filepath.Dir(at); at = filepath.Dir(at) {
		if _, err := os.Stat(filepath.Join(at, ".git")); err == nil {
			return at, true
		}
	}
	return "", false
}
