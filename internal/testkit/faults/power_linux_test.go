package faults

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	files "github.com/thymus-network/thymus/internal/base/disk"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/internal/testkit/sharedtest"
)

// A drive is a real ext4 file system, in a file.
type drive struct {
	t          *testing.T
	image, dir string
}

func newDrive(t *testing.T) drive {
	sharedtest.Programs(t, "mkfs.ext4")
	d := drive{t, filepath.Join(t.TempDir(), "image"), t.TempDir()}
	testkit.Must(exec.Command("mkfs.ext4", "-q", d.image, "128m").CombinedOutput())
	d.mount()
	t.Cleanup(func() { testkit.OK(syscall.Unmount(d.dir, syscall.MNT_DETACH)) })
	return d
}

// mount has the kernel sync nothing by itself, not even a file that is renamed.
func (d drive) mount() {
	sharedtest.Able(d.t, "mount", "-o", "loop,commit=600,noauto_da_alloc", d.image, d.dir)
}

// losePower stops the file system at once, with neither its cache nor its journal written out.
func (d drive) losePower() {
	const shutdown, noLogFlush = 0x8004587d, 2 // EXT4_IOC_SHUTDOWN
	root := testkit.Must(os.Open(d.dir))
	defer root.Close()
	testkit.OK(unix.IoctlSetPointerInt(int(root.Fd()), shutdown, noLogFlush))
}

func (d drive) comeBack() {
	testkit.Eventually(d.t, "the drive to be free", func() bool { return syscall.Unmount(d.dir, 0) == nil })
	d.mount()
}

// One node's drive loses all that was not synced, during or just after each step of the cycle, while agents write to it.
func TestPowerLoss(t *testing.T) {
	if mayMount(t) {
		forEachRound(t, losePowerInCycle)
	}
}

func losePowerInCycle(t *testing.T, n int, dice *rand.Rand) {
	d := newDrive(t)
	a := newPeer(t, "a", d.dir)
	testkit.OK(files.Replace(filepath.Join(d.dir, "config.yaml"), files.Private, files.Bytes([]byte(settings))))
	b := newPeer(t, "b", t.TempDir(), a)
	a.trust(b)
	b.trust(a)
	peers, finish := []*peer{a, b}, startAgents(a, silence)
	c, id := &cycle{from: peers[n%2], to: peers[1-n%2], tool: "pay"}, a.life.Load().ID
	dropped := 0
	for _, s := range c.steps() {
		done := make(chan error, 1)
		go func() { done <- s.persist(silence) }()
		time.Sleep(time.Duration(dice.Int64N(int64(time.Millisecond) << dice.IntN(9))))
		taken := testkit.Must(do(a, control.TakeSnapshot, control.NewSnapshot{}))
		unsynced := filepath.Join(d.dir, "unsynced")
		testkit.OK(os.WriteFile(unsynced, []byte("lost"), 0o600))
		// No program outlives the power. One that did could be told by ext4 that a sync has succeeded which the shutdown has dropped.
		a.stop(os.Kill)
		d.losePower()
		d.comeBack()
		if left, _ := os.ReadFile(unsynced); string(left) != "lost" {
			dropped++ // another's sync may have taken it along
		}
		a.start()
		a.verify()
		testkit.Equal(t, "the identity", a.life.Load().ID, id)
		if out, err := exec.Command(*program, "snapshot", "show", taken.ID, "--data", a.dir).CombinedOutput(); err != nil {
			t.Fatalf("the last snapshot: %v: %s", err, out)
		}
		if err := <-done; err != nil {
			t.Fatal(err)
		}
		c.checkKept(s)
	}
	c.checkToldOnce()
	if out, err := exec.Command(*program, "snapshot", "verify", "--data", a.dir).CombinedOutput(); err != nil {
		t.Errorf("the snapshots: %v: %s", err, out)
	}
	if dropped == 0 {
		t.Error("no write was ever dropped, so this has shown nothing")
	}
	t.Logf("%d losses of power, of which %d dropped the test's own write; %d acknowledged requests by agents",
		len(c.steps()), dropped, finish())
}
