package formats

import (
	"cmp"
	"slices"
	"time"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/timetext"
	"github.com/thymus-network/thymus/statecore/event"
)

// sessions holds the runs of a coding agent's log, which may interleave.
type sessions struct {
	emit   func(event.Run) error
	order  []*transcript
	byName map[string]*transcript
}

func (s *sessions) named(name string) *transcript {
	if s.byName == nil {
		s.byName = map[string]*transcript{}
	}
	if s.byName[name] == nil {
		s.byName[name] = &transcript{run: name, growing: true}
		s.order = append(s.order, s.byName[name])
	}
	return s.byName[name]
}

func (s *sessions) finish() error {
	emit := func(run event.Run) error {
		run.Transcript = true
		return s.emit(run)
	}
	for _, t := range s.order {
		if err := t.flush(emit); err != nil {
			return err
		}
	}
	return nil
}

// moment reads a time in any spelling. One that cannot be read is not worth losing a call for.
func moment(v any) (t time.Time) {
	if stamp := text(v); jsonv.IsNumber(stamp) {
		t, _ = timetext.Unix(stamp)
	} else if stamp != "" {
		t, _, _ = timetext.Parse(stamp)
	}
	return t
}

type claudeCode struct{ sessions }

func newClaudeCode(emit func(event.Run) error) reader { return &claudeCode{sessions{emit: emit}} }

// claudeBookkeeping are the kinds of line that are known to hold no call.
var claudeBookkeeping = []string{"summary", "system", "progress", "attachment", "file-history-snapshot", "queue-operation"}

func (c *claudeCode) add(rec record) error {
	line, err := rec.object()
	m := objectOf(line["message"])
	switch kind := line.kind(); {
	case err != nil:
		return errStrange // it is valid JSON, so it is nested too deeply
	case slices.Contains(claudeBookkeeping, kind):
		return nil
	case kind != "user" && kind != "assistant" || m == nil:
		return errStrange
	case line["ismeta"] == true || line["iscompactsummary"] == true:
		m["role"] = "system" // the host wrote it, not the user
	case m["role"] == nil:
		m["role"] = kind
	}
	// A subagent's calls come in a file of their own.
	t := c.named(join("/", line.text("sessionid"), line.text("agentid")))
	t.agent, t.cwd = join("/", "claude-code", line.text("agentid")), shared(line["cwd"])
	return t.hear(m, moment(line["timestamp"]))
}

type codex struct {
	sessions
	session, cwd string
}

func newCodex(emit func(event.Run) error) reader { return &codex{sessions: sessions{emit: emit}} }

func (c *codex) add(rec record) error {
	line, err := rec.object()
	if err != nil {
		return errStrange
	}
	switch payload := objectOf(line["payload"]); line.kind() {
	case "session_meta":
		c.session, c.cwd = shared(payload["id"]), shared(payload["cwd"])
	case "turn_context":
		c.cwd = cmp.Or(shared(payload["cwd"]), c.cwd)
	case "event_msg", "compacted": // these repeat what the items say
	case "response_item":
		t := c.named(c.session)
		t.agent, t.cwd = "codex", c.cwd
		return t.hear(payload, moment(line["timestamp"]))
	default:
		return errStrange
	}
	return nil
}
