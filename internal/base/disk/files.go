package disk

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"syscall"
)

// Files are kept whole, by names with slashes. A [Folder] is one, and a database may be another.
type Files interface {
	// Read fails with [fs.ErrNotExist] for a file that is not there.
	Read(name string) ([]byte, error)
	// Has is false too if that cannot be told.
	Has(name string) bool
	// Write makes each file appear whole. All are durable on return.
	Write(...File) error
	// Remove is durable on return, and passes over what is not there.
	Remove(names ...string) error
	// List returns the names of all the files under a folder, however deep. "." is all.
	List(folder string) ([]string, error)
}

// ErrUnreadable is wrapped by the error of a read of a file that is there, but damaged.
var ErrUnreadable error = syscall.EIO

// A File is for its owner alone.
type File struct {
	Name     string
	Data     []byte
	ReadOnly bool
}

// A Folder is the path of a directory, which is made when it is first written to.
type Folder string

func (f Folder) path(name string) string { return filepath.Join(string(f), filepath.FromSlash(name)) }

// maxFile is more bytes than any file of a [Files] has. A larger one is damaged.
const maxFile = 256 << 20

func (f Folder) Read(name string) ([]byte, error) {
	if info, err := os.Stat(f.path(name)); err == nil && info.Size() > maxFile {
		return nil, &fs.PathError{Op: "read", Path: f.path(name), Err: ErrUnreadable}
	}
	return os.ReadFile(f.path(name))
}

func (f Folder) Has(name string) bool {
	_, err := os.Stat(f.path(name))
	return err == nil
}

func (f Folder) Write(files ...File) error {
	folders := map[string]bool{}
	for _, file := range files {
		if err := f.put(file); err != nil {
			return err
		}
		// Any of the folders above it may be new too.
		for name := file.Name; name != "."; {
			name = path.Dir(name)
			folders[name] = true
		}
	}
	return f.sync(folders)
}

// put leaves a file that is as it should be. Its folder must be synced all the same, as whoever wrote it may not have yet.
func (f Folder) put(file File) error {
	if there, err := f.Read(file.Name); err == nil && bytes.Equal(there, file.Data) {
		return nil
	}
	if err := os.MkdirAll(f.path(path.Dir(file.Name)), 0o700); err != nil {
		return err
	}
	mode := Private
	if file.ReadOnly {
		mode = ReadOnly
	}
	return Put(f.path(file.Name), mode, Bytes(file.Data))
}

func (f Folder) sync(folders map[string]bool) error {
	for name := range folders {
		if err := SyncFolder(f.path(name)); err != nil {
			return err
		}
	}
	return nil
}

func (f Folder) Remove(names ...string) error {
	folders := map[string]bool{}
	for _, name := range names {
		err := os.Remove(f.path(name))
		if err == nil {
			folders[path.Dir(name)] = true
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return f.sync(folders)
}

// List also names what a write has left half done. See [IsHalfWritten].
func (f Folder) List(folder string) (names []string, _ error) {
	err := fs.WalkDir(os.DirFS(string(f)), folder, func(name string, entry fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if err == nil && !entry.IsDir() {
			names = append(names, name)
		}
		return err
	})
	return names, err
}
