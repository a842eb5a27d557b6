//go:build unix

package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/snapshot"
)

func TestSnapshotsWalkThrough(t *testing.T) {
	t.Parallel()
	out := follow(t, "snapshots.md")
	for _, want := range []string{"body.balance: 0 → 100", "You are in fail-safe", "Released agent", "0 damaged"} {
		if !strings.Contains(out, want) {
			t.Errorf("no %q in\n%s", want, out)
		}
	}
}

// The kills are aimed by what the command has written so far, not by the clock.
func TestAKillLeavesTheOldStateOrTheNew(t *testing.T) {
	t.Parallel()
	const objects = 600
	p, ctx := &peer{t: t, dir: t.TempDir()}, t.Context()
	with := func(use func(*statecore.Store)) {
		s := testkit.Must(statecore.Create(p.dir))
		s.KeepSnapshots(statecore.SnapshotSettings{Notary: capsule.Notary(capsule.NewKey)})
		use(s)
		testkit.OK(s.Close())
	}
	// Together they overflow SQLite's cache, so that half a restore reaches the log.
	body := func(generation int) string { return strings.Repeat(fmt.Sprint(generation), 1900) }
	fill := func(generation int) {
		with(func(s *statecore.Store) {
			testkit.OK(s.Update(ctx, func(tx *statecore.Tx) (err error) {
				for i := range objects {
					err = errors.Join(
						err,
						tx.Restore(
							"default",
							statecore.Write{Event: event.Event{Op: event.Put, Type: "t", ID: fmt.Sprint(i), Body: body(generation)}},
						),
					)
				}
				return err
			}))
		})
	}
	size := func(pattern string) (total int64) {
		for _, path := range testkit.Must(filepath.Glob(filepath.Join(p.dir, pattern))) {
			if info, err := os.Stat(path); err == nil {
				total += info.Size()
			}
		}
		return total
	}
	killAfter := func(bytes int64, pattern string, args ...string) {
		cmd, before, done := p.command(args...), size(pattern), make(chan error, 1)
		testkit.OK(cmd.Start())
		go func() { done <- cmd.Wait() }()
		for len(done) == 0 && size(pattern) < before+bytes {
			time.Sleep(100 * time.Microsecond)
		}
		_, _ = cmd.Process.Kill(), <-done // it may be gone already
	}
	// inspect returns the one body that all objects have, once all that is listed has proved whole.
	inspect := func() (common any, listed int) {
		with(func(s *statecore.Store) {
			count := map[any]int{}
			testkit.OK(s.View(ctx, func(v statecore.View) error {
				for o, err := range v.Objects("default") {
					testkit.OK(err)
					common = o.Body
					count[common]++
				}
				return nil
			}))
			c := testkit.Must(s.Snapshots().Check(ctx, func(int) error { return nil }))
			listed = c.Snapshots
			if count[common] != objects || !c.OK {
				t.Fatalf("%d of %d objects agree; %+v", count[common], objects, c)
			}
		})
		return common, listed
	}

	fill(1)
	const parts = "vault/parts/*/*"
	for _, bytes := range []int64{1, 300 << 10, 600 << 10} {
		killAfter(bytes, parts, "snapshot", "create")
		_, listed := inspect()
		t.Logf("a capture killed with %d bytes stored leaves %d listed", size(parts), listed)
	}
	id := ask[snapshot.Info](p, "snapshot", "create").ID
	fill(2)
	for _, aim := range []struct {
		bytes   int64
		pattern string
	}{{1, "ledger.db-wal"}, {500 << 10, "ledger.db-wal"}, {1, parts}} {
		killAfter(aim.bytes, aim.pattern, "snapshot", "restore", id)
		common, _ := inspect()
		t.Logf("a restore killed after %d bytes of %s leaves generation %.1s", aim.bytes, aim.pattern, common)
	}
	if common, _ := inspect(); common != body(1) || !ask[statecore.Verification](p, "verify").OK {
		t.Error("the restore did not hold")
	}
}
