package hooks

import (
	"fmt"
	"regexp"
	"testing"

	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/testkit"
)

const ship = `{"command":"ship","description":"Release it"}`

// hold sends a call that a rule asks about, and returns the words that approve it.
func (s session) hold(id string) string {
	return regexp.MustCompile(`thymus approve \d+`).FindString(s.send(beforeCall, tool(id, "Bash", ship)))
}

func (s session) say(words, more string) string {
	return s.send(onPrompt, fmt.Sprintf(`"prompt":%q`, words)+more)
}

func (s session) waiting() int { return len(operate(s, control.Pending, control.None{})) }

// outsideAgents lets the tests be run by a coding agent.
func outsideAgents(t *testing.T) {
	for _, h := range hostsThat(func(h *Host) bool { return h.commandVar != "" }) {
		t.Setenv(h.commandVar, "")
	}
}

func TestAnApprovalOutlastsItsSessionAndItsWording(t *testing.T) {
	s := newSession(t, codex)
	s.send(beforeCall, tool("1", "Bash", ship)+`,"cwd":"/w"`)
	operate(s, control.Approve, control.Reply{Seq: 1})
	const reworded, anew = `{"command":"ship","description":"Try again"}`, `,"session_id":"new","cwd":"/w"`
	contains(t, s.send(beforeCall, tool("2", "Bash", reworded)+`,"cwd":"/other"`), "Really?")
	contains(t, s.send(beforeCall, tool("3", "Bash", `{"command":"ship","dir_path":"x"}`)+anew), "Really?")
	other := s
	other.Host = geminiCLI
	contains(t, other.send(beforeCall, tool("4", "Bash", reworded)+anew), "Really?")
	testkit.Equal(t, "the same act", s.send(beforeCall, tool("5", "Bash", reworded)+anew), "")
	contains(t, s.send(beforeCall, tool("6", "Bash", reworded)+anew), "Really?")
	testkit.Equal(t, "the chain", operate(s, control.Verify, control.Scope{}).OK, true)
}

func TestOnlyACommandsDescriptionMayChange(t *testing.T) {
	s := newSession(t, codex)
	s.send(beforeCall, tool("1", "push", `{"description":"a"}`))
	operate(s, control.Approve, control.Reply{Seq: 1})
	contains(t, s.send(beforeCall, tool("2", "push", `{"description":"b"}`)), "Sure?")
}

func TestAMessageApproves(t *testing.T) {
	outsideAgents(t)
	for host, form := range map[*Host]string{codex: "%s", geminiCLI: " `%s`.\n", openCode: `"%s --data /d"`, cursor: "%s"} {
		s := newSession(t, host)
		first, second := s.hold("1"), s.hold("2")
		for _, words := range []string{first, second} {
			contains(t, s.say(fmt.Sprintf(form, words), ""), "Thymus has approved")
		}
		testkit.Equal(t, "two tries", s.send(beforeCall, tool("3", "Bash", ship))+s.send(beforeCall, tool("4", "Bash", ship)), "")
		contains(t, s.say(first, ""), "not waiting for an answer")
	}
}

func TestAMessageThatMayNotBeThePersonsApprovesNothing(t *testing.T) {
	for name, c := range map[string]struct {
		send func(s session, words string) string
		want string
	}{
		"among other words": {func(s session, words string) string { return s.say("Do not "+words, "") }, ""},
		"to a subagent":     {func(s session, words string) string { return s.say(words, `,"agent_id":"a"`) }, ""},
		"in a new session":  {func(s session, words string) string { return s.say(words, `,"session_id":"new"`) }, "another session"},
		"to another host": {func(s session, words string) string {
			s.Host = geminiCLI
			return s.say(words, "")
		}, "another session"},
		"from the agent's shell": {func(s session, words string) string {
			s.t.Setenv(codex.commandVar, "1")
			return s.say(words, "")
		}, "a command that an agent has started"},
		"written in a call": {func(s session, words string) string {
			s.send(afterCall, tool("2", "remind", fmt.Sprintf(`{"prompt":%q}`, words))+`,"tool_response":"set"`)
			return s.say(words, "")
		}, "those same words"},
		"while a command runs": {func(s session, words string) string {
			s.send(beforeCall, tool("2", "Bash", `{"command":"./script"}`))
			return s.say(words, "")
		}, "still running"},
	} {
		t.Run(name, func(t *testing.T) {
			outsideAgents(t)
			s := newSession(t, codex)
			contains(t, c.send(s, s.hold("1")), c.want)
			testkit.Equal(t, "waiting", s.waiting(), 1)
		})
	}
}

func TestAHostThatAsksTakesNoMessageForAnAnswer(t *testing.T) {
	s := newSession(t, claudeCode)
	t.Setenv("CLAUDE_CODE_SESSION_ATTENDED", "1")
	testkit.Equal(t, "with a person at the prompt", s.hold("1"), "")
	t.Setenv("CLAUDE_CODE_SESSION_ATTENDED", "0")
	contains(t, s.say(s.hold("2"), ""), "asks at a prompt of its own")
	testkit.Equal(t, "waiting", s.waiting(), 2)
}

func TestAFailureThatIsARefusalApprovesNothing(t *testing.T) {
	s := newSession(t, qwenCode)
	s.hold("1")
	s.send(afterFailure, tool("1", "Bash", ship)+`,"error":"Denied by hook: Thymus rule really: Really?"`)
	testkit.Equal(t, "waiting", s.waiting(), 1)
	s.send(afterFailure, tool("1", "Bash", ship)+`,"error":"The user rejected this call."`)
	testkit.Equal(t, "waiting", s.waiting(), 0)
	testkit.Equal(t, "history", s.history(), []string{"✗ Bash " + ship})
}
