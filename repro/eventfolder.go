package repro

import (
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/statecore/event"
)

// OpenHands keeps a conversation as a folder named events, with a numbered file for each.

var eventFile = regexp.MustCompile(`^(\d+|event-\d+-[\w-]+)\.json$`)

// eventFiles returns such a folder's files in order, and nil for any other folder.
func eventFiles(dir string, entries []os.DirEntry) (paths []string) {
	if filepath.Base(dir) != "events" {
		return nil
	}
	for _, entry := range entries {
		switch {
		case eventFile.MatchString(entry.Name()) && entry.Type().IsRegular():
			paths = append(paths, filepath.Join(dir, entry.Name()))
		case entry.IsDir() || traceFile.MatchString(entry.Name()):
			return nil
		}
	}
	slices.SortFunc(paths, func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) })
	return paths
}

func (w *walker) eventFolder(dir string, paths []string) error {
	files := &joinedFiles{paths: paths}
	defer files.close()
	whole, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	err = w.decodeEach(dir, files, func(run event.Run) error {
		run.Name = cmp.Or(run.Name, filepath.Base(filepath.Dir(whole)))
		return w.run(dir, run)
	})
	if errors.Is(err, ErrNoTrace) {
		return w.skip(err)
	}
	return err
}

// joinedFiles reads files one after another, with one open at a time.
type joinedFiles struct {
	paths []string
	open  *os.File
}

func (j *joinedFiles) Read(p []byte) (n int, err error) {
	for n == 0 && len(p) > 0 {
		if j.open == nil && len(j.paths) == 0 {
			return 0, io.EOF
		}
		if j.open == nil {
			if j.open, err = os.Open(j.paths[0]); err != nil {
				return 0, err
			}
			j.paths = j.paths[1:]
		}
		n, err = j.open.Read(p)
		if !errors.Is(err, io.EOF) {
			return n, err
		}
		j.close()
	}
	return n, nil
}

func (j *joinedFiles) close() {
	if j.open != nil {
		_ = j.open.Close() // it was only read
		j.open = nil
	}
}
