package search

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"log/slog"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/worker"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/ledger"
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
	err = db.QueryRowContext(ctx, "PRAGMA user_version").Scan(&found)
	switch {
	case err != nil:
		return err
	case found > version:
		return fmt.Errorf("%s has format %d, and this release reads %d; upgrade, or remove the file to have it made again",
			path, found, version)
	case found < version:
		return errUnusable
	}
	return use(&index{db})
}

// keepUpPause lets capsules that arrive together share one write of the index.
const keepUpPause = time.Second

// KeepUp indexes capsules as they change until ctx ends, so that a search finds
// little left to do. It takes a page at a time, and gives way to agents.
func (m Memory) KeepUp(ctx context.Context, log *slog.Logger) {
	pacer := worker.NewPacer(m.Store.Busy)
	worker.Worker{
		Name: "search index", Pause: keepUpPause, Lag: keepUpPause,
		Wake: func() <-chan struct{} { return m.Store.Changed(statecore.NodeNamespace) },
		Work: func(ctx context.Context) (err error) {
			for behind := true; behind && err == nil; {
				err = pacer.Do(ctx, func() error {
					return withIndex(ctx, m.Store.Dir(), func(x *index) (err error) {
						behind, err = m.follow(ctx, x, time.Now())
						return err
					})
				})
			}
			return err
		},
	}.Run(ctx, log)
}

// follow indexes what has changed in the registry, until there is no more or the time is up.
func (m Memory) follow(ctx context.Context, x *index, until time.Time) (behind bool, _ error) {
	var cursor int64
	head := ledger.Head{Namespace: statecore.NodeNamespace}
	if err := x.db.QueryRowContext(ctx, `SELECT * FROM progress`).Scan(&cursor, &head.Seq, &head.Hash); err != nil {
		return false, err
	}
	// A ledger that was restored or replaced gives the cursor another meaning.
	same, err := statecore.Read(ctx, m.Store, func(v statecore.View) (bool, error) { return v.Ledger().Holds(head) })
	if err != nil {
		return false, err
	}
	if !same {
		return false, errUnusable
	}
	for first := true; ; first = false {
		page, next, err := m.Registry.Changes(ctx, cursor)
		if err != nil || len(page) == 0 {
			return false, err
		}
		if !first && time.Now().After(until) {
			return true, nil
		}
		if err := m.addPage(ctx, x, page, next); err != nil {
			return false, err
		}
		cursor = next
	}
}

func (m Memory) addPage(ctx context.Context, x *index, page []registry.Entry, cursor int64) error {
	now, err := statecore.Read(ctx, m.Store, func(v statecore.View) (statecore.Checkpoint, error) {
		return v.Checkpoint(statecore.NodeNamespace)
	})
	if err != nil {
		return err
	}
	tx, err := x.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // which does nothing after a commit
	for _, e := range page {
		if err := m.add(ctx, tx, e); err != nil {
			return err
		}
	}
	head := now.Heads[0]
	if _, err := tx.Exec(`UPDATE progress SET cursor = ?, head_seq = ?, head_hash = ?`, cursor, head.Seq, head.Hash); err != nil {
		return err
	}
	return tx.Commit()
}

func (m Memory) add(ctx context.Context, tx *sql.Tx, e registry.Entry) error {
	vouched, err := m.Registry.Vouched(ctx, e)
	if err != nil {
		return err
	}
	var id int64
	var was bool
	err = tx.QueryRow(`SELECT id, vouched FROM capsules WHERE cid = ?`, e.CID).Scan(&id, &was)
	switch {
	case err != nil && !errors.Is(err, sql.ErrNoRows):
		return err
	case id != 0 && was == vouched:
		return nil // a capsule's text never changes
	case id != 0:
		if _, err := tx.Exec(`DELETE FROM words WHERE rowid = ?`, id); err != nil {
			return err
		}
	}
	stored, err := m.Registry.Get(ctx, e.CID)
	if err != nil {
		return err
	}
	if _, err := tx.Exec(`INSERT OR REPLACE INTO capsules (cid, vouched) VALUES (?, ?)`, e.CID, vouched); err != nil {
		return err
	}
	d := describe(stored, vouched)
	_, err = tx.Exec(`INSERT INTO words (rowid, title, advice, tools, errors, rule, keys) VALUES (last_insert_rowid(), ?, ?, ?, ?, ?, ?)`,
		d.title, d.advice, d.tools, d.errors, d.rule, d.keys)
	return err
}

// maxColumn bounds the words of one capsule in each column, and so what a peer can make the index cost.
const maxColumn = 256

type document struct{ title, advice, tools, errors, rule, keys string }

// contents reads a capsule that the registry has verified already. Of a newer format it gives what it can.
func contents(envelope []byte) (c capsule.Capsule) {
	var signed struct{ Payload []byte }
	if json.Unmarshal(envelope, &signed) == nil {
		_ = jsonv.Unmarshal(signed.Payload, &c)
	}
	return c
}

func advice(c capsule.Capsule) string {
	for _, r := range append(c.Repair, c.Failure.Rule) {
		if r.Message != "" {
			return r.Message
		}
	}
	return ""
}

func describe(stored registry.Stored, vouched bool) document {
	c, scope := contents(stored.Envelope), stored.Scope
	r := c.Failure.Rule
	subjects := slices.Concat(scope.Tool, scope.Type, scope.Role)
	var keys, errors []string
	for _, pattern := range subjects {
		keys = append(keys, patternKey(pattern))
	}
	if len(subjects) == 0 {
		keys = append(keys, patternKey("*"))
	}
	if vouched {
		keys = append(keys, vouchedKey)
	}
	for _, e := range c.Reproduction {
		subjects = append(subjects, e.Subject())
		errors = append(errors, e.Error)
	}
	condition := append([]string{r.When}, slices.Sorted(maps.Values(r.Let))...)
	if len(r.Params) > 0 {
		condition = append(condition, string(jsonv.Encode(r.Params)))
	}
	if r.Invariant != nil {
		condition = append(condition, r.Invariant.Field)
	}
	return document{
		title: column(stored.Title, r.Name), advice: column(advice(c), r.Message), tools: column(subjects...),
		errors: column(errors...), rule: column(condition...), keys: strings.Join(keys, " "),
	}
}

func column(texts ...string) string { return strings.Join(distinctWords(maxColumn, texts...), " ") }

// Keys are words that no text can spell, since they are kept in a column of their own.
const vouchedKey = "vouched"

// keyPrefix is how many bytes before a wildcard tell patterns apart.
const keyPrefix = 16

// patternKey stands for a name, or for all the globs that start alike. It ends in a digit, which the stemmer leaves alone.
func patternKey(pattern string) string {
	if wild := strings.IndexAny(pattern, "*?"); wild >= 0 {
		return fmt.Sprintf("g%x0", pattern[:min(wild, keyPrefix)])
	}
	return fmt.Sprintf("n%x0", pattern)
}

// globKeys has the key of every glob that could match a name.
func globKeys(name string) (keys []string) {
	for length := range min(len(name), keyPrefix) + 1 {
		keys = append(keys, patternKey(name[:length]+"*"))
	}
	return keys
}

const maxWord = 64 // bytes; what is longer is a hash or a blob

// filler says nothing of a failure.
var filler = strings.Fields("a an and are as at be by for from has have i in is it its my of on or that the this to was were with")

// distinctWords returns the first words of some texts that are worth looking up, in lower case.
func distinctWords(most int, texts ...string) (found []string) {
	seen := map[string]bool{}
	for _, text := range texts {
		for word := range words(text) {
			word = strings.ToLower(word)
			if seen[word] || len(word) > maxWord || slices.Contains(filler, word) {
				continue
			}
			seen[word] = true
			found = append(found, word)
			if len(found) == most {
				return found
			}
		}
	}
	return found
}

// words yields runs of letters and digits, and then the parts of one like writeFile or HTTPError.
// Scripts that are written without spaces go a character at a time.
func words(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		between := func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) }
		for run := range strings.FieldsFuncSeq(text, between) {
			letters, start := []rune(run), 0
			if !slices.ContainsFunc(letters, unspaced) && !yield(run) {
				return
			}
			for i := 1; i <= len(letters); i++ {
				if i == len(letters) || startsPart(letters, i) {
					if !yield(string(letters[start:i])) {
						return
					}
					start = i
				}
			}
		}
	}
}

func unspaced(r rune) bool {
	return r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana)
}

func startsPart(letters []rune, i int) bool {
	before, here := letters[i-1], letters[i]
	lowerNext := i+1 < len(letters) && unicode.IsLower(letters[i+1])
	return unspaced(before) || unspaced(here) || unicode.IsUpper(here) && (unicode.IsLower(before) || lowerNext)
}
