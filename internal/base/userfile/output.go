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

// An Output is the file that a user has named for a command's result. Writing it
// loses nothing: a file with other content stays, unless Force is set.
type Output struct {
	Path  string
	Force bool
	// Superseded, if set, reports whether the result makes the file's present content
	// needless. It is asked after the result has been made.
	Superseded func(old []byte) bool
}

// maxSpent is the largest file that [Output.Spent] is asked about.
const maxSpent = 64 << 20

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
	if o.Superseded == nil || size > maxSpent {
		return o.refusal()
	}
	content, err := os.ReadFile(o.Path)
	if err != nil || o.Superseded(content) {
		return err
	}
	return o.refusal()
}

// HasContent reports whether a path leads to a regular file that is not empty.
func HasContent(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Size() > 0
}

// Same reports whether two paths lead to one file that exists.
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
