package alerts

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/rules"
)

// A watched is a store with some rules, and the alerts that have not been read yet.
type watched struct {
	store *statecore.Store
	t     *testing.T
	feed  *Feed
}

func watch(t *testing.T, yaml ...string) watched {
	w := watched{store: testkit.Store(t, t.TempDir()), t: t}
	for _, rule := range yaml {
		w.write(func(tx *statecore.Tx) error { return tx.SetRule(statecore.Installed{Rule: testkit.Rule(rule).Rule}) })
	}
	w.feed = testkit.Must(Subscribe(t.Context(), w.store, Subscription{}))
	return w
}

func (w watched) write(do func(*statecore.Tx) error) { testkit.OK(w.store.Update(w.t.Context(), do)) }

func (w watched) call(ns, tool string) statecore.Decision {
	return testkit.Must(w.store.Gate(w.t.Context(), ns, testkit.Event("op: call, run: PRIVATE, args: {PRIVATE: PRIVATE}, tool: "+tool)))
}

// look has a new lookout each time, as after a restart.
func (w watched) look(now time.Time) []Alert {
	testkit.OK(NewWatcher(w.store).Look(w.t.Context(), now))
	return testkit.Must(w.feed.Next(w.t.Context()))
}

func TestWhatRulesDoIsToldOnceAndWithoutPayloads(t *testing.T) {
	w := watch(t, "{name: no, match: {tool: rm}, action: deny, message: m}", "{name: maybe, match: {tool: pay}, action: ask, message: m}",
		"{name: seen, match: {tool: ls}, action: watch, message: m}")
	for _, tool := range []string{"rm", "cat", "rm", "pay", "ls"} {
		w.call("shop", tool)
	}
	testkit.Must(w.store.Decline(t.Context(), "shop", w.call("shop", "pay").Seq, ""))
	told := w.look(time.Now())
	var lines []string
	for _, a := range told {
		lines = append(lines, a.Kind+" "+a.Severity+" "+a.Line())
	}
	testkit.Equal(t, "alerts", strings.Join(lines, "\n"),
		`ask warning the rule maybe holds an action for a person; see thymus pending (tool pay; latest shop/v4): pay {"PRIVATE":"PRIVATE"}
violation info the rule maybe asked about an action, which no longer waits (tool pay; latest shop/v6)
violation warning the rule no stopped an action (2 times; tool rm; latest shop/v3)
violation info the rule seen flagged an action (tool ls; latest shop/v5)`)
	testkit.Equal(t, "has a payload", strings.Contains(string(testkit.Must(json.Marshal(told[1:]))), "PRIVATE"), false)
	testkit.Equal(t, "told again", w.look(time.Now()), []Alert{})
}

func TestEachAskIsToldAtOnceUntilItsRunIsErased(t *testing.T) {
	w := watch(t, "{name: maybe, match: {tool: pay}, action: ask}")
	testkit.Must(w.store.Gate(t.Context(), "a b", testkit.Event("op: message, run: PRIVATE, role: user, text: Pay Dana.")))
	for range 3 * repeatBurst {
		w.call("a b", "pay")
	}
	lookout := NewWatcher(w.store)
	lookout.URL = "https://thymus.example.com/"
	testkit.OK(lookout.Look(t.Context(), time.Now()))
	told := testkit.Must(w.feed.Next(t.Context()))
	testkit.Equal(t, "alerts", len(told), 3*repeatBurst)
	testkit.Equal(t, "the first", []string{told[0].Run, told[0].Request, told[0].Link},
		[]string{"PRIVATE", "Pay Dana.", "https://thymus.example.com/console/approve#a%20b/2"})

	testkit.Must(w.store.Erase(t.Context(), statecore.Erasure{Namespace: "a b", Run: "PRIVATE", Reason: "asked"}))
	told = testkit.Must(testkit.Must(Subscribe(t.Context(), w.store, Subscription{Kinds: []string{"ask"}})).Next(t.Context()))
	testkit.Equal(t, "after an erasure", told[0].Run+told[0].Call+told[0].Request, "")
}

func TestALoopIsGroupedAndNoneOfItIsLost(t *testing.T) {
	w, start := watch(t, "{name: no, match: {op: call}, action: deny, message: m}"), time.Now()
	const calls, apart = 120, 30 * time.Second
	var told []Alert
	for i := range calls {
		// Neither a new namespace nor a new tool gets the agent a new allowance.
		w.call(fmt.Sprint("n", i%7), fmt.Sprint("tool", i))
		told = append(told, w.look(start.Add(time.Duration(i)*apart))...)
	}
	testkit.Equal(t, "alerts in an hour", len(told), repeatBurst+int(time.Hour/repeatPeriod)-1)
	total := 0
	for _, a := range append(told, w.look(start.Add(time.Hour+repeatPeriod))...) {
		total += a.Count
	}
	testkit.Equal(t, "violations told", total, calls)
	w.call("n", "again")
	testkit.Equal(t, "after the clock is put back", len(w.look(start.Add(-24*time.Hour))), 1)
}

func TestAMonitorCannotFloodTheAlerts(t *testing.T) {
	w := watch(t)
	monitor := statecore.Installed{Rule: rules.Rule{Name: "finishes", Property: &rules.Property{}}}
	for range 50 {
		w.write(func(tx *statecore.Tx) error {
			return raiseLapses(tx, []statecore.Lapse{{Monitor: monitor}, {Monitor: monitor}})
		})
	}
	testkit.Equal(t, "at once", len(w.look(time.Now())), repeatBurst)
	later := w.look(time.Now().Add(repeatPeriod))
	testkit.Equal(t, "the rest", []int{len(later), later[0].Count}, []int{1, 2 * (50 - repeatBurst)})
}

func TestSubscriptions(t *testing.T) {
	w := watch(t)
	for i, a := range []Alert{
		{Kind: "capsule", Severity: Info, Tools: []string{"git_*"}},
		{Kind: "violation", Severity: Warning, Tools: []string{"refund", "git_push"}},
		{Kind: "security", Severity: Critical},
	} {
		a.Message = fmt.Sprint(i + 1)
		w.write(func(tx *statecore.Tx) error { return Raise(tx, a) })
	}
	for _, c := range []struct {
		Subscription
		want string
	}{
		{Subscription{}, "123"},
		{Subscription{After: 1}, "23"},
		{Subscription{Severity: " Warning"}, "23"},
		{Subscription{Kinds: []string{"SECURITY, capsule"}}, "13"},
		{Subscription{Tools: []string{"git_push"}}, "12"},
		{Subscription{Tools: []string{"ref*"}}, "2"},
		{Subscription{Tools: []string{"git_log"}, Severity: Warning}, ""},
	} {
		var got strings.Builder
		for _, a := range testkit.Must(testkit.Must(Subscribe(t.Context(), w.store, c.Subscription)).Next(t.Context())) {
			got.WriteString(a.Message)
		}
		testkit.Equal(t, fmt.Sprint(c.Subscription), got.String(), c.want)
	}
	for why, s := range map[string]Subscription{
		"not a severity": {Severity: "high"}, "not a kind": {Kinds: []string{"ask,capsules"}}, "1 to 128": {Tools: []string{""}},
		"at most 64": {Tools: []string{strings.Repeat("t,", 64) + "t"}}, "seq": {After: -1}, "another ledger": {After: 4},
	} {
		_, err := Subscribe(t.Context(), w.store, s)
		testkit.WantError(t, err, why)
	}
}

func TestAFeedPagesWithoutGaps(t *testing.T) {
	w := watch(t)
	w.write(func(tx *statecore.Tx) error {
		for range pageSize + 1 {
			testkit.OK(Warn(tx, "key", "wanted"))
			testkit.OK(Warn(tx, "quota", "not"))
		}
		return nil
	})
	feed := testkit.Must(Subscribe(t.Context(), w.store, Subscription{Kinds: []string{"key"}}))
	for _, want := range []int{pageSize, 1, 0} {
		testkit.Equal(t, "page", len(testkit.Must(feed.Next(t.Context()))), want)
	}
}
