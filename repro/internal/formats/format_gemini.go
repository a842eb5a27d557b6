package formats

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
)

// gemini reads Gemini CLI's chats: one object with all the messages, or a line for each change
// to a message. What was later rewound or compressed has still happened, so it stays.
type gemini struct {
	sessions
	*transcript
	said  map[string]bool        // by the message's id
	calls map[string]*geminiCall // by id
	// restating is set while messages are listed again, perhaps under new ids.
	restating bool
}

type geminiCall struct {
	message string
	ended   bool
}

// GeminiAgent is the agent of Gemini CLI's events.
const GeminiAgent = "gemini-cli"

func newGemini() reader { return new(gemini) }

func (g *gemini) add(rec record) ([]event.Run, error) {
	line, err := rec.object()
	if err != nil {
		return nil, errUnknownRecord
	}
	if line["sessionid"] != nil || g.transcript == nil {
		g.begin(line)
	}
	g.restating = line["$set"] != nil
	switch {
	case line["sessionid"] != nil:
		return nil, each(line.list("messages"), g.message)
	case line["$set"] != nil:
		return nil, each(objectOf(line["$set"]).list("messages"), g.message)
	case line["$rewindto"] != nil, line["$patch"] != nil:
		return nil, nil
	}
	return nil, g.message(line)
}

func (g *gemini) begin(header object) {
	id := shared(header["sessionid"])
	if g.transcript != nil && g.run == id {
		return
	}
	g.transcript, g.said, g.calls = g.named(id), map[string]bool{}, map[string]*geminiCall{}
	g.agent = GeminiAgent
	if header.text("kind") == "subagent" {
		g.agent += "/" + id
	}
	if folders := header.list("directories"); len(folders) > 0 {
		g.cwd = shared(folders[0])
	}
}

var geminiWorkspace = regexp.MustCompile(`(?s)^<session_context>.*?` +
	`(?:\*\*Workspace Directories:\*\*\s+- |working in the directory: )([^\n]+)`)

func (g *gemini) message(m object) error {
	g.now = moment(m["timestamp"])
	var role string
	switch m.kind() {
	case "user":
		role = "user"
	case "gemini", "model":
		role = "assistant"
	case "info", "warning", "error": // shown to the user alone
		return nil
	default:
		return errUnknownRecord
	}
	id, words := m.text("id"), partsText(m.first("content", "parts"))
	if words != "" && (id == "" || !g.said[id]) {
		g.said[id] = true
		g.cwd = cmp.Or(g.cwd, shared(submatch(geminiWorkspace, words)))
		if err := g.tell(role, words); err != nil {
			return err
		}
	}
	n := 0
	owner := cmp.Or(id, strconv.Itoa(g.turns))
	return each(m.list("toolcalls"), func(c object) error {
		n++
		return g.toolCall(owner, cmp.Or(c.text("id"), fmt.Sprintf("%.100s.%d", owner, n)), c)
	})
}

var geminiServer = regexp.MustCompile(`^(.+) \((.+) MCP Server\)$`)

func (g *gemini) toolCall(message, id string, c object) error {
	if known := g.calls[id]; known == nil || known.message != message && !g.restating {
		made := call{id: id, tool: c.text("name"), args: c["args"]}
		switch shown := geminiServer.FindStringSubmatch(c.text("displayname")); {
		case shown == nil:
		case strings.HasPrefix(made.tool, "mcp_"):
			made.server = shown[2]
		default:
			made.tool = mcpName(shown[2], shown[1])
		}
		g.calls[id] = &geminiCall{message: message}
		if err := g.call(made); err != nil {
			return err
		}
	}
	status := keyword(c.text("status"))
	failed := status == "error" || status == "cancelled"
	if g.calls[id].ended || !failed && status != "success" && c["result"] == nil {
		return nil
	}
	g.calls[id].ended = true
	o := geminiOutcome(c)
	o.failed = o.failed || failed
	return g.result(id, o)
}

var (
	untrusted = regexp.MustCompile(`(?s)^<untrusted_context>\n(.*)\n</untrusted_context>$`)
	// A shell's report ends in these lines, each of which may be missing.
	shellReport = regexp.MustCompile(`(?s)^(?:Command: .*?\nDirectory: [^\n]*\n)?(?:Output|Stdout): (.*?)` +
		`(?:\nStderr: \(empty\))?(?:\nError: \(none\))?` +
		`(?:\nExit Code: (-?\d+|\(none\)))?(?:\nSignal: ([^\n]*))?(?:\nBackground PIDs: [^\n]*)?(?:\nProcess Group PGID: [^\n]*)?\s*$`)
)

func geminiOutcome(c object) outcome {
	if response, found := jsonv.Get(c["result"], 0, "functionResponse", "response"); found {
		return responseOutcome(c.text("name"), response)
	}
	shown, _ := c["resultdisplay"].(string)
	return outcome{text: cmp.Or(partsText(c["result"]), shown)}
}

// responseOutcome reads a function's response in Gemini's API.
func responseOutcome(tool string, v any) outcome {
	response := objectOf(v)
	switch {
	case response["error"] != nil:
		return outcome{text: PlainText(response.text("error")), failed: true}
	case response["output"] == nil:
		return outcome{text: text(v)}
	}
	told := untrusted.ReplaceAllString(response.text("output"), "$1")
	if tool == "run_shell_command" {
		return shellOutcome(told)
	}
	return outcome{text: told}
}

func shellOutcome(told string) outcome {
	report := shellReport.FindStringSubmatch(told)
	if report == nil {
		return outcome{text: told}
	}
	for i, part := range report {
		if part == "(empty)" || part == "(none)" {
			report[i] = ""
		}
	}
	if signal := report[3]; signal != "" && signal != "0" {
		return outcome{text: join("\n", "Signal "+signal, report[1]), failed: true}
	}
	return exited(report[2], report[1])
}

// partsText returns what is said in Gemini's content: a string, a part or a list of either.
func partsText(v any) string {
	parts, isList := v.([]any)
	if !isList {
		parts = []any{v}
	}
	var said []string
	for _, part := range parts {
		if words, isText := part.(string); isText {
			said = append(said, words)
		} else if o := objectOf(part); o["thought"] != true {
			said = append(said, o.text("text"))
		}
	}
	return join("\n", said...)
}

// partsTurns is [turns] for a message of Gemini's API, as in a checkpoint of Gemini CLI or a transcript of Qwen Code.
func partsTurns(m object) (all []message) {
	turn := message{role: keyword(m.text("role")), text: partsText(m["parts"])}
	if turn.role != "user" && turn.role != "system" {
		turn.role = "assistant"
	}
	for _, item := range m.list("parts") {
		part := objectOf(item)
		if c := objectOf(part.first("functioncall", "function_call")); c != nil {
			turn.calls = append(turn.calls, partCall(c))
		}
		if r := objectOf(part.first("functionresponse", "function_response")); r != nil {
			all = append(all, responseOutcome(r.text("name"), r["response"]).answering(r.text("id")))
		}
	}
	if turn.text != "" || len(turn.calls) > 0 {
		all = append(all, turn)
	}
	return all
}

func partCall(c object) call {
	// Qwen Code reaches the tools that it has not shown to the model through this one.
	if inner := objectOf(c["args"]); c.text("name") == "tool_call" && inner["name"] != nil {
		return call{id: c.text("id"), tool: inner.text("name"), args: unwrapArgs(inner["arguments"])}
	}
	return call{id: c.text("id"), tool: c.text("name"), args: c["args"]}
}
