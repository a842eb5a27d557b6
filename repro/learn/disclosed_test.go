package learn

import (
	"bytes"
	"encoding/json"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/repro/everyday"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/starter"
)

func inTurn(runs ...event.Run) iter.Seq2[event.Run, error] {
	return func(yield func(event.Run, error) bool) {
		for _, run := range runs {
			if !yield(run, nil) {
				return
			}
		}
	}
}

func TestDisclosed(t *testing.T) {
	run := testkit.Run("ticket-4417", event.Unknown,
		`op: message, role: user, text: "This is Priyanka from Zorblatt Industries. It is idempotent, so retry 250 times."`,
		`op: call, tool: scale, args: {cluster: orange, pool: zephyr, target: payments-east, mode: quiescent, `+
			`cabin: basic_economy, cents: 12950}`,
		`op: call, tool: lookup, args: {customer_id: cus_NffrFeUffNV2Hib}, `+
			`result: {name: Mark Green, city: 杭州市, email: dana@shop.example, ORD-58213: 1}`,
		`op: call, tool: Bash, args: {command: "kubectl cordon vega --dry-run=server --kubeconfig x; kubectx altair; `+
			`python ./postbag.py send; curl 10.0.3.7"}, context: {cwd: /srv/zarquonia}`,
		`op: put, type: seat, id: A7, body: {status: held, owner: quillfeather}, tags: {desk: brambleford}`)
	for _, c := range []struct{ title, rule, want string }{
		{"", `when: 'args.cluster in ["orange", "violet"]'`, "[orange]"},
		{"", `when: 'args.pool == "zephyr"'`, "[zephyr]"},
		{"", `when: 'args.pool in params.pools', params: {pools: [ZEPHYR]}`, "[ZEPHYR]"},
		{"", `when: 'args.target == "payments-east"'`, "[payments-east]"},
		{"", `when: 'args.cents == 12950'`, "[12950]"},
		{"", `when: 'args.x == "A7"'`, "[A7]"},
		{"", `when: 'args.x.matches(r"\bdana@shop\.example\b")'`, "[dana@shop.example]"},
		{"", `when: 'args.x.matches("vega|altair")'`, "[altair vega]"},
		{"", `when: 'args.x.contains("10.0.3.7")'`, "[10.0.3.7]"},
		{"", `when: 'has(args.x) && args.x.brambleford'`, "[brambleford]"},
		{"", `when: "true // as for ORD-58213"`, "[ORD-58213]"},
		{"", `message: Never for cus_NffrFeUffNV2Hib.`, "[cus_NffrFeUffNV2Hib]"},
		{"", `message: Ask Mark Green first.`, "[Mark Green]"},
		{"", `message: 不要发往杭州市的仓库`, "[杭州市]"},
		{"", `message: It happened in zarquonia.`, "[zarquonia]"},
		{"Zorblatt was refunded twice", `action: deny`, "[Zorblatt]"},
		{"See ticket-4417", `action: deny`, "[ticket-4417]"},
		{"Not at quillfeather", `action: deny`, "[quillfeather]"}, // the built-in sessions have that name too
		{"blockZephyr", `action: deny`, "[Zephyr]"},
		{"never-scale-zephyr", `action: deny`, "[zephyr]"},

		{"", `when: 'args.mode == "quiescent" && args.cabin == "basic_economy" && args.status == "held"'`, "[]"},
		{"", `when: 'args.command.matches("kubectl cordon|kubectx|postbag.py|--kubeconfig|--dry-run")'`, "[]"},
		{"", `when: 'args.cents > 10000 && args.n < 250 && args.pool != "sirocco"'`, "[]"},
		{"Idempotent retries", `message: Mark the idle ones green as they are not idempotent.`, "[]"},
	} {
		p := testkit.Rule("{name: r, match: {tool: scale}, " + c.rule + "}")
		testkit.Equal(t, c.title+c.rule, testkit.Must(Disclosed(c.title, []*rules.Program{p}, inTurn(run))), c.want)
	}
}

// ordinaryRuns are all that come with the project.
func ordinaryRuns() []event.Run {
	runs := append([]event.Run{}, everyday.Runs()...)
	for run, err := range repro.Read(testkit.Must(filepath.Glob("../../examples/*/*.jsonl"))...) {
		testkit.OK(err)
		runs = append(runs, run)
	}
	for _, pattern := range []string{"../../examples/cases/*.json", "../../cmd/thymus/testdata/incidents/*.json"} {
		for _, path := range testkit.Must(filepath.Glob(pattern)) {
			var told struct {
				Failing         []event.Event
				Healthy, Retold [][]event.Event
			}
			testkit.OK(json.Unmarshal(testkit.Must(os.ReadFile(path)), &told))
			for _, events := range slices.Concat(told.Healthy, told.Retold, [][]event.Event{told.Failing}) {
				runs = append(runs, event.Run{Events: events})
			}
		}
	}
	return runs
}

// exampleRules are those of the examples, and those that models wrote for the incidents.
func exampleRules() (programs []*rules.Program) {
	for _, path := range testkit.Must(filepath.Glob("../../examples/*/*.yaml")) {
		if !strings.HasSuffix(path, ".test.yaml") && !strings.Contains(path, "prometheus") {
			programs = append(programs, testkit.Must(rules.Load(path))...)
		}
	}
	for _, path := range testkit.Must(filepath.Glob("../../cmd/thymus/testdata/incidents/*.answer")) {
		var rule rules.Rule
		decoder := json.NewDecoder(bytes.NewReader(testkit.Must(os.ReadFile(path))))
		decoder.UseNumber()
		testkit.OK(decoder.Decode(&rule))
		programs = append(programs, testkit.Must(rules.Compile(rule)))
	}
	return programs
}

func TestOrdinaryRulesDiscloseNothing(t *testing.T) {
	t.Parallel()
	programs := append(starter.Rules(), exampleRules()...)
	testkit.Equal(t, "values", testkit.Must(Disclosed("", programs, inTurn(ordinaryRuns()...))), "[]")
}
