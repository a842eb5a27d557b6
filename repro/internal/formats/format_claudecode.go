package formats

import (
	"cmp"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/statecore/event"
)

// claudeCode reads Claude Code's transcripts. Each subagent has a run of its own.
type claudeCode struct {
	sessions
	seen map[[2]string]bool // by run and the line's id
}

func newClaudeCode() reader { return &claudeCode{seen: map[[2]string]bool{}} }

// claudeBookkeeping are the kinds of line that are known to hold no call of their own.
var claudeBookkeeping = strings.Fields(`
	summary system progress attachment queue-operation atis-latch last-prompt tools-used call-started cost-state pr-link
	permission-mode mode agent-name agent-color agent-setting custom-title ai-title tag frame-link started result relocated
	worktree-state bridge-session attribution-snapshot content-replacement task-summary speculation-accept fork-context-ref`)

// claudeFamilies start the names of more such kinds.
var claudeFamilies = []string{"api-request", "file-history-", "marble-origami-"}

func (c *claudeCode) add(rec record) ([]event.Run, error) {
	line, err := rec.object()
	if err != nil {
		return nil, errUnknownRecord // it is valid JSON, so it is nested too deeply
	}
	entry, agent := line, shared(line["agentid"])
	data, attachment := objectOf(line["data"]), objectOf(line["attachment"])
	switch kind := line.kind(); {
	case kind == "progress" && objectOf(data["message"])["message"] != nil:
		entry, agent = objectOf(data["message"]), cmp.Or(shared(data["agentid"]), shared(line["parenttooluseid"]))
	case kind == "attachment" && typedWhileBusy(attachment):
		entry = object{"type": "user", "uuid": line["uuid"], "message": map[string]any{"content": attachment["prompt"]}}
	case slices.Contains(claudeBookkeeping, kind), hasPrefix(kind, claudeFamilies):
		return nil, nil
	}
	m, host := objectOf(entry["message"]), "claude-code"
	switch kind := entry.kind(); {
	case m["parts"] != nil:
		host = "qwen-code" // it has the same lines, around Gemini's messages
	case kind != "user" && kind != "assistant" || m == nil:
		return nil, errUnknownRecord
	case entry["ismeta"] == true || entry["iscompactsummary"] == true:
		m["role"] = "system" // the host wrote it, not the user
	case m["role"] == nil:
		m["role"] = kind
	}
	t := c.named(join("/", shared(line["sessionid"]), agent))
	if key := [2]string{t.run, entry.text("uuid")}; key[1] != "" && agent != "" {
		if c.seen[key] {
			return nil, nil
		}
		c.seen[key] = true
	}
	t.agent, t.cwd = join("/", host, agent), shared(line["cwd"])
	return nil, t.addItem(m, moment(cmp.Or(entry.text("timestamp"), line.text("timestamp"))))
}

// typedWhileBusy tells the user's words that came in the middle of a turn.
func typedWhileBusy(attachment object) bool {
	origin := objectOf(attachment["origin"]).text("kind")
	return attachment.kind() == "queued_command" && attachment.text("commandmode") == "prompt" &&
		attachment["ismeta"] != true && (origin == "" || origin == "human")
}

func hasPrefix(s string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}
