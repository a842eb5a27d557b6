package faults

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/operator/httpx"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/internal/testkit/sharedtest"
	"github.com/thymus-network/thymus/statecore/snapshot/snapstore"
)

var unshared = flag.Bool("unshared", false, "set by the tests themselves, for a process with its own mounts")

// mayMount reports whether the test has a mount namespace to itself. If not, it runs the test again in one.
func mayMount(t *testing.T) bool {
	if *unshared {
		return true
	}
	t.Parallel()
	sharedtest.Able(t, "unshare", "--mount", "mount", "-t", "tmpfs", "tmpfs", t.TempDir())
	out, err := exec.Command("unshare", "--mount", os.Args[0], "-test.v", "-test.run", "^"+t.Name()+"$", "-unshared",
		"-thymus", *program, fmt.Sprint("-seed=", *seed), fmt.Sprint("-rounds=", *rounds)).CombinedOutput()
	t.Logf("%s", out)
	if err != nil {
		t.Fail()
	}
	return false
}

// A disk is a small file system.
type disk string

func newDisk(t *testing.T) disk {
	dir := t.TempDir()
	testkit.OK(syscall.Mount("tmpfs", dir, "tmpfs", 0, "size=96m"))
	t.Cleanup(func() { testkit.OK(syscall.Unmount(dir, syscall.MNT_DETACH)) })
	return disk(dir)
}

// fill takes all the space but for some pages, so that a write can also fail halfway.
func (d disk) fill(pagesLeft int) {
	f := testkit.Must(os.Create(filepath.Join(string(d), "ballast")))
	defer f.Close()
	var size int64
	for step := int64(16 << 20); step >= 4096; step /= 2 {
		for syscall.Fallocate(int(f.Fd()), 0, size, step) == nil {
			size += step
		}
	}
	testkit.OK(f.Truncate(max(0, size-int64(pagesLeft)*4096)))
}

func (d disk) free() { testkit.OK(os.Remove(filepath.Join(string(d), "ballast"))) }

func noRoom(err error) bool { return err != nil && strings.Contains(err.Error(), "free some space") }

// One node's disk is full at each step of the cycle, as the publisher and as the
// receiver, while agents write to it. Neither node is restarted.
func TestFullDisk(t *testing.T) {
	if mayMount(t) {
		forEachRound(t, fillInCycle)
	}
}

func fillInCycle(t *testing.T, _ int, dice *rand.Rand) {
	disk := newDisk(t)
	a := newPeer(t, "a", string(disk))
	b := newPeer(t, "b", t.TempDir(), a)
	a.trust(b)
	b.trust(a)
	finish := startAgents(a, func(err error) bool { return noRoom(err) && httpx.StatusOf(err) == http.StatusServiceUnavailable })
	peers, refused := []*peer{a, b}, 0
	for n := range 2 {
		c := &cycle{from: peers[n%2], to: peers[1-n%2], tool: fmt.Sprint("pay_", n)}
		for _, s := range c.steps() {
			disk.fill(dice.IntN(2) * dice.IntN(64))
			a.writeUntilRefused()
			err := s.run()
			if err != nil && !noRoom(err) && !errors.Is(err, errNotYet) {
				t.Fatalf("%s, on a full disk: %v", s.name, err)
			} else if snapshotErr := try(a, control.TakeSnapshot, control.NewSnapshot{}); snapshotErr != nil && !noRoom(snapshotErr) {
				t.Fatalf("a snapshot, on a full disk: %v", snapshotErr)
			}
			disk.free()
			if err != nil {
				refused++
				err = s.persist(noRoom) // a retry may join a commit that was under way
			}
			if err != nil {
				t.Fatal(err)
			}
			c.checkKept(s)
		}
		c.checkToldOnce()
		a.verify()
	}
	t.Logf("%d steps had to wait for space; %d acknowledged requests by agents", refused, finish())

	// What it has acknowledged is on the disk, and not just in its memory.
	before := testkit.Must(a.fetch("/v1/default/state", ""))
	a.stop(os.Kill)
	a.start()
	testkit.Equal(t, "the state after a crash", string(testkit.Must(a.fetch("/v1/default/state", ""))), string(before))
	a.verify()
	a.verifySnapshots()
}

// writeUntilRefused uses up the room that the ledger's log has within itself.
func (p *peer) writeUntilRefused() {
	for range 5000 {
		if _, err := p.gate(`{"op": "message", "role": "user", "text": "hello"}`); noRoom(err) {
			return
		} else if err != nil {
			p.t.Fatalf("on a full disk: %v", err)
		}
	}
	p.t.Fatal("a full disk refuses nothing")
}

func (p *peer) verifySnapshots() {
	if out, err := exec.Command(*program, "snapshot", "verify", "--data", p.dir).CombinedOutput(); err != nil {
		p.t.Errorf("snapshot verify: %v: %s", err, out)
	}
}

func TestCommandsOnAFullDisk(t *testing.T) {
	if !mayMount(t) {
		return
	}
	disk := newDisk(t)
	used, fresh := filepath.Join(string(disk), "used"), filepath.Join(string(disk), "fresh")
	testkit.OK(exec.Command(*program, append(addRule, "--data", used)...).Run())
	disk.fill(0)
	for _, dir := range []string{used, fresh} {
		wantRefusal(t, dir, addRule, "free some space")
	}
	disk.free()
	for _, dir := range []string{used, fresh} {
		testkit.OK(exec.Command(*program, append(addRule, "--data", dir)...).Run())
		testkit.OK(exec.Command(*program, "verify", "--data", dir).Run())
	}
}

func makeReadOnly(dir string) (undo func()) {
	testkit.OK(syscall.Mount(dir, dir, "", syscall.MS_BIND, ""))
	testkit.OK(syscall.Mount("", dir, "", syscall.MS_BIND|syscall.MS_REMOUNT|syscall.MS_RDONLY, ""))
	return func() { testkit.OK(syscall.Unmount(dir, syscall.MNT_DETACH)) }
}

func TestReadOnlyDirectory(t *testing.T) {
	if !mayMount(t) {
		return
	}
	p := newPeer(t, "a", t.TempDir())
	finish := startAgents(p, silence)
	snapshot := func() error {
		testkit.Must(p.fetch("/v1/default/objects", `{"type": "note", "body": {}}`))
		return try(p, control.TakeSnapshot, control.NewSnapshot{})
	}
	testkit.OK(snapshot())

	// The gate goes on without the vault.
	undo := makeReadOnly(filepath.Join(p.dir, snapstore.Folder))
	testkit.WantError(t, snapshot(), "read-only", "make the directory writable")
	undo()
	testkit.OK(snapshot())

	p.stop(os.Kill)
	undo = makeReadOnly(p.dir)
	for _, args := range [][]string{{"node", "--listen", "127.0.0.1:0"}, addRule, {"verify"}} {
		wantRefusal(t, p.dir, args, p.dir, "read-only", "make the directory writable")
	}
	undo()
	p.start()
	finish()
	p.verifySnapshots()
}
