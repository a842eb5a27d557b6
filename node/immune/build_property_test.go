package immune_test

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/harness"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/node/immune"
	"github.com/thymus-network/thymus/sanitize"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

var generatedRules = flag.Int("rules", 100, "how many rules the privacy property generates")

// A plan is all of a generated case but its private values.
type plan struct {
	shapes   []shape
	patch    string
	op       string
	limit    int
	anyOf    bool // the shapes are joined by ||, and not by &&
	aliased  bool // the judged tool has a private name here
	late     bool // results come as events of their own
	nearMiss bool // the history has no healthy run
}

// newPlan gives each shape a rule of its own, and then combines them at random.
func newPlan(n int) plan {
	random := rand.New(rand.NewPCG(3, uint64(n)))
	oneIn := func(n int) bool { return random.IntN(n) == 0 }
	p := plan{limit: []int{50, 100, 250, 1000}[random.IntN(4)], anyOf: oneIn(4), aliased: oneIn(4), late: oneIn(3), nearMiss: oneIn(6)}
	all := slices.Concat(textShapes, commandShapes, quantityShapes, historyShapes)
	switch {
	case n < len(all):
		p.shapes = all[n : n+1]
	case n < len(all)+len(patchShapes):
		p.shapes, p.patch = []shape{patchShapes[n-len(all)].shape}, patchShapes[n-len(all)].patch
	default:
		for _, i := range random.Perm(len(all))[:2+random.IntN(2)] {
			p.shapes = append(p.shapes, all[i])
		}
	}
	p.op = either(oneIn(5), "put", "call")
	if i := slices.IndexFunc(p.shapes, func(s shape) bool { return s.needs != "" }); i >= 0 {
		p.op = p.shapes[i].needs
	}
	p.shapes = slices.DeleteFunc(slices.Clone(p.shapes), func(s shape) bool { return s.needs != "" && s.needs != p.op })
	return p
}

func (p plan) String() string {
	var names []string
	for _, s := range p.shapes {
		names = append(names, s.name)
	}
	return strings.Join(names, either(p.anyOf, " or ", " and ")) + either(p.nearMiss, ", with no healthy run", "")
}

func (p plan) rule(t testing.TB) *rules.Program {
	var conditions []string
	for _, s := range p.shapes {
		conditions = append(conditions, "("+s.when+")")
	}
	text := fmt.Sprintf("{name: generated, match: %s, when: %q, action: %s}", either(p.op == "put", "{type: record}", "{tool: act}"),
		strings.Join(conditions, either(p.anyOf, " || ", " && ")), either(p.patch == "", "deny", "patch, patch: ["+p.patch+"]"))
	return parseRule(t, strings.NewReplacer("$.", either(p.op == "put", "body.", "args."), "LIMIT", strconv.Itoa(p.limit)).Replace(text))
}

// recipe plants values in a failing run, a healthy one, and those that they refer to.
func (p plan) recipe(t testing.TB, values *planter) immune.Recipe {
	r, tool := immune.Recipe{Failure: p.rule(t)}, "act"
	if p.aliased {
		tool = values.word()
		r.Aliases = []rules.Alias{{Kind: rules.ToolAlias, Name: "act", Local: tool}}
	}
	var history harness.Runs
	for _, outcome := range either(p.nearMiss, []event.Outcome{event.Failed}, []event.Outcome{event.Failed, event.OK}) {
		d := newDraft(t, p, values, tool)
		for i, s := range p.shapes {
			// The last shape decides, so that the rule reads them all.
			d.bad = either(i == len(p.shapes)-1, outcome == event.Failed, !p.anyOf)
			s.draft(d)
		}
		history = append(history, d.finish(outcome)...)
	}
	r.History = history
	return r
}

// A draft is a run being written, with a planted value in every position.
type draft struct {
	*planter
	plan
	t   testing.TB
	bad bool

	run, agent, home, cwd string
	now                   time.Time
	judged, fields        object
	events                []event.Event
	otherRuns             harness.Runs
}

func newDraft(t testing.TB, p plan, values *planter, tool string) *draft {
	d := &draft{planter: values, plan: p, t: t, run: values.id(), agent: values.id(), home: "/home/" + values.word()}
	d.cwd = d.home + "/" + d.word()
	d.now = time.Date(2031, time.March, 1, 0, 0, 0, 0, time.UTC).Add(d.between(0, 9000*day))
	d.fields = object{d.text(): d.text(), d.word(): []any{d.big(), d.amount(1, 900), object{d.foreign(): d.password()}}}
	d.judged = object{"op": "call", "tool": tool, "args": d.fields, "result": d.text()}
	if p.op == "put" {
		d.judged = object{"op": "put", "type": "record", "id": d.id(), "body": d.fields, "tags": object{d.word(): d.text()}}
	}
	d.addNoise()
	return d
}

func (d *draft) addNoise() {
	d.say(d.sentence(d.id()))
	d.call(d.word(), object{d.text(): d.big()}, object{d.text(): []any{d.text(), number(d.whole())}})
	d.add(object{"op": "call", "tool": d.word(), "error": d.sentence(d.id())})
	d.add(object{"op": "put", "type": d.word(), "id": d.text(), "body": object{d.text(): d.text()}, "tags": object{d.text(): d.text()}})
}

func (d *draft) set(field string, value any) { d.fields[field] = value }

func (d *draft) say(text string) { d.add(object{"op": "message", "role": "user", "text": text}) }

func (d *draft) call(tool string, args object, result any) {
	call := object{"op": "call", "tool": tool, "args": args, "call_id": d.id()}
	if !d.late {
		call["result"] = result
	}
	d.add(call)
	if d.late {
		d.add(object{"op": "result", "call_id": call["call_id"], "result": result})
	}
}

func (d *draft) add(e object) {
	d.now = d.now.Add(d.between(time.Second, 9*time.Second))
	d.events = append(d.events, d.stamp(e, d.run, d.now))
}

func (d *draft) elsewhere(ago time.Duration, e object) {
	run := d.id()
	d.otherRuns = append(d.otherRuns, event.Run{Name: run, Outcome: event.Failed, Events: []event.Event{d.stamp(e, run, d.now.Add(-ago))}})
}

func (d *draft) stamp(fields object, run string, at time.Time) event.Event {
	fields["run"], fields["agent"], fields["ts"] = run, d.agent, d.time(at, time.RFC3339Nano)
	fields["context"] = object{"cwd": d.cwd, "home": d.home}
	e, err := event.FromValue(fields)
	if err != nil {
		d.t.Fatal(err)
	}
	return e
}

func (d *draft) finish(outcome event.Outcome) harness.Runs {
	d.addNoise()
	d.judged["call_id"] = d.id()
	d.add(d.judged)
	return append(d.otherRuns, event.Run{Name: d.run, Outcome: outcome, Events: d.events})
}

// clearRefusal names a field, or says that no look-alike exists.
var clearRefusal = regexp.MustCompile(`event \d+, \w+|no healthy look-alike`)

// buildPlanted builds a plan with one set of values, and checks that none leaves.
// It returns nil for a refusal.
func buildPlanted(t *testing.T, p plan, seed uint64) *immune.Built {
	values := &planter{Rand: rand.New(rand.NewPCG(7, seed))}
	built, err := immune.Build(t.Context(), p.recipe(t, values), builderKey)
	if err != nil {
		if value, _ := values.foundIn(err.Error()); value != "" || !errors.Is(err, immune.ErrRefused) ||
			!clearRefusal.MatchString(err.Error()) {
			t.Errorf("%s: the error is no clear refusal, or holds a planted value: %v", p, err)
		}
		t.Logf("%s: %v", p, err)
		return nil
	}
	if value, form := values.foundIn(everythingIn(t, built)); value != "" {
		t.Errorf("%s: the capsule holds %q as %q\n%s", p, value, form, scenarios(built))
	}
	c := built.Capsule
	for _, l := range sanitize.New(built.Programs.Failure).Literals(append(c.Regressions, c.Reproduction)...) {
		if strings.HasPrefix(l.Why, "neither") {
			t.Errorf("%s: the sign-off cannot account for %q", p, l.Text)
		}
	}
	if report, err := harness.Retest(t.Context(), built.Bytes, harness.Options{}); err != nil || report.Verdict != capsule.Untested {
		t.Errorf("%s: the capsule fails its own stages: %+v, %v", p, report, err)
	}
	return built
}

// everythingIn returns the payload as written and with its strings unescaped,
// less the key and the rule's fingerprint, whose digits could match by chance.
func everythingIn(t *testing.T, built *immune.Built) string {
	payload, err := jsonv.Decode(built.Payload)
	if err != nil {
		t.Fatal(err)
	}
	all := []string{string(built.Payload)}
	for path, v := range jsonv.Walk(payload) {
		text, _ := v.(string)
		all = append(all, path.Key(), text)
	}
	return strings.NewReplacer(string(built.Capsule.Publisher), "", built.Capsule.Fingerprint, "").Replace(strings.Join(all, "\n"))
}

func TestPlantedValuesNeverLeave(t *testing.T) {
	var builds, pairs, identical, unshown int
	for n := range *generatedRules {
		p := newPlan(n)
		twins := slices.DeleteFunc([]*immune.Built{buildPlanted(t, p, uint64(2*n)), buildPlanted(t, p, uint64(2*n+1))},
			func(b *immune.Built) bool { return b == nil })
		builds += len(twins)
		for _, b := range twins {
			if b.NearMiss && !p.nearMiss {
				unshown++
				t.Logf("%s: the healthy run gave way to a near miss", p)
			}
		}
		if len(twins) < 2 {
			continue
		}
		pairs++
		if bytes.Equal(twins[0].Payload, twins[1].Payload) {
			identical++
		} else {
			t.Logf("%s: the capsule depends on the values\n%s\nagainst\n%s", p, scenarios(twins[0]), scenarios(twins[1]))
		}
	}
	tried := 2 * *generatedRules
	t.Logf("%d of %d builds succeeded, %d with a near miss in place of the healthy run; %d of %d pairs are byte-identical",
		builds, tried, unshown, identical, pairs)
	if builds*100 < tried*95 {
		t.Error("under 95% of builds succeeded")
	}
	if identical*100 < pairs*95 {
		t.Error("under 95% of pairs are identical")
	}
}

func TestThePlanterFindsItsValues(t *testing.T) {
	p := &planter{}
	p.plant("kw7 Zebra/Quartz")
	for _, text := range []string{"a ZEBRA/q", "6b7737205a656272612f51756172747a", "eGt3NyBaZWJyYS9RdWFydHo=", "kw7+Zebra%2FQuartz"} {
		if value, _ := p.foundIn(text); value == "" {
			t.Errorf("missed in %q", text)
		}
	}
}
