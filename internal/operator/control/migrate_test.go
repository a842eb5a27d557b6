package control

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/thymus-network/thymus/internal/archive/migrate"
	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/testkit"
	mt "github.com/thymus-network/thymus/internal/testkit/migratetest"
	"github.com/thymus-network/thymus/statecore"
)

func migrationTarget(t *testing.T) *Client {
	c := testkit.Must(Connect(t.Context(), datadir.Dir(t.TempDir()), Create))
	t.Cleanup(func() { testkit.OK(c.Close()) })
	return c
}

func logged(t *testing.T, records ...[]byte) *migrate.Source {
	return testkit.Must(migrate.Read(t.Context(), mt.Write(t.TempDir(), map[string][]byte{"wal/00000001.wal": slices.Concat(records...)})))
}

func migrated(t *testing.T, c *Client, source *migrate.Source) migrate.Migrated {
	return testkit.Must(c.Migrate(t.Context(), source, func(int) {}))
}

func specRecord(least int) []byte {
	return mt.Record("InvariantSet", 0, mt.Fields{
		"ns": "app", "spec": mt.Fields{"rules": []any{mt.Fields{"field": "body.n", "gte": least}}},
	})
}

func TestMigrationKeepsHistory(t *testing.T) {
	c := migrationTarget(t)
	first, brief := mt.Object("a", 1000, mt.Fields{"n": -1}), mt.Object("brief", 1, 1)
	first["tags"] = mt.Fields{"k": "v"}
	first["ttl_seconds"] = uint64(1 << 63)
	first["parents"] = []string{"p"}
	first["cause"] = mt.Fields{"note": "why"}
	brief["ttl_seconds"] = 1
	source := logged(t, mt.Put(first), specRecord(0), mt.Delete("a", 2000),
		mt.Put(mt.Object("a", 3000, nil)), mt.Put(brief), mt.Delete("trimmed", 0))
	testkit.Equal(t, "once", migrated(t, c, source), migrate.Migrated{Versions: 3, Deletes: 1, Invariants: 1, Unneeded: 1})
	testkit.Equal(t, "twice", migrated(t, c, source), migrate.Migrated{Known: 5, Unneeded: 1})

	testkit.OK(c.local.Store.View(t.Context(), func(v statecore.View) error {
		o := testkit.Must(v.ObjectAt("app", "a", mt.At(1999)))
		testkit.Equal(t, "the first version", []any{o.Time, o.Type, o.Body, o.Tags, *o.TTL, o.Parents, o.Cause.Note},
			[]any{mt.At(1000), "task", "map[n:-1]", "map[k:v]", uint64(1 << 63), "[p]", "why"})
		testkit.Equal(t, "the current version", testkit.Must(v.Object("app", "a")).Time, mt.At(3000))
		_, err := v.ObjectAt("app", "a", mt.At(2000))
		testkit.WantError(t, err, "not found")
		_, err = v.Object("app", "brief")
		testkit.WantError(t, err, "not found")
		return nil
	}))
	_, err := c.local.Store.Commit(t.Context(), "app", statecore.Terms{}, statecore.Write{
		Event: testkit.Event("op: put, type: task, id: a, body: {n: -1}"),
	})
	testkit.WantError(t, err, "must be >= 0")
}

func TestMigrationResumes(t *testing.T) {
	const n = changesInPart + 20
	var records [][]byte
	for i := range n {
		records = append(records, mt.Put(mt.Object(fmt.Sprint(i%7), i, i)))
	}
	c, source := migrationTarget(t), logged(t, records...)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	if _, err := c.Migrate(ctx, source, func(int) { interrupt() }); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	testkit.Equal(t, "the rest", migrated(t, c, source), migrate.Migrated{Versions: n - changesInPart, Known: changesInPart})
	for i, u := range testkit.Must(c.local.Store.Updates(t.Context(), "app", changesInPart-5)) {
		testkit.Equal(t, "in order, once", u.Object.Body, changesInPart-5+i)
	}
}

func TestMigratingAgainKeepsLaterWrites(t *testing.T) {
	ahead := mt.Object("a", 0, "old")
	ahead["ts"] = "2200-01-01T00:00:00Z"
	c, source := migrationTarget(t), logged(t, mt.Put(ahead))
	migrated(t, c, source)
	testkit.Must(c.local.Store.Commit(t.Context(), "app", statecore.Terms{}, statecore.Write{
		Event: testkit.Event("op: put, type: task, id: a, body: new"),
	}))
	testkit.Equal(t, "again", migrated(t, c, source), migrate.Migrated{Known: 1})
}

func TestMigrationNamesWhatItCannotTake(t *testing.T) {
	c := migrationTarget(t)
	migrated(t, c, logged(t, mt.Put(mt.Object("a", 9, "later")), specRecord(5)))
	reserved, future := mt.Object("reserved", 2, 1), mt.Object("future", 4, 1)
	reserved["ns"], future["ts"] = "@node", "2999-01-01T00:00:00Z"
	m := migrated(t, c, logged(t, mt.Put(mt.Object("a", 1, "earlier")), mt.Put(reserved), mt.Put(future),
		mt.Put(mt.Object("huge", 3, strings.Repeat("x", 5<<20))), mt.Put(mt.Object("fine", 5, 1)), specRecord(0)))
	testkit.WantError(t, errors.New(fmt.Sprint(m.Refused)), `"reserved" of "@node"`, "limit of 4 MiB", "1970 to 2261", "another spec")
	testkit.Equal(t, "refused, outdated and brought", []int{len(m.Refused), m.Outdated, m.Versions}, []int{4, 1, 1})
}

func TestMigratingAgainBringsNoErasedObjectBack(t *testing.T) {
	c, ctx := migrationTarget(t), t.Context()
	first, second := mt.Put(mt.Object("dana", 1, "secret")), mt.Put(mt.Object("dana", 2, "secret too"))
	other := mt.Put(mt.Object("other", 3, 1))
	migrated(t, c, logged(t, second, other))
	testkit.Must(Erase.Call(ctx, c, statecore.Erasure{Namespace: "app", Object: "dana", Reason: "asked to"}))

	// This source also has a version from before and one from after those that were brought.
	fuller := logged(t, first, second, other, mt.Put(mt.Object("dana", 4, "secret still")))
	testkit.Equal(t, "again", migrated(t, c, fuller), migrate.Migrated{Known: 1, Erased: 3})
	for _, text := range []string{"secret", "dana"} {
		left := testkit.Must(Erase.Call(ctx, c, statecore.Erasure{Containing: text, DryRun: true}))
		testkit.Equal(t, "entries with "+text, left.Count+int64(len(left.Kept)), 0)
	}
}

func TestAnErasureKnowsAMigrationThatWasNotNoted(t *testing.T) {
	c, ctx := migrationTarget(t), t.Context()
	source := logged(t, mt.Put(mt.Object("dana", 1, "secret")))
	testkit.OK(c.local.Store.Update(ctx, func(tx *statecore.Tx) error {
		return tx.Restore("app", testkit.Must(source.Changes[0].Write()))
	}))
	testkit.Must(Erase.Call(ctx, c, statecore.Erasure{Containing: "secret", Reason: "asked to"}))
	testkit.Equal(t, "again", migrated(t, c, source), migrate.Migrated{Erased: 1})
}
