package main

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	etcd "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"

	"github.com/thymus-network/thymus/internal/base/term"
)

// task is what both stores are sent: a new object of about 200 bytes, with one tag.
func task(n int64) string {
	return fmt.Sprintf(`{"type":"task","id":%q,"tags":{"team":"t%d"},"body":{"status":"open","attempts":%d,"owner":"agent-%d","note":%q}}`,
		taskID(n), n%16, n%3, n%64, strings.Repeat("text ", 16))
}

func taskID(n int64) string { return fmt.Sprintf("task-%09d", n) }

// taskRules are evaluated for every write. One of them looks up the object's last version.
const taskRules = `
- {name: few-attempts, match: {op: put, type: task}, when: 'body.attempts > 10', action: deny, message: Give up.}
- {name: stay-done, match: {op: put, type: task}, when: 'prev != null && prev.status == "done" && body.status != "done"',
  action: deny, message: It is done.}
`

// guardedNode starts a node as it comes, with taskRules and perhaps the starter rules.
func (l *lab) guardedNode(starter bool) server {
	dir := l.scratch()
	file := filepath.Join(dir, "rules.yaml")
	check(os.WriteFile(file, []byte(taskRules), 0o600))
	if starter {
		output(l.thymus(dir, "rule", "add", "--starter"))
	}
	output(l.thymus(dir, "rule", "add", file))
	node := l.node(dir)
	check(send(http.MethodPost, node.API+"/v1/default/objects", `{"type":"task","body":{"attempts":11}}`, http.StatusConflict))
	return node
}

func (s server) put(object string) error {
	return send(http.MethodPost, s.API+"/v1/default/objects", object, http.StatusOK)
}

func freeURL() string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	return "http://" + listener.Addr().String()
}

// etcd starts one member with its default settings.
func (l *lab) etcd() *etcd.Client {
	clients, peers := freeURL(), freeURL()
	l.start(exec.Command(l.program("etcd", ".", "go.etcd.io/etcd/server/v3"), "--data-dir", l.scratch(), "--log-level", "error",
		"--listen-client-urls", clients, "--advertise-client-urls", clients,
		"--listen-peer-urls", peers, "--initial-advertise-peer-urls", peers, "--initial-cluster", "default="+peers))
	client := must(etcd.New(etcd.Config{Endpoints: []string{clients}, Logger: zap.NewNop()}))
	l.cleanup(func() { check(client.Close()) })
	return client
}

type writeLoad struct {
	name    string
	clients int
	starter bool
	object  func(n int64) int64
	// gateway sends etcd's writes by the same HTTP client as ours, and not by its own over gRPC.
	gateway bool
	target
}

func inOrder(n int64) int64       { return n }
func inNoOrder(n int64) int64     { return n * 614_889_783 % 1e9 }
func againAndAgain(n int64) int64 { return n * 7919 % 10_000 }

func writes(l *lab) []row {
	return l.compareWrites(
		writeLoad{clients: 64, object: inOrder, target: atLeast(1.2)},
		writeLoad{clients: 1, object: inOrder, target: atLeast(1)},
		writeLoad{name: ", both over HTTP and JSON", clients: 64, object: inOrder, gateway: true, target: atLeast(1.8)},
		writeLoad{name: ", both over HTTP and JSON", clients: 1, object: inOrder, gateway: true})
}

func otherWrites(l *lab) []row {
	return l.compareWrites(
		writeLoad{name: ", with the starter rules too", clients: 64, starter: true, object: inOrder},
		writeLoad{name: ", new ids in no order", clients: 64, object: inNoOrder, target: atLeast(1)},
		writeLoad{name: ", over 10,000 objects again and again", clients: 64, object: againAndAgain, target: atLeast(1)})
}

func (l *lab) compareWrites(loads ...writeLoad) (rows []row) {
	for _, w := range loads {
		node, member := l.guardedNode(w.starter), l.etcd()
		gateway := member.Endpoints()[0] + "/v3/kv/put"
		rates := l.rates(
			&load{clients: w.clients, request: func(n int64) error { return node.put(task(w.object(n))) }},
			&load{clients: w.clients, request: func(n int64) error {
				key, value := taskID(w.object(n)), task(w.object(n))
				if w.gateway {
					text := base64.StdEncoding.EncodeToString
					return send(http.MethodPost, gateway,
						fmt.Sprintf(`{"key":%q,"value":%q}`, text([]byte(key)), text([]byte(value))), http.StatusOK)
				}
				_, err := member.Put(background, key, value)
				return err
			}})
		rows = append(rows, rateRow("writes, "+term.Count(w.clients, "client")+w.name, "etcd", rates[0], rates[1], w.target))
		l.tidy()
	}
	return rows
}

// serveEcho answers every request with the last part of its path, as JSON.
func serveEcho([]string) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	fmt.Printf("{\"api\":\"http://%s\"}\n", listener.Addr())
	check(http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(map[string]string{"id": filepath.Base(r.URL.Path)}) // the client sees a failure
	})))
}

func gets(l *lab) []row {
	getting := func(s server, among int) *load {
		return &load{clients: 64, request: func(n int64) error {
			return send(http.MethodGet, s.API+"/v1/default/objects/"+taskID(n*7919%int64(among)), "", http.StatusOK)
		}}
	}
	few, many := l.sizes()
	rates := l.rates(getting(l.node(l.tasks(few)), few), getting(l.node(l.tasks(many)), many), getting(l.serve(self("echo")), few))
	return []row{
		rateRow(fmt.Sprintf("get by id, among %d", few), "echo", rates[0], rates[2], atLeast(0.6)),
		rateRow(fmt.Sprintf("get by id, each of %d in turn", many), "echo", rates[1], rates[2], atLeast(0.6)),
	}
}

// agentStateLoad has the shape of AgentState's own load test: 10 workers create 500
// objects, and then 20 workers make 500 queries that each return all of them.
func agentStateLoad(l *lab) []row {
	var written, writeP95, queried, queryP95 []float64
	for range l.rounds {
		node := l.guardedNode(true)
		puts := &load{clients: 10, most: 500, request: func(n int64) error {
			return node.put(fmt.Sprintf(`{"type":"agent","tags":{"worker":"%d","test":"load"},`+
				`"body":{"name":"agent-%d","worker_id":%[1]d,"sequence":%[2]d,"timestamp":1798173770.5,"data":%q}}`,
				n%10, n, strings.Repeat("x", 100)))
		}}
		queries := &load{clients: 20, most: 500, request: func(int64) error {
			return send(http.MethodPost, node.API+"/v1/default/query", `{"tags":{"test":"load"}}`, http.StatusOK)
		}}
		written = append(written, puts.rate(time.Minute))
		writeP95 = append(writeP95, puts.p95)
		queried = append(queried, queries.rate(time.Minute))
		queryP95 = append(queryP95, queries.p95)
		l.tidy()
	}
	figures := func(rates, p95s []float64) string {
		return perSecond(quantile(rates, 0.5)) + ", p95 " + span(quantile(p95s, 0.5))
	}
	return []row{
		{work: "not side by side: writes, 10 clients", ours: figures(written, writeP95), yardstick: "AgentState 1400/s"},
		{work: "not side by side: queries for 500 objects, 20 clients", ours: figures(queried, queryP95), yardstick: "AgentState 170/s"},
	}
}
