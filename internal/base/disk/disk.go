// Package disk writes files that appear whole or not at all, and says what to do
// about storage that refuses a write.
package disk

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
)

// Modes of new files, which the umask narrows.
const (
	Shared   fs.FileMode = 0o644
	Private  fs.FileMode = 0o600
	ReadOnly fs.FileMode = 0o400
)

type Content = func(io.Writer) error

func Bytes(data []byte) Content {
	return func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
}

// Replace makes a file appear whole, in place of any of its name. It is durable on return.
func Replace(path string, mode fs.FileMode, content Content) error {
	if err := Put(path, mode, content); err != nil {
		return err
	}
	return SyncFolder(filepath.Dir(path))
}

// Put is Replace for one of many files: its name is durable only after [SyncFolder].
func Put(path string, mode fs.FileMode, content Content) error {
	return write(path, mode, content, renameOver)
}

// Create is Replace that leaves a file which is there alone, and then fails with [fs.ErrExist].
func Create(path string, mode fs.FileMode, content Content) error {
	if err := write(path, mode, content, os.Link); err != nil {
		return err
	}
	return SyncFolder(filepath.Dir(path))
}

func write(path string, mode fs.FileMode, content Content, place func(from, to string) error) error {
	f, err := os.OpenFile(filepath.Join(filepath.Dir(path), ".new-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	defer os.Remove(f.Name())
	if err := content(f); err != nil {
		f.Close()
		return err
	}
	if err := errors.Join(f.Sync(), f.Close()); err != nil {
		return err
	}
	return place(f.Name(), path)
}

func renameOver(from, to string) error {
	err := os.Rename(from, to)
	// Windows does not replace a read-only file.
	if err != nil && runtime.GOOS == "windows" && os.Chmod(to, Private) == nil {
		return os.Rename(from, to)
	}
	return err
}

// SyncFolder makes the names in a folder durable. Where there is no way to ask for
// that, it does nothing: on Windows, on a file system that cannot sync a folder, and
// in a folder that may be written but not read.
func SyncFolder(path string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	folder, err := os.Open(path)
	if errors.Is(err, fs.ErrPermission) {
		return nil
	}
	if err != nil {
		return err
	}
	defer folder.Close()

	err = syncFolder(folder)
	if errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.EINVAL) {
		return nil
	}
	return err
}

// syncFolder is a variable so that a test can play a failing disk.
var syncFolder = (*os.File).Sync

// ReadOrCreate reads a private file, creating it and its folder if need be. Of two
// processes that both try, one wins, and both get what it wrote.
func ReadOrCreate(path string, generate func() []byte) ([]byte, error) {
	data, err := os.ReadFile(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return data, err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	if err := Create(path, Private, Bytes(generate())); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	return os.ReadFile(path)
}

// Advice that SQLite's errors share with the system's.
const (
	FreeSpace    = "free some space, and try again"
	MakeWritable = "make the directory writable, or work on a copy of it"
)

// Advise adds what to do to the system's error for a full or read-only disk, and returns any other as it is.
func Advise(err error) error {
	switch {
	case slices.ContainsFunc(full, func(errno syscall.Errno) bool { return errors.Is(err, errno) }):
		return fmt.Errorf("%w; %s", err, FreeSpace)
	case errors.Is(err, readOnly):
		return fmt.Errorf("%w; %s", err, MakeWritable)
	}
	return err
}
