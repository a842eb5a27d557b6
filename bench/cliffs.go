package main

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"connectrpc.com/connect"

	pb "github.com/thymus-network/thymus/proto/agentstate/v1"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/starter"
)

// These trials put a node with the default packs under loads that must not change its speed or its size.

// source returns so many bytes of a program's text.
func source(bytes int) string {
	var text strings.Builder
	for n := 0; text.Len() < bytes; n++ {
		fmt.Fprintf(&text, "func step%d(total int) int { return total + %d }\n", n, n)
	}
	return text.String()[:bytes]
}

// A session is an agent's run, with the number of calls that it has made.
type session struct {
	run   string
	calls int
}

func (s *session) next() event.Event {
	call := work(s.run, s.calls)
	call.CallID, call.Result = fmt.Sprint("call-", s.calls), nil
	if call.Tool == "Write" {
		// Over the file that was just read, it would drop most of the text.
		call.Args.(map[string]any)["file_path"] = fmt.Sprintf("src/new%d.go", s.calls)
	}
	s.calls++
	return call
}

// step makes the next call as a hook does: it asks the gate, and then reports the result.
func (s *session) step(node server, result string) error {
	asked, err := web.Post(node.API+"/v1/default/gate", "application/json", strings.NewReader(encoded(s.next())))
	if err != nil {
		return err
	}
	defer asked.Body.Close()
	var answer struct{ ID, Decision, Message, Error string }
	if err := json.NewDecoder(asked.Body).Decode(&answer); err != nil || answer.Decision != "allow" {
		return fmt.Errorf("call %d of %s got %+v, %w", s.calls, s.run, answer, err)
	}
	return send(http.MethodPost, node.API+"/v1/default/gate/"+answer.ID+"/result", result, http.StatusOK)
}

func encoded(v any) string { return string(must(json.Marshal(v))) }

func resultOf(bytes int) string { return encoded(map[string]any{"result": source(bytes)}) }

// A long session has 15 MB of results.
const longCalls, resultBytes = 5000, 3000

// sessions returns some that have each made a number of calls.
func sessions(name string, count, calls int) (all []*session) {
	for n := range count {
		all = append(all, &session{fmt.Sprint(name, "-", n), calls})
	}
	return all
}

// writePast puts their calls straight into a ledger, since the gate would take hours over them.
func writePast(dir string, all []*session) {
	db, result := must(ledger.Open(filepath.Join(dir, "ledger.db"), func() {})), source(resultBytes)
	for _, now := range all {
		s := &session{run: now.run}
		check(db.Update(background, func(w ledger.Writer) error {
			for range now.calls {
				call := s.next()
				entry := must(w.Append(statecore.DefaultNamespace, ledger.KindEvent, &ledger.Event{Sent: call, Decision: rules.Allow}))
				answer := event.Event{Op: event.Result, Run: s.run, CallID: call.CallID, Time: call.Time, Result: result}
				stored := &ledger.Event{Sent: answer, Decision: rules.Allow, Answers: entry.Seq}
				must(w.Append(statecore.DefaultNamespace, ledger.KindEvent, stored))
			}
			return nil
		}))
	}
	check(db.Close())
}

// inRotation times calls that go to each session in turn, which is the worst order for a cache.
func inRotation(node server, all []*session, result string) func() float64 {
	for i, s := range all {
		// Not all are to use the same tool at once.
		s.calls += i % cycle
		// The first call reads the run, and the first of each tool has what its rules look up indexed.
		for range cycle {
			check(s.step(node, result))
		}
	}
	turn := 0
	return func() float64 {
		return timed(8*cycle, func(int) {
			turn++
			check(all[turn%len(all)].step(node, result))
		})
	}
}

func inSessions(count, calls int) string {
	each := megabytes(int64(calls * resultBytes))
	return fmt.Sprintf("a call and its result over HTTP, in %d sessions of %d calls and %s each", count, calls, each)
}

func longSessions(l *lab) []row {
	const count = 32
	dir, calls := l.ruled(starter.Rules(), nil), longCalls/l.shrink
	long, short := sessions("long", count, calls), sessions("short", count, 100)
	writePast(dir, slices.Concat(long, short))
	node, result := l.node(dir), resultOf(resultBytes)
	inShort := inRotation(node, short, result)
	first := timed(1, func(int) { check(long[0].step(node, result)) })
	took := inTurns(l.rounds, inRotation(node, long, result), inShort)
	return []row{
		timeRow(inSessions(count, calls), "of 100 calls", took, atMost(1.5)),
		{work: "the first in such a session after a restart", ours: span(first)},
	}
}

func manySessions(l *lab) []row {
	dir, calls := l.scratch(), longCalls/l.shrink
	many := sessions("session", max(1000/l.shrink, 8), calls)
	past := l.fixture(fmt.Sprint("sessions-", len(many)), func(dir string) {
		check(os.CopyFS(dir, os.DirFS(l.ruled(starter.Rules(), nil))))
		writePast(dir, many)
	})
	check(os.CopyFS(dir, os.DirFS(past)))
	node, result := l.node(dir), resultOf(resultBytes)
	inMany := inRotation(node, many, result)
	// The few would push the many out of memory, so they come afterwards.
	took := append(inTurns(6*l.rounds, inMany), inTurns(l.rounds, inRotation(node, many[:4], result))...)
	return []row{
		timeRow(inSessions(len(many), calls), "in 4", took, atMost(2)),
		memoryRow("the node's peak memory with them", memory(node.pid, "VmHWM"), 256),
	}
}

// beside measures something while another client does one thing again and again.
func beside(other func() error, measure func() float64) float64 {
	var done atomic.Bool
	ended := make(chan error, 1)
	go func() {
		var err error
		for err == nil && !done.Load() {
			err = other()
		}
		ended <- err
	}()
	figure := measure()
	done.Store(true)
	check(<-ended)
	return figure
}

func passwords(bytes, seed int) string {
	var text strings.Builder
	for n := 0; text.Len() < bytes; n++ {
		fmt.Fprintf(&text, "DB%d_PASSWORD=Zq%.9x\n", n, sha256.Sum256(fmt.Append(nil, seed, "-", n)))
	}
	return text.String()
}

func largeEvents(l *lab) []row {
	node, result := l.node(l.ruled(starter.Rules(), nil)), resultOf(100)
	other := &session{run: "other"}
	// Each call is timed from when it was due, or a long stall would count as one slow call among hundreds.
	p99 := func() float64 {
		const pace = 10 * time.Millisecond
		var took []float64
		start := time.Now()
		for due := start; due.Sub(start) < l.period; due = due.Add(pace) {
			time.Sleep(time.Until(due))
			check(other.step(node, result))
			took = append(took, time.Since(due).Seconds())
		}
		return quantile(took, 0.99)
	}
	sent := 0
	sending := func(large func() event.Event) func() float64 {
		again := func() error {
			sent++
			e := large()
			e.Run, e.CallID = fmt.Sprint("large-", sent/4), fmt.Sprint(sent)
			return send(http.MethodPost, node.API+"/v1/default/gate", encoded(e), http.StatusOK)
		}
		return func() float64 { return beside(again, p99) }
	}
	type object = map[string]any
	script := source(1 << 20)
	took := inTurns(l.rounds, p99, sending(func() event.Event {
		return event.Event{Op: event.Call, Tool: "Write", Args: object{"file_path": "prod.env", "content": passwords(200_000, sent)}}
	}), sending(func() event.Event {
		return event.Event{Op: event.Put, Type: "note", ID: "large", Body: object{"text": passwords(200_000, sent)}}
	}), sending(func() event.Event {
		command := fmt.Sprintf("cat > f%d.go <<'EOF'\n%s\nEOF", sent, script)
		return event.Event{Op: event.Call, Tool: "Bash", Args: object{"command": command}}
	}))
	var rows []row
	for i, what := range []string{"calls that write 200 KB of passwords", "puts of the same", "commands with a heredoc of 1 MB"} {
		rows = append(rows, timeRow("another client's 99th percentile, beside "+what, "alone", []float64{took[1+i], took[0]}, atMost(2)))
	}
	return rows
}

func idleWatchers(l *lab) []row {
	const watchers = 200
	node := l.node(l.ruled(starter.Rules(), nil))
	ld := &load{clients: 4, request: func(n int64) error {
		return send(http.MethodPost, node.API+"/v1/default/objects", task(n), http.StatusOK)
	}}
	// Each round has new ones, as a watcher costs nothing once its socket is full.
	watched := func() float64 {
		for range watchers {
			conn := must(net.Dial("tcp", strings.TrimPrefix(node.API, "http://")))
			defer conn.Close()
			must(fmt.Fprint(conn, "GET /v1/default/watch HTTP/1.1\r\nHost: localhost\r\n\r\n"))
			must(conn.Read(make([]byte, 1)))
		}
		return ld.rate(l.period)
	}
	rates := inTurns(l.rounds, watched, func() float64 { return ld.rate(l.period) })
	work := fmt.Sprintf("writes, 4 clients, beside %d watchers that do not read", watchers)
	return []row{rateRow(work, "with none", rates[0], rates[1], atLeast(0.8))}
}

func crowd(l *lab) []row {
	clients := max(500/l.shrink, 8)
	peak := func(node server, request func(client, n int) error) int64 {
		defer node.stop()
		var running sync.WaitGroup
		errs := make([]error, clients)
		for c := range clients {
			running.Go(func() {
				for n := 0; errs[c] == nil && n < l.rounds; n++ {
					errs[c] = request(c, n)
				}
			})
		}
		running.Wait()
		check(errors.Join(errs...))
		return memory(node.pid, "VmHWM")
	}
	node, result := l.node(l.ruled(starter.Rules(), nil)), resultOf(200_000)
	overHTTP := peak(node, func(client, n int) error { return (&session{fmt.Sprint("client-", client), n}).step(node, result) })

	node = l.serve(l.thymus(l.ruled(starter.Rules(), nil), "node", "--listen", "127.0.0.1:0", "--grpc", "127.0.0.1:0"))
	transport := &http.Transport{Protocols: new(http.Protocols)}
	transport.Protocols.SetUnencryptedHTTP2(true)
	objects := pb.NewAgentStateClient(&http.Client{Transport: transport}, "http://"+node.GRPC, connect.WithGRPC())
	overGRPC := peak(node, func(int, int) error {
		_, err := objects.Put(background, &pb.PutRequest{Ns: "default", Type: "note", BodyJson: result})
		return err
	})
	return []row{
		memoryRow(fmt.Sprintf("the node's peak memory, %d clients with results of 200 KB", clients), overHTTP, 256),
		memoryRow("the same with puts of 200 KB over gRPC", overGRPC, 256),
	}
}
