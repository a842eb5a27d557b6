package statecore_test

import (
	"bytes"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/internal/testkit/pgtest"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/chain"
	"github.com/thymus-network/thymus/statecore/ledger"
)

func (n *node) closedFile() []byte {
	pgtest.OnlySQLite(n.t, "it edits the file")
	testkit.OK(n.Close())
	return testkit.Must(os.ReadFile(filepath.Join(n.dir, "ledger.db")))
}

// rehashing changes the ledger, then recomputes every hash and head of the default namespace.
func rehashing(statement string) func(*sql.DB) {
	return func(db *sql.DB) {
		executing(statement)(db)
		e, id := chain.Entry{Namespace: "default"}, ""
		const query = `SELECT kind, time, salt, payload, value FROM entries, meta WHERE ns = 'default' AND seq = ? AND key = 'ledger_id'`
		for e.Seq = 1; db.QueryRow(query, e.Seq).Scan(&e.Kind, &e.Time, &e.Salt, &e.Payload, &id) == nil; e.Seq++ {
			e.Prev = e.Hash
			e.Seal(id)
			testkit.Must(db.Exec(`UPDATE entries SET prev = ?, commitment = ?, hash = ? WHERE ns = 'default' AND seq = ?`,
				e.Prev, e.Commitment, e.Hash, e.Seq))
			testkit.Must(db.Exec(`REPLACE INTO heads VALUES ('default', ?, ?)`, e.Seq, e.Hash))
		}
	}
}

func TestACheckpointCatchesWhatTheChainAloneCannot(t *testing.T) {
	n := newNode(t)
	for i := range 3 {
		n.gate(fmt.Sprint("op: call, tool: pay, args: {amount: 10", i, "}"))
	}
	earlier := read(n, func(v statecore.View) (statecore.Checkpoint, error) { return v.Checkpoint("") })
	against := func(n *node, ns string) []statecore.Break {
		return read(n, func(v statecore.View) (statecore.Verification, error) { return v.VerifyAgainst(ns, earlier) }).Breaks
	}
	n.gate(testkit.Refund("A"))
	testkit.Equal(t, "grown", against(n, ""), "[]")
	ledger := n.closedFile()
	for want, statement := range map[string]string{
		"default 3 the chain was cut off":          `DELETE FROM entries WHERE seq > 2; DELETE FROM events WHERE seq > 2`,
		"default 1 the namespace was removed":      `DELETE FROM entries; DELETE FROM events; DELETE FROM heads`,
		"default 3 it is not the entry":            `UPDATE entries SET payload = replace(payload, '"amount":100', '"amount":999')`,
		`this is "other": it was replaced, or is `: `UPDATE meta SET value = 'other' WHERE key = 'ledger_id'`,
	} {
		forged := &node{t: t, Store: testkit.Store(t, damaged(t, ledger, rehashing(statement)))}
		testkit.Equal(t, "without the checkpoint", forged.verify().Breaks, "[]")
		for _, ns := range []string{"", "default"} {
			testkit.WantError(t, fmt.Errorf("%v", against(forged, ns)), want)
		}
	}
}

func TestAllOfTheStateIsInsideTheHash(t *testing.T) {
	n := newNode(t)
	ttl := uint64(987654321)
	testkit.Must(n.Commit(t.Context(), "default", statecore.Terms{}, statecore.Write{
		Event: testkit.Event("op: put, type: t, id: kept, body: the-body, tags: {k: the-tag}"),
		Meta:  ledger.Meta{TTL: &ttl, Parents: []string{"the-parent"}, Cause: &ledger.Cause{Note: "the-cause"}},
	}))
	n.gate("op: put, type: t, id: gone, body: 1")
	n.gate("op: delete, type: t, id: gone")
	testkit.Must(n.Acquire(t.Context(), "default", "k", "the-owner", time.Hour))
	testkit.OK(n.Update(t.Context(), func(tx *statecore.Tx) error {
		return tx.SetInvariants("default", map[string]any{"rules": []any{map[string]any{"field": "body.the_field", "required": true}}})
	}))
	ledger := n.closedFile()
	for _, text := range []string{"the-body", "the-tag", "987654321", "the-parent", "the-cause", `"delete"`, "the-owner", "the_field"} {
		edit := fmt.Sprintf(`UPDATE entries SET payload = replace(payload, '%s', '%s')`, text, text[:4]+"0"+text[5:])
		if len(breaksAfter(t, ledger, executing(edit))) == 0 {
			t.Errorf("a change to %s went unnoticed", text)
		}
	}
}

func TestAPayloadGoesOnlyWithAnErasure(t *testing.T) {
	n := newNode(t)
	for _, id := range []string{"A", "B", "C"} {
		n.gate(testkit.Refund(id))
	}
	n.erase(statecore.Erasure{Seqs: []int64{2}})
	ledger := n.closedFile()
	for seq, want := range map[int]string{1: "[default/1]", 3: "[default/3]", 4: "[default/2 default/4]"} {
		quietly := fmt.Sprintf(`UPDATE entries SET payload = NULL, salt = NULL WHERE seq = %d; DELETE FROM events WHERE seq = %[1]d`, seq)
		testkit.Equal(t, quietly, breaksAfter(t, ledger, executing(quietly)), want)
	}
	testkit.Equal(t, "a row of the erased entry",
		breaksAfter(t, ledger, executing(`UPDATE events SET seq = 2 WHERE seq = 3`)), "[default/2 default/3]")
}

func TestACorruptPageIsReported(t *testing.T) {
	n := newNode(t)
	for i := range 60 {
		n.gate(fmt.Sprint("op: message, text: note-", i, "-"))
	}
	ledger := n.closedFile()
	const pageSize = 4096
	page := bytes.LastIndex(ledger, []byte("note-30-")) / pageSize
	clear(ledger[page*pageSize:][:pageSize])
	store := testkit.Store(t, damaged(t, ledger, func(*sql.DB) {}))
	v, err := statecore.Read(t.Context(), store, func(v statecore.View) (statecore.Verification, error) { return v.Verify("") })
	testkit.Equal(t, "ok, breaks and error", []any{v.OK, len(v.Breaks) > 0, err}, []any{false, true, nil})
}
