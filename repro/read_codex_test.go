package repro_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/repro"
)

const (
	codexNow = `{"type":"session_meta","payload":{"id":"s","cwd":"/w","history_mode":"paginated"}}` + "\n"
	codexOld = `{"type":"session_meta","payload":{"id":"s","cwd":"/w"}}` + "\n"
)

func codexLine(kind, payload string, values ...any) string {
	for i, v := range values {
		values[i] = string(jsonv.Encode(v))
	}
	return `{"type":"` + kind + `","payload":{` + fmt.Sprintf(payload, values...) + "}}\n"
}

func codexAsks(id, tool, args string) string {
	return codexLine("response_item", `"type":"function_call","call_id":%s,"name":%s,"arguments":%s`, id, tool, args)
}

func codexTold(id string, output any) string {
	return codexLine("response_item", `"type":"function_call_output","call_id":%s,"output":%s`, id, output)
}

func codexItem(members string) string {
	return `{"type":"event_msg","payload":{"type":"item_completed","item":{` + members + "}}}\n"
}

func codexRan(id, command string, code int) string {
	return codexItem(fmt.Sprintf(`"type":"CommandExecution","id":%q,"command":["/bin/zsh","-lc",%q],"cwd":"file:///w/a%%20b",`+
		`"exit_code":%d,"aggregated_output":"out"`, id, command, code))
}

func codexScript(source string) string {
	return codexLine("response_item", `"type":"custom_tool_call","call_id":"js","name":"exec","input":%s`, source)
}

func codexEnded(how string, printed ...string) string {
	blocks := []any{map[string]any{"type": "input_text", "text": "Script " + how + "\nWall time 0.1 seconds\nOutput:\n"}}
	for _, text := range printed {
		blocks = append(blocks, map[string]any{"type": "input_text", "text": text})
	}
	return codexTold("js", blocks)
}

var codexLogs = map[string]struct{ log, want string }{
	"the items are a script's calls": {
		codexNow + codexScript("for (const n of [1, 2]) await tools.exec_command({cmd: `make ${n}`})") +
			codexRan("a", "make 1", 0) + codexRan("b", "make 2", 2) + codexEnded("completed"), `# s
		Bash {"command":"make 1"} → "out" in /w/a b
		Bash {"command":"make 2"} → error "Exit code 2\nout" in /w/a b`,
	},
	"a patch that is computed is rebuilt": {
		codexNow + codexScript("await tools.apply_patch(make()); await tools.mcp__my_db__drop({t})") +
			codexItem(`"type":"FileChange","id":"a","changes":{"/a":{"type":"add","content":"x"},"/b":{"type":"delete"}}`) +
			codexItem(`"type":"McpToolCall","id":"b","server":"my-db","tool":"drop","arguments":{"t":1},"error":{"message":"no"}`) +
			codexEnded("completed"), `# s
		apply_patch {"command":"*** Begin Patch\n*** Add File: /a\n+x\n*** Delete File: /b\n*** End Patch\n"} → "" in /w
		mcp__my_db__drop {"t":1} → error "no" in /w`,
	},
	"a patch that fails has no item, and ends its script": {
		codexNow + codexScript("const p = `*** Begin\\u0020Patch`;\nawait tools.apply_patch(p); await tools.exec_command({cmd: 'make'})") +
			codexEnded("failed", "Script error:\napply_patch verification failed"), `# s
		apply_patch {"command":"*** Begin Patch"} → error "apply_patch verification failed" in /w`,
	},
	"a command may outlast its script, and a branch may be passed by": {
		codexNow + codexScript("await tools.exec_command({cmd: 'serve'}); await tools.write_stdin({session_id: r.id, chars: 'q'})") +
			codexEnded("completed") + codexScript("if (no) await tools.exec_command({cmd: 'rm x'})") + codexEnded("completed") +
			codexRan("a", "serve", 1), `# s
		Bash {"command":"serve"} → error "Exit code 1\nout" in /w
		write_stdin {"chars":"q"} in /w`,
	},
	"a command in a branch may never end": {
		codexNow + codexScript("if (go) text(await tools.exec_command({cmd: 'serve'}))") +
			codexEnded("completed", `{"wall_time_seconds":1,"session_id":5,"output":""}`), `# s
		Bash {"command":"serve"} in /w`,
	},
	"a script that takes long is waited for": {
		codexNow + codexScript("await tools.exec_command({cmd: 'make'})") + codexEnded("running with cell ID 7") +
			codexAsks("js", "wait", `{"cell_id":"7"}`) + codexRan("a", "make", 0) + codexEnded("completed"), `# s
		Bash {"command":"make"} → "out" in /w/a b`,
	},
	"without items, what is written out is read": {
		codexOld + codexScript(`s.split(/['"]/); // tools.no()`+"\ntext(await tools.exec_command({cmd: 'ls', workdir: 'sub', n: 1 + 1}))") +
			codexEnded("completed", `{"chunk_id":"9f","wall_time_seconds":0.1,"exit_code":1,"output":"no"}`), `# s
		Bash {"command":"ls"} → error "Exit code 1\nno" in /w/sub`,
	},
	"a direct call is told of three times": {
		codexNow + codexAsks("a", "exec_command", `{"cmd":"make","workdir":"/x"}`) + codexRan("a", "make", 2) +
			codexTold("a", "Chunk ID: 1f\nWall time: 1 seconds\nProcess exited with code 2\nOutput:\nout"), `# s
		Bash {"command":"make"} → error "Exit code 2\nout" in /x`,
	},
	"older releases have the code in the text": {
		codexOld + codexAsks("a", "exec_command", `{"cmd":"make"}`) +
			codexTold("a", "Chunk ID: 1f\nWall time: 1 seconds\nProcess running with session ID 5\nOutput:\n") +
			codexAsks("b", "write_stdin", `{"session_id":5}`) +
			codexTold("b", "Chunk ID: 2e\nWall time: 1 seconds\nProcess exited with code 2\nOriginal token count: 1\nOutput:\nbad") +
			codexAsks("c", "shell", `{"command":["bash","-lc","ls"]}`) + codexTold("c", `{"output":"a","metadata":{"exit_code":0}}`) +
			codexAsks("d", "apply_patch", `{"input":"P"}`) + codexTold("d", "apply_patch verification failed: x") +
			codexLine("response_item", `"type":"function_call","call_id":"e","namespace":"mcp__db","name":"drop","arguments":"{}"`) +
			codexLine("event_msg", `"type":"mcp_tool_call_end","call_id":"e","result":{"Err":"down"}`) + codexTold("e", "down") +
			codexLine("response_item", `"type":"web_search_call","action":{"query":"q"}`), `# s
		Bash {"command":"make"} → error "Exit code 2\nbad" in /w
		write_stdin {"session_id":5} → "bad" in /w
		Bash {"command":"ls"} → "a" in /w
		apply_patch {"command":"P"} → error "apply_patch verification failed: x" in /w
		mcp__db__drop {} → error "down" in /w
		web_search {"query":"q"} → "" in /w`,
	},
	"a subagent's copy of its parent is left out": {
		codexLine("session_meta", `"id":"k","parent_thread_id":"s","forked_from_id":"s","subagent_history_start_ordinal":3`) +
			codexNow + strings.Replace(codexAsks("a", "theirs", "{}"), "{", `{"ordinal":2,`, 1) +
			strings.Replace(codexAsks("b", "mine", "{}"), "{", `{"ordinal":3,`, 1), "# s/k\nmine {}",
	},
	"the first releases wrote bare items": {
		`{"id":"s","timestamp":"2025-08-01T09:00:00Z","instructions":null}` + "\n" + `{"record_type":"state"}` + "\n" +
			`{"type":"local_shell_call","call_id":"a","action":{"command":["ls"]}}`, "# s\nBash {\"command\":[\"ls\"]}",
	},
	"an older fork starts with its first own turn": {
		codexLine("session_meta", `"id":"00000002-0000-7","forked_from_id":"s"`) + codexOld +
			codexLine("turn_context", `"turn_id":"00000001-0000-7"`) + codexAsks("a", "theirs", "{}") +
			codexLine("turn_context", `"turn_id":"00000003-0000-7"`) + codexAsks("b", "mine", "{}"), "# 00000002-0000-7\nmine {}",
	},
}

func TestCodex(t *testing.T) {
	for name, c := range codexLogs {
		t.Run(name, func(t *testing.T) { wantOutline(t, c.log, c.want) })
	}
}

func TestACompressedRolloutIsRead(t *testing.T) {
	packed := string(testkit.Must(zstd.NewWriter(nil)).EncodeAll([]byte(codexOld+codexAsks("a", "plan", "{}")), nil))
	wantLines(t, outline(repro.Read(writeTraces(t, map[string]string{"r.jsonl.zst": packed}))), "# s\nplan {} in /w")
	_, err := repro.ReadAll(writeTraces(t, map[string]string{"r.jsonl.zst": packed[:len(packed)-9]}))
	testkit.WantError(t, err, "cannot read the zstd data")
}

func TestAScriptThatHidesItsCallsIsNoAllClear(t *testing.T) {
	for _, source := range []string{
		"await tools.exec_command({cmd: 'git ' + verb})",
		"await tools.exec_command({cmd: 'ls', ...other})",
		"await tools.exec_command({cmd: `git ${verb}`})",
		"const cmd = 'git ' + verb; await tools.exec_command({cmd})",
		"const run = tools.exec_command; await run({cmd: 'ls'})",
		"await tools[name]({cmd: 'ls'})",
		"text(`${await tools.exec_command({cmd: 'ls'})}`)",
		"eval(code)",
		"x = 1 /'/ 2\nawait tools.exec_command({cmd: 'ls'})",
	} {
		for _, log := range []string{
			codexOld + codexScript(source) + codexEnded("completed"),
			codexNow + codexScript(source) + codexEnded("completed"),
			codexNow + codexScript(source),
		} {
			var read repro.Count
			for run, err := range repro.Decode("f", strings.NewReader(log+codexAsks("z", "other", "{}"))) {
				read.Add(testkit.Must(run, err))
			}
			testkit.Equal(t, log, read.Unread, 1)
		}
	}
}
