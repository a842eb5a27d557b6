package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/thymus-network/thymus/cmd/thymus/internal/cli"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/registry"
)

// A peer is a thymus node in a process of its own.
type peer struct {
	control.Identity
	t       *testing.T
	dir     string
	process *exec.Cmd
	// netns is the network namespace that it runs in, if any, and flags are more for the node.
	netns string
	flags []string
	log   io.Writer // gets its standard error, if it is set
}

func startPeer(t *testing.T, dial ...*peer) *peer {
	p := &peer{t: t, dir: t.TempDir()}
	p.start(dial...)
	return p
}

func (p *peer) command(args ...string) *exec.Cmd {
	args = append(args, "--data", p.dir, "--json")
	if p.netns != "" {
		return exec.Command("ip", append([]string{"netns", "exec", p.netns, "thymus"}, args...)...)
	}
	return exec.Command("thymus", args...)
}

func (p *peer) start(dial ...*peer) {
	args := append([]string{"node", "--listen", "127.0.0.1:0"}, p.flags...)
	for _, other := range dial {
		args = append(args, "--peer", other.Addrs[0])
	}
	process := p.command(args...)
	process.Stderr = p.log
	announced := bufio.NewReader(testkit.Must(process.StdoutPipe()))
	testkit.OK(process.Start())
	p.process = process
	p.t.Cleanup(p.kill)
	testkit.OK(json.Unmarshal(testkit.Must(announced.ReadBytes('\n')), &p.Identity))
}

func (p *peer) kill() {
	_, _ = p.process.Process.Kill(), p.process.Wait() // it may be gone already
}

// ask runs a command that may end in a finding, and decodes what it prints.
func ask[T any](p *peer, args ...string) (answer T) {
	p.t.Helper()
	cmd := p.command(args...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, _ := cmd.Output()
	if code := cmd.ProcessState.ExitCode(); code > cli.ExitFinding || json.Unmarshal(out, &answer) != nil {
		p.t.Fatalf("thymus %s: exit %d\n%s%s", strings.Join(args, " "), code, out, &stderr)
	} else if err := checkAnswer(append(args, "--json"), string(out)); err != nil {
		p.t.Error(err)
	}
	return answer
}

func (p *peer) do(args ...string) { p.t.Helper(); ask[any](p, args...) }

func (p *peer) write(name string, data []byte) string {
	path := filepath.Join(p.dir, name)
	testkit.OK(os.WriteFile(path, data, 0o600))
	return path
}

func (p *peer) awaitPeers(n int) {
	testkit.Eventually(p.t, "peers", func() bool { return ask[control.Identity](p, "id").Peers == n })
}

// retested waits until a capsule has arrived and has a verdict.
func (p *peer) retested(cid string) (found registry.Entry) {
	testkit.Eventually(p.t, "a verdict", func() bool {
		for _, e := range ask[[]registry.Entry](p, "capsule", "list") {
			if e.CID == cid {
				found = e
			}
		}
		return found.Verdict != ""
	})
	return found
}
