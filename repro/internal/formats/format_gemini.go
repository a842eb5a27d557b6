package formats

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
)

// gemini reads Gemini CLI's chats: one object with all the messages, or a line for each change
// to a message. What was later rewound or compressed has still happened, so it stays.
type gemini struct {
	sessions
	*transcript
	said  map[string]bool // by the message's id
	ended map[string]bool // by the call's id; false while it awaits its result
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
	g.transcript, g.said, g.ended = g.named(id), map[string]bool{}, map[string]bool{}
	g.agent = GeminiAgent
	if header.text("kind") == "subagent" {
		g.agent += "/" + id
	}
	if folders := header.list("directories"); len(folders) > 0 {
		g.cwd = shared(folders[0])
	}
}

var geminiWorkspace = regexp.MustCompile(`(?s)^<session_context>.*?(?:\*\*Workspace Directories:\*\*\s+- |working in the directory: )([^\n]+)`)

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
	return each(m.list("toolcalls"), func(c object) error {
		n++
		return g.toolCall(cmp.Or(c.text("id"), fmt.Sprint(cmp.Or(id, fmt.Sprint(g.turns)), ".", n)), c)
	})
}

var geminiServer = regexp.MustCompile(`^(.+) \((.+) MCP Server\)$`)

func (g *gemini) toolCall(id string, c object) error {
	ended, known := g.ended[id]
	if !known {
		made := call{id: id, tool: c.text("name"), args: c["args"]}
		switch shown := geminiServer.FindStringSubmatch(c.text("displayname")); {
		case shown == nil:
		case strings.HasPrefix(made.tool, "mcp_"):
			made.server = shown[2]
		default:
			made.tool = mcpName(shown[2], shown[1])
		}
		g.ended[id] = false
		if err := g.call(made); err != nil {
			return err
		}
	}
	status := keyword(c.text("status"))
	failed := status == "error" || status == "cancelled"
	if ended || !failed && status != "success" && c["result"] == nil {
		return nil
	}
	g.ended[id] = true
	o := geminiOutcome(c)
	o.failed = o.failed || failed
	return g.result(id, o)
}

var (
	untrusted = regexp.MustCompile(`(?s)^<untrusted_context>\n(.*)\n</untrusted_context>$`)
	// A shell's report ends in these lines, each of which may be missing.
	shellReport = regexp.MustCompile(`(?s)^(?:Command: .*?\nDirectory: [^\n]*\n)?(?:Output|Stdout): (.*?)(?:\nError: \(none\))?` +
		`(?:\nExit Code: (-?\d+|\(none\)))?(?:\nSignal: ([^\n]*))?(?:\nBackground PIDs: [^\n]*)?(?:\nProcess Group PGID: [^\n]*)?$`)
)

func geminiOutcome(c object) outcome {
	found, _ := jsonv.Get(c["result"], 0, "functionResponse", "response")
	response := objectOf(found)
	if response["error"] != nil {
		return outcome{text: response.text("error"), failed: true}
	}
	shown, _ := c["resultdisplay"].(string)
	told := untrusted.ReplaceAllString(cmp.Or(response.text("output"), partsText(c["result"]), shown), "$1")
	report := shellReport.FindStringSubmatch(told)
	if c.text("name") != "run_shell_command" || report == nil {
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
