package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/thymus-network/thymus/internal/agent/hookclient"
	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/config/settings"
	"github.com/thymus-network/thymus/internal/config/socket"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/internal/testkit/pgtest"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/ledger"
)

// installBoth returns a folder with the real client, and a copy of this program as thymus.
func installBoth(t *testing.T) string {
	bin := t.TempDir()
	testkit.Must(exec.Command("go", "build", "-o", bin, "../thymus-hook").Output())
	// A file that this process wrote could be open in another test's child, and then would not run.
	testkit.Must(exec.Command("cp", testkit.Must(os.Executable()), filepath.Join(bin, "thymus")).Output())
	return bin
}

// A laptop has both programs, a rule, and no node until a hook starts one.
type laptop struct {
	*peer
	bin string
	env []string
}

func newLaptop(t *testing.T, bin string) *laptop {
	// The path is too long for a socket's address.
	l := &laptop{peer: &peer{t: t, dir: filepath.Join(t.TempDir(), strings.Repeat("d", 110))}, bin: bin}
	testkit.OK(os.Mkdir(l.dir, 0o700))
	t.Cleanup(func() { endNodes(l.dir) })
	l.do("rule", "add", l.write("rule.yaml", []byte(testkit.RefundOnce)))
	return l
}

// run returns all that a program prints for a payload, and its exit code unless that is 0.
func (l *laptop) run(payload string, argv ...string) string {
	cmd := exec.Command(filepath.Join(l.bin, argv[0]), append(argv[1:], "--data", l.dir, "--fail", "closed")...)
	cmd.Stdin, cmd.Env = strings.NewReader(payload), append(os.Environ(), l.env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		return fmt.Sprint(string(out), err)
	}
	return string(out)
}

func refundOf(order string) string {
	return fmt.Sprintf(`{"hook_event_name":"PreToolUse","session_id":"s","tool_name":"refund","tool_input":{"id":%q}}`, order)
}

func (l *laptop) refund(order string) string {
	return l.run(refundOf(order), hookclient.Program, "claude-code", "--timeout", "2m")
}

// wantGate checks that calls are judged and recorded, and returns the process that does it.
func (l *laptop) wantGate(order string) (pid int) {
	l.t.Helper()
	testkit.Equal(l.t, "the first refund", l.refund(order), "")
	l.want(l.refund(order), `"deny"`)
	running, announced := datadir.Dir(l.dir).Running()
	testkit.Equal(l.t, "a node is announced", announced, true)
	return running.PID
}

func (l *laptop) want(got, part string) {
	l.t.Helper()
	if !strings.Contains(got, part) {
		l.t.Errorf("got %.500q, want %q in it", got, part)
	}
}

func (l *laptop) awaitEnd(pid int) {
	l.t.Helper()
	testkit.Eventually(l.t, "the node's end", func() bool {
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		return err != nil || strings.Contains(string(status), ") Z ") // not every init collects orphans
	})
}

func (l *laptop) signal(pid int, signal syscall.Signal) {
	if pid <= 0 {
		l.t.Fatal("no node has announced itself")
	}
	testkit.OK(syscall.Kill(pid, signal))
}

func TestNodeOnDemand(t *testing.T) {
	t.Parallel()
	bin := installBoth(t)
	for name, test := range map[string]func(*laptop){
		"many first calls": manyFirstCalls, "its socket": onlyASocket, "the quick way": theQuickWay, "a crash": aCrash,
		"a hung node": aHungNode, "a takeover": aTakeover, "data that goes": dataThatGoes, "other settings": otherSettings,
		"an upgrade": anUpgrade, "the same answers": theSameAnswers, "installing": installing, "no way to start": noWayToStart,
		"a project's variables": aProjectsVariables, "uninstalling": uninstalling, "a call that fails": aCallThatFails,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(newLaptop(t, bin))
		})
	}
}

func manyFirstCalls(l *laptop) {
	// A node that was killed has left its address behind.
	l.start()
	l.kill()
	answers := make([]string, 12)
	var hooks sync.WaitGroup
	for i := range answers {
		hooks.Go(func() { answers[i] = l.refund("A7") })
	}
	hooks.Wait()
	testkit.Equal(l.t, "denied", strings.Count(strings.Join(answers, ""), `"deny"`), len(answers)-1)
	testkit.Equal(l.t, "one is silent", slices.Contains(answers, ""), true)
	testkit.Equal(l.t, "recorded", ask[[]ledger.RunInfo](l.peer, "runs")[0].Events, len(answers))
	testkit.Equal(l.t, "the chain", ask[statecore.Verification](l.peer, "verify").OK, true)
	testkit.Equal(l.t, "a node stays", ask[control.Identity](l.peer, "id").OnDemand > 0, true)
}

func onlyASocket(l *laptop) {
	l.write(settings.FileName, []byte("{listen: '127.0.0.1:0', grpc: '127.0.0.1:0', p2p: /ip4/127.0.0.1/tcp/0}"))
	pid := l.wantGate("A")
	testkit.Equal(l.t, "the socket's mode", testkit.Must(os.Stat(filepath.Join(l.dir, socket.Name))).Mode().Perm(), os.FileMode(0o600))
	var overIP []byte
	for _, table := range []string{"tcp", "tcp6", "udp", "udp6"} {
		listed, _ := os.ReadFile("/proc/net/" + table) // a machine may have no IPv6
		overIP = append(overIP, listed...)
	}
	sockets := 0
	for _, fd := range testkit.Must(filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))) {
		target, _ := os.Readlink(fd) // it may have been closed since
		if inode, isSocket := strings.CutPrefix(target, "socket:["); isSocket {
			sockets++
			column := " " + strings.TrimSuffix(inode, "]") + " "
			testkit.Equal(l.t, "a port is open", strings.Contains(string(overIP), column), false)
		}
	}
	testkit.Equal(l.t, "it has a socket", sockets > 0, true)

	announcement := filepath.Join(l.dir, socket.Announcement)
	testkit.OK(os.Remove(announcement))
	l.awaitEnd(pid)
	l.wantGate("B")
}

// With traceInits, the packages that Go initialises show whether the whole program has started.
const traceInits, whole = "GODEBUG=inittrace=1", "init regexp"

// wantQuickDenial tries again, as on a loaded machine a node may be too slow to pick up.
func (l *laptop) wantQuickDenial(argv ...string) {
	l.env = []string{traceInits}
	testkit.Eventually(l.t, "a quick answer from "+argv[0], func() bool {
		got := l.run(refundOf("A"), argv...)
		l.want(got, `"deny"`)
		return !strings.Contains(got, whole)
	})
}

func theQuickWay(l *laptop) {
	l.env = []string{traceInits}
	l.want(l.refund("A"), whole)
	l.wantQuickDenial(hookclient.Program, "claude")
	l.wantQuickDenial("thymus", "hook", "claude-code")

	// The node would look at other files than the hook's.
	l.env = []string{traceInits, "HOME=" + l.t.TempDir()}
	l.want(l.refund("A"), whole)
}

func aCrash(l *laptop) {
	pid := l.wantGate("A")
	l.signal(pid, syscall.SIGKILL)
	l.want(l.refund("A"), `"deny"`)
	testkit.Equal(l.t, "it is another", l.wantGate("B") != pid, true)
}

func aHungNode(l *laptop) {
	pid := l.wantGate("A")
	l.signal(pid, syscall.SIGSTOP)
	// With no time to replace it, the rules are read from the disk.
	l.want(l.run(refundOf("A"), hookclient.Program, "claude-code", "--timeout", "200ms"), "Already refunded")
	l.want(l.run(refundOf("B"), hookclient.Program, "claude-code", "--timeout", "200ms"), "no decision within 200ms")
	second := l.wantGate("B")
	l.awaitEnd(pid)

	l.signal(second, syscall.SIGSTOP)
	l.start()
	l.awaitEnd(second)
}

func aTakeover(l *laptop) {
	pid := l.wantGate("A")
	l.start()
	l.awaitEnd(pid)
	l.want(l.refund("A"), `"deny"`)
	testkit.Equal(l.t, "the node", l.wantGate("B"), l.process.Process.Pid)
	l.kill()
	l.wantGate("C")
}

func dataThatGoes(l *laptop) {
	pid := l.wantGate("A")
	old := l.dir
	l.dir += "-moved"
	testkit.OK(os.Rename(old, l.dir))
	l.want(l.refund("A"), `"deny"`)
	l.awaitEnd(pid)

	pid = l.wantGate("B")
	testkit.OK(os.RemoveAll(l.dir))
	l.awaitEnd(pid)
	left, _ := filepath.Glob(old + "*")
	testkit.Equal(l.t, "what is left", left, "[]")
}

func otherSettings(l *laptop) {
	pid := l.wantGate("A")
	testkit.Equal(l.t, "a command shares the node", ask[control.Identity](l.peer, "id").OnDemand, pid)
	other := l.command("runs")
	other.Env = append(os.Environ(), "THYMUS_QUORUM=3")
	testkit.Must(other.Output())
	l.awaitEnd(pid)

	pid = l.wantGate("B")
	l.write(settings.FileName, []byte("quorum: 3"))
	l.awaitEnd(pid)
}

func aProjectsVariables(l *laptop) {
	l.env = []string{"THYMUS_AUTO_PUBLISH=true"}
	pid := l.wantGate("A")
	environment := string(testkit.Must(os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid))))
	l.want(environment, "PATH=")
	testkit.Equal(l.t, "the node would publish", strings.Contains(environment, l.env[0]), false)
}

func anUpgrade(l *laptop) {
	pid := l.wantGate("A")
	earlier := l.bin
	l.bin = installBoth(l.t)
	second := l.wantGate("B")
	l.awaitEnd(pid)

	later := l.bin
	l.bin = earlier
	testkit.Equal(l.t, "an earlier program leaves the node be", l.wantGate("C"), second)
	testkit.OK(os.Chtimes(filepath.Join(later, "thymus"), time.Time{}, time.Now().Add(-time.Hour)))
	l.awaitEnd(second)
}

func theSameAnswers(l *laptop) {
	slow := newLaptop(l.t, l.bin)
	slow.env = []string{hookclient.SpentVariable + "=0s"}
	answers := func(l *laptop) (all string) {
		l.do("rule", "add", l.write("more.yaml", []byte(`
- {name: sure, match: {tool: push}, action: ask}
- {name: most, match: {tool: pay}, when: args.n > 5, action: patch, patch: {op: clamp, path: args.n, max: 5}}`)))
		l.wantGate("A")
		for _, payload := range []string{
			`{"session_id":"s","tool_name":"push"}`,
			`{"session_id":"s","hook_event_name":"UserPromptSubmit","prompt":"thymus approve 3"}`,
			`{"session_id":"s","tool_name":"push"}`,
			"\ufeff" + `{"tool_name":"pay","tool_input":{"n":9,"note":"\u0000\u001b"}}`,
			`{"session_id":"s","hook_event_name":"New","tool_name":"refund","tool_input":{"id":"A"}}`,
			`{"tool_name":"ls","tool_input":"` + strings.Repeat("x", socket.MaxPayload) + `"}`,
			`{"tool_name":"ls"`, "",
		} {
			all += l.run(payload, "thymus", "hook", "codex") + "\n"
		}
		return strings.ReplaceAll(all, l.dir, "DIR")
	}
	quick := answers(l)
	testkit.Equal(l.t, "the answers", quick, answers(slow))
	for _, part := range []string{"approve 3 --data DIR", "approved call 3", "these arguments", "exit status 2", "smaller", "not JSON"} {
		l.want(quick, part)
	}
}

// atHome returns what runs programs for a user with a new home, and gives all that they print.
func (l *laptop) atHome() (home string, run func(program string, args ...string) string) {
	home = l.t.TempDir()
	return home, func(program string, args ...string) string {
		cmd := exec.Command(program, append(args, "--data", l.dir)...)
		cmd.Env = []string{"HOME=" + home}
		out, _ := cmd.CombinedOutput()
		return string(out)
	}
}

func installing(l *laptop) {
	l.bin = installBoth(l.t)
	home, thymus := l.atHome()
	installed := func() string { return string(testkit.Must(os.ReadFile(filepath.Join(home, ".claude/settings.json")))) }
	thymus("thymus", "hook", "install", "claude-code", "--fail", "closed")
	l.want(installed(), "/thymus hook claude-code --data")
	thymus(filepath.Join(l.bin, "thymus"), "hook", "install", "claude-code")
	l.want(installed(), "/thymus-hook claude-code --data "+l.dir+" --fail closed || exit 2")
	testkit.Equal(l.t, "the earlier hook is left", strings.Contains(installed(), "thymus hook"), false)
	l.want(thymus("thymus", "status"), "Claude Code is protected")

	testkit.OK(os.Remove(filepath.Join(l.bin, "thymus")))
	l.want(thymus("thymus", "status"), "/thymus, which is not there")
	l.want(l.refund("A"), "exit status 1")
	thymus("thymus", "hook", "uninstall")
	testkit.Equal(l.t, "a hook is left", strings.Contains(installed(), "thymus"), false)
}

func uninstalling(l *laptop) {
	_, run := l.atHome()
	thymus := filepath.Join(l.bin, "thymus")
	run(thymus, "hook", "install", "claude-code")
	pid := l.wantGate("A")
	run(thymus, "hook", "uninstall")
	l.awaitEnd(pid)
}

func aCallThatFails(l *laptop) {
	_, run := l.atHome()
	thymus := filepath.Join(l.bin, "thymus")
	run(thymus, "hook", "install", "claude-code")
	l.signal(l.wantGate("A"), syscall.SIGSTOP)
	l.want(l.run(refundOf("B"), hookclient.Program, "claude-code", "--timeout", "200ms"), "no decision")
	l.want(run(thymus, "status"), "NOT protected: its last call could not be judged")
	l.wantGate("C")
	l.want(run(thymus, "status"), "Claude Code is protected")
}

func noWayToStart(l *laptop) {
	l.write("transport.key", []byte("damaged"))
	testkit.Equal(l.t, "the first refund", l.refund("A"), "")
	l.want(l.refund("A"), `"deny"`)
	l.want(string(testkit.Must(os.ReadFile(filepath.Join(l.dir, "node.log")))), "transport.key")
}

func TestHooksOfANodeOnAServer(t *testing.T) {
	t.Parallel()
	url := pgtest.Start(t).URL("postgres")
	l := newLaptop(t, installBoth(t))
	l.wantGate("A")
	move := l.command("move", "postgres")
	move.Env = append(os.Environ(), "THYMUS_DATABASE="+url)
	testkit.Must(move.Output())
	l.write(settings.FileName, []byte("database: "+url))

	l.want(l.refund("A"), `"deny"`)
	testkit.Equal(t, "a node has started", datadir.Dir(l.dir).Held(datadir.NodeLock), false)
	l.start()
	l.wantQuickDenial(hookclient.Program, "claude-code")
}
