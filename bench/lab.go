package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// A lab is where trials run: its settings, its files and the programs it has started.
type lab struct {
	dir    string
	rounds int
	period time.Duration
	shrink int

	built map[string]string
	undo  []func()
}

func (l *lab) open() (closeLab func()) {
	l.built = map[string]string{}
	if l.dir != "" {
		check(os.MkdirAll(l.dir, 0o700))
		return l.tidy
	}
	l.dir = must(os.MkdirTemp("", "thymus-bench-"))
	return func() {
		l.tidy()
		check(os.RemoveAll(l.dir))
	}
}

// cleanup has something undone when the trial ends.
func (l *lab) cleanup(undo func()) { l.undo = append(l.undo, undo) }

func (l *lab) tidy() {
	for _, undo := range slices.Backward(l.undo) {
		undo()
	}
	l.undo = nil
}

// scratch returns a directory that lasts for the trial.
func (l *lab) scratch() string {
	dir := must(os.MkdirTemp(l.dir, "scratch-"))
	l.cleanup(func() { check(os.RemoveAll(dir)) })
	return dir
}

// fixture returns a directory that fill has filled, now or in an earlier trial.
func (l *lab) fixture(name string, fill func(dir string)) string {
	dir := filepath.Join(l.dir, name)
	if _, err := os.Stat(dir); err != nil {
		fmt.Fprintln(os.Stderr, "making", name)
		part := l.scratch()
		fill(part)
		check(os.Rename(part, dir))
	}
	return dir
}

func (l *lab) program(name, module, pkg string) string {
	if l.built[name] == "" {
		l.built[name] = must(filepath.Abs(filepath.Join(l.dir, name)))
		output(exec.Command("go", "build", "-C", module, "-o", l.built[name], pkg))
	}
	return l.built[name]
}

func (l *lab) thymus(dir string, args ...string) *exec.Cmd {
	return exec.Command(l.program("thymus", "..", "./cmd/thymus"), append(args, "--json", "--data", dir)...)
}

func output(cmd *exec.Cmd) []byte {
	var complaints bytes.Buffer
	cmd.Stderr = &complaints
	out, err := cmd.Output()
	if err != nil {
		panic(fmt.Sprintf("%s: %v\n%s%s", cmd, err, out, &complaints))
	}
	return out
}

// A server is a running program that has printed where it listens.
type server struct {
	API  string `json:"api"`
	GRPC string `json:"grpc"`
	pid  int
	stop func()
}

func (l *lab) start(cmd *exec.Cmd) (stop func()) {
	check(cmd.Start())
	stop = func() {
		if cmd.ProcessState == nil {
			_ = cmd.Process.Kill() // asked nicely, a node would first take a snapshot of a large ledger
			_ = cmd.Wait()
		}
	}
	l.cleanup(stop)
	return stop
}

func (l *lab) serve(cmd *exec.Cmd) (s server) {
	lines := bufio.NewReader(must(cmd.StdoutPipe()))
	s.stop = l.start(cmd)
	s.pid = cmd.Process.Pid
	check(json.Unmarshal(must(lines.ReadBytes('\n')), &s))
	return s
}

func (l *lab) node(dir string) server {
	return l.serve(l.thymus(dir, "node", "--listen", "127.0.0.1:0"))
}

// A role is what this program does when it starts itself as a second process.
const roleVariable = "THYMUS_BENCH_ROLE"

var roles = map[string]func(args []string){"echo": serveEcho, "verify": verifyAlone, "retest": retestAlone}

func self(role string, args ...string) *exec.Cmd {
	cmd := exec.Command(must(os.Executable()), args...)
	cmd.Env = append(os.Environ(), roleVariable+"="+role)
	return cmd
}

// memory reads a size that Linux keeps of a process: VmRSS now, or VmHWM at its peak.
func memory(pid int, field string) (bytes int64) {
	status := must(os.ReadFile(fmt.Sprintf("/proc/%d/status", pid)))
	return must(strconv.ParseInt(string(regexp.MustCompile(field + `:\s*(\d+) kB`).FindSubmatch(status)[1]), 10, 64)) << 10
}

// A load is clients that each send a request as soon as their last is answered.
type load struct {
	clients int
	request func(n int64) error
	most    int64 // requests; 0 is no limit
	sent    atomic.Int64

	// p95 is of the latest round, in seconds.
	p95 float64
}

// rate runs one round, and returns the requests answered in a second.
func (ld *load) rate(period time.Duration) float64 {
	var running sync.WaitGroup
	waits, errs, start := make([][]float64, ld.clients), make([]error, ld.clients), time.Now()
	for c := range ld.clients {
		running.Go(func() {
			for asked := time.Now(); asked.Sub(start) < period && errs[c] == nil; asked = time.Now() {
				n := ld.sent.Add(1)
				if ld.most > 0 && n > ld.most {
					return
				}
				errs[c] = ld.request(n)
				waits[c] = append(waits[c], time.Since(asked).Seconds())
			}
		})
	}
	running.Wait()
	check(errors.Join(errs...))
	all, took := slices.Concat(waits...), time.Since(start)
	ld.p95 = quantile(all, 0.95)
	return float64(len(all)) / took.Seconds()
}

// rates runs loads in turns, after a round to warm each up.
func (l *lab) rates(loads ...*load) []float64 {
	var sides []func() float64
	for _, ld := range loads {
		ld.rate(l.period / 3)
		sides = append(sides, func() float64 { return ld.rate(l.period) })
	}
	return inTurns(l.rounds, sides...)
}

var web = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 128, DisableCompression: true}}

// send makes a request, and reads the answer, which must have the status.
func send(method, url, body string, status int) error {
	request, err := http.NewRequest(method, url, strings.NewReader(body))
	if err != nil {
		return err
	}
	answer, err := web.Do(request)
	if err != nil {
		return err
	}
	defer answer.Body.Close()
	if answer.StatusCode != status {
		text, _ := io.ReadAll(answer.Body)
		return fmt.Errorf("%s %s: %s: %s", method, url, answer.Status, text)
	}
	_, err = io.Copy(io.Discard, answer.Body)
	return err
}
