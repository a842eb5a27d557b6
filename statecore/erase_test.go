package statecore_test

import (
	"bytes"
	"context"
	"database/sql"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/internal/testkit/pgtest"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/table"
)

func (n *node) erase(e statecore.Erasure) statecore.Erased {
	n.t.Helper()
	e.Reason = "test"
	erased := testkit.Must(n.Erase(n.t.Context(), e))
	testkit.Equal(n.t, "breaks after the erasure", n.verify().Breaks, "[]")
	return erased
}

// filesWith names the files of the data directory that have some text.
func (n *node) filesWith(text string) (names []string) {
	for _, file := range testkit.Must(os.ReadDir(n.dir)) {
		// Closing the shared-memory file would drop SQLite's locks on it. It has only page numbers.
		if name := file.Name(); !strings.HasSuffix(name, "-shm") &&
			bytes.Contains(testkit.Must(os.ReadFile(filepath.Join(n.dir, name))), []byte(text)) {
			names = append(names, name)
		}
	}
	return names
}

func (n *node) bodyOf(id string) any {
	o, err := n.object(id)
	if err != nil {
		return err
	}
	return o.Body
}

func TestErasedBytesAreGoneFromEveryFile(t *testing.T) {
	pgtest.OnlySQLite(t, "it starts a server of its own")
	t.Parallel()
	t.Run("SQLite", func(t *testing.T) {
		n := newNode(t)
		eraseFromFiles(n, n.filesWith, func() {
			file := testkit.Must(sql.Open("sqlite", filepath.Join(n.Dir(), "ledger.db")))
			testkit.Must(file.Exec(`PRAGMA wal_checkpoint(PASSIVE)`))
			testkit.OK(file.Close())
			testkit.Equal(t, "files that have it at first", n.filesWith(planted), "[ledger.db ledger.db-wal]")
		})
		n.restart()
		testkit.Equal(t, "after a restart", []any{n.verify().OK, n.filesWith(planted)}, "[true []]")
	})
	t.Run("PostgreSQL", func(t *testing.T) {
		server := pgtest.Start(t)
		n := &node{t: t, Store: testkit.StoreOn(t, server.URL("postgres"), t.TempDir())}
		tablesWith := func(text string) (paths []string) {
			server.Exec(`CHECKPOINT`)
			for _, path := range testkit.Must(filepath.Glob(filepath.Join(server.Dir, "base", "*", "*"))) {
				if data, _ := os.ReadFile(path); bytes.Contains(data, []byte(text)) {
					paths = append(paths, server.Text(`SELECT coalesce(pg_filenode_relation(0, $1)::text, '?')`, filepath.Base(path)))
				}
			}
			return paths
		}
		// The planner's samples of the rows are in a table too.
		eraseFromFiles(n, tablesWith, func() { server.Exec(`ANALYZE`) })
	})
}

const planted = "mm-planted-7f3a"

// eraseFromFiles calls settle once the text is planted.
func eraseFromFiles(n *node, filesWith func(string) []string, settle func()) {
	const secret = planted
	t := n.t
	n.install(statecore.Installed{Rule: testkit.Rule(`{name: seen, match: {op: call}, action: watch, when: 'true'}`).Rule})
	n.install(statecore.Installed{Rule: testkit.Rule(`{name: shadowed, match: {op: call}, when: 'true'}`).Rule, Shadow: true})
	random := rand.New(rand.NewPCG(1, 2))
	// Random names make the indexes split and move rows, which leaves copies behind.
	fill := func(count int, suffix string) {
		var writes []statecore.Write
		for range count {
			name := fmt.Sprint(random.Int(), suffix)
			writes = append(writes, statecore.Write{
				Event: event.Event{Op: event.Put, Run: name, Type: name, ID: name, Body: name, Tags: map[string]string{"k": name}},
			})
		}
		testkit.OK(n.Update(t.Context(), func(tx *statecore.Tx) error { return tx.Restore("default", writes...) }))
	}
	for i := range 12 {
		for _, fields := range []string{
			"op: put, type: t, id: a#, body: {key: $}", "op: put, type: t, id: b#, body: 1, tags: {k: $}",
			"op: put, type: t, id: $#, body: 1",
			"op: call, run: $#, tool: x", "op: call, tool: $#", "op: message, text: " + strings.Repeat("x", 9000) + "$",
		} {
			n.gate(strings.NewReplacer("$", secret, "#", fmt.Sprint(i)).Replace(fields))
		}
		fill(100, "")
		fill(30, secret)
	}
	testkit.Must(n.Import(t.Context(), "other", testkit.Run(secret, event.OK, testkit.Refund("A"))))
	testkit.OK(n.RunShadow(t.Context()))

	settle()

	planned := n.erase(statecore.Erasure{Containing: secret, DryRun: true})
	testkit.Equal(t, "some have it after a dry run", len(filesWith(secret)) > 1, true)
	erased := n.erase(statecore.Erasure{Containing: secret})
	testkit.Equal(t, "as planned", erased.Namespaces, planned.Namespaces)
	testkit.Equal(t, "files that have it", filesWith(secret), "[]")
	fill(100, "")
	testkit.OK(n.RunShadow(t.Context()))
	testkit.Equal(t, "files that have it after more writes", filesWith(secret), "[]")
	testkit.Equal(t, "erased", n.verify().Erased, erased.Count)
}

func TestErasureFindsTextHoweverJSONSpellsIt(t *testing.T) {
	n := newNode(t)
	const text = "pa\"ss\\\n<é\u2028"
	for _, value := range []any{text, map[string]any{text: 1}, fmt.Sprintf(`{"k":%q}`, text), "other"} {
		testkit.Must(n.Gate(t.Context(), "default", event.Event{Op: event.Call, Tool: "x", Args: map[string]any{"a": value}}))
	}
	testkit.Equal(t, "erased", n.erase(statecore.Erasure{Containing: text}).Namespaces, "[{default [[1 3]]}]")
}

func TestNoOlderVersionComesBack(t *testing.T) {
	n := newNode(t, `{name: no-nines, match: {op: put}, when: body == 9}`)
	for _, fields := range []string{
		"id: a, body: 1", "id: b, body: 1", "id: a, body: 2", "id: a, body: 3", "id: c, body: 1", "id: c, body: 9",
	} {
		n.gate("op: put, type: t, " + fields)
	}
	n.gate("op: delete, type: t, id: b")
	testkit.Equal(t, "a middle version", []any{n.erase(statecore.Erasure{Seqs: []int64{3}}).Count, n.bodyOf("a")}, "[1 3]")
	testkit.Equal(t, "the latest", []any{n.erase(statecore.Erasure{Seqs: []int64{4}}).Count, n.bodyOf("a")}, "[2 object not found]")
	testkit.Equal(t, "a delete", []any{n.erase(statecore.Erasure{Seqs: []int64{7}}).Count, n.bodyOf("b")}, "[2 object not found]")
	testkit.Equal(t, "by id, with a refused write", n.erase(statecore.Erasure{Object: "c"}).Namespaces, "[{default [[5 6]]}]")
	testkit.Equal(t, "twice", n.erase(statecore.Erasure{Seqs: []int64{3, 3}}).Count, 0)
	n.gate("op: put, type: t, id: a, body: 4")
	testkit.Equal(t, "written again", []any{n.bodyOf("a"), n.verify().OK}, "[4 true]")
}

func TestAnErasedRunIsForgotten(t *testing.T) {
	n := newNode(t, testkit.RefundOnce)
	n.install(statecore.Installed{Rule: testkit.Rule(`{name: shadowed, match: {op: call}, when: 'true'}`).Rule, Shadow: true})
	n.gate("run: doomed, " + testkit.Refund("A"))
	testkit.OK(n.RunShadow(t.Context()))
	n.expect("run: doomed, "+testkit.Refund("A"), rules.Deny)
	testkit.OK(n.Mark(t.Context(), "", "doomed", event.Failed))
	testkit.Must(n.Import(t.Context(), "other", testkit.Run("doomed-too", event.OK, testkit.Refund("A"))))
	n.erase(statecore.Erasure{Run: "doomed"})
	n.erase(statecore.Erasure{Run: "doomed-too"})
	testkit.OK(n.RunShadow(t.Context()))
	testkit.Equal(t, "what is left",
		[]any{query(n, ledger.Reader.Runs), query(n, ledger.Reader.Violations), n.filesWith("doomed")}, "[[] [] []]")
	n.expect("run: doomed, "+testkit.Refund("A"), rules.Allow)
}

func TestWhatIsInForceIsNotErased(t *testing.T) {
	n := newNode(t, testkit.RefundOnce)
	const notes table.Log[string] = "test"
	testkit.OK(n.Update(t.Context(), func(tx *statecore.Tx) error { return notes.Add(tx, "Already refunded") }))
	erased := n.erase(statecore.Erasure{Containing: "Already refunded"})
	testkit.Equal(t, "erased and kept", []int64{erased.Count, int64(len(erased.Kept))}, "[1 1]")
	for note, err := range read(n, func(v statecore.View) (map[int64]error, error) {
		left := map[int64]error{}
		for note, err := range notes.After(v, 0) {
			left[note.Seq] = err
		}
		return left, nil
	}) {
		t.Errorf("note %d is left: %v", note, err)
	}
	for want, e := range map[string]statecore.Erasure{
		"in force":       {Namespace: "@node", Seqs: []int64{1}, Reason: "r"},
		"is an erasure":  {Namespace: "@node", Seqs: []int64{3}, Reason: "r"},
		"not found":      {Namespace: "@node", Seqs: []int64{99}, Reason: "r"},
		"needs a reason": {Run: "r"},
		"exactly one":    {Run: "r", Object: "o", Reason: "r"},
		"must not have":  {Containing: "hunter2", Reason: "leaked hunter2"},
		"4 to":           {Containing: "e", Reason: "r"},
	} {
		_, err := n.Erase(t.Context(), e)
		testkit.WantError(t, err, want)
	}
	testkit.OK(n.Update(t.Context(), func(tx *statecore.Tx) error { return tx.RemoveRule("refund-once") }))
	testkit.Equal(t, "a removal takes the rule along", n.erase(statecore.Erasure{Namespace: "@node", Seqs: []int64{4}}).Count, 2)
	testkit.Equal(t, "rules", read(n, statecore.View.Rules), "[]")
}

// applyRetention applies the limits that are set, as of a time.
func (n *node) applyRetention(now time.Time) (statecore.Erased, error) {
	var cutoffs []statecore.Cutoff
	for _, limit := range read(n, statecore.View.Retentions) {
		cutoffs = append(cutoffs, statecore.Cutoff{Retention: limit, Now: now})
	}
	return n.ApplyCutoffs(n.t.Context(), false, cutoffs...)
}

func TestRetentionKeepsWhatIsInForce(t *testing.T) {
	n := newNode(t)
	ctx := t.Context()
	for _, fields := range []string{"put, id: a, body: 1", "put, id: a, body: 2", "put, id: b, body: 1", "delete, id: b"} {
		n.gate("type: t, op: " + fields)
	}
	n.gate(testkit.Refund("A"))
	held := testkit.Must(n.Acquire(ctx, "default", "held", "ann", 24*time.Hour))
	testkit.Must(n.Acquire(ctx, "default", "lapsed", "ann", time.Minute))
	testkit.Must(n.Gate(ctx, "other", testkit.Event(testkit.Refund("A"))))
	retain := func(seconds int64, after time.Duration) statecore.Erased {
		testkit.OK(n.Update(ctx, func(tx *statecore.Tx) error {
			return tx.Retain(statecore.Retention{Namespace: "default", Seconds: seconds})
		}))
		return testkit.Must(n.applyRetention(time.Now().Add(after)))
	}
	testkit.Equal(t, "too young", retain(3600, time.Minute).Count, 0)
	testkit.Equal(t, "forever", retain(0, 2*time.Hour).Count, 0)
	testkit.Equal(t, "old", retain(3600, 2*time.Hour).Namespaces, "[{default [[1 1] [3 5] [7 7]]}]")
	testkit.Equal(t, "again", retain(3600, 2*time.Hour).Count, 0)
	testkit.Equal(t, "what stands", []any{n.bodyOf("a"), n.bodyOf("b"), n.verify().Breaks}, "[2 object not found []]")
	testkit.Must(n.Renew(ctx, "default", "held", "ann", held.Token, time.Hour))
}

func TestWhatIsSettledStaysSettled(t *testing.T) {
	n := newNode(t, `{name: check, match: {tool: wire}, action: ask, when: 'true'}`)
	ctx, call := t.Context(), testkit.Event("op: call, tool: pay")
	token := testkit.Must(n.Permit(ctx, "default", call, 0)).Permit.Token
	redeemed := testkit.Must(n.Redeem(ctx, "default", token, call))
	approved := testkit.Must(n.Approve(ctx, "default", n.expect("op: call, tool: wire", rules.Ask).Seq))
	testkit.Equal(t, "erased", n.erase(statecore.Erasure{Seqs: []int64{redeemed.Seq, approved.Seq}}).Count, 4)
	_, err := n.Redeem(ctx, "default", token, call)
	testkit.WantError(t, err, "not found")
	testkit.Equal(t, "questions", read(n, func(v statecore.View) ([]statecore.Question, error) { return v.Pending(0) }), "[]")
}

func TestARunGoesOnWithoutItsErasedCall(t *testing.T) {
	n := newNode(t, testkit.RefundOnce)
	call := n.gate("run: r, op: call, tool: refund, args: {id: A}")
	testkit.OK(n.Report(t.Context(), "default", call.Seq, event.Event{Error: "timeout"}))
	n.erase(statecore.Erasure{Seqs: []int64{call.Seq}})
	n.expect("run: r, "+testkit.Refund("A"), rules.Allow)
	n.expect("run: r, "+testkit.Refund("A"), rules.Deny)
}

func TestErasureBesideWritersAndReaders(t *testing.T) {
	n := newNode(t)
	ctx, stop := context.WithCancel(t.Context())
	var busy sync.WaitGroup
	var acknowledged atomic.Int64
	for range 4 {
		busy.Go(func() {
			for ctx.Err() == nil {
				n.gate("op: put, type: t, id: a, body: 1")
				acknowledged.Add(1)
				testkit.Equal(t, "read back", n.bodyOf("a"), 1)
			}
		})
	}
	const erasures = 5
	for range erasures {
		n.gate("op: message, text: hunter2")
		n.erase(statecore.Erasure{Containing: "hunter2"})
		testkit.Equal(t, "files that have it", n.filesWith("hunter2"), "[]")
	}
	stop()
	busy.Wait()
	testkit.Equal(t, "entries", n.verify().Entries, acknowledged.Load()+2*erasures)
}
