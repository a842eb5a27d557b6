package formats

import (
	"slices"

	"github.com/thymus-network/thymus/statecore/event"
)

type claudeCode struct{ sessions }

func newClaudeCode() reader { return new(claudeCode) }

// claudeBookkeeping are the kinds of line that are known to hold no call.
var claudeBookkeeping = []string{"summary", "system", "progress", "attachment", "file-history-snapshot", "queue-operation"}

func (c *claudeCode) add(rec record) ([]event.Run, error) {
	line, err := rec.object()
	m := objectOf(line["message"])
	switch kind := line.kind(); {
	case err != nil:
		return nil, errUnknownRecord // it is valid JSON, so it is nested too deeply
	case slices.Contains(claudeBookkeeping, kind):
		return nil, nil
	case kind != "user" && kind != "assistant" || m == nil:
		return nil, errUnknownRecord
	case line["ismeta"] == true || line["iscompactsummary"] == true:
		m["role"] = "system" // the host wrote it, not the user
	case m["role"] == nil:
		m["role"] = kind
	}
	// A subagent's calls come in a file of their own.
	t := c.named(join("/", line.text("sessionid"), line.text("agentid")))
	t.agent, t.cwd = join("/", "claude-code", line.text("agentid")), shared(line["cwd"])
	return nil, t.addItem(m, moment(line["timestamp"]))
}
