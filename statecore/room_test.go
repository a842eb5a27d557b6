package statecore_test

import (
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/internal/testkit/pgtest"
	"github.com/thymus-network/thymus/internal/testkit/property"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
)

// returning records a call and its result, and returns the result's entry.
func (n *node) returning(run string, result any) int64 {
	call := n.gate("op: call, tool: Read, run: " + run)
	testkit.OK(n.Report(n.t.Context(), "default", call.Seq, event.Event{Op: event.Result, Result: result, Returned: true}))
	return call.Seq + 1
}

func (n *node) resultAt(seq int64) any {
	return query(n, func(r ledger.Reader) (*ledger.Event, error) { return r.Event("default", seq) }).Sent.Result
}

func TestAnyResultReadsBackWhateverElseIsErased(t *testing.T) {
	n := newNode(t)
	// Few texts, so that they are shared, with all that could be taken for the end of one or for a piece.
	texts := rapid.Custom(func(t *rapid.T) any {
		unit := rapid.SampledFrom([]string{`\`, `"`, "\t\"x 1\"", `\"},{`, "é ", "word "}).Draw(t, "unit")
		return strings.Repeat(unit, rapid.SampledFrom([]int{0, 1, 200, 1500}).Draw(t, "times"))
	})
	values := rapid.OneOf(texts, rapid.Custom(func(t *rapid.T) any {
		return map[string]any{texts.Draw(t, "key").(string): rapid.SliceOfN(texts, 1, 4).Draw(t, "list"), "result": texts.Draw(t, "member")}
	}))
	stored := map[int64]any{}
	property.Check(t, func(t *rapid.T) {
		value := map[string]any{"v": values.Draw(t, "value")}
		stored[n.returning(fmt.Sprint("r", len(stored)), value)] = value
		seqs := slices.Sorted(maps.Keys(stored))
		if rapid.IntRange(0, 9).Draw(t, "erases") == 0 {
			// This is the erasure that rewrites no file.
			_, _, err := n.ApplyBound(n.t.Context(), statecore.Bound{ResultBytes: rapid.Int64Range(1, 5000).Draw(t, "bound")}, false)
			testkit.OK(err)
		}
		for _, seq := range seqs {
			if query(n, func(r ledger.Reader) (bool, error) { return r.IsErased("default", seq) }) {
				delete(stored, seq)
			} else if got := n.resultAt(seq); string(jsonv.Encode(got)) != string(jsonv.Encode(stored[seq])) {
				t.Fatalf("entry %d reads back as %.300v", seq, got)
			}
		}
	})
	testkit.Equal(t, "breaks", n.verify().Breaks, "[]")
}

func TestARepeatIsStoredOnceAndGoesWithItsLastEntry(t *testing.T) {
	pgtest.OnlySQLite(t, "it measures the file")
	n, file := newNode(t), noise(1, 40_000)
	sizeOf := func() int {
		size := len(n.closedFile())
		n.Store = testkit.Store(t, n.dir)
		return size
	}
	empty := sizeOf()
	var seqs []int64
	for i := range 20 {
		seqs = append(seqs, n.returning("r", map[string]any{"content": file, "read": fmt.Sprint(i)}))
	}
	if grown := sizeOf() - empty; grown > 2*len(file) {
		t.Errorf("twenty reads of %d bytes take %d", len(file), grown)
	}
	used := read(n, func(v statecore.View) (statecore.Usage, error) { return v.UsageSince(statecore.Usage{}) })
	testkit.Equal(t, "the bound counts it once", used.Bytes < int64(2*len(file)), true)
	testkit.Equal(t, "found by their text", n.erase(statecore.Erasure{Containing: file[100:140], DryRun: true}).Count, 20)
	n.erase(statecore.Erasure{Seqs: seqs[1:]})
	testkit.Equal(t, "the first still has it", n.resultAt(seqs[0]).(map[string]any)["content"] == file, true)

	ledger := n.closedFile()
	for _, statement := range []string{`DELETE FROM pieces`, `UPDATE pieces SET data = substr(data, 1, 900) || substr(data, 902)`} {
		testkit.Equal(t, statement, breaksAfter(t, ledger, executing(statement)), fmt.Sprint("[default/", seqs[0], "]"))
	}
	n.Store = testkit.Store(t, n.dir)
	n.erase(statecore.Erasure{Seqs: seqs[:1]})
	if left := sizeOf() - empty; left > len(file)/4 {
		t.Errorf("with all erased, %d bytes are left", left)
	}
}

func TestAnOlderLedgerKeepsItsFormatUntilItMust(t *testing.T) {
	dir := damaged(t, newNode(t).closedFile(), executing(`DROP TABLE pieces; PRAGMA user_version = 1`))
	n := &node{t: t, dir: dir, Store: testkit.Store(t, dir)}
	format := func() (format int) {
		file := testkit.Must(sql.Open("sqlite", filepath.Join(dir, "ledger.db")))
		defer file.Close()
		testkit.OK(file.QueryRow(`PRAGMA user_version`).Scan(&format))
		return format
	}
	n.erase(statecore.Erasure{Seqs: []int64{n.returning("r", "small")}})
	testkit.Equal(t, "after small work", format(), 1)
	long := testkit.Event("op: message, text: " + noise(1, 2000))
	refused := errors.New("refused")
	testkit.Equal(t, "a write that fails", n.WitnessThenFail(t.Context(), long, refused), refused)
	testkit.Equal(t, "after that", format(), 1)
	seq := n.returning("r", long.Text)
	testkit.Equal(t, "after a long result", []any{format(), n.resultAt(seq) == long.Text, n.verify().OK}, "[2 true true]")
}

func TestTheBoundErasesTheOldestResultsThatNobodyNeeds(t *testing.T) {
	n, ctx := newNode(t, testkit.RefundOnce), t.Context()
	seqs := map[string]int64{}
	for i, name := range []string{"stopped", "failed", "plain", "after", "newer", "newest"} {
		seqs[name] = n.returning(strings.Replace(name, "after", "stopped", 1), noise(uint64(i), 10_000))
		if name == "stopped" {
			n.gate("run: stopped, " + testkit.Refund("A"))
			n.gate("run: stopped, " + testkit.Refund("A"))
		}
	}
	testkit.OK(n.Mark(ctx, "default", "failed", event.Failed))
	each := read(n, func(v statecore.View) (statecore.Usage, error) { return v.UsageSince(statecore.Usage{}) }).Bytes / 6
	apply := func(results int64, dryRun bool) (gone []string) {
		_, _, err := n.ApplyBound(ctx, statecore.Bound{ResultBytes: results*each + each/10}, dryRun)
		testkit.OK(err)
		for _, name := range jsonv.Keys(seqs) {
			if query(n, func(r ledger.Reader) (bool, error) { return r.IsErased("default", seqs[name]) }) {
				gone = append(gone, name)
			}
		}
		return gone
	}
	testkit.Equal(t, "within the bound", apply(4, false), "[]")
	testkit.Equal(t, "in a dry run", apply(3, true), "[]")
	testkit.Equal(t, "past it", apply(3, false), "[after plain]")
	testkit.Equal(t, "far past it", apply(0, false), "[after newer newest plain]")
	testkit.Equal(t, "breaks", n.verify().Breaks, "[]")
}

func TestOnlyANewLedgerGetsABoundUnasked(t *testing.T) {
	for want, prepare := range map[int64]func(*node){
		statecore.LaptopBound.ResultBytes: func(*node) {},
		0:                                 func(n *node) { n.returning("r", "kept") },
		7: func(n *node) {
			testkit.OK(n.Update(t.Context(), func(tx *statecore.Tx) error { return tx.SetBound(statecore.Bound{ResultBytes: 7}) }))
		},
	} {
		n := newNode(t, testkit.RefundOnce)
		prepare(n)
		testkit.OK(n.Update(t.Context(), (*statecore.Tx).BoundIfNew))
		testkit.Equal(t, "the bound", read(n, statecore.View.Bound).ResultBytes, want)
	}
}

func TestExpiredObjectsAreSweptAfterAWeek(t *testing.T) {
	n, ttl := newNode(t), uint64(60)
	for _, id := range []string{"gone", "gone", "renewed"} {
		testkit.Must(n.Commit(t.Context(), "default", statecore.Terms{},
			statecore.Write{Event: testkit.Event("op: put, type: t, body: 1, tags: {k: v}, id: " + id), Meta: ledger.Meta{TTL: &ttl}}))
	}
	n.gate("op: put, type: t, body: 2, id: renewed")
	sweep := func(after time.Duration) []statecore.ErasedIn {
		return testkit.Must(n.SweepExpired(t.Context(), time.Now().Add(after), false)).Namespaces
	}
	testkit.Equal(t, "within the week", sweep(statecore.ExpiredGrace), "[]")
	testkit.Equal(t, "after it", sweep(statecore.ExpiredGrace+time.Hour), "[{default [[1 2]]}]")
	testkit.Equal(t, "what is left", []any{n.bodyOf("renewed"), n.verify().Breaks}, "[2 []]")
}
