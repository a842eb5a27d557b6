package faults

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/testkit"
)

// hook returns what Claude Code would be told of a shell command, which is never run.
func hook(dir, command string, flags ...string) string {
	cmd := exec.Command(*program, append([]string{"hook", "claude-code", "--data", dir}, flags...)...)
	cmd.Stdin = bytes.NewReader(jsonv.Encode(map[string]any{
		"session_id": "s", "tool_name": "Bash", "tool_input": map[string]any{"command": command},
	}))
	out, _ := cmd.CombinedOutput()
	return string(out)
}

func says(dir string, args ...string) string {
	out, _ := exec.Command(*program, append(args, "--data", dir)...).CombinedOutput()
	return string(out)
}

func wantText(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("no %q in:\n%s", part, got)
		}
	}
}

// guarded gives a directory rules that the starter pack lacks, so that only its own can have decided.
func guarded(t *testing.T, dir string) string {
	t.Cleanup(func() { endNode(dir) })
	file := filepath.Join(t.TempDir(), "rules.yaml")
	testkit.OK(os.WriteFile(file, []byte(`
- {name: ship-once, match: {tool: shell}, when: 'args.command == "ship" && calls("shell").exists(c, c.args.command == "ship")'}
- {name: ask-to-sail, match: {tool: shell}, when: 'args.command == "sail"', action: ask}`), 0o600))
	wantText(t, says(dir, "rule", "add", file), "ship-once")
	testkit.Equal(t, "the first time", hook(dir, "ship"), "")
	return dir
}

// endNode ends the one that a hook has started.
func endNode(dir string) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	testkit.OK(control.Dismiss(ctx, datadir.Dir(dir)).Close())
}

func wantGuarded(t *testing.T, dir string, flags ...string) {
	t.Helper()
	wantText(t, hook(dir, "ship", flags...), `"permissionDecision":"deny"`, "ship-once")
	wantText(t, hook(dir, "sail", flags...), `"permissionDecision":"deny"`, "ask-to-sail")
	wantText(t, hook(dir, "ls", flags...), "No rule objects to this call, but Thymus could not record it")
}

func TestAHookStopsCallsThatItCannotRecord(t *testing.T) {
	if !mayMount(t) {
		return
	}
	disk := newDisk(t)
	dir := guarded(t, filepath.Join(string(disk), "data"))
	endNode(dir) // its log would have room for a few more calls
	disk.fill(0)
	wantGuarded(t, dir)
	wantText(t, says(dir, "status"), "free some space")
	disk.free()
	wantText(t, says(dir, "status"), "1 call went unchecked")

	endNode(dir)
	defer makeReadOnly(dir)()
	wantGuarded(t, dir)
}

func TestANodeOnAFullDiskStopsCallsAndSaysSo(t *testing.T) {
	if !mayMount(t) {
		return
	}
	disk := newDisk(t)
	dir := guarded(t, filepath.Join(string(disk), "data"))
	p := newPeer(t, "a", dir)
	disk.fill(0)
	p.writeUntilRefused()
	// A short entry may still fit in the log.
	testkit.Eventually(t, "a refusal", func() bool {
		_, err := p.gate(`{"op":"call","tool":"Bash","args":{"command":"ls"}}`)
		return noRoom(err)
	})

	wantGuarded(t, dir)
	wantText(t, string(testkit.Must(p.fetch("/v1/default/gate", `{"run":"s","op":"call","tool":"Bash","args":{"command":"ship"}}`))),
		`"decision":"deny"`)
	_, err := p.fetch("/health", "")
	testkit.WantError(t, err, "cannot store")
	wantText(t, string(testkit.Must(p.fetch("/metrics", ""))), "thymus_storage_failing 1")
	wantText(t, says(dir, "doctor"), "PROBLEM", "calls cannot be recorded")

	disk.free()
	testkit.Equal(t, "health", string(testkit.Must(p.fetch("/health", ""))), "ok")
	wantText(t, says(dir, "status"), "calls went unchecked")
	wantText(t, string(testkit.Must(p.fetch("/metrics", ""))),
		fmt.Sprint("thymus_unchecked_calls_total ", datadir.Dir(dir).Unchecked().Calls))
	testkit.Eventually(t, "an alert", func() bool { return strings.Contains(says(dir, "alerts", "--kind", "storage"), "went unchecked") })
}

func TestNoCommandSwitchesTheGuardOff(t *testing.T) {
	t.Parallel()
	dir := guarded(t, t.TempDir())
	testkit.Equal(t, "a long call", hook(dir, strings.Repeat("x ", 200_000)), "")

	endNode(dir)

	// Nobody reads past the start of the export, so it keeps the store.
	export := exec.Command(*program, "audit", "export", "--data", dir)
	unread := testkit.Must(export.StdoutPipe())
	testkit.OK(export.Start())
	defer func() { _, _ = export.Process.Kill(), export.Wait() }()
	testkit.Must(unread.Read(make([]byte, 1)))

	testkit.Equal(t, "a call that no rule objects to", hook(dir, "ls"), "")
	wantText(t, hook(dir, "sail"), `"permissionDecision":"ask"`)
	wantText(t, says(dir, "status"), "2 enforced")

	// As after Ctrl+Z.
	testkit.OK(export.Process.Signal(syscall.SIGSTOP))
	wantGuarded(t, dir, "--timeout", "200ms")
}
