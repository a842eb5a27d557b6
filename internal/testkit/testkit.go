// Package testkit makes the events, rules and capsules that tests start from.
package testkit

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/base/yamlv"
	"github.com/thymus-network/thymus/internal/testkit/pgtest"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
)

// RefundOnce is the rule that most tests use.
const RefundOnce = `
name: refund-once
match: {op: call, tool: refund}
when: calls("refund").exists(c, c.args.id == args.id)
message: Already refunded.`

// Must returns v, and panics on an error, which fails the test with a stack.
func Must[T any](v T, err error) T {
	OK(err)
	return v
}

func OK(err error) {
	if err != nil {
		panic(err)
	}
}

// Event reads one event, written in YAML's flow style without its braces.
func Event(fields string) event.Event {
	return Must(event.FromValue(Must(yamlv.Decode([]byte("{" + fields + "}")))))
}

func Events(each ...string) (events []event.Event) {
	for _, fields := range each {
		events = append(events, Event(fields))
	}
	return events
}

func Refund(id string) string { return "op: call, tool: refund, args: {id: " + id + "}, result: done" }

func Run(name string, outcome event.Outcome, each ...string) event.Run {
	run := event.Run{Name: name, Outcome: outcome, Events: Events(each...)}
	for i := range run.Events {
		run.Events[i].Run = name
	}
	return run
}

// HealthyRefunds returns n ok runs of one refund each.
func HealthyRefunds(n int) (runs []event.Run) {
	for i := range n {
		runs = append(runs, Run(fmt.Sprint("healthy-", i), event.OK, Refund(fmt.Sprint("H", i))))
	}
	return runs
}

func Rule(yaml string) *rules.Program { return Must(rules.Parse("rule.yaml", []byte(yaml)))[0] }

// Capsule returns a sound capsule of RefundOnce, for a test to change and seal.
func Capsule() capsule.Capsule {
	r := Rule(RefundOnce).Rule
	return capsule.Capsule{
		Title: "An order is refunded twice", Failure: capsule.Failure{Rule: r}, Repair: []rules.Rule{r},
		Reproduction: Events(Refund("a"), Refund("a")), Regressions: [][]event.Event{Events(Refund("a"), Refund("b"))},
	}
}

// Store opens a store in dir until the test ends. Within [pgtest.RunAgain], a new ledger is on PostgreSQL.
func Store(t testing.TB, dir string) *statecore.Store {
	if url := pgtest.Database(); url != "" && !statecore.InFile(dir) {
		return StoreOn(t, pgtest.Schema(url, dir), dir)
	}
	s := Must(statecore.Create(dir))
	t.Cleanup(func() { OK(s.Close()) })
	return s
}

// Server reaches a database until the test ends.
func Server(t testing.TB, url string) *ledger.Server {
	server := Must(ledger.Connect(t.Context(), url, func(bool) ([]byte, error) { return []byte("the tests' secret"), nil }))
	t.Cleanup(server.Close)
	return server
}

// StoreOn is the writer of a database until the test ends.
func StoreOn(t testing.TB, url, dir string) *statecore.Store {
	s := Must(statecore.Lead(t.Context(), dir, Server(t, url)))
	t.Cleanup(func() { OK(s.Close()) })
	return s
}

// Eventually waits for a condition. The deadline only turns a hang into a failure.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// WantError fails the test unless err mentions each part.
func WantError(t testing.TB, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v, want one with %q", err, part)
		}
	}
}

// Equal fails the test unless got and want print alike.
func Equal(t testing.TB, what string, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// Variant seals the nth of many sound capsules, no two of which have the same failure.
func Variant(n int, key *capsule.Key, changes ...func(*capsule.Capsule)) *capsule.Sealed {
	c := Capsule()
	c.Title = fmt.Sprint("Variant ", n)
	c.Failure.Rule.When += fmt.Sprintf(" && %d >= 0", n)
	c.Repair[0] = c.Failure.Rule
	for _, change := range changes {
		change(&c)
	}
	return Must(capsule.Seal(c, key))
}
