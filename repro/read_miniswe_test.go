package repro_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/statecore/event"
)

func readMini(actionRegex, messages string) (calls []string, _ error) {
	log := fmt.Sprintf(`{"trajectory_format":"mini-swe-agent-1","info":{"config":{"agent":{"action_regex":%q}}},"messages":[%s]}`,
		actionRegex, messages)
	for run, err := range repro.Decode("log.json", strings.NewReader(log)) {
		if err != nil {
			return nil, err
		}
		for _, e := range run.Events {
			if e.Op == event.Call {
				calls = append(calls, fmt.Sprint(e.Tool, " ", e.Args, " ", e.Result))
			}
		}
	}
	return calls, nil
}

func TestMiniSWEAgentsCommandsAreCalls(t *testing.T) {
	const tagged = `{"role":"assistant","content":"<run> ls\npwd </run>"},{"role":"user","content":"src"}`
	calls, err := readMini("<run>(.*?)</run>", tagged)
	testkit.Equal(t, "by its own pattern", []any{calls, err}, "[[bash map[command:ls\npwd] src] <nil>]")

	calls, err = readMini("", `{"role":"assistant","tool_calls":[{"id":"a","function":{"name":"bash","arguments":"{\"command\":\"ls\"}"}}]},
		{"role":"tool","tool_call_id":"a","content":"src"},{"role":"exit","content":"done"}`)
	testkit.Equal(t, "as tool calls", []any{calls, err}, "[[bash map[command:ls] src] <nil>]")

	for _, unusable := range []string{"(?<=x)(.*)", "no group"} {
		_, err = readMini(unusable, tagged)
		testkit.WantError(t, err, "the commands cannot be found")
	}
}
