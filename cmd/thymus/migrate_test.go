package main

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	mt "github.com/thymus-network/thymus/internal/testkit/migratetest"
)

func TestMigrateScript(t *testing.T) {
	t.Parallel()
	spec := func(ns string, rule mt.Fields) []byte {
		return mt.Record("InvariantSet", 0, mt.Fields{"ns": ns, "spec": mt.Fields{"rules": []any{rule}}})
	}
	log := slices.Concat(
		mt.Put(mt.Object("a", 1, 1)), mt.Put(mt.Object("a", 2, 2)), mt.Delete("a", 3),
		mt.Record("LeaseAcquire", 0, nil), spec("app", mt.Fields{"field": "body.n", "gte": 0}),
	)
	damaged := slices.Clone(log)
	damaged[50]++
	testscript.Run(t, testscript.Params{
		Files: []string{"testdata/migrate.txtar"}, RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("THYMUS_DATA", filepath.Join(env.WorkDir, "data"))
			mt.Write(env.WorkDir, map[string][]byte{
				"old/snapshots/snap-1.zst": mt.Snapshot(mt.Object("trimmed", 0, 0)),
				"old/wal/00000002.wal":     slices.Concat(log, log[:20]),
				"damaged/wal/00000001.wal": damaged,
				"unfit/wal/00000001.wal":   spec("other", mt.Fields{"field": "body.s", "regex": "("}),
				"dump.jsonl":               mt.Dump(mt.Object("b", 4, 4)),
			})
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "await": await, "post": post},
	})
}
