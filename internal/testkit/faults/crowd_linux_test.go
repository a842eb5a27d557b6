package faults

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/thymus-network/thymus/internal/base/worker"
	"github.com/thymus-network/thymus/internal/operator/httpx"
	"github.com/thymus-network/thymus/internal/testkit"
)

const registers = 16

// A crowd is clients that read and write a few objects, and ask for the same refunds, each time at any process.
type crowd struct {
	*cluster
	stop     context.CancelFunc
	clients  sync.WaitGroup
	clock    atomic.Int64
	answered atomic.Int64

	mu      sync.Mutex
	history []porcupine.Operation
	// refunds counts, by order, those that were let through.
	refunds map[int]int
	// watched has what a watcher has been sent at each process.
	watched map[*peer][]version
}

// A version is an object as a node gives it. Each body is written once.
type version struct {
	ID, Body, Commit string
	Previous         string `json:"prev_commit"`
	Seq              int64  `json:"commit_seq"`
}

// An access is a read, or a write of a body. The write may demand that the object is at some commit.
type access struct{ id, body, ifMatch string }

// What came of an access is a version, or one of these.
type (
	refused struct{}
	unknown struct{}
)

var registerModel = porcupine.Model{
	Partition: func(history []porcupine.Operation) [][]porcupine.Operation {
		byID := map[string][]porcupine.Operation{}
		for _, op := range history {
			byID[op.Input.(access).id] = append(byID[op.Input.(access).id], op)
		}
		return slices.Collect(maps.Values(byID))
	},
	Init: func() any { return "" },
	Step: func(commit, input, output any) (bool, any) {
		in := input.(access)
		out, done := output.(version)
		switch {
		case in.body == "":
			return out.Commit == commit, commit
		case !done:
			return in.ifMatch != "" && in.ifMatch != commit, commit
		}
		return out.Previous == commit && (in.ifMatch == "" || in.ifMatch == commit), out.Commit
	},
}

func startCrowd(c *cluster, clients int) *crowd {
	ctx, stop := context.WithCancel(c.t.Context())
	w := &crowd{cluster: c, stop: stop, refunds: map[int]int{}, watched: map[*peer][]version{}}
	for i := range clients {
		w.clients.Go(func() { w.work(ctx, i, dice(i)) })
	}
	for _, p := range c.processes {
		go w.watch(p)
	}
	return w
}

func (w *crowd) work(ctx context.Context, client int, dice *rand.Rand) {
	seen := map[string]string{}
	anyProcess := func() *peer { return w.processes[dice.IntN(len(w.processes))] }
	for n := 0; worker.Sleep(ctx, time.Duration(dice.IntN(100))*time.Millisecond); n++ {
		in := access{id: fmt.Sprint("x", dice.IntN(registers))}
		switch dice.IntN(8) {
		case 0:
			w.refundTwice(anyProcess(), anyProcess(), client<<20|n)
			continue
		case 1, 2:
			in.ifMatch = seen[in.id]
			fallthrough
		case 3, 4:
			in.body = fmt.Sprint(client, "-", n)
		}
		if out, done := w.take(anyProcess(), client, in).(version); done {
			seen[in.id] = out.Commit
		}
	}
}

// patience is how long a client waits before it turns to other work. A late answer is recorded all the same.
const patience = 500 * time.Millisecond

// atMost lets a client go on beside a request that hangs, or else one process that is paused would soon have them all.
func atMost[T any](w *crowd, do func() T) (result T) {
	done := make(chan T, 1)
	w.clients.Go(func() { done <- do() })
	select {
	case result = <-done:
	case <-time.After(patience):
	}
	return result
}

func (w *crowd) take(p *peer, client int, in access) any {
	return atMost(w, func() any {
		op := porcupine.Operation{ClientId: client, Input: in, Call: w.clock.Add(1)}
		op.Output = send(p, in)
		op.Return = w.clock.Add(1)
		if op.Output != (unknown{}) {
			w.answered.Add(1)
		}
		w.mu.Lock()
		defer w.mu.Unlock()
		w.history = append(w.history, op)
		return op.Output
	})
}

func send(p *peer, in access) any {
	path, body := "/v1/default/objects/"+in.id, ""
	var headers []string
	if in.body != "" {
		path, body = "/v1/default/objects", fmt.Sprintf(`{"type": "t", "id": %q, "body": %q}`, in.id, in.body)
	}
	if in.ifMatch != "" {
		headers = []string{"If-Match", `"` + in.ifMatch + `"`}
	}
	out, err := ask[version](p, path, body, headers...)
	refusal, _ := errors.AsType[*httpx.Error](err)
	switch {
	case err == nil, refusal != nil && refusal.Status == http.StatusNotFound:
		return out
	case refusal != nil && refusal.Status == http.StatusPreconditionFailed:
		return refused{}
	case refusal != nil && refusal.Status != http.StatusServiceUnavailable:
		p.t.Errorf("an answer that is neither a result nor a plea to try again: %v", err)
	}
	return unknown{}
}

// refundTwice asks two processes for one refund at the same moment.
func (w *crowd) refundTwice(a, b *peer, order int) {
	atMost(w, func() bool {
		var both sync.WaitGroup
		for try, p := range []*peer{a, b} {
			both.Go(func() {
				const call = `{"run": "r%d", "call_id": "%d-%d", "op": "call", "tool": "refund", "args": {"id": %[2]d}}`
				if r, err := p.gate(call, order%500, order, try); err == nil && r.Decision == "allow" {
					w.mu.Lock()
					defer w.mu.Unlock()
					w.refunds[order]++
				}
			})
		}
		both.Wait()
		return true
	})
}

// watch connects again only when its own process has been killed.
func (w *crowd) watch(p *peer) {
	for after := int64(0); w.t.Context().Err() == nil; {
		l := p.life.Load()
		stream, err := p.open(fmt.Sprint("/v1/default/watch?from_commit=", after), "")
		if err != nil {
			worker.Sleep(w.t.Context(), 50*time.Millisecond)
			continue
		}
		for lines := bufio.NewScanner(stream.Body); lines.Scan(); {
			var e struct{ Obj version }
			if data, ok := strings.CutPrefix(lines.Text(), "data: "); ok && json.Unmarshal([]byte(data), &e) == nil {
				after = e.Obj.Seq
				w.mu.Lock()
				w.watched[p] = append(w.watched[p], e.Obj)
				w.mu.Unlock()
			}
		}
		stream.Body.Close()
		select {
		case <-l.ctx.Done():
		case <-w.t.Context().Done():
		case <-time.After(10 * time.Second):
			w.t.Errorf("the watch at %s has ended, though the process has not", p.name)
		}
	}
}

func (w *crowd) awaitWork() {
	before := w.answered.Load()
	testkit.Eventually(w.t, "the clients to be answered", func() bool { return w.answered.Load() > before+200 })
}

func (w *crowd) stopAndJudge() {
	t := w.t
	w.stop()
	w.clients.Wait()
	last := testkit.Must(ask[version](w.processes[0], "/v1/default/objects", `{"type": "t", "id": "last", "body": "last"}`))
	testkit.Eventually(t, "each watcher to have it all", func() bool {
		w.mu.Lock()
		defer w.mu.Unlock()
		return !slices.ContainsFunc(w.processes, func(p *peer) bool { return !slices.Contains(w.watched[p], last) })
	})
	stored := w.watched[w.processes[0]]
	for _, p := range w.processes {
		testkit.Equal(t, p.name+" has sent its watcher the same writes, each once", slices.Equal(w.watched[p], stored), true)
	}
	history, inDoubt := w.resolve(stored)
	testkit.Equal(t, "linearizable", porcupine.CheckOperationsTimeout(registerModel, history, 5*time.Minute), porcupine.Ok)
	for order, passed := range w.refunds {
		testkit.Equal(t, fmt.Sprint("refunds of order ", order), passed, 1)
	}
	t.Logf("%d reads and writes, %d of them left in doubt; %d versions stored; %d orders refunded",
		len(w.history), inDoubt, len(stored), len(w.refunds))

	// The model must be able to say no: here a read at the very end gets the first version.
	stale := porcupine.Operation{Input: access{id: stored[0].ID}, Output: stored[0], Call: w.clock.Add(1), Return: w.clock.Add(1)}
	// To say no it must try every order, so it gets only that object's stored writes.
	history = slices.DeleteFunc(history, func(op porcupine.Operation) bool {
		in := op.Input.(access)
		return in.id != stored[0].ID || in.body == "" || op.Output == refused{}
	})
	testkit.Equal(t, "a doctored history", porcupine.CheckOperations(registerModel, append(history, stale)), false)
}

// resolve holds the writes to what is stored. One that got no answer may have taken effect at any later time, or never.
func (w *crowd) resolve(stored []version) (history []porcupine.Operation, inDoubt int) {
	byBody := map[string]version{}
	for _, v := range stored {
		if _, twice := byBody[v.Body]; twice {
			w.t.Errorf("the write %s is stored twice", v.Body)
		}
		byBody[v.Body] = v
	}
	for _, op := range w.history {
		body := op.Input.(access).body
		kept, isKept := byBody[body]
		switch out := op.Output.(type) {
		case unknown:
			inDoubt++
			if !isKept {
				continue
			}
			op.Output, op.Return = kept, math.MaxInt64
		case refused:
			testkit.Equal(w.t, "the refused write "+body+" is stored", isKept, false)
		case version:
			if body != "" && kept != out {
				w.t.Errorf("the acknowledged write %+v is stored as %+v", out, kept)
			}
		}
		history = append(history, op)
	}
	return history, inDoubt
}
