package hooks

import (
	"strings"
	"testing"

	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/statecore/event"
)

func FuzzPayload(f *testing.F) {
	for _, seed := range []string{
		`{"hook_event_name":"PreToolUse","session_id":"s","agent_id":7,"cwd":"/w","tool_name":"Bash",` +
			`"tool_use_id":"u","tool_input":{"command":"ls ` + "\xff" + `"}}`,
		`{"hook_event_name":"PostToolUse","tool_name":"Read","tool_input":{},` +
			`"tool_response":{"file":{"content":"{\"a\":1}"},"isError":false}}`,
		`{"hook_event_name":"AfterTool","tool_name":"t","tool_response":{"llmContent":"x","error":{"message":"m"}}}`,
		`{"hook_event_name":"postToolUseFailure","cursor_version":"1","conversation_id":"c","workspace_roots":["/w"],` +
			`"tool_name":"t","tool_input":"{}","failure_type":"timeout"}`,
		`{"hook_event_name":"UserPromptSubmit","prompt":"go\u0000"}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		p, err := readPayload(strings.NewReader(text))
		if err != nil {
			return
		}
		for _, host := range Hosts {
			e, err := p.event(host)
			// A call that cannot be made an event goes unjudged, so only the tool's name may be why.
			small := len(text) < 1000 && strings.Count(text, "[")+strings.Count(text, "{") < 100
			if err != nil && p.text("tool_name") == "Bash" && small {
				t.Fatalf("%s: %v", host.Name, err)
			} else if err == nil {
				sent := testkit.Must(e.MarshalJSON())
				testkit.Equal(t, "as the node reads it", testkit.Must(event.Parse(sent)).Op, e.Op)
			}
		}
	})
}
