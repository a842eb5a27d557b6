package disk_test

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/thymus-network/thymus/internal/base/disk"
	"github.com/thymus-network/thymus/internal/testkit"
)

func TestAFileAppearsWholeOrNotAtAll(t *testing.T) {
	dir := t.TempDir()
	path, cut := filepath.Join(dir, "file"), errors.New("cut short")
	holds := func(want string) {
		t.Helper()
		testkit.Equal(t, "the content", string(testkit.Must(os.ReadFile(path))), want)
		testkit.Equal(t, "files in the folder", len(testkit.Must(os.ReadDir(dir))), 1)
	}
	testkit.OK(disk.Create(path, disk.ReadOnly, disk.Bytes([]byte("first"))))
	testkit.Equal(t, "created again", errors.Is(disk.Create(path, disk.Private, disk.Bytes(nil)), fs.ErrExist), true)
	holds("first")

	testkit.Equal(t, "the error", disk.Replace(path, disk.Private, func(w io.Writer) error {
		testkit.Must(io.WriteString(w, "half"))
		return cut
	}), cut)
	holds("first")

	testkit.OK(disk.Replace(path, disk.Private, disk.Bytes([]byte("second"))))
	holds("second")
	missing := filepath.Join(dir, "no", "file")
	testkit.WantError(t, disk.Replace(missing, disk.Private, disk.Bytes(nil)), "cannot write "+missing)
}
