package repro_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/repro"
)

func TestAHostsNoticesAreNotTheUsersWords(t *testing.T) {
	for turn, want := range map[string]string{
		"<task-notification>a</task-notification>\nSee.":                   `system "<task-notification>a</task-notification>\nSee."`,
		"<skill>a</skill>\nGo\n<skill>b</skill>":                           `system "<skill>a</skill>\n<skill>b</skill>"|user "Go"`,
		"<command-name>/fix</command-name> <command-args>7</command-args>": `user "/fix 7"`,
		"# AGENTS.md instructions for /w":                                  `system "# AGENTS.md instructions for /w"`,
		"<my-task>Go</my-task>":                                            `user "<my-task>Go</my-task>"`,
		"What is <skill>a</skill>":                                         `user "What is <skill>a</skill>"`,
	} {
		wantOutline(t, `{"type":"user","message":{"content":`+string(jsonv.Encode(turn))+`}}`, "# f\n"+strings.ReplaceAll(want, "|", "\n"))
	}
}

const (
	claudeParent = `{"type":"api-request-blob","sessionId":"s","message":{"role":"user","content":"a copy"}}
	{"type":"assistant","sessionId":"s","message":{"content":[{"type":"tool_use","id":"u1","name":"Agent"}]}}
	{"type":"call-started","sessionId":"s","toolUseId":"u1","name":"Agent"}
	{"type":"progress","sessionId":"s","cwd":"/w","data":{"type":"agent_progress","agentId":"a1","message":
		{"type":"assistant","uuid":"m1","message":{"content":[{"type":"tool_use","id":"u2","name":"Glob"}]}}}}
	{"type":"attachment","sessionId":"s","attachment":{"type":"queued_command","commandMode":"prompt","prompt":"Hurry"}}
	{"type":"pr-link","sessionId":"s"}
`
	claudeSubagent = `{"type":"assistant","uuid":"m1","sessionId":"s","agentId":"a1","cwd":"/w","message":
		{"content":[{"type":"tool_use","id":"u2","name":"Glob"}]}}
	{"type":"assistant","sessionId":"s","agentId":"a1","message":{"content":"Found"}}
`
)

func TestClaudeCodesSubagentsCountOnce(t *testing.T) {
	const parent, subagent = "# s\nAgent\nuser \"Hurry\"\n", "# s/a1\nGlob in /w\nassistant \"Found\"\n"
	wantOutline(t, claudeParent, parent+"# s/a1\nGlob in /w")
	wantOutline(t, claudeParent+claudeSubagent, parent+subagent)

	dir := writeTraces(t, map[string]string{
		"s.jsonl":                        unfolded(claudeParent),
		"s/subagents/agent-a1.jsonl":     unfolded(claudeSubagent),
		"s/subagents/agent-a1.meta.json": `{"agentType":"Explore"}`,
	})
	wantLines(t, outline(repro.Read(dir)), subagent+parent)
	wantLines(t, outline(repro.Read(filepath.Join(dir, "s.jsonl"))), parent+subagent)
	wantLines(t, outline(repro.Read(filepath.Join(dir, "s.jsonl"), filepath.Join(dir, "s"))), parent+subagent)
}

const geminiChat = `{"sessionId":"g","projectHash":"0"}
	{"id":"m1","type":"user","content":[{"text":"Build"}]}
	{"$set":{"lastUpdated":"2026-03-02T09:00:00Z"}}
	{"id":"m2","type":"gemini","content":"On it"}
	{"id":"m2","type":"gemini","content":"On it","toolCalls":[
		{"id":"c1","name":"run_shell_command","args":{"command":"make"},"status":"scheduled"}]}
	{"id":"m2","type":"gemini","content":"On it","toolCalls":[
		{"id":"c1","name":"run_shell_command","args":{"command":"make"},"status":"success","result":[{"functionResponse":{"response":
		{"output":"<untrusted_context>\nOutput: bad\nExit Code: 2\nProcess Group PGID: 81\n</untrusted_context>"}}}]},
		{"id":"c2","name":"mcp_my_db_drop","displayName":"drop (my_db MCP Server)","status":"error",
		"result":[{"functionResponse":{"response":{"error":"no"}}}]}]}
	{"id":"m3","type":"user","content":[{"functionResponse":{"id":"c1"}}]}
	{"$rewindTo":"m2"}
	{"$set":{"messages":[{"id":"m1","type":"user","content":"Build"},{"id":"m4","type":"gemini","toolCalls":[{"id":"c1","name":"x"}]}]}}
	{"id":"m5","type":"gemini","toolCalls":[{"id":"c1","name":"glob"}]}
`

func TestGeminiCLI(t *testing.T) {
	dir := writeTraces(t, map[string]string{
		".project_root":         "/w\n",
		"logs.json":             `[{"sessionId":"g","type":"user","message":"Build"}]`,
		"chats/session-1.jsonl": unfolded(geminiChat),
		"chats/g/k.jsonl": `{"sessionId":"k","projectHash":"0","kind":"subagent","directories":["/x"]}
			{"id":"m","type":"gemini","toolCalls":[{"id":"c","name":"glob"}]}`,
		"chats/session-0.json": `{"sessionId":"old","projectHash":"0","messages":[{"type":"info","content":"Update"},
			{"type":"gemini","toolCalls":[{"name":"drop","displayName":"drop (db MCP Server)","status":"cancelled"},
			{"name":"run_shell_command","status":"success","result":[{"functionResponse":{"response":{"output":
			"Command: ls\nDirectory: (root)\nOutput: (empty)\nError: (none)\nExit Code: 0\nSignal: (none)\nProcess Group PGID: 7"}}}]}]}]}`,
	})
	wantLines(t, outline(repro.Read(dir)), `# g/k
		glob in /x
		# old
		mcp__db__drop → error "error" in /w
		run_shell_command → "" in /w
		# g
		user "Build"
		assistant "On it"
		run_shell_command {"command":"make"} → error "Exit code 2\nbad" in /w
		mcp_my_db_drop → error "no" in my_db
		glob in /w`)
}
