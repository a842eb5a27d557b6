package statecore_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/base/disk"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/internal/testkit/pgtest"
	"github.com/thymus-network/thymus/internal/testkit/property"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/actor"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/snapshot"
	"github.com/thymus-network/thymus/statecore/snapshot/mirror"
	"github.com/thymus-network/thymus/statecore/snapshot/snapstore"
)

// A keeping is one namespace of a store that keeps snapshots.
type keeping struct {
	*statecore.Store
	t      testing.TB
	ctx    context.Context
	ns     string
	alarms *[]string
}

func keep(t testing.TB) keeping { return keepIn(t, t.TempDir()) }

func keepIn(t testing.TB, dir string) keeping {
	k, key := keeping{testkit.Store(t, dir), t, t.Context(), "bank", new([]string)}, capsule.NewKey()
	k.KeepSnapshots(statecore.SnapshotSettings{
		Notary: capsule.Notary(func() *capsule.Key { return key }),
		Alarm: func(_ *statecore.Tx, kind, _ string) error {
			*k.alarms = append(*k.alarms, kind)
			return nil
		},
	})
	return k
}

func putOf(id string, body any) statecore.Write {
	return statecore.Write{Event: event.Event{Op: event.Put, Type: "t", ID: id, Body: body}}
}

func (k keeping) write(writes ...statecore.Write) {
	testkit.Must(k.Commit(k.ctx, k.ns, statecore.Terms{}, writes...))
}

func (k keeping) fill(n int, body func(int) any) {
	testkit.OK(k.Update(k.ctx, func(tx *statecore.Tx) (err error) {
		for i := range n {
			err = errors.Join(err, tx.Restore(k.ns, putOf(fmt.Sprint("o", i), body(i))))
		}
		return err
	}))
}

func (k keeping) take(r snapshot.Request) snapshot.Taken {
	return testkit.Must(k.TakeSnapshot(k.ctx, k.ns, r))
}

func (k keeping) takeAll() string { return k.take(snapshot.Request{}).ID }

func (k keeping) handOver(memory any) snapshot.Taken {
	return k.take(snapshot.Request{Agent: "a", Scope: snapshot.OfNamespace, Handover: &snapshot.Handover{WorkingMemory: memory}})
}

func (k keeping) restore(id string) snapshot.Restored {
	return testkit.Must(k.RestoreSnapshot(k.ctx, id, false))
}

func (k keeping) list() []snapshot.Info {
	return testkit.Must(statecore.Read(k.ctx, k.Store,
		func(v statecore.View) ([]snapshot.Info, error) { return v.Snapshots().List(k.ns, "", 0) }))
}

// now and held spell the present's objects, and a snapshot's, alike.
func (k keeping) now() (text string) {
	testkit.OK(k.View(k.ctx, func(v statecore.View) error {
		for o, err := range v.Objects(k.ns) {
			testkit.OK(err)
			text += fmt.Sprintf("%s=%s ", o.ID, jsonv.Encode(o.Body))
		}
		return nil
	}))
	return text
}

func (k keeping) held(id string) (text string) {
	for _, o := range testkit.Must(k.Snapshots().Open(k.ctx, id)).Held {
		text += fmt.Sprintf("%s=%s ", o["id"], jsonv.Encode(o["body"]))
	}
	return text
}

func (k keeping) verified() {
	k.t.Helper()
	result := testkit.Must(statecore.Read(k.ctx, k.Store, func(v statecore.View) (statecore.Verification, error) { return v.Verify("") }))
	if !result.OK {
		k.t.Fatal(result.Breaks)
	}
}

func (k keeping) check(mirrors ...snapshot.Mirror) snapshot.Checkup {
	return testkit.Must(k.Snapshots().Check(k.ctx, func(int) error { return nil }, mirrors...))
}

func (k keeping) parts() (files map[string][]byte, size int) {
	files = map[string][]byte{}
	for _, name := range testkit.Must(k.Files().List(snapstore.Parts)) {
		files[name] = testkit.Must(k.Files().Read(name))
		size += len(files[name])
	}
	return files, size
}

func (k keeping) overwrite(name string, data []byte) {
	testkit.OK(k.Files().Write(disk.File{Name: name, Data: data, ReadOnly: true}))
}

func (k keeping) mirrored() snapshot.Mirror {
	m := testkit.Must(mirror.Open(k.t.TempDir()))
	testkit.OK(k.Snapshots().Parts(k.ctx, map[string]bool{},
		func(name string, data []byte) error { return m.Put(k.ctx, snapshot.PartKey(name), data) }))
	return m
}

func (k keeping) install(origin rules.Origin, yaml string) {
	testkit.OK(k.Update(k.ctx, func(tx *statecore.Tx) error {
		return tx.SetRule(statecore.Installed{Rule: testkit.Rule(yaml).Rule, Origin: origin})
	}))
}

func (k keeping) send(fields string) statecore.Decision {
	return testkit.Must(k.Gate(k.ctx, k.ns, testkit.Event(fields)))
}

func noise(seed uint64, words int) string {
	random := rand.New(rand.NewPCG(seed, 1))
	var text strings.Builder
	for range words {
		fmt.Fprintf(&text, "%07x ", random.Uint32N(1<<28))
	}
	return text.String()
}

func TestSnapshotsDuringTransfersSumToTheTotal(t *testing.T) {
	t.Parallel()
	k := keep(t)
	const accounts, each = 200, 100
	k.fill(accounts, func(int) any { return each })
	k.install(rules.Origin{}, "{name: large, match: {type: t}, when: 'body % 16 == 0', snapshot: true}")
	ctx, stop := context.WithCancel(k.ctx)
	var transfers sync.WaitGroup
	for seed := range uint64(4) {
		transfers.Go(func() {
			for random := rand.New(rand.NewPCG(seed, 2)); ctx.Err() == nil; {
				var terms statecore.Terms
				var writes []statecore.Write
				from, amount := random.IntN(accounts), random.Int64N(50)
				for account, change := range map[int]int64{from: -amount, (from + 1 + random.IntN(accounts-1)) % accounts: amount} {
					o := testkit.Must(statecore.Read(k.ctx, k.Store,
						func(v statecore.View) (statecore.Object, error) { return v.Object(k.ns, fmt.Sprint("o", account)) }))
					terms.Assume = append(terms.Assume, statecore.Assumption{IDs: []string{o.ID}, Hash: o.Commit})
					writes = append(writes, putOf(o.ID, testkit.Must(o.Body.(json.Number).Int64())+change))
				}
				if _, err := k.Commit(k.ctx, k.ns, terms, writes...); err != nil && !errors.As(err, new(*statecore.Refusal)) {
					t.Error(err)
				}
			}
		})
	}
	for roots := map[string]bool{}; len(roots) < 15; {
		roots[k.take(snapshot.Request{}).Root] = true
	}
	stop()
	transfers.Wait()
	for _, s := range k.list() {
		var total int64
		held := testkit.Must(k.Snapshots().Open(k.ctx, s.ID)).Held
		for _, o := range held {
			total += testkit.Must(o["body"].(json.Number).Int64())
		}
		if total != accounts*each || len(held) != accounts {
			t.Errorf("the %s snapshot at %d has %d in %d accounts", s.Trigger, s.Position, total, len(held))
		}
	}
}

func TestRestoreGivesTheSnapshotsStateOnce(t *testing.T) {
	t.Parallel()
	k, runs := keep(t), 0
	property.Check(t, func(t *rapid.T) {
		runs++
		k.ns = fmt.Sprint("n", runs)
		change := func() {
			for range rapid.IntRange(0, 5).Draw(t, "writes") {
				id := rapid.SampledFrom([]string{"a", "b", "é", "<\u2028>"}).Draw(t, "id")
				w := putOf(id, rapid.SampledFrom([]any{
					nil, 1, json.Number("1.0"), "<\u2028&", noise(1, 400), map[string]any{"k": []any{}},
				}).Draw(t, "body"))
				w.Event.Type = rapid.SampledFrom([]string{"t", "u"}).Draw(t, "type")
				w.TTL = rapid.Ptr(rapid.Just[uint64](3600), true).Draw(t, "ttl")
				if rapid.Bool().Draw(t, "delete") && strings.Contains(" "+k.now(), " "+id+"=") {
					w = statecore.Write{Event: event.Event{Op: event.Delete, ID: id}}
				}
				k.write(w)
			}
		}
		head := func() int64 {
			return testkit.Must(statecore.Read(k.ctx, k.Store, func(v statecore.View) (int64, error) { return v.Ledger().Head(k.ns) }))
		}
		change()
		then, id := k.now(), k.takeAll()
		change()
		later, position := k.now(), head()
		plan := testkit.Must(k.RestoreSnapshot(k.ctx, id, true))
		if head() != position {
			t.Fatal("a dry run wrote")
		}
		done := k.restore(id)
		plan.DryRun, plan.Undo = false, done.Undo
		if k.now() != then || fmt.Sprint(plan) != fmt.Sprint(done) {
			t.Fatalf("got %s, want %s; planned %v, did %v", k.now(), then, plan, done)
		} else if !done.None() && k.held(done.Undo) != later {
			t.Fatalf("the undo has %s, want %s", k.held(done.Undo), later)
		}
		position = head()
		if again := k.restore(id); !again.None() || head() != position {
			t.Fatalf("the second restore did %v", again)
		}
	})
	k.verified()
}

func TestRestoreOfAnAgentLeavesTheOthersAlone(t *testing.T) {
	t.Parallel()
	k := keep(t)
	put := func(agent, id, body string) {
		k.send(fmt.Sprintf(`"op":"put","type":"t","agent":%q,"id":%q,"body":%s`, agent, id, body))
	}
	put("a", "own", "1")
	put("b", "taken", "1")
	put("b", "theirs", "1")
	first := k.take(snapshot.Request{
		Agent: "a", Version: snapshot.Version{Model: "m1"}, Handover: &snapshot.Handover{WorkingMemory: "sane"},
	})
	testkit.Equal(t, "held", k.held(first.ID), "own=1 ")
	for _, id := range []string{"own", "taken", "new"} {
		put("a", id, "2")
	}
	put("b", "theirs", "2")
	second := k.take(snapshot.Request{Agent: "a", Handover: &snapshot.Handover{WorkingMemory: "poisoned"}})
	testkit.Equal(t, "the difference",
		string(testkit.Must(json.Marshal(testkit.Must(k.Snapshots().Compare(k.ctx, first.ID, second.ID)).Objects[1]))),
		`{"id":"own","change":"changed","fields":[{"path":"body","from":1,"to":2}]}`)

	k.restore(first.ID)
	testkit.Equal(t, "state", k.now(), "own=1 taken=1 theirs=2 ")
	testkit.Equal(t, "memory", testkit.Must(k.Snapshots().Resume(k.ctx, k.ns, "a")).Handover.WorkingMemory, any("sane"))
	if again := k.restore(first.ID); !again.None() {
		t.Errorf("the second restore did %v", again)
	}
	third := k.take(snapshot.Request{Agent: "a"})
	testkit.Equal(t, "parents", third.Parents, []string{second.ID, first.ID})
	testkit.Equal(t, "model", third.Version.Model, "m1")
	k.verified()
}

func TestASmallChangeCostsLittle(t *testing.T) {
	t.Parallel()
	k, memory := keep(t), noise(0, 128<<10)
	k.fill(3000, func(i int) any { return noise(uint64(i), 32) })
	k.handOver(memory)
	_, whole := k.parts()
	size := whole
	for _, c := range []struct {
		what   string
		change func()
		most   int
	}{
		{"nothing", func() {}, 0},
		{"one object", func() { k.write(putOf("o1500", 1)) }, whole / 25},
		{"a word put before the memory", func() { memory = "first " + memory }, whole / 25},
		{"an object with the same text as the memory", func() { k.write(putOf("copy", memory)) }, whole / 12},
	} {
		c.change()
		k.handOver(memory)
		_, now := k.parts()
		t.Logf("%s: %d bytes on %d", c.what, now-size, whole)
		if now-size > c.most {
			t.Errorf("that is more than %d", c.most)
		}
		size = now
	}
}

func TestAFlippedBitIsCaughtAndHealed(t *testing.T) {
	t.Parallel()
	k, random := keep(t), rand.New(rand.NewPCG(3, 3))
	k.fill(150, func(i int) any { return noise(uint64(i), 1+5000*(i/149)) })
	id := k.handOver(noise(7, 6000)).ID
	testkit.Must(k.Erase(k.ctx, statecore.Erasure{Namespace: k.ns, Object: "o3", Reason: "so that a leaf has an erased line"}))
	m := k.mirrored()
	k.write(putOf("o0", "later"))
	later, kinds := k.now(), map[string]bool{}
	files, _ := k.parts()
	for path, good := range files {
		kinds[filepath.Ext(path)] = true
		if k.Term() == nil && testkit.Must(os.Stat(filepath.Join(k.Dir(), path))).Mode().Perm()&0o222 != 0 {
			t.Errorf("%s can be written", path)
		}
		for _, at := range []int{0, random.IntN(len(good)), len(good) - 1} {
			bad := bytes.Clone(good)
			bad[at] ^= 1 << random.IntN(8)
			k.overwrite(path, bad)
			*k.alarms = nil
			if _, err := k.RestoreSnapshot(k.ctx, id, false); !errors.Is(err, snapshot.ErrDamaged) ||
				fmt.Sprint(*k.alarms) != "[security]" {
				t.Fatalf("byte %d of %s: %v, with alarms %v", at, path, err, *k.alarms)
			} else if c := k.check(); c.OK || c.Damaged[0].Part != filepath.Base(path) || len(*k.alarms) != 2 {
				t.Fatalf("with no mirror: %+v", c)
			} else if c := k.check(m); !c.OK || len(c.Healed) != 1 || !bytes.Equal(testkit.Must(k.Files().Read(path)), good) {
				t.Fatalf("with a mirror: %+v", c)
			}
		}
	}
	testkit.Equal(t, "kinds of part", jsonv.Keys(kinds), []string{".chunk", ".index", ".leaf"})
	testkit.Equal(t, "state", k.now(), later)
	testkit.Equal(t, "changed", k.restore(id).Changed, 1)
}

func TestErasureReachesSnapshotsAndRestoreHonoursIt(t *testing.T) {
	t.Parallel()
	k, secret := keep(t), "card-4111"
	k.write(putOf("kept", 1), putOf("short", secret), putOf("long", noise(1, 3000)+secret+noise(2, 3000)))
	id := k.handOver([]any{noise(3, 3000), secret}).ID
	m := k.mirrored()
	k.write(putOf("kept", 2), putOf("short", "clean"))
	testkit.Equal(t, "erased", testkit.Must(k.Erase(k.ctx, statecore.Erasure{Containing: secret, Reason: "leak"})).Count, int64(3))
	clean := func() {
		t.Helper()
		files, _ := k.parts()
		for path, data := range files {
			if bytes.Contains(data, []byte(secret)) || bytes.Contains(data, []byte("long")) || filepath.Ext(path) == ".chunk" {
				t.Errorf("%s is left: %.200s", path, data)
			}
		}
	}
	clean()
	if c := k.check(); !c.OK || len(*k.alarms) > 0 {
		t.Errorf("%+v", c)
	}
	_, err := k.Snapshots().Resume(k.ctx, k.ns, "a")
	testkit.WantError(t, err, "not found")

	// The mirror still has it all.
	testkit.OK(k.Files().Remove(testkit.Must(k.Files().List(snapstore.Parts))...))
	testkit.Equal(t, "left out", testkit.Must(k.RestoreSnapshot(k.ctx, id, false, m)).Erased, 2)
	testkit.Equal(t, "state", k.now(), "kept=1 ")
	clean()

	// Erasing the seals leaves nothing.
	for _, s := range k.list() {
		testkit.Must(k.Erase(k.ctx, statecore.Erasure{Namespace: statecore.NodeNamespace, Seqs: []int64{s.Entry}, Reason: "space"}))
	}
	if _, size := k.parts(); size > 0 || len(k.list()) > 0 {
		t.Errorf("%d bytes are left", size)
	}
	k.verified()
}

func TestALineCannotPassAsErasedUnlessItWas(t *testing.T) {
	pgtest.OnlySQLite(t, "it copies the directory")
	t.Parallel()
	k := keep(t)
	k.write(putOf("a", 1), putOf("b", 2))
	id := k.takeAll()
	testkit.OK(k.Close())
	twin := t.TempDir()
	testkit.OK(os.CopyFS(twin, os.DirFS(k.Dir())))
	k, other := keepIn(t, k.Dir()), keepIn(t, twin)
	testkit.Must(other.Erase(k.ctx, statecore.Erasure{Namespace: k.ns, Object: "a", Reason: "there, not here"}))
	files, _ := other.parts()
	for path, data := range files {
		k.overwrite(path, data)
	}
	_, err := k.RestoreSnapshot(k.ctx, id, false)
	testkit.WantError(t, err, "never erased")
}

func TestARuleGetsItsSnapshotBeforeTheAnswer(t *testing.T) {
	pgtest.OnlySQLite(t, "it breaks the vault's folder")
	t.Parallel()
	k := keep(t)
	k.install(rules.Origin{}, "{name: drop, match: {tool: drop}, snapshot: true}")
	k.install(rules.Origin{}, "{name: wipe, match: {tool: wipe}, action: ask, snapshot: true}")
	k.install(rules.Origin{}, "{name: zero, match: {type: t}, when: body == 0, snapshot: true}")
	latest := func(count int, want string) {
		t.Helper()
		if list := k.list(); len(list) != count || list[0].Trigger != snapshot.PreAction || k.held(list[0].ID) != want {
			t.Fatalf("want %d, the last with %s: %+v", count, want, list)
		}
	}
	k.write(putOf("a", 1), putOf("b", 1))
	testkit.Equal(t, "decision", k.send(`"op":"call","tool":"drop"`).Action, rules.Allow)
	latest(1, "a=1 b=1 ")
	k.write(putOf("a", 2), putOf("c", 2), putOf("b", 0))
	latest(2, "a=1 b=1 ")
	held := k.send(`"op":"call","tool":"wipe"`)
	latest(2, "a=1 b=1 ")

	// With no way to store a snapshot, nobody is told to go ahead.
	vault := filepath.Join(k.Dir(), snapstore.Folder)
	testkit.OK(errors.Join(os.Rename(vault, vault+"~"), os.WriteFile(vault, nil, 0o600)))
	_, err := k.Approve(k.ctx, k.ns, held.Seq)
	testkit.WantError(t, err, "snapshot")
	poll := func() rules.Action {
		return testkit.Must(statecore.Read(k.ctx, k.Store,
			func(v statecore.View) (statecore.Decision, error) { return v.Decision(k.ns, held.Seq) })).Action
	}
	testkit.Equal(t, "polled", poll(), rules.Ask)
	const retried = `"op":"call","tool":"drop","run":"r","call_id":"c"`
	for range 2 {
		_, err = k.Gate(k.ctx, k.ns, testkit.Event(retried))
		testkit.WantError(t, err, "snapshot")
	}
	k.write(putOf("a", 3))
	testkit.OK(errors.Join(k.Close(), os.Remove(vault), os.Rename(vault+"~", vault)))
	k = keepIn(t, k.Dir())
	testkit.Equal(t, "retried", k.send(retried).Action, rules.Allow)
	latest(4, "a=2 b=0 c=2 ")
	testkit.Equal(t, "polled", poll(), rules.Allow)
	testkit.Equal(t, "for violations", testkit.Must(k.Snapshots().TakeViolated(k.ctx)), 1) // the question alone
	k.send(`"op":"call","tool":"drop"`)
	testkit.Equal(t, "for violations", testkit.Must(k.Snapshots().TakeViolated(k.ctx)), 0)
}

func TestAFailSafeAndStaleStateStopACallThatCannotBeStored(t *testing.T) {
	t.Parallel()
	k := keep(t)
	k.install(rules.Origin{}, "{name: exfiltrate, match: {tool: upload}, critical: true}")
	k.write(putOf("a", 1))
	k.send(`"op":"call","tool":"upload","agent":"stopped"`)
	testkit.OK(k.Close())

	// No call can be stored while its secrets cannot be masked.
	key := filepath.Join(k.Dir(), "mask.key")
	testkit.OK(os.Remove(key))
	testkit.OK(os.Mkdir(key, 0o700))
	k = keepIn(t, k.Dir())

	call := event.Event{Op: event.Call, Tool: "ls", Agent: "free"}
	_, err := k.Gate(k.ctx, k.ns, call)
	testkit.Equal(t, "not stored", errors.Is(err, statecore.ErrNotStored), true)
	stale := statecore.Assumption{IDs: []string{"a"}, Hash: strings.Repeat("0", 64)}
	testkit.Equal(t, "on stale state", testkit.Must(k.Gate(k.ctx, k.ns, call, stale)).Action, rules.Deny)
	call.Agent = "stopped"
	testkit.Equal(t, "in fail-safe", testkit.Must(k.Gate(k.ctx, k.ns, call)).Action, rules.Deny)
}

func TestACriticalRuleStopsItsAgentUntilItIsReleased(t *testing.T) {
	t.Parallel()
	k := keep(t)
	k.install(rules.Origin{}, "{name: exfiltrate, match: {tool: upload}, critical: true}")
	k.install(rules.Origin{Capsule: "baf", Signer: "did:key:z"},
		"{name: theirs, match: {tool: read}, action: watch, critical: true, snapshot: true}")
	k.write(putOf("a", 1))
	const open = `"op":"call","tool":"read","agent":"a","run":"r","call_id":"c"`
	pending := k.send(open)
	testkit.Equal(t, "an adopted rule's snapshots and alarms", len(k.list())+len(*k.alarms), 0)
	good := k.takeAll()

	shared := k.ctx
	k.ctx = actor.With(shared, "token:active/a's")
	k.send(`"op":"call","tool":"upload","agent":"a","run":"r"`)
	testkit.Equal(t, "alarms", *k.alarms, []string{"fail-safe"})
	if list := k.list(); list[0].Trigger != snapshot.Anomaly || list[0].Agent != "a" || list[0].LastGood || !list[1].LastGood {
		t.Errorf("%+v", list)
	}
	testkit.Equal(t, "last good", testkit.Must(statecore.Read(k.ctx, k.Store,
		func(v statecore.View) (snapshot.Info, error) { return v.Snapshots().LastGood("exfiltrate") })).ID, good)
	testkit.Equal(t, "renamed, with the same token", k.send(`"op":"call","tool":"ls","agent":"z"`).Action, rules.Deny)

	testkit.OK(k.Close())
	k = keepIn(t, k.Dir())
	for fields, want := range map[string]rules.Action{
		open:                                  rules.Deny,
		`"op":"call","tool":"ls","agent":"a"`: rules.Deny,
		`"op":"call","tool":"ls","run":"r"`:   rules.Deny,
		`"op":"delete","type":"t","id":"a","agent":"a"`:                   rules.Deny,
		`"op":"put","type":"t","id":"a","body":2,"tags":{"agent":"a"}`:    rules.Deny,
		`"op":"message","role":"assistant","text":"why","agent":"a"`:      rules.Allow,
		`"op":"call","tool":"ls","agent":"b","run":"r","call_id":"other"`: rules.Allow,
		`"op":"call","tool":"ls"`:                                         rules.Allow,
	} {
		testkit.Equal(t, fields, k.send(fields).Action, want)
	}
	_, err := k.Acquire(k.ctx, k.ns, "key", "a", time.Minute)
	testkit.WantError(t, err, "fail-safe")
	testkit.OK(k.Report(k.ctx, k.ns, pending.Seq, event.Event{Result: "evidence"}))
	testkit.Equal(t, "state", k.now(), "a=1 ")

	_, err = k.ReleaseFailSafe(k.ctx, "elsewhere", "a")
	testkit.WantError(t, err, "not found")
	testkit.Must(k.ReleaseFailSafe(k.ctx, "", "a"))
	testkit.Equal(t, "released", k.send(open).Action, rules.Allow)

	k.send(`"op":"call","tool":"upload"`)
	testkit.Equal(t, "nameless", k.send(`"op":"call","tool":"ls"`).Action, rules.Deny)
	testkit.Equal(t, "named", k.send(`"op":"call","tool":"ls","agent":"b"`).Action, rules.Allow)
	k.verified()
}

func BenchmarkSnapshot(b *testing.B) {
	for _, n := range []int{10_000, 100_000} {
		k := keep(b)
		k.fill(n, func(i int) any { return noise(uint64(i), 32) })
		first := k.takeAll()
		for _, trigger := range []snapshot.Trigger{snapshot.Manual, snapshot.PreAction} {
			b.Run(fmt.Sprint(n, "/", trigger), func(b *testing.B) {
				_, before := k.parts()
				for i := 0; b.Loop(); i++ {
					k.write(putOf(fmt.Sprint("o", i*997%n), string(trigger)))
					k.take(snapshot.Request{Trigger: trigger})
				}
				_, after := k.parts()
				b.ReportMetric(float64(after-before)/float64(b.N), "added-B/op")
				b.ReportMetric(float64(before), "stored-B")
			})
		}
		b.Run(fmt.Sprint(n, "/restore"), func(b *testing.B) {
			for b.Loop() {
				k.write(putOf("o1", 0))
				k.restore(first)
			}
		})
	}
}
