package repro_test

import (
	"testing"

	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

func TestIsolateKeepsWhatTheRuleSaw(t *testing.T) {
	run := event.Run{Events: scenarioOf(t, `
		{"op":"call","tool":"get","call_id":"1"}
		{"op":"call","tool":"get","call_id":"1"}
		{"op":"result","call_id":"1","result":5}
		{"op":"call","tool":"stopped"}
		{"op":"call","tool":"get","call_id":"2"}
		{"op":"call","tool":"pay"}
		{"op":"result","call_id":"2","result":"too late"}`)}
	run.Events[3].Gate.Stopped = true
	r := &repro.Replayer{Rules: rules.NewSet(nil, ruleOn(t, "true", "deny"))}
	wantScenario(t, r.Isolate(run, 5), `
		{"op":"call","tool":"get","call_id":"1","result":5}
		{"op":"call","tool":"get","call_id":"2"}
		{"op":"call","tool":"pay"}`)
}

func TestIsolateUsesTheRulesNames(t *testing.T) {
	aliases := []rules.Alias{{Kind: rules.ToolAlias, Name: "pay", Local: "wire"}, {Kind: rules.ArgAlias, Name: "n", Local: "cents"}}
	r := &repro.Replayer{Rules: rules.NewSet(aliases, ruleOn(t, "args.n > 1 && schema() != null", "deny"))}
	wantScenario(t, r.Isolate(event.Run{Events: scenarioOf(t, `
		{"op":"call","tool":"tools/list","result":[{"name":"wire","inputSchema":{}}]}
		{"op":"call","tool":"wire","args":{"cents":5}}`)}, 1), `
		{"op":"call","tool":"tools/list","result":[{"name":"pay","inputSchema":{}}]}
		{"op":"call","tool":"pay","args":{"n":5}}`)
}

// doneTasks is a store in which every task is done.
type doneTasks struct{}

func (doneTasks) ObjectBefore(string, *event.Event, string, string) (any, error) {
	return map[string]any{"done": true}, nil
}

func TestIsolateBringsInStoredObjects(t *testing.T) {
	p := ruleOn(t, "prev.done", "deny")
	run := event.Run{Events: scenarioOf(t, `{"op":"put","type":"task","id":"7","body":{},"run":"r"}`)}
	run.Events[0].Gate = event.GateRecord{Live: true, Stopped: true, Seq: 9}
	scenario := (&repro.Replayer{Rules: rules.NewSet(nil, p), Objects: doneTasks{}}).Isolate(run, 0)
	if len(scenario) != 2 || !repro.Explain(p, scenario).Match {
		t.Errorf("the scenario does not fail on its own: %+v", scenario)
	}
}
