package userfile_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/thymus-network/thymus/internal/base/disk"
	"github.com/thymus-network/thymus/internal/base/userfile"
	"github.com/thymus-network/thymus/internal/testkit"
)

func TestAnOutputLosesNothing(t *testing.T) {
	isDraft := func(old []byte) bool { return string(old) == "draft" }
	for _, c := range []struct {
		old   string
		force bool
		want  string
	}{
		{"", false, "new"}, {"new", false, "new"}, {"draft", false, "new"},
		{"edited", false, "edited"}, {"new and more", false, "new and more"}, {"edited", true, "new"},
	} {
		for _, name := range []string{"file", "link"} {
			dir := t.TempDir()
			file := filepath.Join(dir, "file")
			testkit.OK(os.WriteFile(file, []byte(c.old), 0o600))
			if err := os.Symlink(file, filepath.Join(dir, "link")); err != nil {
				t.Skip("this system makes no links:", err)
			}
			out := userfile.Output{Path: filepath.Join(dir, name), Force: c.force, Superseded: isDraft}
			err := out.Write(disk.Private, disk.Bytes([]byte("new")))
			testkit.Equal(t, name+" with "+c.old, string(testkit.Must(os.ReadFile(file))), c.want)
			testkit.Equal(t, "it fails", err != nil, c.want != "new")
			testkit.Equal(t, "files", len(testkit.Must(os.ReadDir(dir))), 2)
		}
	}
}
