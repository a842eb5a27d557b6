package starter_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/internal/testkit/property"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

// An archive gives no more than it must, and counts what it gives.
type archive struct {
	decisions      []rules.Decision // by entry, from 1
	calls, results int
}

func (a *archive) Decisions(seqs ...int64) (found []*rules.Decision, _ error) {
	for _, seq := range seqs {
		d := a.decisions[seq-1]
		d.Event.Result, d.Event.Returned, d.Event.Error = nil, false, ""
		found = append(found, &d)
	}
	a.calls += len(seqs)
	return found, nil
}

func (a *archive) Outcome(seq int64) (*event.Event, error) {
	a.results++
	return &a.decisions[seq-1].Event, nil
}

// twoWays keeps one run as a replay does, whole, and as the gate does, in outline.
type twoWays struct {
	whole   rules.Trail
	outline rules.Outline
	archive
}

func (w *twoWays) record(e event.Event, d rules.Decision) {
	if d.Retry {
		return
	}
	e.Gate.Seq = int64(len(w.decisions) + 1)
	d.Event.Gate = e.Gate
	w.decisions = append(w.decisions, d)
	w.whole.Record(e, d)
	w.outline.Add(e, d)
	if e.Gate.Seq%3 != 0 {
		w.outline.Fold()
	}
}

// lastPut is a world in which a rehearsal, which has none, would be wrong.
type lastPut struct {
	emptyWorld
	bodies map[string]any
}

func (w lastPut) Object(_ *event.Event, typ, id string) (any, error) { return w.bodies[typ+id], nil }

func spelled(d rules.Decision) string {
	text := fmt.Appendln(nil, d.Action, d.Reason, d.Retry, d.Objections, d.Event.Describe())
	for _, h := range d.Hits {
		text = fmt.Appendln(text, h.Program.Name, h.Action, h.Err, h.Things)
	}
	return string(text)
}

// The catalogue's rules mostly say no. These name all that they read, so that any difference shows.
var tellers = []string{
	`history().last(3)`, `[event]`, `[string(now)]`, `[event.run]`, `[asked()]`, `[paused("10s")]`, `[calls().within("1m").size()]`,
	`calls().last(4).map(c, [c.status, c.tool, c.uncertain])`, `calls().last(2).map(c, [c.error, c.args, c.context])`,
	`turn().last(3).map(c, c.failure())`, `calls().last(3).map(c, c.result)`, `history().last(3).map(e, [e.op, e.role, e.words()])`,
	`calls().last(3).map(c, [c.reads(), c.verb(), c.repeats([])])`, `[writes(), deletes(), reads(), commands(), queries(), project()]`,
	`duplicates([], "1m")`, `[calls(event.tool, "command", try(args.command)).size()]`, `[calls().last(1) == history().last(1)]`,
}

func TestARunInOutlineAndARehearsalChangeNoDecision(t *testing.T) {
	programs := everything.Programs()
	for i, list := range tellers {
		const teller = `{name: teller-%d, match: {tool: "*"}, action: watch, when: 'found(%s)'}`
		programs = append(programs, testkit.Rule(fmt.Sprintf(teller, i, list)))
	}
	set := rules.NewSet(nil, programs...)
	var examples [][]event.Event
	for _, entry := range entries() {
		for _, x := range entry.Examples {
			examples = append(examples, x.Events)
		}
	}
	// The cases share out the examples, so that each is tried, after some other.
	const cases = 100
	tried, stops := 0, 0
	property.Check(t, func(t *rapid.T) {
		tried++
		for i := tried % cases; i < len(examples); i += cases {
			before := examples[rapid.IntRange(0, len(examples)-1).Draw(t, "before")]
			stops += judgeBothWays(t, set, withLateResults(t, slices.Concat(before[:min(len(before), 6)], examples[i])))
		}
	})
	if stops == 0 {
		t.Error("no event was stopped")
	}
}

// withLateResults parts some calls from their results, and sends some twice.
func withLateResults(t *rapid.T, events []event.Event) (parted []event.Event) {
	for i, e := range events {
		if e.Op != event.Call || rapid.Bool().Draw(t, "whole") {
			parted = append(parted, e)
			continue
		}
		call := e
		call.CallID, call.Result, call.Returned, call.Error = fmt.Sprint(i), nil, false, ""
		parted = append(parted, slices.Repeat([]event.Event{call}, rapid.SampledFrom([]int{1, 1, 1, 2}).Draw(t, "tries"))...)
		if e.Status() != event.Pending {
			result := event.Event{Op: event.Result, CallID: call.CallID, Result: e.Result, Returned: e.Returned, Error: e.Error}
			parted = append(parted, result)
		}
	}
	return parted
}

func judgeBothWays(t *rapid.T, set *rules.Set, events []event.Event) (stops int) {
	var run twoWays
	world, rehearsals := lastPut{bodies: map[string]any{}}, map[int]*rules.Rehearsal{}
	rehearse := func(e event.Event) *rules.Rehearsal {
		if rapid.Bool().Draw(t, "at another time") {
			e.Time, e.Run = e.Time.Add(-time.Hour), "another"
		}
		return set.Rehearse(e, run.outline.Trail(&run, nil))
	}
	for i, e := range events {
		if rehearsals[i] == nil {
			rehearsals[i] = rehearse(e)
		}
		// The next may be rehearsed before this one is recorded, or be taken for this one.
		if i+1 < len(events) && rapid.IntRange(0, 3).Draw(t, "overtaken") == 0 {
			rehearsals[i+1] = rehearse(events[i+rapid.IntRange(0, 1).Draw(t, "which")])
		}
		want := set.Judge(e, &run.whole, world)
		trail := run.outline.Trail(&run, rehearsals[i])
		compare := func(got, want rules.Decision) {
			if spelled(got) != spelled(want) {
				t.Fatalf("event %d, %s:\nin outline: %s\nwhole: %s", i, e.Describe(), spelled(got), spelled(want))
			}
		}
		compare(set.Judge(e, trail, world), want)
		if want.Action.Stops() {
			stops++
			compare(set.JudgeAllowing(want.Objections, e, trail, world), set.JudgeAllowing(want.Objections, e, &run.whole, world))
		} else if e.Op == event.Put {
			world.bodies[e.Type+e.ID] = e.Body
		}
		run.record(e, want)
	}
	return stops
}

func TestADecisionReadsNoMoreOfALongRun(t *testing.T) {
	readAt := func(length int) (calls, results int) {
		var run twoWays
		for n := range length {
			run.record(ordinary(n), rules.Decision{Action: rules.Allow, Event: ordinary(n)})
		}
		// The first pass builds the indexes, as the earlier calls would have.
		for range 2 {
			run.calls, run.results = 0, 0
			for n := range 8 {
				defaults.Judge(ordinary(length+n), run.outline.Trail(&run, nil), emptyWorld{})
			}
		}
		return run.calls, run.results
	}
	calls, results := readAt(5000)
	testkit.Equal(t, "calls and results read at call 5,000, and at call 1,000", fmt.Sprint(calls, results), fmt.Sprint(readAt(1000)))
	if calls == 0 || results >= calls {
		t.Errorf("eight decisions have read %d calls and %d results", calls, results)
	}
}
