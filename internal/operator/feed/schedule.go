package feed

import (
	"os"
	"path/filepath"
	"slices"
	"time"
)

// DefaultEvery is the time between two updates that nobody has asked for.
const DefaultEvery = 15 * time.Minute

// startedFile was written when the last update started.
const startedFile = "started"

// Any reports whether the node follows a feed, without opening its store.
func (f Files) Any() bool {
	entries, _ := os.ReadDir(string(f.folder())) // most nodes have no such folder
	return slices.ContainsFunc(entries, func(e os.DirEntry) bool { return filepath.Ext(e.Name()) == noteSuffix })
}

// MarkStarted puts off the next update.
func (f Files) MarkStarted() error {
	if err := os.MkdirAll(string(f.folder()), 0o700); err != nil {
		return err
	}
	return os.WriteFile(f.folder().Path(startedFile), []byte(time.Now().UTC().Format(time.RFC3339)), 0o600)
}

// Due reports whether the last update started that long ago.
func (f Files) Due(every time.Duration) bool {
	info, err := os.Stat(f.folder().Path(startedFile))
	// A time far ahead is from before the clock was put back.
	return err != nil || time.Since(info.ModTime()).Abs() >= every
}
