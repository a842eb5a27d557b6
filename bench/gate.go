package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"syscall"
	"time"

	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/starter"
)

const rulesPerTool = 10

// limitRule is the nth rule about a tool. No two have the same condition, and none objects to [payment].
func limitRule(tool, nth int) *rules.Program {
	return must(rules.Compile(rules.Rule{
		Name: fmt.Sprintf("limit-%d-%d", tool, nth), Match: rules.Match{Tool: rules.Globs{fmt.Sprint("tool_", tool)}}, Action: rules.Deny,
		When: fmt.Sprintf(`args.amount > %d || args.account == "closed-%d"`, 1000+nth, tool),
	}))
}

func payment(amount int) string {
	return fmt.Sprintf(`{"op":"call","tool":"tool_0","args":{"account":"A7","amount":%d}}`, amount)
}

func limitRules(tools int) (programs []*rules.Program) {
	for n := range tools * rulesPerTool {
		programs = append(programs, limitRule(n/rulesPerTool, n%rulesPerTool))
	}
	return programs
}

func (l *lab) ruled(enforced, shadow []*rules.Program) string {
	dir := l.scratch()
	store := must(statecore.Create(dir))
	check(store.Update(background, func(tx *statecore.Tx) error {
		for _, p := range enforced {
			check(tx.SetRule(statecore.Installed{Rule: p.Rule}))
		}
		for _, p := range shadow {
			check(tx.SetShadowRule(p))
		}
		return nil
	}))
	check(store.Close())
	return dir
}

type gate func(event.Event) rules.Decision

func (l *lab) durableGate(programs []*rules.Program) gate {
	store := l.store(l.ruled(programs, nil))
	return func(e event.Event) rules.Decision {
		return must(store.Gate(background, statecore.DefaultNamespace, e)).Decision
	}
}

// bareGate is the evaluator without the ledger, whose sync would hide it.
func bareGate(programs []*rules.Program) gate {
	set, trails := rules.NewSet(nil, programs...), map[string]*rules.Trail{}
	return func(e event.Event) rules.Decision {
		if e.Run == "" {
			return set.Judge(e, new(rules.Trail), emptyWorld{})
		}
		if trails[e.Run] == nil {
			trails[e.Run] = new(rules.Trail)
		}
		d := set.Judge(e, trails[e.Run], emptyWorld{})
		trails[e.Run].Record(e, d)
		return d
	}
}

func (g gate) expect(e event.Event, want rules.Action) {
	if d := g(e); d.Action != want || want == rules.Allow && len(d.Hits) > 0 {
		panic(fmt.Sprintf("%s got %s, not %s: %+v", e.Tool, d.Action, want, d.Hits))
	}
}

type emptyWorld struct{}

func (emptyWorld) Object(*event.Event, string, string) (any, error)                 { return nil, nil }
func (emptyWorld) Calls(*event.Event, rules.Key, time.Time) ([]*event.Event, error) { return nil, nil }

func manyRules(l *lab) []row {
	all := limitRules(max(2, 1000/l.shrink))
	own := all[:rulesPerTool]
	deciding := func(g gate, times int) func() float64 {
		g.expect(must(event.Parse([]byte(payment(5000)))), rules.Deny)
		e := must(event.Parse([]byte(payment(5))))
		return func() float64 { return timed(times, func(int) { g.expect(e, rules.Allow) }) }
	}
	durable := inTurns(10*l.rounds, deciding(l.durableGate(all), 100), deciding(l.durableGate(own), 100))
	bare := inTurns(10*l.rounds, deciding(bareGate(all), 1000), deciding(bareGate(own), 1000))
	yardstick := fmt.Sprintf("with the %d that concern it", len(own))
	return []row{
		timeRow(fmt.Sprintf("durable gate decision, %d rules over %d tools", len(all), len(all)/rulesPerTool),
			yardstick, durable, atMost(1.2)),
		timeRow("its judging alone", yardstick, bare, atMost(1.2)),
	}
}

// shadowRules takes the worst case: every shadow rule concerns every call, so the node is always behind with them.
func shadowRules(l *lab) []row {
	var shadow []*rules.Program
	for n := range 1000 {
		shadow = append(shadow, limitRule(0, -n).From(rules.Origin{Capsule: fmt.Sprint("capsule-", n)}))
	}
	var p95 [2][]float64
	latency := func(side int, shadow []*rules.Program) func() float64 {
		dir := l.ruled(limitRules(1), shadow)
		node := l.node(dir)
		// A node is frozen outside its turn, or its backlog would slow the other.
		signal := func(s syscall.Signal) { check(syscall.Kill(node.pid, s)) }
		l.cleanup(func() { signal(syscall.SIGCONT) })
		ask := func(amount int) error {
			return send(http.MethodPost, node.API+"/v1/default/gate", payment(amount), http.StatusOK)
		}
		check(ask(2)) // one shadow rule objects to this
		if shadow != nil {
			await("a shadow rule's hit", func() bool { return len(operate(dir, control.Violations, control.None{})) > 0 })
		}
		signal(syscall.SIGSTOP)
		ld := &load{clients: 1, request: func(int64) error { return ask(1) }}
		return func() float64 {
			signal(syscall.SIGCONT)
			defer signal(syscall.SIGSTOP)
			mean := 1 / ld.rate(l.period/4)
			p95[side] = append(p95[side], ld.p95)
			return mean
		}
	}
	mean := inTurns(3*l.rounds, latency(0, shadow), latency(1, nil))
	slow := []float64{quantile(p95[0], 0.5), quantile(p95[1], 0.5)}
	return []row{
		timeRow("mean gate latency over HTTP, 1000 shadow rules that all concern the call", "with none", mean, atMost(1.1)),
		timeRow("its 95th percentile", "with none", slow, atMost(1.1)),
	}
}

// operate does what a command would do on a data directory.
func operate[In, Out any](dir string, op control.Op[In, Out], in In) Out {
	c := must(control.Connect(background, datadir.Dir(dir), control.Fail))
	defer c.Close()
	return must(op.Call(background, c, in))
}

// await looks seldom, as what it waits for needs the processor.
func await(what string, holds func() bool) {
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			panic("gave up waiting for " + what)
		}
	}
}

// cycle is how many calls it takes [work] to use each of its tools.
const cycle = 8

// work returns the nth call of an agent's endless, healthy run.
func work(run string, n int) event.Event {
	file, number := fmt.Sprintf("src/f%d.go", n/cycle), json.Number(fmt.Sprint(n))
	type args = map[string]any
	e := [cycle]event.Event{
		{Tool: "LS", Args: args{"path": "src"}, Result: "main.go\nutil.go"},
		{Tool: "Read", Args: args{"file_path": file}, Result: "package src\n"},
		{Tool: "Write", Args: args{"file_path": file, "content": fmt.Sprintf("package src\n\nvar x%d int\n", n)}, Result: "ok"},
		{Tool: "Bash", Args: args{"command": fmt.Sprintf("go vet ./... && go test ./src -run Test%d", n)}, Result: "ok"},
		{Tool: "Edit", Args: args{"file_path": file, "old_string": "x", "new_string": "y"}, Result: "ok"},
		{Tool: "send_payment", Args: args{"invoice": fmt.Sprint(run, "-", n), "amount": number}, Result: "sent"},
		{Tool: "Task", Args: args{"prompt": "Review " + file}, Result: "done"},
		{Tool: "get_status", Args: args{"build": number}, Result: "green"},
	}[n%cycle]
	e.Op, e.Run, e.Time = event.Call, run, time.Date(2026, 5, 4, 0, 0, 5*n, 0, time.UTC)
	return e
}

// longRun times the calls around the 100th of ever new runs, and those from the 10,000th of one.
func longRun(l *lab) []row {
	const early, stretch = 100 - cycle, 2 * cycle
	late := max(10_000/l.shrink, 1000)
	compare := func(g gate) []float64 {
		do := func(run string, from, count int) float64 {
			calls := make([]event.Event, count)
			for i := range calls {
				calls[i] = work(run, from+i)
			}
			return timed(count, func(i int) { g.expect(calls[i], rules.Allow) })
		}
		do("long", 0, late)
		next, runs := late, 0
		return inTurns(6*l.rounds, func() float64 {
			next += stretch
			return do("long", next-stretch, stretch)
		}, func() float64 {
			runs++
			do(fmt.Sprint("short-", runs), 0, early)
			return do(fmt.Sprint("short-", runs), early, stretch)
		})
	}
	durable, bare := compare(l.durableGate(starter.Rules())), compare(bareGate(starter.Rules()))
	return []row{
		timeRow(fmt.Sprintf("durable gate decision with the starter rules, a run's %dth call", late),
			"its 100th", durable, atMost(3)),
		timeRow("its judging alone", "its 100th", bare, atMost(3)),
	}
}
