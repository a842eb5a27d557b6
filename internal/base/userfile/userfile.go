// Package userfile changes files that belong to the user or to another program.
package userfile

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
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

// An Output is the file that a user has named for a command's result. Writing it
// loses nothing: a file with other content stays, unless Force is set.
type Output struct {
	Path  string
	Force bool
	// Superseded, if set, reports whether the result makes the file's present content
	// needless. It is asked after the result has been made.
	Superseded func(old []byte) bool
}

// maxOld is the largest file that [Output.Superseded] is asked about.
const maxOld = 64 << 20

// Write is the package's [Write], but for a file whose content would be lost.
func (o Output) Write(mode fs.FileMode, content disk.Content) error {
	path := Resolve(o.Path)
	info, err := os.Stat(path)
	if o.Force || err == nil && !info.Mode().IsRegular() {
		return Write(path, mode, content)
	}
	return Write(path, mode, func(w io.Writer) error {
		sum := sha256.New()
		if err := content(io.MultiWriter(w, sum)); err != nil {
			return err
		}
		// An error here drops what was written, and the old file stays.
		return o.checkLoss(sum.Sum(nil))
	})
}

// CheckUnused fails if the file has content and Force is not set. It spares the work
// of making a result that is costly, and never the same twice.
func (o Output) CheckUnused() error {
	if o.Force || !HasContent(o.Path) {
		return nil
	}
	return o.refusal()
}

func (o Output) refusal() error {
	return fmt.Errorf("%s has other content, so it was left alone; choose another file, or replace it with --force", o.Path)
}

func (o Output) checkLoss(newSum []byte) error {
	if !HasContent(o.Path) {
		return nil
	}
	old, err := os.Open(o.Path)
	if err != nil {
		return err
	}
	defer old.Close()
	oldSum := sha256.New()
	size, err := io.Copy(oldSum, old)
	if err != nil || bytes.Equal(oldSum.Sum(nil), newSum) {
		return err
	}
	if o.Superseded == nil || size > maxOld {
		return o.refusal()
	}
	content, err := os.ReadFile(o.Path)
	if err != nil || o.Superseded(content) {
		return err
	}
	return o.refusal()
}

func HasContent(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Size() > 0
}

func Same(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return errors.Join(firstErr, secondErr) == nil && os.SameFile(first, second)
}

// Resolve follows the links in a path as far as they lead to something.
func Resolve(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	folder, name := filepath.Split(path)
	if target, err := filepath.EvalSymlinks(folder); err == nil {
		return filepath.Join(target, name)
	}
	return path
}
