package replica_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/archive/replica"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/snapshot"
	"github.com/thymus-network/thymus/statecore/snapshot/mirror"
)

type origin struct {
	*statecore.Store
	t     *testing.T
	key   *capsule.Key
	to    snapshot.Mirror
	clock *time.Time
}

func newOrigin(t *testing.T, key *capsule.Key, to snapshot.Mirror) origin {
	o := origin{testkit.Store(t, t.TempDir()), t, key, to, new(time.Now().UTC())}
	o.KeepSnapshots(statecore.SnapshotSettings{Notary: capsule.Notary(func() *capsule.Key { return key })})
	return o
}

func (o origin) send(ns, fields string) {
	testkit.Must(o.Gate(o.t.Context(), ns, testkit.Event(fields)))
}

func (o origin) tryPush() (replica.Pushed, error) {
	return replica.Push(o.t.Context(), o.Store, o.to, false, func(s capsule.Statement) (*capsule.Checkpoint, error) {
		*o.clock = o.clock.Add(time.Second)
		s.Time = *o.clock
		return capsule.SignCheckpoint(s, o.key)
	})
}

func (o origin) push() replica.Pushed { return testkit.Must(o.tryPush()) }

func (o origin) rebuild(before time.Time) (string, replica.Rebuilt, error) {
	dir := o.t.TempDir()
	r, err := replica.Rebuild(o.t.Context(), dir, replica.Source{Mirror: o.to, Key: o.key.ID(), Before: before})
	return dir, r, err
}

func heads(t *testing.T, s *statecore.Store) statecore.Checkpoint {
	return testkit.Must(statecore.Read(t.Context(), s, func(v statecore.View) (statecore.Checkpoint, error) { return v.Checkpoint("") }))
}

func folder(t *testing.T) snapshot.Mirror { return testkit.Must(mirror.Open(t.TempDir())) }

func TestARebuiltNodeHasTheSameChainsAndForgetsTheSame(t *testing.T) {
	t.Parallel()
	o, ctx := newOrigin(t, capsule.NewKey(), folder(t)), t.Context()
	testkit.OK(o.Update(ctx, func(tx *statecore.Tx) error {
		return tx.SetRule(statecore.Installed{Rule: testkit.Rule(testkit.RefundOnce).Rule})
	}))
	for i := range 4 { // more than one segment
		o.send(fmt.Sprint("n", i%2), `"op":"put","type":"t","id":"big","tags":{"k":"v"},"body":"`+strings.Repeat("x", 1<<20+i)+`"`)
	}
	o.send("n0", `"op":"put","type":"t","id":"card","body":"4111-1111"`)
	o.send("n0", `"run":"r",`+testkit.Refund("A7"))
	testkit.Must(o.TakeSnapshot(ctx, "n0",
		snapshot.Request{Agent: "a", Scope: snapshot.OfNamespace, Handover: &snapshot.Handover{WorkingMemory: "m"}}))
	testkit.Equal(t, "entries", o.push().Entries, int64(9))
	testkit.Equal(t, "bytes with nothing new", o.push().Bytes, int64(0))
	o.send("n0", `"run":"r",`+testkit.Refund("A7"))
	testkit.Must(o.Erase(ctx, statecore.Erasure{Containing: "4111-1111", Reason: "leak"}))
	if p := o.push(); p.Entries != 11 || p.Parts == 0 {
		t.Errorf("%+v", p)
	}

	dir, r, err := o.rebuild(time.Time{})
	if err != nil || !r.OK || r.Ledger.Erased != 1 || r.Snapshots.Snapshots != 1 {
		t.Fatalf("%+v: %v", r, err)
	}
	for _, pattern := range []string{"*", "vault/*/*/*"} {
		for _, path := range testkit.Must(filepath.Glob(filepath.Join(dir, pattern))) {
			if data, _ := os.ReadFile(path); bytes.Contains(data, []byte("4111-1111")) || filepath.Base(path)[0] == '.' {
				t.Errorf("%s has what was erased, or is left over", path)
			}
		}
	}
	rebuilt := testkit.Store(t, dir)
	testkit.Equal(t, "heads", heads(t, rebuilt), heads(t, o.Store))
	testkit.Equal(t, "memory", testkit.Must(rebuilt.Snapshots().Resume(ctx, "n0", "a")).Handover.WorkingMemory, any("m"))

	segment := testkit.Must(filepath.Glob(filepath.Join(o.to.String(), "ledger", "*")))[0]
	testkit.OK(o.to.Put(ctx, "ledger/"+filepath.Base(segment), []byte("bad")))
	dir, _, err = o.rebuild(time.Time{})
	testkit.WantError(t, err, "no good copy")
	testkit.Equal(t, "a store is left", statecore.Exists(dir), false)

	// A mirror that was emptied gets everything again.
	testkit.OK(errors.Join(os.RemoveAll(o.to.String()), os.Mkdir(o.to.String(), 0o700)))
	testkit.Equal(t, "entries", o.push().Entries, int64(11))
}

func TestOnlyTheKeysPushesCountAndASecondHistoryShows(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, capsule.NewKey(), folder(t))
	o.send("n", `"op":"call","tool":"true"`)
	o.push()
	earlier := time.Now().Add(-time.Hour)
	testkit.OK(os.Chtimes(testkit.Must(filepath.Glob(filepath.Join(o.to.String(), "marks", "*")))[0], earlier, earlier))
	for _, key := range []*capsule.Key{capsule.NewKey(), o.key} {
		second := newOrigin(t, key, o.to)
		second.clock = o.clock
		second.send("n", `"op":"call","tool":"false"`)
		second.push()
		if _, r, err := o.rebuild(time.Time{}); err != nil || r.OK != (key != o.key) || r.Contradicted.IsZero() != r.OK {
			t.Errorf("%+v: %v", r, err)
		}
	}
	dir, r, err := o.rebuild(earlier.Add(time.Minute))
	if err != nil || !r.OK {
		t.Fatalf("%+v: %v", r, err)
	}
	testkit.Equal(t, "heads", heads(t, testkit.Store(t, dir)), heads(t, o.Store))
}

// A fickle mirror takes so many puts, and has a lock.
type fickle struct {
	snapshot.Mirror
	puts int
	lock time.Duration
}

func (f *fickle) Lock() time.Duration { return f.lock }

func (f *fickle) Put(ctx context.Context, key string, data []byte) error {
	f.puts--
	if f.puts < 0 {
		return errors.New("unreachable")
	}
	return f.Mirror.Put(ctx, key, data)
}

func TestAPushGoesOnWhereItFailedAndRenewsItsLocks(t *testing.T) {
	t.Parallel()
	to := &fickle{Mirror: folder(t), lock: time.Hour}
	o := newOrigin(t, capsule.NewKey(), to)
	o.send("n", `"op":"put","type":"t","id":"a","body":1`)
	testkit.Must(o.TakeSnapshot(t.Context(), "n", snapshot.Request{}))
	// A segment, a part and a mark.
	for _, fails := range []bool{true, true, false} {
		to.puts = 1
		_, pushErr := o.tryPush()
		if _, r, err := o.rebuild(time.Time{}); (pushErr != nil) != fails || (err != nil) != fails || r.OK == fails {
			t.Fatalf("%v; %+v: %v", pushErr, r, err)
		}
	}
	to.puts, to.lock = 3, time.Nanosecond
	if p := o.push(); p.Entries != 2 || p.Parts != 1 {
		t.Errorf("%+v", p)
	}
}
