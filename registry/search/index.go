package search

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

const (
	indexFile = "search.db"
	// version changes with the tables, and with what is put in them.
	version = 1
)

// tables keeps no text, only where each word occurs.
const tables = `
CREATE TABLE progress (cursor INTEGER NOT NULL, head_seq INTEGER NOT NULL, head_hash TEXT NOT NULL);
INSERT INTO progress VALUES (0, 0, '');
CREATE TABLE capsules (id INTEGER PRIMARY KEY, cid TEXT NOT NULL UNIQUE, vouched INTEGER NOT NULL);
CREATE VIRTUAL TABLE words USING fts5(title, advice, tools, errors, rule, keys,
	content='', contentless_delete=1, tokenize='porter unicode61 remove_diacritics 2');`

// errUnusable is an index that must be made afresh.
var errUnusable = errors.New("the index is outdated, or is another ledger's")

// One process has the store, and so the index. Within it, its users take turns.
var indexInUse sync.Mutex

type index struct{ db *sql.DB }

// withIndex lends out the index in dir. If that proves unusable, use gets an empty one.
func withIndex(ctx context.Context, dir string, use func(*index) error) error {
	indexInUse.Lock()
	defer indexInUse.Unlock()
	path, err := filepath.Abs(filepath.Join(dir, indexFile))
	if err != nil {
		return err
	}
	if err = openIndex(ctx, path, use); !unusable(err) {
		return err
	}
	for _, file := range []string{path + "-journal", path} {
		if err := os.Remove(file); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return openIndex(ctx, path, use)
}

func unusable(err error) bool {
	if fault, ok := errors.AsType[*sqlite.Error](err); ok {
		code := fault.Code() & 0xff // without its detail
		return code == sqlite3.SQLITE_CORRUPT || code == sqlite3.SQLITE_NOTADB
	}
	return errors.Is(err, errUnusable)
}

func openIndex(ctx context.Context, path string, use func(*index) error) error {
	// SQLite would make the file readable by all.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return err
	}
	size, err := file.Seek(0, io.SeekEnd)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	name := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}
	db, err := sql.Open("sqlite", name.String())
	if err != nil {
		return err
	}
	defer db.Close()
	if size == 0 {
		if _, err := db.ExecContext(ctx, fmt.Sprintf("BEGIN; %s PRAGMA user_version = %d; COMMIT;", tables, version)); err != nil {
			return err
		}
	}
	var found int
	switch err := db.QueryRowContext(ctx, "PRAGMA user_version").Scan(&found); {
	case err != nil:
		return err
	case found > version:
		return fmt.Errorf("%s has format %d, and this release reads %d; upgrade, or remove the file to have it made again", path, found, version)
	case found < version:
		return errUnusable
	}
	return use(&index{db})
}
