package migrate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/thymus-network/thymus/internal/base/textfile"
)

const maxManifest = 16 << 20 // bytes

// directory reads every segment and snapshot that is there. The manifest is no
// guide to that: AgentState writes it from two copies, each of which loses the
// other's changes.
func (r *reader) directory(ctx context.Context, dir string) error {
	segments, segmentsErr := filesIn(filepath.Join(dir, "wal"), ".wal")
	snapshots, snapshotsErr := filesIn(filepath.Join(dir, "snapshots"), ".zst")
	if err := errors.Join(segmentsErr, snapshotsErr); err != nil {
		return err
	}
	if len(segments)+len(snapshots) == 0 {
		return fmt.Errorf("%s has no wal/*.wal and no snapshots/*.zst; give AgentState's DATA_DIR itself, or a dump", dir)
	}
	if err := r.checkComplete(dir, segments, len(snapshots) > 0); err != nil {
		return err
	}
	// A snapshot's name holds a ULID, so the newest is last. One that cannot be
	// read whole does not show that an object was gone.
	newest := true
	for _, path := range slices.Backward(snapshots) {
		flaws := len(r.Damaged)
		if err := r.dump(ctx, path, func(v version) { r.history(v.Change).snapshot(v, newest) }); err != nil {
			return err
		}
		newest = newest && len(r.Damaged) > flaws
	}
	for _, path := range segments {
		data, err := os.ReadFile(path)
		if err == nil {
			err = r.segment(ctx, path, data)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// filesIn lists files by name. A directory that is not there has none.
func filesIn(dir, ext string) (paths []string, _ error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, entry := range entries {
		// Copies made on macOS gain hidden companions.
		if name := entry.Name(); filepath.Ext(name) == ext && name[0] != '.' {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths, nil
}

// checkComplete reports the files that the manifest names and that are missing.
// Trimming explains only the first segments, and only if a snapshot covers them.
func (r *reader) checkComplete(dir string, segments []string, snapshotted bool) error {
	var manifest struct {
		Snapshot string `json:"current_snapshot"`
		Segments []struct{ Name string }
	}
	path := filepath.Join(dir, "manifest.json")
	data, err := textfile.Read(path, maxManifest)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, &manifest); err != nil {
		r.Damaged = append(r.Damaged, Flaw{File: path, Reason: err.Error()})
	}
	missing := func(path string) {
		r.Damaged = append(r.Damaged, Flaw{File: path, Reason: "the manifest names this file, but it is missing"})
	}
	if manifest.Snapshot != "" {
		path := filepath.Join(dir, "snapshots", filepath.Base(manifest.Snapshot))
		if _, err := os.Stat(path); err != nil {
			missing(path)
		}
	}
	for _, s := range manifest.Segments {
		path := filepath.Join(dir, "wal", filepath.Base(s.Name))
		trimmed := snapshotted && len(segments) > 0 && path < segments[0]
		if !trimmed && !slices.Contains(segments, path) {
			missing(path)
		}
	}
	return nil
}
