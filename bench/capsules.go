package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"cel.dev/cel-go/cel"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/harness"
	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/node/immune"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

const (
	runLength = 20
	// rareEvents is how many calls of the tool "escalate" a history has, whatever its size.
	rareEvents = 1000
)

// supportRun returns a healthy run in which a tenth of the events are refunds, and perhaps as many escalations.
func supportRun(nth int, escalates bool) event.Run {
	run := event.Run{Name: fmt.Sprint("support-", nth), Outcome: event.OK}
	tools := []string{"", "get_user", "get_order", "list_items", "get_policy", "get_payment", "quote", "refund", "send_email", "add_note"}
	for i := range runLength {
		e := event.Event{
			Op: event.Call, Run: run.Name, CallID: fmt.Sprint("call-", i),
			Tool:   tools[i%10],
			Args:   map[string]any{"id": fmt.Sprintf("order-%d-%d", nth, i), "amount": json.Number(strconv.Itoa(nth % 500))},
			Result: map[string]any{"status": "done", "note": "It has been taken care of."},
		}
		if e.Tool == "" {
			e = event.Event{Op: event.Message, Run: run.Name, Role: "user", Text: "This arrived broken, and I would like my money back."}
		} else if e.Tool == "add_note" && escalates {
			e.Tool = "escalate"
		}
		run.Events = append(run.Events, e)
	}
	return run
}

func importSupport(dir string, events int) {
	store, runs := must(statecore.Create(dir)), events/runLength
	every := max(1, events/10/rareEvents)
	for n := 0; n < runs; {
		var batch []event.Run
		for ; n < runs && len(batch) < 500; n++ {
			batch = append(batch, supportRun(n, n%every == 0))
		}
		must(store.Import(background, statecore.DefaultNamespace, batch...))
	}
	check(store.Close())
}

func (l *lab) history(events int) string {
	return l.fixture(fmt.Sprint("history-", events), func(dir string) { importSupport(dir, events) })
}

// onlyOnce seals a capsule against calling a tool, or any that fits a glob, twice for one id.
func onlyOnce(tool string, key *capsule.Key) []byte {
	c := testkit.Capsule()
	c.Failure.Rule.Match.Tool = rules.Globs{tool}
	c.Failure.Rule.When = fmt.Sprintf(`calls(%q).exists(c, c.args.id == args.id)`, tool)
	c.Repair[0] = c.Failure.Rule
	for _, scenario := range append(c.Regressions, c.Reproduction) {
		for i := range scenario {
			scenario[i].Tool = strings.ReplaceAll(tool, "*", "any")
		}
	}
	return must(capsule.Seal(c, key)).Bytes
}

// retesting returns what times a retest that must pass, with so many events in scope.
func retesting(store *statecore.Store, tool string, inScope int) func() float64 {
	key := must(datadir.Dir(store.Dir()).PublisherKey())
	system, envelope := immune.New(store, key, immune.Settings{RetestBudget: time.Hour}), onlyOnce(tool, key)
	return func() float64 {
		return timed(1, func(int) {
			report := must(system.Examine(background, envelope))
			if report.Verdict != capsule.Passed || report.Tolerance.Events != inScope {
				panic(fmt.Sprintf("want a pass on %d events, got %s: %s", inScope, report.Verdict, report.Reason()))
			}
		})
	}
}

// retestAlone retests a rule about every call in a process of its own, and prints its peak memory.
func retestAlone(args []string) {
	store := must(statecore.Open(args[0]))
	defer store.Close()
	retesting(store, "*", must(strconv.Atoi(args[1])))()
	fmt.Print(memory(os.Getpid(), "VmHWM"))
}

// bareCEL returns what times the rule about refunds in cel-go alone, on values that are ready in memory.
func bareCEL(options ...cel.ProgramOption) func() float64 {
	env := must(cel.NewEnv(cel.Variable("args", cel.DynType), cel.Variable("refunds", cel.ListType(cel.DynType))))
	checked, issues := env.Compile(`refunds.exists(c, c.args.id == args.id)`)
	check(issues.Err())
	program := must(env.Program(checked, append(options, cel.EvalOptions(cel.OptOptimize))...))
	var inputs []map[string]any
	for n := range 1000 {
		earlier := []any{}
		for _, e := range supportRun(n, false).Events {
			if e.Tool == "refund" {
				inputs = append(inputs, map[string]any{"args": e.Args, "refunds": earlier})
				earlier = append(earlier, e.Value())
			}
		}
	}
	return func() float64 {
		return timed(50*len(inputs), func(i int) {
			if match, _, err := program.Eval(inputs[i%len(inputs)]); err != nil || match.Value() != false {
				panic(fmt.Sprint(match, err))
			}
		})
	}
}

func retest(l *lab) []row {
	few, many := l.sizes()
	peak := must(strconv.ParseInt(string(output(self("retest", l.history(many), fmt.Sprint(many/10*9)))), 10, 64))
	large, small := l.store(l.history(many)), l.store(l.history(few))
	rare := inTurns(3*l.rounds, retesting(large, "escalate", rareEvents), retesting(small, "escalate", rareEvents))
	took := inTurns(l.rounds, retesting(large, "refund", many/10), bareCEL(cel.CostLimit(5_000_000)), bareCEL())
	rate := float64(many/10) / took[0]
	return []row{
		timeRow(fmt.Sprintf("retest with %d events in scope among %d", rareEvents, many), fmt.Sprint("among ", few), rare, atMost(2)),
		rateRow(fmt.Sprintf("events retested, %d in scope among %d", many/10, many),
			"bare CEL with a cost limit:", rate, 1/took[1], atLeast(0.2)),
		rateRow("the same", "bare CEL with none:", rate, 1/took[2], target{}),
		memoryRow(fmt.Sprintf("peak memory of a retest, %d in scope", many/10*9), peak, 256),
	}
}

// spread sends the same capsules through whole nodes and through bare hosts, on the same graph.
// They do not take turns: 50 idle nodes would slow the bare hosts, and flatter the ratio.
func spread(l *lab) []row {
	delivering := func(history string) float64 {
		var took []float64
		fleet := exec.Command(l.program("fleet", ".", "./fleet"),
			"-dir", l.scratch(), "-history", history, "-rounds", fmt.Sprint(3*l.rounds))
		check(json.Unmarshal(output(fleet), &took))
		return quantile(took, 0.5)
	}
	took := []float64{delivering(l.history(1000)), delivering("")}
	return []row{timeRow("publish to enforced on all of 50 nodes, each with 1000 events", "bare gossipsub", took, atMost(10))}
}

// buildCapsule minimises, sanitizes and signs a failure that needs two events from far apart in a run.
func buildCapsule(l *lab) []row {
	key := must(datadir.Dir(l.scratch()).PublisherKey())
	rule := testkit.Rule(`{name: overpaid, match: {tool: pay},
		when: 'calls("get").exists(c, c.args.order == args.order && c.result.total < args.amount)'}`)
	building := func(events int) func() float64 {
		run := func(outcome event.Outcome, amount int) event.Run {
			var each []string
			for n := range events - 1 {
				const get = "op: call, tool: get, args: {order: order-%[1]d}, result: {total: %[1]d, buyer: b%[1]d@example.org}"
				each = append(each, fmt.Sprintf(get, 70000+n))
			}
			pay := fmt.Sprintf("op: call, tool: pay, args: {order: order-%d, amount: %d}", 70000+events/3, amount)
			return testkit.Run(string(outcome), outcome, append(each, pay)...)
		}
		recipe := immune.Recipe{Failure: rule, History: harness.Runs{run(event.Failed, 99999), run(event.OK, 55)}}
		return func() float64 {
			return timed(1, func(int) {
				if built := must(immune.Build(background, recipe, key)); built.EventsBefore != events || built.EventsAfter != 2 {
					panic(fmt.Sprintf("%+v", built.Provenance))
				}
			})
		}
	}
	took := inTurns(3*l.rounds, building(1000), building(100))
	return []row{timeRow("capsule from a 1000-event run", "from 100 events", took, atMost(15))}
}
