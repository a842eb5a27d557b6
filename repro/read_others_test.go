package repro_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/statecore/event"
)

var otherLogs = map[string]struct{ log, want string }{
	"copilot": {`{"type":"session.start","id":"1","timestamp":"2026-03-02T09:00:00Z","data":{"sessionId":"s","context":{"cwd":"/w"}}}
	{"type":"user.message","data":{"content":"Build"}}
	{"type":"hook.start","data":{}}
	{"type":"assistant.message","data":{"toolRequests":[{"toolCallId":"a","name":"bash","arguments":{"command":"make"}},
		{"toolCallId":"b","name":"db-drop"},{"toolCallId":"c","name":"apply_patch","arguments":"P"}]}}
	{"type":"tool.execution_start","data":{"toolCallId":"a","toolName":"bash"}}
	{"type":"tool.execution_start","data":{"toolCallId":"b","toolName":"db-drop","mcpServerName":"db","mcpToolName":"drop"}}
	{"type":"tool.execution_complete","data":{"toolCallId":"b","success":false,"error":{"message":"no"}}}
	{"type":"tool.execution_complete","data":{"toolCallId":"a","result":{"content":"bad\n<shellId: 4 completed with exit code 2>"}}}
	{"type":"tool.execution_start","data":{"parentToolCallId":"k","toolCallId":"d","toolName":"glob"}}
	{"type":"tool.teleported","data":{}}`, `# s
		user "Build"
		bash {"command":"make"} → error "Exit code 2\nbad" in /w
		mcp__db__drop → error "no" in /w
		apply_patch {"command":"P"} in /w
		# s/k
		glob in /w
		skipped 1 unknown record in f`},

	"cursor": {`{"role":"user","message":{"content":[
		{"type":"text","text":"<user_info>a</user_info>\n<user_query>\nBuild\n</user_query>"}]}}
	{"role":"assistant","message":{"content":[{"type":"tool_use","name":"Shell","input":{"command":"make","working_directory":"/w"}},
		{"type":"tool_use","name":"CallMcpTool","input":{"server":"db","toolName":"drop","arguments":{"t":1}}}]}}
	{"type":"turn_ended","status":"success"}`, `# f
		system "<user_info>a</user_info>"
		user "Build"
		Shell {"command":"make","working_directory":"/w"} in /w
		mcp__db__drop {"t":1}`},

	"qwen": {`{"type":"assistant","sessionId":"q","message":{"role":"model","parts":[
		{"functionCall":{"id":"a","name":"tool_call","args":{"name":"monitor","arguments":{}}}}]}}
	{"type":"tool_result","sessionId":"q","message":{"role":"user","parts":[{"functionResponse":{"id":"a","response":{"error":
		"Command: x\nDirectory: (root)\nOutput: no\nError: (none)\nExit Code: 3\nSignal: (none)\nProcess Group PGID: 4"}}}]}}`, `# q
		monitor {} → error "Exit code 3\nno"`},

	"openhands": {`[{"id":0,"source":"user","action":"message","args":{"content":"Build"}},
	{"id":1,"source":"user","action":"recall","args":{}},{"id":2,"source":"environment","observation":"recall","cause":1},
	{"id":3,"source":"agent","action":"run","args":{"command":"cd /w; make","thought":"So","hidden":false}},
	{"id":4,"source":"agent","observation":"run","cause":3,"content":"bad","extras":{"metadata":{"exit_code":2,"working_dir":"/w"}}},
	{"id":5,"source":"agent","action":"edit","args":{"command":"create","path":"a","file_text":"x","old_str":null,"content":""}},
	{"id":6,"source":"agent","observation":"edit","cause":5,"content":"ERROR:\nexists"},
	{"id":7,"source":"agent","action":"chat","args":{"to":"Al"},"tool_call_metadata":{"function_name":"chat_with"}}]`, `# f
		user "Build"
		assistant "So"
		execute_bash {"command":"cd /w; make"} → error "Exit code 2\nbad"
		str_replace_editor {"command":"create","file_text":"x","path":"a"} → error "ERROR:\nexists" in /w
		chat_with {"to":"Al"} in /w`},

	"openhands-benchmark": {`{"instance_id":"i","history":[[{"id":1,"source":"agent","action":"read","args":{"path":"a"}},
		{"observation":"read","cause":1,"content":"x"}]]}`, `# i
		str_replace_editor {"command":"view","path":"a"} → "x"`},

	"openhands-sdk": {`{"kind":"SystemPromptEvent","source":"agent","timestamp":"2026-03-02T09:00:00"}
	{"kind":"MessageEvent","source":"user","llm_message":{"role":"user","content":[{"type":"text","text":"Build"}]}}
	{"kind":"ActionEvent","tool_name":"terminal","tool_call_id":"a","tool_call":{"arguments":"{\"command\":\"make\"}"}}
	{"kind":"ObservationEvent","tool_call_id":"a","observation":{"content":[{"type":"text","text":"bad"}],"exit_code":2.0}}
	{"kind":"ActionEvent","tool_name":"terminal","tool_call_id":"b","action":{"kind":"TerminalAction","command":"ls"}}
	{"kind":"UserRejectObservation","tool_call_id":"b","rejection_reason":"no"}`, `# f
		user "Build"
		terminal {"command":"make"} → error "Exit code 2\nbad"
		terminal {"command":"ls"} → error "rejected by user: no"`},

	"swe-agent": {`{"info":{},"history":[{"role":"user","content":"A demo","is_demo":true},{"role":"user","content":"Mend"}],"trajectory":[
	{"action":"open \"a b.py\" 3\n","observation":"x","state":{"open_file":"/w/a b.py","working_dir":"/w"}},
	{"action":"edit 1:2\npass\nend_of_edit\n","observation":"Your proposed edit has introduced new syntax error(s)"},
	{"action":"str_replace_editor create /w/c --file_text 'it'\"'\"'s'","observation":"x"},
	{"action":"cd /x","observation":"","state":{"working_dir":"/x"}},
	{"action":"open a; make","observation":"x"},{"action":""}]}`, `# f
		user "Mend"
		open {"line":"3","path":"a b.py"} → "x" in /w
		edit {"lines":"1:2","new_string":"pass","path":"/w/a b.py"} → error "Your proposed edit has introduced new syntax error(s)" in /w
		str_replace_editor {"command":"create","file_text":"it's","path":"/w/c"} → "x" in /w
		bash {"command":"cd /x"} → "" in /w
		bash {"command":"open a; make"} → "x" in /x`},

	"mini-swe-agent": {`{"trajectory_format":"mini-swe-agent-1.1","messages":[
	{"object":"response","output":[{"type":"function_call","call_id":"a","name":"bash","arguments":"{\"command\":\"make\"}"}]},
	{"type":"function_call_output","call_id":"a","output":"<returncode>2</returncode>\n<output>\nbad</output>"}]}`, `# f
		bash {"command":"make"} → error "Exit code 2\nbad"`},

	"atif": {`{"schema_version":"ATIF-v1.7","session_id":"s","agent":{"name":"x"},"steps":[
	{"source":"agent","is_copied_context":true,"tool_calls":[{"function_name":"earlier"}]},
	{"source":"user","message":[{"type":"text","text":"Build"}]},
	{"source":"agent","tool_calls":[{"tool_call_id":"a","function_name":"one"},{"tool_call_id":"b","function_name":"two"}],
		"observation":{"results":[{"source_call_id":"b","content":"B"},{"source_call_id":"a","content":"A"}]}},
	{"source":"agent","message":"{\"commands\":[{\"keystrokes\":\"cd a\\n\"},{\"keystrokes\":\"ls\\n\"}]}",
		"observation":{"results":[{"content":"screen"}]}},
	{"source":"agent","message":"<function=go><parameter=to>a</parameter></function>"},
	{"source":"agent","message":"RUN ls","observation":{"results":[{"content":"a"}]}}],
	"subagent_trajectories":[{"trajectory_id":"k","steps":[{"source":"agent","tool_calls":[{"function_name":"three"}]}]}]}`, `# s unread
		user "Build"
		one → "A"
		two → "B"
		assistant "{\"commands\":[{\"keystrokes\":\"cd a\\n\"},{\"keystrokes\":\"ls\\n\"}]}"
		bash {"command":"cd a"} → ""
		bash {"command":"ls"} → "screen"
		assistant "<function=go><parameter=to>a</parameter></function>"
		go {"to":"a"}
		assistant "RUN ls"
		tool "a"
		# s/k
		three`},

	"langfuse": {`{"trace":{"id":"t","sessionId":"s","input":"\"Find\""},"observations":[
	{"id":"1","type":"GENERATION","output":{"tool_calls":[{"id":"a","name":"find"}]}},
	{"id":"2","type":"TOOL","name":"ai.toolCall","metadata":"{\"attributes\":{\"ai.toolCall.name\":\"find\"}}",
		"input":"{\"q\":1}","output":"x"},
	{"id":"3","type":"TOOL","name":"pay","input":{"args":[],"kwargs":{"n":2}},"level":"ERROR","statusMessage":"no"}]}`, `# s
		user "Find"
		find {"q":1} → "x"
		pay {"n":2} → error "no"`},

	"langfuse-page": {`{"meta":{},"data":[{"id":"1","traceId":"t","type":"GENERATION","startTime":"2026-03-02T09:00:00Z",
		"output":{"role":"assistant","tool_calls":[
		{"id":"a","function":{"name":"find","arguments":"{\"q\":1}"}}]}}]}`, "# t\nfind {\"q\":1}"},

	"openinference": {`{"name":"find","context":{"trace_id":"a","span_id":"1"},"status_code":"ERROR","status_message":"no",
		"attributes":{"openinference":{"span":{"kind":"TOOL"}},"input":{"value":"{'q': 'it\\'s', 'all': True, 'n': [-1.5, None]}"}}}
	{"name":"pay","context.trace_id":"a","context.span_id":"2","span_kind":"TOOL","attributes.output.value":"x"}
	{"name":"chat","context":{"trace_id":"b"},"attributes":{"openinference.span.kind":"LLM",
		"llm.output_messages.0.message.tool_calls.0.tool_call.function.name":"guess"}}`, `# a
		find {"all":true,"n":[-1.5,null],"q":"it's"} → error "no"
		pay → "x"
		# b
		guess`},

	"adk": {`{"spans":[{"name":"execute_tool pay","trace_id":"a","span_id":"2","parent_span_id":"1","attributes":{
		"gen_ai.operation.name":"execute_tool","gcp.vertex.agent.tool_call_args":"{\"n\":2}",
		"gcp.vertex.agent.tool_response":"{\"ok\":1}"}},
	{"name":"execute_tool (merged)","trace_id":"a","span_id":"3","attributes":{
		"gen_ai.operation.name":"execute_tool","gen_ai.tool.name":"(merged tools)"}},
	{"name":"execute_tool throw","trace_id":"a","span_id":"4","parent_span_id":"1","attributes":{}},
	{"name":"invoke_agent","trace_id":"a","span_id":"1","attributes":{"gen_ai.conversation.id":"s"}}]}`, `# s
		pay {"n":2} → {"ok":1}
		throw`},

	"client-and-server": {`{"spans":[
	{"name":"tools/call pay","trace_id":"a","span_id":"3","parent_span_id":"2","kind":"SERVER",
		"attributes":{"mcp.method.name":"tools/call","gen_ai.tool.call.arguments":"{\"n\":2}"}},
	{"name":"POST","trace_id":"a","span_id":"2","parent_span_id":"1"},
	{"trace_id":"a","span_id":"1","attributes":{"gen_ai.tool.name":"pay","gen_ai.tool.call.id":"c"}},
	{"trace_id":"b","span_id":"9","kind":2,"attributes":{"gen_ai.tool.name":"pay","gen_ai.tool.call.id":"c"}},
	{"trace_id":"a","span_id":"4","attributes":{"gen_ai.tool.name":"task"}},
	{"trace_id":"a","span_id":"5","parent_span_id":"4","attributes":{"gen_ai.operation.name":"invoke_agent"}},
	{"trace_id":"a","span_id":"6","parent_span_id":"5","attributes":{"gen_ai.tool.name":"task"}},
	{"trace_id":"a","span_id":"7","parent_span_id":"8","attributes":{"gen_ai.tool.name":"loop"}},
	{"trace_id":"a","span_id":"8","parent_span_id":"7"}]}`, `# a
		pay {"n":2}
		task
		task
		loop`},
}

func TestOtherAgentsLogs(t *testing.T) {
	for name, c := range otherLogs {
		t.Run(name, func(t *testing.T) { wantOutline(t, c.log, c.want) })
	}
}

func TestAFolderOfEventsIsOneRun(t *testing.T) {
	dir := writeTraces(t, map[string]string{
		"c1/events/9.json":                    `{"id":9,"source":"agent","action":"run","args":{"command":"ls"}}`,
		"c1/events/10.json":                   `{"id":10,"source":"agent","observation":"run","cause":9,"content":"a"}`,
		"c2/rewind-file-snapshots/index.json": `{}`,
		"x/task.traj":                         `{"info":{},"trajectory":[{"action":"submit"}]}`,
	})
	const events = "# c1\nexecute_bash {\"command\":\"ls\"} → \"a\""
	wantLines(t, outline(repro.Read(dir)), events+"\n# task\nsubmit {} → \"\"")
	wantLines(t, outline(repro.Read(filepath.Join(dir, "c1", "events"))), events)
}

func TestPlain(t *testing.T) {
	for wrapped, want := range map[string]string{
		`{"stdout":"a","stderr":"b","interrupted":false}`:                                      "a\nb",
		`{"content":[{"type":"text","text":"a"}],"isError":false}`:                             "a",
		`[{"text":"<untrusted_context>\na\n</untrusted_context>"}]`:                            "a",
		`"Output: a\nExit Code: 3\nProcess Group PGID: 12"`:                                    "Exit code 3\na",
		`"Chunk ID: 1f\nWall time: 1 seconds\nProcess exited with code 0\nOutput:\na"`:         "a",
		`"<tool_use_error>a</tool_use_error>\n\n<system-reminder>Take care</system-reminder>"`: "a",

		`"Output: a"`:           "Output: a",
		`[{"id":1,"text":"a"}]`: "[map[id:1 text:a]]",
		`{"stdout":"a"}`:        "map[stdout:a]",
	} {
		result := testkit.Must(jsonv.Decode([]byte(wrapped)))
		testkit.Equal(t, wrapped, fmt.Sprint(repro.Plain(event.Event{Result: result}).Result), want)
	}
}

func FuzzAgentsLogs(f *testing.F) {
	for _, logs := range []map[string]struct{ log, want string }{otherLogs, codexLogs} {
		for _, c := range logs {
			f.Add(unfolded(c.log))
		}
	}
	f.Add(unfolded(geminiChat))
	f.Add(unfolded(claudeParent))
	f.Fuzz(func(t *testing.T, log string) {
		for run := range repro.Decode("f", strings.NewReader(log)) {
			for _, e := range run.Events {
				if _, err := e.Normalize(); err != nil {
					t.Errorf("%s: %v", e.Describe(), err)
				}
			}
		}
	})
}
