package statecore_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/yamlv"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/actor"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
)

func put(id, rest string) statecore.Write {
	return statecore.Write{Event: testkit.Event("op: put, type: task, id: " + id + ", " + rest)}
}

func remove(id string) statecore.Write {
	return statecore.Write{Event: event.Event{Op: event.Delete, ID: id}}
}

func (n *node) try(t statecore.Terms, writes ...statecore.Write) ([]statecore.Decision, error) {
	return n.Commit(n.t.Context(), "default", t, writes...)
}

func (n *node) commit(w statecore.Write) *statecore.Object {
	return testkit.Must(n.try(statecore.Terms{}, w))[0].Object
}

func (n *node) refused(t statecore.Terms, writes ...statecore.Write) statecore.Decision {
	n.t.Helper()
	_, err := n.try(t, writes...)
	refusal, ok := errors.AsType[*statecore.Refusal](err)
	if !ok {
		n.t.Fatalf("got %v, want a refusal", err)
	}
	return refusal.Decision
}

func (n *node) query(q statecore.Query) (ids []string, next string) {
	testkit.OK(n.View(n.t.Context(), func(v statecore.View) error {
		objects, cursor, err := v.Query("default", q)
		for _, o := range objects {
			ids = append(ids, o.ID)
		}
		next = cursor
		return err
	}))
	return ids, next
}

func (n *node) ids(q statecore.Query) []string { ids, _ := n.query(q); return ids }

func (n *node) state(ids ...string) statecore.Assumption {
	return read(n, func(v statecore.View) (statecore.Assumption, error) { return v.State("default", ids...) })
}

func value(yaml string) any { return testkit.Must(yamlv.Decode([]byte(yaml))) }

func TestTimeTravelKeepsDeletedHistory(t *testing.T) {
	n := newNode(t)
	first, second := n.commit(put("a", "body: 1")), n.commit(put("a", "body: 2"))
	n.commit(remove("a"))
	at := func(when time.Time) string {
		o, err := statecore.Read(t.Context(), n.Store,
			func(v statecore.View) (statecore.Object, error) { return v.ObjectAt("default", "a", when) })
		return fmt.Sprint(o.Body, " ", err)
	}
	testkit.Equal(t, "versions", []string{at(first.Time.Add(-1)), at(first.Time), at(second.Time), at(time.Now().AddDate(900, 0, 0))},
		"[<nil> object not found 1 <nil> 2 <nil> <nil> object not found]")
	testkit.Equal(t, "prev_commit after a delete", n.commit(put("a", "body: 3")).PrevCommit, "")
}

func TestAnExpiredVersionHidesTheObject(t *testing.T) {
	n := newNode(t, noReopen)
	n.commit(put("a", "body: {status: open}"))
	brief := put("a", "body: {status: done}, tags: {k: v}")
	brief.TTL = new(uint64(60))
	n.commit(brief)
	before, whole := n.state("a"), n.state()
	testkit.Equal(t, "while it lives", n.ids(statecore.Query{}), "[a]")
	n.Advance(time.Hour)
	_, err := n.object("a")
	testkit.WantError(t, err, "object not found")
	testkit.Equal(t, "queries", [][]string{n.ids(statecore.Query{}), n.ids(statecore.Query{Tags: map[string]string{"k": "v"}})}, "[[] []]")
	for _, assumed := range []statecore.Assumption{before, whole} {
		testkit.Equal(t, "what changed",
			n.refused(statecore.Terms{Assume: []statecore.Assumption{assumed}}, put("b", "body: 1")).Changed, "[{a absent}]")
	}
	testkit.Equal(t, "the object that rules no longer see", n.commit(put("a", "body: {status: open}")).Body, "map[status:open]")
}

func TestAnAgentsClockMovesNoVersion(t *testing.T) {
	n := newNode(t, `{name: halted, match: {op: call}, when: 'object("task", "halt") != null'}`)
	flag := put("halt", "body: 1")
	flag.TTL = new(uint64(3600))
	first := n.commit(flag)
	n.expect("op: call, tool: x, ts: '2999-01-01'", rules.Deny)
	n.gate("op: put, type: task, id: halt, body: forged, ts: '2001-01-01'")
	testkit.Equal(t, "the past",
		read(n, func(v statecore.View) (statecore.Object, error) { return v.ObjectAt("default", "halt", first.Time) }).Body, 1)
}

func TestReplacingByAnotherTypeIsADelete(t *testing.T) {
	n := newNode(t, `{name: keep, match: {op: delete, type: task}}`)
	n.commit(put("a", "body: 1"))
	testkit.Equal(t, "the rule", n.expect("op: put, type: note, id: a, body: 2", rules.Deny).Rule, "keep")
	n.expect("op: put, type: note, id: b, body: 2", rules.Allow)
	n.expect("op: put, type: task, id: b, body: 2", rules.Allow)
}

func TestQueries(t *testing.T) {
	n := newNode(t)
	n.commit(put("a", "body: {v: [1, 0]}, tags: {team: old}"))
	n.commit(put("a", "body: {n: 1, v: [1, 0], in: {my-key: x}}, tags: {team: red, tier: '1'}"))
	n.commit(put("b", "body: {n: 1.0, v: [1, 1], items: [{sku: p}, {sku: q}]}, tags: {team: red}"))
	n.commit(put("c", "body: {n: 2, v: [-1, 0]}, tags: {team: red, tier: '1'}"))
	n.commit(put("d", "body: {v: [1]}, tags: {team: red}"))
	n.commit(remove("d"))
	for want, q := range map[string]statecore.Query{
		"[a b c]": {Tags: map[string]string{"team": "red"}},
		"[]":      {Tags: map[string]string{"team": "old"}},
		"[a c]":   {Tags: map[string]string{"team": "red", "tier": "1"}},
		"[a b]":   {Equals: map[string]any{"$.n": value("1")}},
		"[a]":     {Equals: map[string]any{"$.in.my-key": "x"}},
		"[b]":     {Equals: map[string]any{"$.items[*].sku": "q"}},
		"[b a]":   {Vector: &statecore.Vector{Field: "v", TopK: 2, Embedding: []float64{1, 2}}},
	} {
		testkit.Equal(t, fmt.Sprintf("%+v", q), n.ids(q), want)
	}
	first, next := n.query(statecore.Query{Limit: new(2)})
	rest, end := n.query(statecore.Query{Limit: new(2), After: next})
	testkit.Equal(t, "pages", []any{first, rest, end}, "[[a b] [c] ]")
	testkit.Equal(t, "projection", read(n, func(v statecore.View) (any, error) {
		objects, _, err := v.Query("default", statecore.Query{Fields: []string{"n", "none"}})
		return objects[2].Body, err
	}), "map[n:2]")
	testkit.Equal(t, "breaks", n.verify().Breaks, "[]")
}

func TestIdempotencyKey(t *testing.T) {
	n, once := newNode(t), statecore.Terms{IdempotencyKey: "k"}
	unnamed := put("x", "body: 1")
	unnamed.Event.ID = ""
	commits := func() (all []string) {
		for _, r := range testkit.Must(n.try(once, unnamed, put("b", "body: 1"))) {
			all = append(all, r.Object.ID, r.Object.Commit)
		}
		return all
	}
	first := commits()
	n.restart()
	testkit.Equal(t, "the repeat", commits(), first)
	_, err := n.try(once, put("b", "body: 2"))
	testkit.WantError(t, err, "conflict: idempotency body mismatch")
	n.Advance(11 * time.Minute)
	testkit.Equal(t, "after the key has lapsed", testkit.Must(n.try(once, put("b", "body: 2")))[0].Seq, 3)
}

func TestATransactionIsAllOrNone(t *testing.T) {
	n := newNode(t, noReopen)
	n.commit(put("a", "body: {status: open}"))
	// The third write is judged by the second, which is then undone.
	r := n.refused(statecore.Terms{}, remove("a"), put("b", "body: {status: done}"), put("b", "body: {status: open}"))
	testkit.Equal(t, "the refusal", []any{r.Rule, r.Seq}, "[no-reopen 2]")
	_, err := n.try(statecore.Terms{}, put("c", "body: 1"), remove("nothing"))
	testkit.WantError(t, err, "object not found")
	testkit.Equal(t, "objects", n.ids(statecore.Query{}), "[a]")
	testkit.Equal(t, "violations and breaks", []any{query(n, ledger.Reader.Violations)[0].Count, n.verify().Breaks}, "[1 []]")
}

func TestAssumedState(t *testing.T) {
	n := newNode(t)
	a := n.commit(put("a", "body: 1"))
	n.commit(put("b", "body: 1"))
	one, absent, set, whole := n.state("a"), n.state("new"), n.state("b", "a", "new"), n.state()
	testkit.Equal(t, "one object's hashes", []string{one.Hash, absent.Hash}, []string{a.Commit, statecore.Absent})
	call := func(assume ...statecore.Assumption) statecore.Decision {
		return testkit.Must(n.Gate(t.Context(), "default", testkit.Event("run: r, call_id: c, op: call, tool: ship"), assume...))
	}
	changed := func(assumed statecore.Assumption) (ids []string) {
		for _, c := range n.refused(statecore.Terms{Assume: []statecore.Assumption{assumed}}, put("z", "body: 1")).Changed {
			ids = append(ids, c.ID)
		}
		return ids
	}

	testkit.Must(n.try(statecore.Terms{Assume: []statecore.Assumption{one, absent, set, whole}}, put("other", "body: 1")))
	testkit.Equal(t, "in the namespace", changed(whole), "[other]")
	testkit.Must(n.try(statecore.Terms{Assume: []statecore.Assumption{one, set}}, put("new", "body: 1"), remove("b")))
	testkit.Equal(t, "in the set, and of the absent", [][]string{changed(set), changed(absent)}, "[[b new] [new]]")
	testkit.Equal(t, "with a made-up hash", changed(statecore.Assumption{Hash: "nonsense"}), "[]")

	testkit.Equal(t, "a stale call", call(set).Action, rules.Deny)
	n.restart()
	testkit.Equal(t, "the same call on fresh state", call(one).Action, rules.Allow)
	n.commit(put("a", "body: 2"))
	testkit.Equal(t, "its retry, once that is stale", call(one).Changed[0].ID, "a")
}

func TestAnErasureChangesAssumedState(t *testing.T) {
	n := newNode(t)
	erased := n.commit(put("a", "body: 1"))
	n.commit(put("b", "body: 1"))
	assumed := []statecore.Assumption{n.state("a"), n.state("a", "b"), n.state()}
	testkit.Must(n.Erase(t.Context(), statecore.Erasure{Object: "a", Reason: "asked for"}))
	for _, a := range assumed {
		testkit.Equal(t, fmt.Sprint(a.IDs),
			n.refused(statecore.Terms{Assume: []statecore.Assumption{a}}, put("z", "body: 1")).Action, rules.Deny)
	}
	if err := n.Report(t.Context(), "default", erased.Seq, event.Event{}); !errors.Is(err, statecore.ErrNotFound) {
		t.Errorf("a result for an erased event gave %v", err)
	}
}

func TestWatchMissesNothing(t *testing.T) {
	n := newNode(t, noReopen)
	const writes = 300
	done := make(chan []string)
	go func() {
		var seen []string
		for after := int64(0); len(seen) < writes+1; {
			for _, u := range testkit.Must(n.Updates(t.Context(), "default", after)) {
				seen, after = append(seen, fmt.Sprint(u.ID, u.Object != nil)), u.Seq
			}
		}
		done <- seen
	}()
	var want []string
	for i := range writes {
		n.commit(put(fmt.Sprint("o", i), "body: {status: done}"))
		want = append(want, fmt.Sprint("o", i, true))
	}
	n.refused(statecore.Terms{}, put("o1", "body: {status: open}"))
	n.gate("op: delete, type: task, id: never-there")
	n.commit(remove("o0"))
	testkit.Equal(t, "updates", strings.ReplaceAll(fmt.Sprint(<-done), " ", ""),
		strings.ReplaceAll(fmt.Sprint(append(want, "o0false")), " ", ""))
}

func TestLeasesFenceWrites(t *testing.T) {
	n, ctx := newNode(t), t.Context()
	fenced := func(token int64) error {
		_, err := n.try(statecore.Terms{Fence: &statecore.Fence{Key: "k", Token: token}}, put("a", "body: 1"))
		return err
	}
	testkit.WantError(t, fenced(0), "conflict: fence mismatch")
	first := testkit.Must(n.Acquire(ctx, "default", "k", "ann", time.Minute))
	n.restart()
	_, err := n.Acquire(ctx, "default", "k", "bob", time.Minute)
	testkit.WantError(t, err, "conflict: lease held")
	testkit.OK(fenced(first.Token))

	n.Advance(2 * time.Minute)
	testkit.WantError(t, fenced(first.Token), "conflict: fence mismatch")
	testkit.Equal(t, "an expired lease renewed",
		testkit.Must(n.Renew(ctx, "default", "k", "ann", first.Token, time.Minute)).Token, first.Token)
	n.Advance(2 * time.Minute)
	second := testkit.Must(n.Acquire(ctx, "default", "k", "bob", time.Minute))
	testkit.Equal(t, "the token has grown", second.Token > first.Token, true)
	testkit.WantError(t, n.Release(ctx, "default", "k", "ann", first.Token), "conflict: fencing")
	testkit.OK(n.Release(ctx, "default", "k", "bob", second.Token))
	testkit.WantError(t, n.Release(ctx, "default", "k", "bob", second.Token), "object not found")
}

func (n *node) setInvariants(spec string) error {
	return n.Update(n.t.Context(), func(tx *statecore.Tx) error { return tx.SetInvariants("default", value(spec)) })
}

func TestInvariants(t *testing.T) {
	n := newNode(t)
	const spec = `rules:
  - {field: body.status, required: true, type: string, one_of: [open, done]}
  - {field: body.n, gte: 0, lt: 10}
  - {field: body.items.0.v, eq: 1}
  - {field: body.flag, type: bool}
  - {field: tags.a.b, regex: '^[a-z]+-\d{2}$'}`
	testkit.OK(n.setInvariants(`rules: [{field: body.old, required: true}]`))
	testkit.OK(n.setInvariants(spec))
	n.restart()
	n.commit(put("a", "body: {status: open, n: null, items: [{v: 1}], flag: false}, tags: {a.b: team-07}"))
	for fields, want := range map[string][]string{
		"body: 7": {"field 'body.status' is required but missing or null"},
		"body: {status: 1, n: 10}": {
			"field 'body.status' must be of type 'string' but got number",
			`field 'body.status' must be one of ["open","done"] but got 1`,
			"field 'body.n' must be < 10 but got 10",
		},
		"body: {status: open, n: '5'}": {
			`field 'body.n' must be >= 0 but got "5"`, `field 'body.n' must be < 10 but got "5"`,
		},
		"body: {status: open, items: [{v: 1.0}]}":    {"field 'body.items.0.v' must equal 1"},
		"body: {status: open, items: {'0': {v: 2}}}": {"field 'body.items.0.v' must equal 1"},
		"body: {status: open}, tags: {a.b: team-7}":  {`field 'tags.a.b' value 'team-7' does not match regex '^[a-z]+-\d{2}$'`},
	} {
		testkit.Equal(t, fields, n.refused(statecore.Terms{}, put("a", fields)).Violations, want)
	}
	testkit.Must(n.Commit(t.Context(), "elsewhere", statecore.Terms{}, put("a", "body: 7")))

	for bad, want := range map[string]string{
		`{}`: "'rules' array", `rules: [{field: status}]`: "must be like", `rules: [{field: body.a, gte_: 1}]`: "is not one of",
		`rules: [{field: body.a, type: int}]`: "is not string", `rules: [{field: body.a, regex: "("}]`: "missing closing",
		`rules: [{field: body.a, lt: soon}]`: "rule 1",
	} {
		testkit.WantError(t, n.setInvariants(bad), "invalid request", want)
	}
	testkit.Equal(t, "the spec after those", jsonv.Equal(value(spec), read(n, func(v statecore.View) (any, error) {
		stored, _, err := v.Invariants("default")
		return stored, err
	})), true)
}

func TestReadsAreRecordedWhereAskedFor(t *testing.T) {
	n, ctx := newNode(t), actor.With(t.Context(), "ann")
	head := func() int64 {
		return read(n, func(v statecore.View) (int64, error) { return v.Ledger().Head("default") })
	}
	for _, step := range []struct {
		on   bool
		want int64
	}{{false, 0}, {true, 1}, {false, 1}} {
		testkit.OK(n.AuditReads(ctx, "default", step.on))
		testkit.OK(n.NoteRead(ctx, "default", map[string]string{"get": "a"}))
		testkit.Equal(t, "entries", head(), step.want)
	}
}
