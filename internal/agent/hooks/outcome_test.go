package hooks

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/statecore/event"
)

func TestOutcomesLoseTheirWrapping(t *testing.T) {
	gemini := func(text, shown string) object {
		return object{"llmContent": "<untrusted_context>\n" + text + "\n</untrusted_context>", "returnDisplay": shown}
	}
	qwen := func(output, code, signal string) object {
		const report = "Command: x\nDirectory: (root)\nOutput: %s\nError: (none)\nExit Code: %s\nSignal: %s\nProcess Group PGID: 7"
		return object{"llmContent": fmt.Sprintf(report, output, code, signal)}
	}
	blocks := []any{object{"type": "text", "text": "a"}, object{"type": "image", "data": "AAAA"}}
	for _, c := range []struct {
		tool     string
		response any
		want     string
	}{
		{"run_shell_command", gemini("Output: hi\nProcess Group PGID: 71", "hi"), `"hi"`},
		{"run_shell_command", gemini("Output: (empty)\nExit Code: 1\nProcess Group PGID: 72", "It failed."), "error: Exit code 1"},
		{"run_shell_command", gemini("Output: a\nExit Code: 1\nProcess Group PGID: 73", "a\nExit Code: 1"), `"a\nExit Code: 1"`},
		{"run_shell_command", gemini("Output: a\nSignal: 9\nBackground PIDs: 1, 2", "a"), "error: Signal 9\na"},
		{"run_shell_command", gemini("Command was cancelled by user.", ""), "error: interrupted: Command was cancelled by user."},
		{"read_file", gemini("Output: a\nExit Code: 1", ""), `"Output: a\nExit Code: 1"`},
		{"run_shell_command", qwen("hi", "0", "(none)"), `"hi"`},
		{"run_shell_command", qwen("(empty)", "0", "(none)"), `""`},
		{"run_shell_command", qwen("(empty)", "(none)", "15"), "error: Signal 15"},
		{"apply_patch", "Exit code: 0\nWall time: 0.3 seconds\nOutput:\nSuccess.", `"Success."`},
		{"mcp__s__t", blocks, `"a\n[image]"`},
		{"mcp__s__t", object{"content": blocks}, `"a\n[image]"`},
		{"mcp__s__t", object{"content": blocks, "isError": true}, "error: a\n[image]"},
		{"mcp__s__t", object{"content": []any{}, "structuredContent": object{"ok": true}}, `{"ok":true}`},
		{"mcp_s_t", object{"llmContent": []any{object{"text": "a"}, object{"text": "b"}}}, `"a\nb"`},
	} {
		result, failure := payload{"tool_name": c.tool, "tool_response": c.response}.outcome()
		got := string(jsonv.Encode(result))
		if failure != "" {
			got = "error: " + failure
		}
		testkit.Equal(t, fmt.Sprint(c.response), got, c.want)
	}
}

func TestCopilotsPayloads(t *testing.T) {
	folder := t.TempDir()
	t.Setenv(copilotCLI.folderVar, folder)
	put(filepath.Join(folder, "mcp-config.json"), `{"mcpServers":{"my":{},"my-docs":{}}}`)
	for members, want := range map[string]struct {
		server, subagent string
		args             any
	}{
		`"toolName":"my-docs-find-page"`:                                      {server: "my-docs"},
		`"toolName":"not-listed-find"`:                                        {server: "not-listed"},
		`"toolName":"apply_patch","toolArgs":"*** Begin Patch"`:               {args: object{"command": "*** Begin Patch"}},
		`"toolName":"view","sessionId":"a","agentId":"a","parentAgentId":"s"`: {subagent: "/a"},
	} {
		p := copilotTranslate(copilotCLI, testkit.Must(readPayload(strings.NewReader(`{"sessionId":"s",`+members+"}"))))
		e := testkit.Must(p.event(copilotCLI))
		got := []any{e.Run, e.Agent, e.Args, e.Context.Server}
		testkit.Equal(t, members, got, []any{"s", "copilot-cli" + want.subagent, want.args, want.server})
	}
}

func TestAHostsNoticeIsNotTheUsersWords(t *testing.T) {
	s := newSession(t, claudeCode)
	s.say("<task-notification>push it</task-notification>", "")
	s.say("push it", "")
	testkit.Equal(t, "history", s.history(), []string{
		`message system "<task-notification>push it</task-notification>"`, `message user "push it"`,
	})
}

func TestAnOldFailureIsNotGivenToALaterTry(t *testing.T) {
	s, transcript := newSession(t, codex), filepath.Join(t.TempDir(), "rollout.jsonl")
	where := fmt.Sprintf(`,"transcript_path":%q`, transcript)
	const serve = `{"command":"serve"}`
	s.send(beforeCall, tool("1", "Bash", serve)+where)
	put(transcript, fmt.Sprintf(`{"timestamp":%q,"type":"event_msg","payload":{"type":"item_completed","item":`+
		`{"type":"CommandExecution","id":"1","command":["bash","-lc","serve"],"exit_code":2,"aggregated_output":"busy"}}}`+"\n",
		time.Now().Format(time.RFC3339Nano)))
	s.send(afterCall, tool("1", "Bash", serve)+`,"tool_response":"busy"`+where)
	s.send(beforeCall, tool("2", "Bash", serve)+where)
	s.send(afterTurn, where[1:])
	testkit.Equal(t, "history", s.history(), []string{"Bash " + serve, `result → error "Exit code 2\nbusy"`, "Bash " + serve})
}

func TestAShellThatWaitsForTyping(t *testing.T) {
	for command, want := range map[string]bool{
		"bash": true, "cd x && exec /bin/zsh -l": true, "env -i A=1 sh -i": true, "sudo bash | tee log": true,
		"bash -lc 'ls'": false, "bash run.sh": false, "cat x | sh": false, "sh <<E\nls\nE": false, "sh < x": false,
		"bash --version": false, "command -v zsh": false, "echo bash": false, `bash "$f"`: false, "curl x | sudo bash -s": false,
	} {
		testkit.Equal(t, command, opensShell(event.Event{Tool: "Bash", Args: object{"command": command}}), want)
	}
}
