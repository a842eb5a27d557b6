package statecore

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Backup makes the directory dir, with the ledger and the snapshots as they stand at one
// moment, for [Open]. Writes go on meanwhile. The snapshots' files, which never change, may be
// hard links to the store's, so copy dir elsewhere to be safe from a failing disk.
func (s *Store) Backup(ctx context.Context, dir string) error {
	// No erasure may take away a part that the copied ledger names.
	s.keeper.parts.RLock()
	defer s.keeper.parts.RUnlock()
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	} else if err := s.db.CopyTo(ctx, filepath.Join(dir, ledgerFile)); err != nil {
		return err
	}
	parts := string(s.vault())
	return filepath.WalkDir(parts, func(path string, entry fs.DirEntry, err error) error {
		if path == parts && errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err != nil {
			return err
		}
		name, err := filepath.Rel(s.Dir(), path)
		switch {
		case err != nil || ctx.Err() != nil:
			return errors.Join(err, ctx.Err())
		case entry.IsDir():
			return os.MkdirAll(filepath.Join(dir, name), 0o700)
		case strings.HasPrefix(entry.Name(), "."): // half written
			return nil
		}
		return linkOrCopy(path, filepath.Join(dir, name))
	})
}

func linkOrCopy(from, to string) error {
	if os.Link(from, to) == nil {
		return nil
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return os.WriteFile(to, data, 0o400)
}
