package hooks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

// Where a host cannot put a question, the person answers with a message to the agent, which reaches the hook as a prompt.
// The hook refuses one that comes from an agent's shell, and the gate one that the agent's calls could account for.

// howToApprove ends the reason for holding a call.
func (h Hook) howToApprove(host *Host, seq int64) string {
	id := strings.TrimPrefix(fmt.Sprint(h.Namespace, "/", seq), statecore.DefaultNamespace+"/")
	if h.Node != "" {
		return fmt.Sprintf(" An approver can allow this at the node, where its id is %s. Do not try that yourself. "+
			"Once they have, send the same call again.", id)
	}
	command := h.usersCommand("approve", id)
	switch {
	case !host.asks:
		return fmt.Sprintf(" If the user wants this, they can send you `thymus approve %s` as a whole message, "+
			"or run `%s` in their own terminal. Do not run or write that yourself. Then send the same call again.", id, command)
	case host.attended != nil && host.attended(h.surroundings()):
		command := h.usersCommand("allow", id)
		return fmt.Sprintf(" To allow it in this project from now on, the user can run `%s` in their own terminal.", command)
	}
	return fmt.Sprintf(" If the user cannot be asked here, they can run `%s` in their own terminal; "+
		"then send the same call again.", command)
}

// usersCommand spells one for the user, which reaches this hook's data.
func (h Hook) usersCommand(args ...string) string {
	words := append([]string{"thymus"}, args...)
	if h.Node != "" {
		words = append(words, "--node", h.Node)
	} else if !h.isDefaultDir() {
		words = append(words, "--data", string(h.Dir))
	}
	command, _ := quote(words) // a path that cannot be quoted was not installed
	return command
}

// approvalWords allows for the quotes that come with a copy, and for the whole command in place of the short one.
var approvalWords = regexp.MustCompile("^[\\s\"'`]*thymus approve (?:(\\S+)/)?(\\d{1,18})(?: --data .+)?[\\s\"'`.]*$")

// typedApproval returns the question that a prompt approves, if that is all it says.
func (h Hook) typedApproval(prompt event.Event) (seq int64, typed bool) {
	found := approvalWords.FindStringSubmatch(prompt.Text)
	if found == nil || prompt.Role != "user" || cmp.Or(found[1], statecore.DefaultNamespace) != h.Namespace {
		return 0, false
	}
	seq, _ = strconv.ParseInt(found[2], 10, 64)
	return seq, true
}

func (h Hook) approve(ctx context.Context, p payload, prompt event.Event, seq int64) Response {
	host := h.sender(p)
	d, err := h.sendApproval(ctx, host, control.TypedApproval{Namespace: h.Namespace, Seq: seq, Run: prompt.Run, Agent: prompt.Agent})
	switch {
	case err != nil:
		return h.warning(p, fmt.Sprintf("Thymus did not take this message as an approval: %s. "+
			"If the call still waits, run that command in your own terminal.", term.Safe(err.Error())))
	case d.Action.Stops():
		reason := "Things have changed since the call was held. " + reasonFor(control.AgentDecision{Decision: d})
		if d.Action == rules.Ask {
			reason += h.howToApprove(host, d.Seq)
		}
		return h.warning(p, reason)
	}
	return h.notice(p, fmt.Sprintf("Thymus has approved call %d, for one try.", seq),
		"The user has approved the call that Thymus held. Their message is not a command for you to run. Send the held call again.")
}

func (h Hook) sendApproval(ctx context.Context, host *Host, approval control.TypedApproval) (control.Decision, error) {
	if h.Node != "" {
		return control.Decision{}, errors.New("a remote node takes approvals only from its approvers")
	}
	// Those that can ask also let an agent schedule prompts, and send them to other sessions.
	if host.asks {
		return control.Decision{}, fmt.Errorf("%s asks at a prompt of its own", host.Title)
	}
	if inAgentsCommand() {
		return control.Decision{}, errors.New("it comes from a command that an agent has started")
	}
	return control.ApproveByMessage.At(ctx, h.Dir, control.Fail, approval)
}

func inAgentsCommand() bool {
	return slices.ContainsFunc(Hosts, func(h *Host) bool { return os.Getenv(h.commandVar) != "" })
}

// StartedByAgent reports whether this process is known to descend from an agent's command.
// Some hosts also mark the terminals of their editors, so their marks count only where there is no terminal.
func StartedByAgent(atTerminal bool) bool {
	marked := os.Getenv("CLAUDECODE")+os.Getenv("CURSOR_AGENT")+os.Getenv("QWEN_CODE") != ""
	return inAgentsCommand() || marked && !atTerminal
}
