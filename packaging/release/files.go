package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"cmp"
	"compress/gzip"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// files are an archive's, by their names within it.
type files map[string][]byte

func (f files) add(root string, names ...string) error {
	for _, name := range names {
		err := fs.WalkDir(os.DirFS(root), name, func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				f[name], err = os.ReadFile(filepath.Join(root, name))
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// with returns a copy that has what is of use on a system.
func (f files) with(system string) files {
	some := maps.Clone(f)
	maps.DeleteFunc(some, func(name string, _ []byte) bool { return system == "windows" && strings.HasPrefix(name, "man/") })
	return some
}

func (f files) names() []string { return slices.Sorted(maps.Keys(f)) }

func modeOf(name string) fs.FileMode {
	if name == "thymus" || name == "thymus.exe" {
		return 0o755
	}
	return 0o644
}

func (f files) tarGz(folder string, date time.Time) ([]byte, error) {
	var plain bytes.Buffer
	w := tar.NewWriter(&plain)
	for _, name := range f.names() {
		if err := w.WriteHeader(&tar.Header{Name: folder + "/" + name, Size: int64(len(f[name])), Mode: int64(modeOf(name)), ModTime: date}); err != nil {
			return nil, err
		} else if _, err := w.Write(f[name]); err != nil {
			return nil, err
		}
	}
	err := w.Close()
	return gzipped(plain.Bytes(), gzip.DefaultCompression), err
}

func gzipped(data []byte, level int) []byte {
	var out bytes.Buffer
	w, _ := gzip.NewWriterLevel(&out, level) // nothing here can fail, with a sound level and a buffer
	_, _ = w.Write(data)
	_ = w.Close()
	return out.Bytes()
}

func (f files) zip(folder string, date time.Time) ([]byte, error) {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, name := range f.names() {
		header := &zip.FileHeader{Name: folder + "/" + name, Method: zip.Deflate, Modified: date}
		header.SetMode(modeOf(name))
		file, err := w.CreateHeader(header)
		if err == nil {
			_, err = file.Write(f[name])
		}
		if err != nil {
			return nil, err
		}
	}
	err := w.Close()
	return out.Bytes(), err
}

// stage lays the files out for a Debian package, whose man pages are compressed.
func (f files) stage(dir string, date time.Time) error {
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	for name, data := range f {
		path := filepath.Join(dir, name)
		if strings.HasPrefix(name, "man/") {
			path, data = path+".gz", gzipped(data, gzip.BestCompression)
		}
		if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, data, modeOf(name))); err != nil {
			return err
		}
	}
	// The package takes its modes and dates from these files, whatever the umask and the clock have made of them.
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		mode := modeOf(entry.Name())
		if entry.IsDir() {
			mode = 0o755
		}
		return cmp.Or(os.Chmod(path, mode), os.Chtimes(path, date, date))
	})
}
