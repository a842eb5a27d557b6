// Package facts records what a rule cannot guess from a call: the checkout that it is made in, and the
// state of the files that it touches. Rules read only what is recorded, so a replay decides as the gate did.
//
// Start with [Gather]. A fact that cannot be had is left out, which rules take for the worse case.
package facts

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules/effect"
)

// maxPath is the longest path that is described, in bytes.
const maxPath = 1024

// Gather returns the facts for a call that is about to be made on this machine, or nil if there are none.
// It runs git only for a call that deletes or replaces something that is there.
func Gather(ctx context.Context, call *event.Event) *event.Facts {
	return GatherFor(ctx, call, os.TempDir())
}

// GatherFor is [Gather] for an agent that may have another temporary folder than this process.
func GatherFor(ctx context.Context, call *event.Event, tempDir string) *event.Facts {
	if !filepath.IsAbs(call.Context.Cwd) {
		return nil
	}
	facts := checkoutOf(call.Context.Cwd)
	did, err := effect.Of(call, nil)
	if err != nil {
		did = new(effect.Effects) // the gate says what is wrong with it
	}
	var atRisk []target
	looks := maxLooks
	for i, file := range slices.Concat(did.Deletes, did.Writes, did.Reads, did.Folders()) {
		if !isPlain(file) {
			continue
		}
		at := slices.IndexFunc(facts.Files, func(known event.FileFacts) bool { return known.Path == file.Path })
		if at < 0 {
			described, ok := describe(file.Path, call.Context.Home, tempDir)
			if !ok || len(facts.Files) == event.MaxFileFacts {
				continue
			}
			at = len(facts.Files)
			if i < len(did.Deletes) && described.Exists {
				described.Age = ageOf(file.Path, &looks)
			}
			facts.Files = append(facts.Files, described)
		}
		destroys := i < len(did.Deletes) || i < len(did.Deletes)+len(did.Writes) && file.Whole
		if destroys && facts.Files[at].Exists && len(atRisk) < event.MaxFileFacts {
			atRisk = append(atRisk, target{at, file})
		}
	}
	ctx, cancel := context.WithTimeout(ctx, gitPatience)
	defer cancel()
	askGit(ctx, facts.Files, atRisk)
	countOrphans(ctx, &facts, did)
	if facts.Root == "" && facts.Files == nil {
		return nil
	}
	return &facts
}

// isPlain reports whether a path names one file of this machine. A glob or a variable would read as a file that is missing.
func isPlain(file effect.File) bool {
	return file.Host == "" && filepath.IsAbs(file.Path) && len(file.Path) <= maxPath && !strings.ContainsAny(file.Path, "*?[{$(")
}

func describe(path, home, tempDir string) (_ event.FileFacts, ok bool) {
	info, err := os.Stat(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return event.FileFacts{}, false
	}
	facts := event.FileFacts{Path: path, Exists: err == nil, Temporary: isTemporary(realPath(path), realPath(home), tempDir)}
	if facts.Exists && info.Mode().IsRegular() {
		facts.Size = info.Size()
	}
	return facts, true
}

// maxLooks is how many files are looked at for their age, in all of a call.
const maxLooks = 2000

// ageOf returns the seconds since the oldest file under a path was written, or 0 if there are too many to look at.
func ageOf(path string, looksLeft *int) int64 {
	oldest := time.Now()
	err := filepath.WalkDir(path, func(_ string, entry fs.DirEntry, err error) error {
		*looksLeft--
		if err != nil {
			return err
		}
		if *looksLeft < 0 {
			return errors.ErrUnsupported
		}
		info, err := entry.Info()
		if err == nil && info.ModTime().Before(oldest) {
			oldest = info.ModTime()
		}
		return err
	})
	if err != nil {
		return 0
	}
	return int64(time.Since(oldest).Seconds()) + 1
}

// realPath follows the links in as much of a path as exists.
func realPath(path string) string {
	if linked, err := filepath.EvalSymlinks(path); err == nil || filepath.Dir(path) == path {
		return cmp.Or(linked, path)
	}
	return filepath.Join(realPath(filepath.Dir(path)), filepath.Base(path))
}

// isTemporary leaves out a home that itself lies in a temporary folder.
func isTemporary(path, home, tempDir string) bool {
	return slices.ContainsFunc([]string{tempDir, "/tmp", "/var/tmp"}, func(folder string) bool {
		folder = realPath(folder)
		atHome := within(home, folder) && (within(path, home) || within(home, path))
		return path != folder && filepath.Dir(folder) != folder && within(path, folder) && !atHome
	})
}

func within(path, folder string) bool {
	rest, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(rest)
}
