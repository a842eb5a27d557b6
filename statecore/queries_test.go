package statecore_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
)

// oddName has all that a database might take for something else, or sort in its own way.
const oddName = "Z\x01\x02 é\u2028\\u0000 '\"?1 %"

func TestOddAndLongTextIsKept(t *testing.T) {
	n := newNode(t)
	long := noise(1, 20_000)
	for _, e := range []event.Event{
		{Op: event.Put, Run: oddName, Type: oddName, ID: oddName, Body: "nul \x00", Tags: map[string]string{long: long, oddName: oddName}},
		{Op: event.Put, Run: long[:1024], Type: long[1:1025], ID: long[2:1026], Tags: map[string]string{long: long + "!"}},
	} {
		testkit.Must(n.Gate(t.Context(), "default", e))
		for key, value := range e.Tags {
			found := read(n, func(v statecore.View) ([]statecore.Object, error) {
				found, _, err := v.Query("default", statecore.Query{Tags: map[string]string{key: value}})
				return found, err
			})
			testkit.Equal(t, "found by its tag", len(found) == 1 && found[0].ID == e.ID && found[0].Body == e.Body, true)
		}
	}
	for _, id := range []string{"\x00", "\xff", oddName + "\x00"} {
		testkit.Equal(t, fmt.Sprintf("the object %q", id), n.bodyOf(id), "object not found")
	}
	runs := query(n, func(r ledger.Reader) ([]ledger.RunSummary, error) {
		runs, _, err := r.RunsBefore("default", 2, 1)
		return runs, err
	})
	testkit.Equal(t, "the run's name, from its payload", runs[0].Name, oddName)
	testkit.Equal(t, "erased by its id", n.erase(statecore.Erasure{Object: oddName}).Count, 1)
}

// variedLedger has rows in most tables.
func variedLedger(t *testing.T) *node {
	n := newNode(t, testkit.RefundOnce, `{name: hold, match: {tool: wipe}, action: ask, when: 'true'}`,
		`{name: across, match: {tool: refund}, action: watch, when: 'across("refund", "id", args.id, "1h") != []'}`,
		`{name: faulty, match: {tool: x}, action: watch, when: 'args.missing.member > 1'}`)
	n.install(statecore.Installed{Rule: testkit.Rule(`{name: shadowed, match: {op: call}, when: 'true'}`).Rule, Shadow: true})
	ctx, random := t.Context(), rand.New(rand.NewPCG(4, 4))
	for i := range 150 {
		e := testkit.Event([]string{
			testkit.Refund(fmt.Sprint("A", i%3)), "op: call, tool: wipe",
			"op: call, tool: x, call_id: a", "op: result, call_id: a, result: 1",
			"op: put, type: t, id: a, body: 1, tags: {a: a}", fmt.Sprint("op: put, type: t, id: o", i%5, ", body: 2"),
			"op: delete, type: t, id: o1", "op: message, role: user, text: hello", "op: end, outcome: ok",
		}[random.IntN(9)])
		e.Run, e.Agent = []string{"a", "r", "R", oddName, ""}[random.IntN(5)], []string{"a", oddName, ""}[random.IntN(3)]
		if d := testkit.Must(n.Gate(ctx, "default", e)); d.Action == rules.Ask && i%2 == 0 {
			testkit.Must(n.Approve(ctx, "default", d.Seq))
		}
	}
	testkit.OK(n.Mark(ctx, "default", "r", event.Failed))
	testkit.Must(n.Acquire(ctx, "default", "a", "a", time.Hour))
	testkit.Must(n.Import(ctx, "a", testkit.Run("a", event.OK, testkit.Refund("A"))))
	testkit.OK(n.RunShadow(ctx))
	n.erase(statecore.Erasure{Object: "o2"})
	return n
}

// A query that is added is tried too, so none can be written for one database alone.
func testQueriesAgree(t *testing.T, s onServer) {
	// The oldest of encodings converts nothing, and is what a server gets that is made with no locale.
	s.Exec(`CREATE DATABASE ascii ENCODING 'SQL_ASCII' TEMPLATE template0`)
	s.Exec(`CREATE DATABASE english ENCODING 'UTF8' LOCALE_PROVIDER icu ICU_LOCALE 'en' TEMPLATE template0`)
	original := variedLedger(t)
	for _, database := range []string{"ascii", "english"} {
		s.url = s.URL(database)
		copied := s.lead()
		testkit.OK(copied.Fill(t.Context(), original.Store))
		testkit.OK(copied.Close())
		want, got := query(original, allAnswers), query(s.lead(), allAnswers)
		for call, answer := range want {
			if got[call] != answer && !strings.Contains(answer, "bad JSON path") {
				t.Errorf("%s in %s:\n got %.600s\nwant %.600s", call, database, got[call], answer)
			}
		}
	}
}

// unordered are the queries that promise no order.
var unordered = strings.Fields(`EntriesMatching EntriesOfObject EntriesOfRun Entangled EventsAbout NotesOnRun RunEventsAbout`)

// allAnswers calls every query with many arguments, and returns the answers by the calls.
func allAnswers(r ledger.Reader) (map[string]string, error) {
	answers := map[string]string{}
	for method, call := range reflect.ValueOf(r).Methods() {
		if slices.Contains(strings.Fields(`Files IsWhole Ledger Load LoadEvent LoadRecord LocateBreaks Now StartFileCheck`), method.Name) {
			continue
		}
		random := rand.New(rand.NewPCG(5, 5))
		for try := range min(25, 1+25*call.Type().NumIn()) {
			var args []reflect.Value
			for i := range call.Type().NumIn() {
				args = append(args, argument(random, call.Type().In(i), i))
			}
			var parts []string
			for _, result := range call.Call(args) {
				parts = append(parts, spellAnswer(result, slices.Contains(unordered, method.Name)))
			}
			answers[fmt.Sprintf("%s#%d%.60v", method.Name, try, spellAnswer(reflect.ValueOf(args), false))] = strings.Join(parts, " ")
		}
	}
	return answers, nil
}

func argument(random *rand.Rand, typ reflect.Type, place int) reflect.Value {
	v := reflect.New(typ).Elem()
	pick := func(choices ...any) { v.Set(reflect.ValueOf(choices[random.IntN(len(choices))]).Convert(typ)) }
	switch {
	case typ == reflect.TypeFor[time.Time]():
		pick(time.Unix(0, 0), time.Unix(4e9, 0))
	case typ == reflect.TypeFor[*ledger.Event](), typ == reflect.TypeFor[*event.Event]():
		v.Set(reflect.New(typ.Elem()))
	case typ == reflect.TypeFor[[]ledger.Subject]():
		pick([]ledger.Subject{{"call", "refund"}}, []ledger.Subject{{"put", "t"}, {"call", "x"}})
	case typ == reflect.TypeFor[*ledger.Performance]():
		pick(&ledger.Performance{Rule: "hold"}, &ledger.Performance{Rule: "shadowed", Shadow: true})
	case typ.Kind() == reflect.String && place == 0:
		pick("default", "default", "default", "default", "", ledger.NodeNamespace, "rule", "hold")
	case typ.Kind() == reflect.String:
		pick("a", "a", "r", "t", "", oddName)
	case v.CanInt():
		pick(0, 1, 7, 40, 100, 1000)
	case typ.Kind() == reflect.Bool:
		pick(true, false)
	case typ.Kind() == reflect.Func:
		v.Set(reflect.MakeFunc(typ, func([]reflect.Value) []reflect.Value { return []reflect.Value{reflect.ValueOf(true)} }))
	case typ == reflect.TypeFor[[]int64]():
		pick([]int64{3}, []int64{5, 6, 7, 8, 9, 40, 150})
	case typ.Kind() == reflect.Struct:
		for field, member := range v.Fields() {
			if field.IsExported() {
				member.Set(argument(random, field.Type, field.Index[0]))
			}
		}
	}
	return v
}

func spellAnswer(v reflect.Value, sorted bool) string {
	var items []string
	switch {
	case v.Type() == reflect.TypeFor[reflect.Value]():
		if arg := v.Interface().(reflect.Value); arg.Kind() != reflect.Func {
			return spellAnswer(arg, false)
		}
	case v.Type() == reflect.TypeFor[error]():
		return fmt.Sprint(v)
	case v.Kind() == reflect.Func:
		for item, err := range v.Seq2() {
			items = append(items, spellAnswer(item, false)+fmt.Sprint(err))
		}
	case v.Kind() == reflect.Slice && v.Type().Elem().Kind() != reflect.Uint8:
		for _, item := range v.Seq2() {
			items = append(items, spellAnswer(item, false))
		}
	default:
		if text, err := json.Marshal(v.Interface()); err == nil {
			return string(text)
		}
		return fmt.Sprintf("%+v", v)
	}
	if sorted {
		slices.Sort(items)
	}
	return fmt.Sprint(items)
}
