// Package userfile changes files that belong to the user or to another program.
package userfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/thymus-network/thymus/internal/base/disk"
)

// Write makes a command's output appear whole or not at all, and no more open than a
// file that it replaces. A device, a pipe or a link cannot be replaced, and is written through.
func Write(path string, mode fs.FileMode, content disk.Content) error {
	old, err := os.Lstat(path)
	switch {
	case err != nil:
		return disk.Replace(path, mode, content)
	case old.Mode().IsRegular():
		return disk.Replace(path, mode&old.Mode(), content)
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
	if err != nil {
		return err
	}
	return errors.Join(content(f), f.Close())
}

// Replace gives a file new content all at once, and returns where it has kept
// the old, if there was any. A link stays a link, and the mode stays too.
func Replace(path string, content []byte) (backup string, _ error) {
	mode := disk.Private
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	}
	old, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		if _, err := os.Lstat(path); err == nil {
			return "", fmt.Errorf("%s is a link to a file that does not exist", path)
		}
		err = os.MkdirAll(filepath.Dir(path), 0o700)
	} else if err == nil {
		backup, err = keep(path, old)
	}
	if err != nil {
		return "", err
	}
	target := Resolve(path)
	if err := disk.Replace(target, mode, disk.Bytes(content)); err != nil {
		return backup, err
	}
	return backup, os.Chmod(target, mode) // whatever the umask
}

// keep never overwrites a backup: the first is the one that has the file untouched.
func keep(path string, content []byte) (string, error) {
	for n := 1; ; n++ {
		backup := fmt.Sprintf("%s.thymus-%d.bak", path, n)
		f, err := os.OpenFile(backup, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err == nil {
			_, err = f.Write(content)
			return backup, errors.Join(err, f.Sync(), f.Close())
		}
		if !errors.Is(err, fs.ErrExist) {
			return "", err
		}
	}
}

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
