//go:build unix

package userfile_test

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/thymus-network/thymus/internal/base/disk"
	"github.com/thymus-network/thymus/internal/base/userfile"
	"github.com/thymus-network/thymus/internal/testkit"
)

func wantFile(t *testing.T, path, content string, mode fs.FileMode) {
	t.Helper()
	testkit.Equal(t, "the content", string(testkit.Must(os.ReadFile(path))), content)
	testkit.Equal(t, "the mode", testkit.Must(os.Stat(path)).Mode(), mode)
}

func TestAFailedWriteKeepsTheOldFile(t *testing.T) {
	path, full := filepath.Join(t.TempDir(), "out"), errors.New("disk full")
	testkit.OK(os.WriteFile(path, []byte("old"), disk.Private))
	testkit.Equal(t, "the error", userfile.Write(path, disk.Shared, func(w io.Writer) error {
		testkit.Must(io.WriteString(w, "half"))
		return full
	}), full)
	wantFile(t, path, "old", disk.Private)
}

func TestWriteOpensAFileNoWiderThanItWasOrTheUmaskAllows(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o027))
	path := filepath.Join(t.TempDir(), "out")
	testkit.OK(userfile.Write(path, disk.Shared, disk.Bytes([]byte("first"))))
	wantFile(t, path, "first", 0o640)
	testkit.OK(os.Chmod(path, disk.Private))
	testkit.OK(userfile.Write(path, disk.Shared, disk.Bytes([]byte("second"))))
	wantFile(t, path, "second", disk.Private)
}

func TestWriteGoesThroughALink(t *testing.T) {
	dir := t.TempDir()
	link, target := filepath.Join(dir, "link"), filepath.Join(dir, "target")
	testkit.OK(os.Symlink(target, link))
	testkit.OK(userfile.Write(link, disk.Private, disk.Bytes([]byte("new"))))
	wantFile(t, target, "new", disk.Private)
}

func TestReplaceKeepsTheModeWhateverTheUmask(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o077))
	path := filepath.Join(t.TempDir(), "settings")
	testkit.OK(errors.Join(os.WriteFile(path, []byte("old"), disk.Private), os.Chmod(path, 0o664)))
	backup := testkit.Must(userfile.Replace(path, []byte("new")))
	wantFile(t, path, "new", 0o664)
	wantFile(t, backup, "old", disk.Private)
}
