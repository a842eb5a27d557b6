package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/rules"
)

// peerGuard is another guard for Claude Code. It is only run, for its time.
const peerGuard = "cc-safety-net@2.4.5"

// A machine has a user's home, with a project and with data that has the starter rules.
type machine struct {
	home, project, data string
	calls               atomic.Int64
}

func (l *lab) machine() *machine {
	m := &machine{home: l.scratch()}
	m.project, m.data = filepath.Join(m.home, "project"), filepath.Join(m.home, "data")
	output(exec.Command("git", "init", "--quiet", m.project))
	output(l.thymus(m.data, "rule", "add", "--starter"))
	l.cleanup(m.endNode)
	return m
}

func (m *machine) endNode() { check(control.Dismiss(background, datadir.Dir(m.data)).Close()) }

func (m *machine) asUser(cmd *exec.Cmd) *exec.Cmd {
	cmd.Dir, cmd.Env = m.project, append(os.Environ(), "HOME="+m.home)
	return cmd
}

// call runs a program as Claude Code runs a hook before a shell command. No guard objects to that command.
func (m *machine) call(session string, argv ...string) {
	n := m.calls.Add(1)
	cmd := m.asUser(exec.Command(argv[0], argv[1:]...))
	cmd.Stdin = bytes.NewReader(must(json.Marshal(map[string]any{
		"hook_event_name": "PreToolUse", "session_id": session, "cwd": m.project, "tool_use_id": fmt.Sprint("timed-", n),
		"tool_name": "Bash", "tool_input": map[string]any{"command": fmt.Sprintf("cd pkg%d && go test ./... | tail", n)},
	})))
	if said := must(cmd.CombinedOutput()); len(said) > 0 {
		panic(fmt.Sprintf("%s says %s", cmd, said))
	}
}

// side times one call, or several at once until the last is answered.
func (m *machine) side(atOnce int, session string, argv ...string) func() float64 {
	return func() float64 {
		return timed(1, func(int) {
			var running sync.WaitGroup
			for range atOnce - 1 {
				running.Go(func() { m.call(session, argv...) })
			}
			m.call(session, argv...)
			running.Wait()
		})
	}
}

// hook returns the words that 'thymus hook install' would write.
func (m *machine) hook(program ...string) []string {
	return append(program, "claude-code", "--data", m.data, "--fail", "closed")
}

// fill gives a session calls with their results, by the operations that a hook uses. They are five seconds apart, and end now.
// Any quicker, and a rule would hold its subagents for a person.
func (m *machine) fill(session string, calls int) {
	dir, ns, now := datadir.Dir(m.data), statecore.DefaultNamespace, time.Now()
	for n := range calls {
		returned := work(session, n)
		returned.CallID, returned.Agent, returned.Context.Cwd = fmt.Sprint("call-", n), "claude-code", m.project
		returned.Time = now.Add(time.Duration(n-calls) * 5 * time.Second)
		sent := returned
		sent.Result = nil
		if d := must(control.Judge.At(background, dir, control.Fail, control.Hooked{Namespace: ns, Event: sent})); d.Action != rules.Allow {
			panic(d.Rule + " objects to the session")
		}
		must(control.Witness.At(background, dir, control.Fail, control.Hooked{Namespace: ns, Event: returned}))
	}
}

const (
	emptyProgram = "an empty Go program"
	// hookTurns is how many calls are timed for each round.
	hookTurns = 10
)

func (l *lab) hookPrograms() (empty, client, thymus string) {
	empty = l.program("empty", ".", "./empty")
	return empty, l.program("thymus-hook", "..", "./cmd/thymus-hook"), l.program("thymus", "..", "./cmd/thymus")
}

// cold times the call that finds no node, and starts one.
func (m *machine) cold(session, client string) func() float64 {
	return func() float64 {
		m.endNode()
		return m.side(1, session, m.hook(client)...)()
	}
}

func hookCalls(l *lab) []row {
	empty, client, thymus := l.hookPrograms()
	served, alone := l.machine(), l.machine()
	l.serve(served.asUser(l.thymus(served.data, "node", "--listen", "127.0.0.1:0")))
	cold := inTurns(2*l.rounds, alone.cold("first", client), alone.side(1, "", empty))
	took := inTurns(hookTurns*l.rounds, alone.side(1, "", empty), served.side(1, "s", served.hook(client)...),
		alone.side(1, "s", alone.hook(client)...), alone.side(1, "t", alone.hook(thymus, "hook")...))
	return []row{
		timeRow("hook call with the starter rules, under `thymus node`", emptyProgram, []float64{took[1], took[0]}, atMost(4)),
		timeRow("with no node but the one on demand", emptyProgram, []float64{took[2], took[0]}, atMost(4)),
		timeRow("the same as `thymus hook`, with no `thymus-hook`", emptyProgram, []float64{took[3], took[0]}, target{}),
		timeRow("the first call, which starts that node", emptyProgram, cold, target{}),
	}
}

func hookInLongSession(l *lab) (rows []row) {
	empty, client, _ := l.hookPrograms()
	m, session := l.machine(), ""
	m.call("first", m.hook(client)...)
	for _, calls := range []int{1000 / l.shrink, 5000 / l.shrink} {
		session = fmt.Sprint("long-", calls)
		m.fill(session, calls)
		took := inTurns(hookTurns*l.rounds, m.side(1, session, m.hook(client)...), m.side(1, "", empty))
		name := fmt.Sprintf("hook call %d of a session, with the node on demand", calls)
		rows = append(rows, timeRow(name, emptyProgram, took, atMost(4)))
	}
	eight := inTurns(4*l.rounds, m.side(8, session, m.hook(client)...), m.side(8, "", empty))
	cold := inTurns(l.rounds, m.cold(session, client), m.side(1, "", empty))
	return append(rows,
		timeRow("eight at once in that session, until the last is answered", "eight empty programs", eight, atMost(4)),
		timeRow("a call in that session that has to start the node", emptyProgram, cold, target{}))
}

func hookBesidePeer(l *lab) []row {
	_, client, _ := l.hookPrograms()
	installed := must(filepath.Abs(l.fixture("peer-guard", func(dir string) {
		output(exec.Command("npm", "install", "--prefix", dir, "--ignore-scripts", "--no-audit", "--no-fund", peerGuard))
	})))
	m := l.machine()
	m.call("first", m.hook(client)...)
	peer := filepath.Join(installed, "node_modules", ".bin", "cc-safety-net")
	took := inTurns(3*l.rounds, m.side(1, "s", m.hook(client)...), m.side(1, "s", peer, "hook", "--coding-cli"))
	return []row{timeRow("hook call with the node on demand", peerGuard, took, atMost(1))}
}
