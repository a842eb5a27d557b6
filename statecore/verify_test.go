package statecore_test

import (
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/internal/testkit/pgtest"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/chain"
	"github.com/thymus-network/thymus/statecore/event"
)

func (n *node) verify() statecore.Verification {
	result := read(n, func(v statecore.View) (statecore.Verification, error) { return v.Verify("") })
	if result.OK && !read(n, func(v statecore.View) (bool, error) { return v.PassesQuickly("default") }) {
		n.t.Error("a whole namespace took the pass for damage")
	}
	return result
}

const lastEntry = 6

// busyLedger returns the bytes of a database with entries of each kind.
func busyLedger(t *testing.T) []byte {
	n := newNode(t, `{name: "it's", match: {tool: refund}, when: 'across("refund", "id", args.id, "1h") != []'}`)
	n.gate("run: r, " + testkit.Refund("A"))
	n.gate("run: r, " + testkit.Refund("A"))
	n.gate("run: r, op: put, type: task, id: t, body: 1")
	testkit.OK(n.Mark(t.Context(), "", "r", event.Failed))
	n.gate("run: r, op: put, type: task, id: t, body: 2")
	n.gate("run: r, op: message, text: hello")
	testkit.Equal(t, "before any damage", n.verify(), statecore.Verification{OK: true, Namespaces: 2, Entries: lastEntry + 1})
	return n.closedFile()
}

// damaged copies a database, changes it behind the store's back, and returns its directory.
func damaged(t *testing.T, ledger []byte, change func(*sql.DB)) string {
	dir := t.TempDir()
	path := filepath.Join(dir, "ledger.db")
	testkit.OK(os.WriteFile(path, ledger, 0o600))
	db := testkit.Must(sql.Open("sqlite", path+"?_pragma=synchronous(off)"))
	change(db)
	testkit.OK(db.Close())
	return dir
}

func executing(statement string) func(*sql.DB) {
	return func(db *sql.DB) { testkit.Must(db.Exec(statement)) }
}

func breaksAfter(t *testing.T, ledger []byte, change func(*sql.DB)) (named []string) {
	n := &node{t: t, Store: testkit.Store(t, damaged(t, ledger, change))}
	result := n.verify()
	for _, b := range result.Breaks {
		named = append(named, fmt.Sprint(b.Namespace, "/", b.Seq))
	}
	testkit.Equal(t, "ok", result.OK, len(named) == 0)
	slices.Sort(named)
	return named
}

func TestVerifyNamesEachEditedOrRemovedEntry(t *testing.T) {
	t.Parallel()
	ledger := busyLedger(t)
	for seq := 1; seq <= lastEntry; seq++ {
		where := fmt.Sprint(" WHERE ns = 'default' AND seq = ", seq)
		statements := []string{"DELETE FROM entries"}
		for _, edit := range []string{
			"payload = payload || ' '", "payload = NULL", "kind = 'other'", "time = time + 1", "time = time || 'x'", "seq = seq + 0.5",
			"prev = zeroblob(32)", "salt = zeroblob(16)", "commitment = zeroblob(32)", "hash = zeroblob(32)", "hash = 7",
		} {
			statements = append(statements, "UPDATE entries SET "+edit)
		}
		for _, statement := range statements {
			testkit.Equal(t, statement+where, breaksAfter(t, ledger, executing(statement+where)), fmt.Sprint("[default/", seq, "]"))
		}
	}
}

func TestVerifyNamesSwappedEntries(t *testing.T) {
	t.Parallel()
	ledger := busyLedger(t)
	for a := 1; a < lastEntry; a++ {
		for b := a + 1; b <= lastEntry; b++ {
			swap := fmt.Sprintf(`UPDATE entries SET seq = -seq WHERE ns = 'default' AND seq IN (%d, %d);
				UPDATE entries SET seq = %d + seq WHERE seq < 0`, a, b, a+b)
			testkit.Equal(t, swap, breaksAfter(t, ledger, executing(swap)), fmt.Sprintf("[default/%d default/%d]", a, b))
		}
	}
}

func TestVerifyNamesAnEntryForgedWithGoodHashes(t *testing.T) {
	ledger := busyLedger(t)
	for _, seq := range []int64{3, lastEntry} {
		named := breaksAfter(t, ledger, func(db *sql.DB) {
			e, id := chain.Entry{Namespace: "default", Seq: seq}, ""
			testkit.OK(db.QueryRow(`SELECT prev, kind, time, salt, payload || ' ', value FROM entries, meta
				WHERE ns = 'default' AND seq = ? AND key = 'ledger_id'`, seq).Scan(&e.Prev, &e.Kind, &e.Time, &e.Salt, &e.Payload, &id))
			e.Seal(id)
			testkit.Must(db.Exec(`UPDATE entries SET payload = ?, commitment = ?, hash = ? WHERE ns = 'default' AND seq = ?`,
				string(e.Payload), e.Commitment, e.Hash, seq))
		})
		testkit.Equal(t, "named", named, fmt.Sprint("[default/", seq, "]"))
	}
}

func TestVerifyChecksTheTablesAroundTheEntries(t *testing.T) {
	ledger := busyLedger(t)
	for statement, want := range map[string]string{
		`UPDATE outcomes SET outcome = 'ok'`:                                           "[default/4]",
		`UPDATE events SET subject = 'other' WHERE seq = 1`:                            "[default/1]",
		`DELETE FROM versions WHERE seq = 5`:                                           "[default/5]",
		`UPDATE records SET kind = CAST(kind AS BLOB)`:                                 "[@node/1]",
		`DELETE FROM call_keys`:                                                        "[default/1]",
		`DELETE FROM current`:                                                          "[default/5]",
		`UPDATE current SET seq = 3`:                                                   "[default/3 default/5]",
		`INSERT INTO tags VALUES ('default', 5, 'k', 'v', 't', 0)`:                     "[default/5]",
		`DELETE FROM hits`:                                                             "[default/2]",
		`UPDATE records SET deleted = 1`:                                               "[@node/1]",
		`INSERT INTO outcomes VALUES ('default', 9, 'r', 'ok')`:                        "[default/9]",
		`UPDATE heads SET seq = 5 WHERE ns = 'default'`:                                "[default/6]",
		`DELETE FROM entries WHERE ns = '@node'; DELETE FROM heads WHERE ns = '@node'`: "[@node/1]",
		`UPDATE entries SET ns = 'moved' WHERE ns = '@node'`:                           "[@node/1 moved/1]",
	} {
		testkit.Equal(t, statement, breaksAfter(t, ledger, executing(statement)), want)
	}
}

func TestOpenRefuses(t *testing.T) {
	ledger := busyLedger(t)
	_, err := statecore.Open(damaged(t, ledger, executing(`PRAGMA user_version = 99`)))
	testkit.WantError(t, err, "format 99", "upgrade")
	_, err = statecore.Open(damaged(t, nil, executing(`CREATE TABLE recipes (name)`)))
	testkit.WantError(t, err, "not a Thymus ledger")
	_, err = statecore.Create(damaged(t, nil, func(*sql.DB) {}))
	testkit.WantError(t, err, "empty", "backup")
	_, err = statecore.Open(damaged(t, []byte("this is no database, whatever its name says"), func(*sql.DB) {}))
	testkit.WantError(t, err, "ledger.db", "not a database")
	if _, err := statecore.Open(filepath.Join(t.TempDir(), "typo")); !errors.Is(err, statecore.ErrNoStore) {
		t.Errorf("a missing directory gave %v", err)
	}
	if _, err := statecore.Open(newNode(t).dir); !errors.Is(err, statecore.ErrLocked) {
		t.Errorf("a second opening gave %v", err)
	}
}

func TestAnyDirectoryNameWorks(t *testing.T) {
	pgtest.OnlySQLite(t, "it is about the path of the file")
	dir := filepath.Join(t.TempDir(), "my data #1 50%?é")
	n := &node{t: t, dir: dir, Store: testkit.Store(t, dir)}
	n.gate(testkit.Refund("A"))
	n.restart()
	testkit.Equal(t, "entries", n.verify().Entries, 1)
	testkit.Equal(t, "directories made", len(testkit.Must(os.ReadDir(filepath.Dir(dir)))), 1)
}
