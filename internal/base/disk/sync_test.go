//go:build unix

package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestAWriteFailsIfItsNameIsNotDurable(t *testing.T) {
	t.Cleanup(func() { syncFolder = (*os.File).Sync })
	for _, c := range []struct{ answer, want error }{
		{syscall.EIO, syscall.EIO},
		{syscall.ENOSPC, syscall.ENOSPC},
		// These two say that the file system has no such thing as syncing a folder.
		{syscall.EINVAL, nil},
		{syscall.ENOTSUP, nil},
	} {
		syncFolder = func(f *os.File) error { return &fs.PathError{Op: "sync", Path: f.Name(), Err: c.answer} }
		for name, write := range map[string]func(string, fs.FileMode, Content) error{"Replace": Replace, "Create": Create} {
			err := write(filepath.Join(t.TempDir(), "file"), Private, Bytes(nil))
			if !errors.Is(err, c.want) {
				t.Errorf("%s, where the disk answers %q: got %v, want %v", name, c.answer, err, c.want)
			}
		}
	}
}

func TestAMissingFolderIsNotSynced(t *testing.T) {
	if err := SyncFolder(filepath.Join(t.TempDir(), "gone")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}
