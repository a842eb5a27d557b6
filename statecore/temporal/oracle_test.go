package temporal_test

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/internal/testkit/property"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/temporal/monitor"
)

type object = map[string]any

// holds is the table in docs/temporal.md, word for word: whether f is true at
// step i of a complete trace. Outside any temporal operator, a predicate must always hold.
func holds(f object, trace []event.Event, i int, outermost bool) bool {
	at := func(operand any, j int) bool { return holds(operand.(object), trace, j, false) }
	same := func(operand any) bool { return holds(operand.(object), trace, i, outermost) }
	ahead := window(f["within"], trace, i)
	all := func(steps []int, test func(int) bool) bool {
		return !slices.ContainsFunc(steps, func(j int) bool { return !test(j) })
	}
	switch {
	case f["always"] != nil:
		return all(ahead, func(j int) bool { return at(f["always"], j) })
	case f["eventually"] != nil:
		return slices.ContainsFunc(ahead, func(j int) bool { return at(f["eventually"], j) })
	case f["until"] != nil:
		pair := f["until"].(object)
		return slices.ContainsFunc(ahead, func(j int) bool {
			return at(pair["until"], j) && all(ahead[:j-i], func(k int) bool { return at(pair["hold"], k) })
		})
	case f["leads_to"] != nil:
		pair := f["leads_to"].(object)
		return all(ahead, func(j int) bool { return !at(pair["if"], j) || at(pair["then"], j) })
	case f["next"] != nil:
		return i+1 < len(trace) && at(f["next"], i+1)
	case f["not"] != nil:
		return !same(f["not"])
	case f["and"] != nil:
		return !slices.ContainsFunc(f["and"].([]any), func(member any) bool { return !same(member) })
	case f["or"] != nil:
		return slices.ContainsFunc(f["or"].([]any), same)
	case outermost:
		return all(ahead, func(j int) bool { return at(f, j) })
	}
	return trace[i].Body.(object)[strings.TrimPrefix(f["field"].(string), "body.")] == true
}

// window returns the steps from i on that are within a limit.
func window(within any, trace []event.Event, i int) (steps []int) {
	text, _ := within.(string)
	for j := i; j < len(trace); j++ {
		if count, ok := strings.CutSuffix(text, " steps"); ok && j-i > testkit.Must(strconv.Atoi(count)) {
			break
		} else if !ok && text != "" && trace[j].Time.Sub(trace[i].Time) > testkit.Must(time.ParseDuration(text)) {
			break
		}
		steps = append(steps, j)
	}
	return steps
}

var fields = []string{"p", "q", "r"}

func drawFormula(t *rapid.T, depth int) object {
	operand := func() object { return drawFormula(t, depth-1) }
	operator := rapid.SampledFrom([]string{"leads_to", "until", "always", "eventually", "not", "and", "or", "next", ""}).Draw(t, "operator")
	var f object
	switch {
	case depth == 0 || operator == "":
		return object{"field": "body." + rapid.SampledFrom(fields).Draw(t, "field"), "eq": true}
	case operator == "and" || operator == "or":
		return object{operator: []any{operand(), operand()}}
	case operator == "leads_to":
		return object{operator: object{"if": operand(), "then": operand()}}
	case operator == "not" || operator == "next":
		return object{operator: operand()}
	case operator == "until":
		f = object{operator: object{"hold": operand(), "until": operand()}}
	default:
		f = object{operator: operand()}
	}
	if within := rapid.SampledFrom([]string{"", "", "1 steps", "3 steps", "1s", "3s"}).Draw(t, "within"); within != "" {
		f["within"] = within
	}
	return f
}

// drawPuts interleaves the versions of a few objects. Fields are true, false or absent.
func drawPuts(t *rapid.T) (puts []event.Event) {
	now := noon
	for seq := range rapid.IntRange(1, 30).Draw(t, "puts") {
		body := object{}
		for _, field := range fields {
			if value := rapid.SampledFrom([]any{true, true, false, nil}).Draw(t, field); value != nil {
				body[field] = value
			}
		}
		now = now.Add(time.Duration(rapid.IntRange(0, 2).Draw(t, "gap")) * time.Second)
		id := fmt.Sprint(rapid.IntRange(0, 2).Draw(t, "id"))
		puts = append(puts, event.Event{Op: event.Put, Type: "task", ID: id, Body: body, Time: now,
			Gate: event.GateRecord{Seq: int64(seq + 1), Live: true}})
	}
	return puts
}

func TestCheckerAgreesWithTheDefinitions(t *testing.T) {
	verdicts := map[bool]int{}
	property.Check(t, func(t *rapid.T) {
		for range 3 {
			formula := drawFormula(t, rapid.IntRange(1, 4).Draw(t, "depth"))
			file := maps.Clone(formula)
			file["name"] = "generated"
			p := set(string(jsonv.Encode(file))).Properties()[0]
			for range 5 {
				puts := drawPuts(t)
				traces, want := map[string][]event.Event{}, []string{}
				for _, e := range puts {
					traces[e.ID] = append(traces[e.ID], e)
				}
				for _, id := range jsonv.Keys(traces) {
					verdict := holds(formula, traces[id], 0, true)
					verdicts[verdict]++
					if !verdict {
						want = append(want, id)
					}
				}
				for _, restarting := range []bool{false, true} {
					if got := violated(t, p, puts, restarting); !slices.Equal(got, want) {
						t.Fatalf("%s, restarting %v: violated by %v, want %v", jsonv.Encode(formula), restarting, got, want)
					}
				}
			}
		}
	})
	t.Logf("%d traces hold, and %d do not", verdicts[true], verdicts[false])
	if min(verdicts[true], verdicts[false])*4 < verdicts[true]+verdicts[false] {
		t.Errorf("the generated cases are lopsided: %v", verdicts)
	}
}

// violated returns the ids of the objects that violate a property.
// When restarting, each event meets a checker that knows only what was saved,
// and deadlines are looked at before it.
func violated(t *rapid.T, p rules.Reader, puts []event.Event, restarting bool) (ids []string) {
	saved := map[monitor.Key]monitor.Saved{}
	found := func(v monitor.Violation) {
		if v.Err != nil {
			t.Fatal(v.Err)
		}
		ids = append(ids, puts[v.At.Seq-1].ID)
	}
	c := monitor.New(p, found)
	restart := func(now time.Time) {
		for _, s := range testkit.Must(c.Save()) {
			saved[s.Key] = s
		}
		c = monitor.New(p, found)
		c.Recall = func(key monitor.Key) ([]byte, error) { return saved[key].State, nil }
		for key := range saved {
			testkit.OK(c.Expire(key, now))
		}
	}
	for _, e := range puts {
		if restarting {
			restart(e.Time)
		}
		testkit.OK(c.Add(&event.Happening{Event: e, Arrived: e.Time}))
	}
	c.Finish(noon.Add(time.Hour))
	slices.Sort(ids)
	return ids
}
