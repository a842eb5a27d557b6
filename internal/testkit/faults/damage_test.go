package faults

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/rules"
)

const (
	pageSize = 4096
	notes    = 60
)

var addRule = []string{"rule", "add", "../../../examples/refunds/refund-once.yaml"}

// wantRefusal runs a command that must exit with 2, and say each of some things.
func wantRefusal(t *testing.T, dir string, args []string, parts ...string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, *program, slices.Concat(args, []string{"--data", dir})...)
	out, err := cmd.CombinedOutput()
	testkit.WantError(t, fmt.Errorf("%v: %w: %s", args, err, out), append(parts, "exit status 2")...)
}

// soundLedger returns the file of a store that has a rule, objects, and a refund in each of some runs.
func soundLedger(t *testing.T) []byte {
	dir := t.TempDir()
	s := testkit.Must(statecore.Create(dir))
	setRule(t, s, testkit.RefundOnce)
	for n := range notes {
		testkit.Must(s.Gate(t.Context(), "default", testkit.Event(fmt.Sprintf("op: put, type: note, id: n%d, body: %s", n, noteText(n)))))
		testkit.Must(s.Gate(t.Context(), "default", testkit.Event(fmt.Sprint(testkit.Refund("A"), ", run: r", n))))
	}
	testkit.OK(s.Close())
	return testkit.Must(os.ReadFile(filepath.Join(dir, "ledger.db")))
}

func setRule(t *testing.T, s *statecore.Store, yaml string) {
	testkit.OK(s.Update(t.Context(), func(tx *statecore.Tx) error {
		return tx.SetRule(statecore.Installed{Rule: testkit.Rule(yaml).Rule})
	}))
}

// noteText is for some notes longer than a page.
func noteText(n int) string { return strings.Repeat(fmt.Sprint("note", n), 1+n*n/4) }

func withLedger(t *testing.T, file []byte) (dir string) {
	dir = t.TempDir()
	testkit.OK(os.WriteFile(filepath.Join(dir, "ledger.db"), file, 0o600))
	return dir
}

// No part of a file may pass for the whole, and least of all for a new history with no rules.
func TestTruncatedLedger(t *testing.T) {
	t.Parallel()
	sound, dice := soundLedger(t), dice(0)
	sizes := []int{0, 1, 2, 100, 512, pageSize, len(sound) - pageSize, len(sound) - 512, len(sound) - 1}
	for range 10 * *rounds {
		sizes = append(sizes, dice.IntN(len(sound)), dice.IntN(len(sound)/pageSize)*pageSize)
	}
	for _, size := range sizes {
		dir := withLedger(t, sound[:size])
		s, err := statecore.Create(dir)
		testkit.WantError(t, err, "ledger.db", "restore a backup")
		if err == nil {
			t.Errorf("%d of %d bytes were opened", size, len(sound))
			testkit.OK(s.Close())
		}
		testkit.Equal(t, "the size of the evidence", testkit.Must(os.Stat(filepath.Join(dir, "ledger.db"))).Size(), size)
	}
	dir := withLedger(t, sound[:len(sound)/pageSize/2*pageSize])
	for _, args := range [][]string{{"node", "--listen", "127.0.0.1:0"}, addRule, {"verify"}} {
		wantRefusal(t, dir, args, "ledger.db", "is damaged", "restore a backup")
	}
	testkit.OK(os.WriteFile(filepath.Join(dir, "ledger.db"), sound, 0o600))
	testkit.OK(exec.Command(*program, "verify", "--data", dir).Run())
}

// SQLite would play the old log over the new file.
func TestLogWithoutItsLedger(t *testing.T) {
	t.Parallel()
	p := newPeer(t, "a", t.TempDir())
	testkit.OK(p.addRule(testkit.RefundOnce))
	p.stop(os.Kill)
	file := filepath.Join(p.dir, "ledger.db")
	testkit.OK(os.Rename(file, file+".aside"))
	wantRefusal(t, p.dir, addRule, "is missing", "ledger.db-wal")
	testkit.OK(os.Rename(file+".aside", file))
	p.start()
	testkit.OK((&cycle{tool: "refund"}).callTwice(p, "deny"))
}

var namesDamage = regexp.MustCompile(`is damaged: .*restore a backup|is unreadable .*run thymus verify`)

// With a page of zeros or of noise, a store gives the right answer or an error, and verify finds the fault.
func TestOverwrittenPage(t *testing.T) {
	t.Parallel()
	sound, dice := soundLedger(t), dice(0)
	pages := len(sound) / pageSize
	for i, page := range dice.Perm(pages)[:min(pages, 12**rounds)] {
		file := slices.Clone(sound)
		for at := range pageSize {
			file[page*pageSize+at] = byte(dice.IntN(256) * (i % 2))
		}
		s, err := statecore.Open(withLedger(t, file))
		if err != nil {
			testkit.WantError(t, err, "is damaged", "restore a backup")
			continue
		}
		v, err := statecore.Read(t.Context(), s, func(v statecore.View) (statecore.Verification, error) { return v.Verify("") })
		if err != nil {
			t.Errorf("page %d: verify: %v", page, err)
		}
		for n := range notes {
			if err := checkAnswers(t.Context(), s, n); err != nil &&
				(v.OK || errors.Is(err, errWrong) || !namesDamage.MatchString(err.Error())) {
				t.Errorf("page %d, with %d breaks: %v", page, len(v.Breaks), err)
				break
			}
		}
		testkit.OK(s.Close())
	}
}

func checkAnswers(ctx context.Context, s *statecore.Store, n int) error {
	o, readErr := s.Object(ctx, "default", fmt.Sprint("n", n))
	if errors.Is(readErr, statecore.ErrNotFound) || readErr == nil && o.Body != noteText(n) {
		return fmt.Errorf("%w for note %d", errWrong, n)
	}
	r, err := s.Gate(ctx, "default", testkit.Event(fmt.Sprint(testkit.Refund("A"), ", run: r", n)))
	if err == nil && r.Action != rules.Deny {
		return fmt.Errorf("%w: %s to a second refund", errWrong, r.Action)
	}
	return errors.Join(readErr, err)
}
