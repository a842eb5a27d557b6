package formats

import (
	"cmp"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/internal/base/jsonv"
)

// These are the names that Codex gives its hooks.
const codexShell, codexPatch, codexStdin = "Bash", "apply_patch", "write_stdin"

// codexCall spells a model's call as Codex does for a hook.
func codexCall(tool string, args any, cwd string) call {
	given := objectOf(args)
	switch tool {
	case "exec_command", "shell", "shell_command", "local_shell", "container.exec":
		if command := given.first("cmd", "command"); command != nil {
			args = map[string]any{"command": shellScript(command)}
		}
		return call{tool: codexShell, args: args, cwd: within(cwd, shared(given.first("workdir", "working_directory")))}
	case codexPatch:
		if given != nil {
			args = given.first("input", "patch", "command")
		}
		return call{tool: tool, args: map[string]any{"command": args}}
	}
	return call{tool: tool, args: args}
}

func codexName(namespace, name string) string {
	switch {
	case namespace == "functions":
		return name
	case isMCP(namespace):
		return strings.TrimRight(namespace, "_") + "__" + strings.TrimLeft(name, "_")
	}
	return namespace + name
}

var shellLauncher = regexp.MustCompile(`(?i)(^|[/\\])((ba|z|da)?sh -l?c|(pwsh|powershell)(\.exe)? (-NoProfile )?-Command|cmd(\.exe)? /c)$`)

// shellScript returns the script that argv hands to a shell, and any other command as it is.
func shellScript(command any) any {
	argv, _ := command.([]any)
	if len(argv) < 3 {
		return command
	}
	var launcher []string
	for _, word := range argv[:len(argv)-1] {
		launcher = append(launcher, text(word))
	}
	if shellLauncher.MatchString(strings.Join(launcher, " ")) {
		return argv[len(argv)-1]
	}
	return command
}

// An item is Codex's record of a call that has run.
type item struct {
	call
	outcome
	files []string // that a patch has changed
}

// readItem reads an item, or the event that older releases wrote in its place. It reports false for all else.
func readItem(o object) (it item, ok bool) {
	switch o.kind() {
	case "commandexecution", "exec_command_end":
		// The one is the user's own command, and the other is more input for a command that is running.
		if source := o.text("source"); source == "user_shell" || source == "unified_exec_interaction" {
			return it, false
		}
		it.call = call{tool: codexShell, args: map[string]any{"command": shellScript(o["command"])}, cwd: localPath(shared(o["cwd"]))}
		it.outcome = exited(o.text("exit_code"), cmp.Or(o.text("aggregated_output"), o.text("stdout")+o.text("stderr")))
	case "filechange", "patch_apply_end":
		changes, _ := o["changes"].(map[string]any)
		it.files = jsonv.Keys(changes)
		it.call = call{tool: codexPatch, args: map[string]any{"command": patchOf(changes)}}
		it.outcome = outcome{text: o.text("stdout") + o.text("stderr"), failed: o["success"] == false}
	case "mcptoolcall", "mcp_tool_call_end":
		it.call, it.outcome = mcpItem(o)
	default:
		return it, false
	}
	it.id = o.text("id", "call_id")
	switch status := keyword(o.text("status")); status {
	case "declined":
		it.outcome = outcome{text: cmp.Or(it.text, "rejected by user"), failed: true}
	case "failed":
		it.failed = true
	}
	return it, true
}

func mcpItem(o object) (call, outcome) {
	asked, result := o, objectOf(o["result"])
	if invocation := objectOf(o["invocation"]); invocation != nil {
		asked = invocation
	}
	c := call{tool: mcpName(asked.text("server"), asked.text("tool")), args: unwrapArgs(asked["arguments"])}
	if failure := cmp.Or(objectOf(o["error"]).text("message"), o.text("error"), result.text("err")); failure != "" {
		return c, outcome{text: failure, failed: true}
	}
	if inner := objectOf(result["ok"]); inner != nil {
		result = inner
	}
	if result["iserror"] == true {
		return c, outcome{text: content(result["content"]), failed: true}
	}
	return c, outcome{text: cmp.Or(result.text("structuredcontent"), content(result["content"]))}
}

// madeAt reports whether the item is of the call that is written out at a site.
func (it item) madeAt(s *site) bool {
	written := objectOf(s.args).text("command")
	switch it.tool {
	case codexShell:
		return s.tool == codexShell && written == objectOf(it.args).text("command")
	case codexPatch:
		return strings.Contains(written, "*** Begin Patch") && !slices.ContainsFunc(it.files, func(file string) bool {
			return !strings.Contains(written, path.Base(strings.ReplaceAll(file, `\`, "/")))
		})
	}
	return sameTool(s.tool, it.tool)
}

var fileURLDrive = regexp.MustCompile(`^/[A-Za-z]:`)

func localPath(written string) string {
	u, err := url.Parse(written)
	switch {
	case err != nil || u.Scheme != "file":
		return written
	case fileURLDrive.MatchString(u.Path):
		return u.Path[1:]
	}
	return u.Path
}

var hunkHeader = regexp.MustCompile(`(?m)^@@ .*$`)

// patchOf writes the patch that makes these changes.
func patchOf(changes map[string]any) string {
	var patch strings.Builder
	patch.WriteString("*** Begin Patch\n")
	for _, file := range jsonv.Keys(changes) {
		switch change := objectOf(changes[file]); change.kind() {
		case "add":
			patch.WriteString("*** Add File: " + file + "\n")
			for line := range strings.Lines(change.text("content")) {
				patch.WriteString("+" + strings.TrimSuffix(line, "\n") + "\n")
			}
		case "delete":
			patch.WriteString("*** Delete File: " + file + "\n")
		default:
			patch.WriteString("*** Update File: " + file + "\n")
			if target := change.text("move_path"); target != "" {
				patch.WriteString("*** Move to: " + target + "\n")
			}
			for line := range strings.Lines(hunkHeader.ReplaceAllString(change.text("unified_diff"), "@@")) {
				patch.WriteString(strings.TrimSuffix(line, "\n") + "\n")
			}
		}
	}
	return patch.String() + "*** End Patch\n"
}

// A codexOutput is what a model was told of a call, without the wrapping.
type codexOutput struct {
	outcome
	session string // of a command that is still running
	exit    string // its code, if it has ended
	printed string
}

var (
	outputHeader = regexp.MustCompile(`^((?:(?:Chunk ID|Wall time|Exit code|Process |Original token count|Total output lines).*\n)+)` +
		`Output:\n?`)
	exitLine     = regexp.MustCompile(`(?:Exit code:|exited with code) (-?\d+)`)
	sessionLine  = regexp.MustCompile(`running with session ID (\d+)`)
	aborted      = regexp.MustCompile(`^(Wall time: .*\n)?aborted( by user|$)`)
	codexFailure = regexp.MustCompile(`^(\w+ (verification )?failed[: ]|[\w ]{1,30} blocked by \w+ hook|(exec command|patch) rejected|` +
		`failed (to parse function arguments|in sandbox)|unsupported (custom tool )?call|tool call (error|failed)|execution error|` +
		`unable to locate image|user (cancelled|rejected) MCP)`)
)

func readOutput(told string) (out codexOutput) {
	embedded, _ := jsonv.Embedded(told)
	fields := objectOf(embedded)
	header := outputHeader.FindStringSubmatch(told)
	switch {
	case header != nil:
		out.printed = told[len(header[0]):]
		out.exit, out.session = submatch(exitLine, header[1]), submatch(sessionLine, header[1])
	case fields["output"] != nil && fields["wall_time_seconds"] != nil:
		out.printed, out.exit, out.session = fields.text("output"), fields.text("exit_code"), fields.text("session_id")
	case fields["output"] != nil && objectOf(fields["metadata"])["exit_code"] != nil:
		out.printed, out.exit = fields.text("output"), objectOf(fields["metadata"]).text("exit_code")
	case aborted.MatchString(told):
		return codexOutput{outcome: outcome{text: "interrupted: " + told, failed: true}}
	default:
		return codexOutput{outcome: outcome{text: told, failed: codexFailure.MatchString(told) || fields["iserror"] == true}}
	}
	out.outcome = exited(out.exit, out.printed)
	return out
}
