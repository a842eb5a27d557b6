package audit_test

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/archive/audit"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/actor"
)

type node struct {
	*statecore.Store
	t   testing.TB
	key *capsule.Key
}

func newNode(t testing.TB) node {
	n := node{testkit.Store(t, t.TempDir()), t, capsule.NewKey()}
	n.gate("a", "run: r, "+testkit.Refund("A"))
	n.gate("a", `run: r, op: message, text: "<b>&é\u2028\n😀"`)
	n.gate("a", "op: put, type: task, id: t, body: {n: 12345678901234567890123, x: 1.50}")
	n.gate("b", testkit.Refund("B"))
	testkit.Must(n.Erase(t.Context(), statecore.Erasure{Namespace: "a", Seqs: []int64{1}, Reason: "test"}))
	return n
}

func (n node) gate(ns, fields string) {
	testkit.Must(n.Gate(actor.With(n.t.Context(), "ann"), ns, testkit.Event(fields)))
}

func (n node) export(ns string) string {
	var out strings.Builder
	sign := func(s capsule.Statement) (*capsule.Checkpoint, error) { return capsule.SignCheckpoint(s, n.key) }
	testkit.OK(n.View(n.t.Context(), func(v statecore.View) error { return audit.WriteJSONL(&out, v, ns, sign) }))
	return out.String()
}

func (n node) verify(export string, earlier *statecore.Checkpoint) statecore.Verification {
	return testkit.Must(audit.Verify(strings.NewReader(export), n.key.ID(), earlier))
}

func TestAnExportVerifiesHoweverItWasSaved(t *testing.T) {
	n := newNode(t)
	export := n.export("")
	for name, text := range map[string]string{
		"as written": export, "with a mark and CRLF": "\ufeff" + strings.ReplaceAll(export, "\n", "\r\n"),
		"with no last line end": strings.TrimSpace(export),
	} {
		testkit.Equal(t, name, n.verify(text, nil), statecore.Verification{OK: true, Namespaces: 2, Entries: 5, Erased: 1})
	}
	testkit.Equal(t, "one namespace", n.verify(n.export("b"), nil), statecore.Verification{OK: true, Namespaces: 1, Entries: 1})
	n.key = capsule.NewKey()
	testkit.Equal(t, "under another key", n.verify(export, nil).OK, false)
}

func TestAnyChangeToAnExportIsABreak(t *testing.T) {
	n := newNode(t)
	export := n.export("")
	lines := slices.Collect(strings.Lines(export))
	broken := func(what string, lines ...string) {
		if v := n.verify(strings.Join(lines, ""), nil); v.OK || len(v.Breaks) == 0 {
			t.Errorf("%s went unnoticed", what)
		}
	}
	for i, line := range lines {
		broken(fmt.Sprint("dropping line ", i), slices.Delete(slices.Clone(lines), i, i+1)...)
		broken(fmt.Sprint("repeating line ", i), slices.Insert(slices.Clone(lines), i, line)...)
		broken(fmt.Sprint("appending line ", i), export, line)
		broken(fmt.Sprint("a space in line ", i), slices.Replace(slices.Clone(lines), i, i+1, strings.Replace(line, ",", ", ", 1))...)
		for j := range i {
			swapped := slices.Clone(lines)
			swapped[i], swapped[j] = swapped[j], swapped[i]
			broken(fmt.Sprint("swapping lines ", j, i), swapped...)
		}
	}
	for i := range len(export) {
		flipped := []byte(export)
		flipped[i] ^= 1
		broken(fmt.Sprint("flipping byte ", i), string(flipped))
	}
	testkit.Equal(t, "where", n.verify(strings.Replace(export, "1.50", "1.51", 1), nil).Breaks, "[{a 3 its payload was edited}]")
}

func TestAnExportIsHeldToAnEarlierCheckpoint(t *testing.T) {
	n := newNode(t)
	old := n.export("")
	n.gate("a", testkit.Refund("C"))
	n.gate("c", testkit.Refund("C"))
	earlier := testkit.Must(statecore.Read(t.Context(), n.Store,
		func(v statecore.View) (statecore.Checkpoint, error) { return v.Checkpoint("") }))
	n.gate("a", testkit.Refund("D"))
	testkit.Equal(t, "grown", []bool{n.verify(n.export(""), &earlier).OK, n.verify(n.export("b"), &earlier).OK}, "[true true]")
	testkit.WantError(t, fmt.Errorf("%v", n.verify(old, &earlier).Breaks), "a 5 the chain was cut off", "c 1 the namespace was removed")
	earlier.Heads[0].Hash = earlier.Heads[1].Hash
	testkit.WantError(t, fmt.Errorf("%v", n.verify(n.export(""), &earlier).Breaks), "a 5 it is not the entry in the checkpoint")
}

func TestVerifyRefusesWhatItCannotJudge(t *testing.T) {
	n := newNode(t)
	for text, want := range map[string]string{
		strings.Replace(n.export(""), `"version":1`, `"version":2`, 1): "upgrade",
		"": "empty", "time,ns\n1,2\n": "not a JSON Lines export",
	} {
		_, err := audit.Verify(strings.NewReader(text), n.key.ID(), nil)
		testkit.WantError(t, err, want)
	}
}

func TestCSVIsSafeInASpreadsheet(t *testing.T) {
	n := newNode(t)
	for _, tool := range []string{`=1+1`, `+1`, `-1`, `@SUM(A1)`, `  =1`, `＝1`} {
		n.gate("c", fmt.Sprintf(`op: call, tool: %q, run: %[1]q, agent: %[1]q`, tool))
	}
	n.gate("c", `op: message, role: "\t=1\r\n\",=2", text: `+strings.Repeat("x", 40_000))
	var out strings.Builder
	testkit.OK(n.View(t.Context(), func(v statecore.View) error { return audit.WriteCSV(&out, v, "") }))
	rows := testkit.Must(csv.NewReader(strings.NewReader(out.String())).ReadAll())
	testkit.Equal(t, "rows", len(rows), 13)
	testkit.Equal(t, "a put", rows[3][1:12], "[a 3 event ann  ~3 put task/t allow  false]")
	for _, text := range slices.Concat(rows...) {
		if strings.IndexAny(strings.TrimSpace(text), "=+-@＝") == 0 || strings.ContainsAny(text, "\t\r\n") || len(text) > 32767 {
			t.Errorf("unsafe cell %.40q", text)
		}
	}
}
