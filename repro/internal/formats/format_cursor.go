package formats

import (
	"cmp"
	"strings"
	"time"

	"github.com/thymus-network/thymus/statecore/event"
)

// cursor reads the transcripts of Cursor's agent. They have no session id and no times, and seldom results.
type cursor struct{ sessions }

func newCursor() reader { return new(cursor) }

func (c *cursor) add(rec record) ([]event.Run, error) {
	line, err := rec.object()
	role := keyword(line.text("role"))
	switch {
	case err == nil && line.kind() == "turn_ended":
		return nil, nil
	case err != nil || role != "user" && role != "assistant" && role != "system" && role != "tool":
		return nil, errUnknownRecord
	}
	t := c.named("")
	t.agent = "cursor"
	if line.first("content", "tool_calls") != nil {
		return nil, t.addItem(line, time.Time{}) // an ordinary message, which has "message" besides
	}
	m := objectOf(line["message"])
	if m.list("content") == nil {
		return nil, t.tell(role, cmp.Or(m.text("content"), line.text("message")))
	}
	return nil, cursorBlocks(t, role, m.list("content"))
}

func cursorBlocks(t *transcript, role string, blocks []any) error {
	var calls []call
	err := each(blocks, func(block object) error {
		switch kind := strings.ReplaceAll(block.kind(), "-", "_"); {
		case kind == "tool_result":
			return t.next(anthropicResult(block))
		case kind == "tool_use" || block["name"] != nil:
			calls = append(calls, cursorCall(block))
			return nil
		}
		return t.tell(role, block.text("text"))
	})
	if err != nil {
		return err
	}
	return t.call(calls...)
}

func cursorCall(block object) call {
	c := call{id: block.text("id"), tool: block.text("name"), args: unwrapArgs(block.first("input", "arguments", "args"))}
	given := objectOf(c.args)
	c.cwd = shared(given["working_directory"])
	if c.tool == "CallMcpTool" && given["server"] != nil {
		c.tool, c.args = mcpName(given.text("server"), given.text("toolname")), unwrapArgs(given["arguments"])
	}
	return c
}
