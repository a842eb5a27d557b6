package hooks

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/incident"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/operator/rulebook"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

const testRules = `
- {name: no, match: {tool: wipe}, message: No.}
- {name: sure, match: {tool: push}, action: ask, message: 'Sure?'}
- {name: really, match: {tool: shell}, when: args.command == 'ship', action: ask, message: 'Really?'}
- {name: most, match: {tool: pay}, when: args.n > 5, action: patch, patch: {op: clamp, path: args.n, max: 5}, message: Five.}
- {name: soft, match: {tool: rm}, when: has(args.force), action: patch, patch: {op: drop, path: args.force}, message: Gently.}
- name: leak
  match: {tool: post}
  when: secrets(args).exists(s, calls("Read").exists(c, text(c.result).contains(s.value)))
  message: Leak.`

// It is made up, and split so that no scanner takes this file for a leak.
const token = "ghp_" + "x7Kq2mVb9ZrT4nLw8YcD1fHs6JpA3eGu5RiO"

// A session is one agent's, on a store of its own.
type session struct {
	Hook
	t *testing.T
}

func newSession(t *testing.T, host *Host) session {
	s := session{t: t, Hook: Hook{
		Host: host, Program: "/bin/thymus", Dir: datadir.Dir(t.TempDir()), Namespace: "default", Fail: FailOpen, Patience: time.Minute,
	}}
	var added rulebook.NewRules
	for _, p := range testkit.Must(rules.Parse("r.yaml", []byte(testRules))) {
		added.Rules = append(added.Rules, p.Rule)
	}
	operate(s, control.AddRules, added)
	return s
}

func operate[In, Out any](s session, op control.Op[In, Out], in In) Out {
	c := testkit.Must(control.Connect(s.t.Context(), s.Dir, control.Create))
	defer c.Close()
	return testkit.Must(op.Call(s.t.Context(), c, in))
}

// raw returns what the process would print, and "blocked" for exit 2.
func (s session) raw(r io.Reader) string {
	switch a := s.Respond(s.t.Context(), r); {
	case a.Block:
		return "blocked: " + a.Note
	case a.Reply != nil:
		return string(encode(a.Reply))
	}
	return ""
}

func (s session) send(at moment, members string) string {
	for _, e := range s.Host.events {
		if e.moment == at {
			members += fmt.Sprintf(`,"hook_event_name":%q`, e.name)
		}
	}
	return s.raw(strings.NewReader(`{"session_id":"s",` + members + "}"))
}

func tool(id, name, input string) string {
	return fmt.Sprintf(`"tool_use_id":%q,"tool_name":%q,"tool_input":%s`, id, name, input)
}

// history lists the session's events, with ✗ on those that were stopped.
func (s session) history() (lines []string) {
	run := operate(s, control.ShowRun, incident.Ref{Run: "s"})
	for i, e := range run.Events {
		e.Run, e.Agent, e.Time, e.Context, e.CallID = "", "", time.Time{}, event.Context{}, ""
		lines = append(lines, e.Describe())
		if slices.Contains(run.Stopped, i) {
			lines[i] = "✗ " + lines[i]
		}
	}
	return lines
}

func contains(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("got %.400q, want %q in it", got, part)
		}
	}
}

func TestEachHostGetsItsOwnAnswer(t *testing.T) {
	const claudeDeny, geminiDeny, cursorDeny = `"permissionDecision":"deny"`, `"decision":"deny"`, `"permission":"deny"`
	for host, want := range map[*Host]struct{ deny, ask, clamp, drop string }{
		claudeCode: {claudeDeny, `"permissionDecision":"ask"`, `"updatedInput":{"n":5}`, `"updatedInput":{}`},
		codex:      {claudeDeny, claudeDeny, `these arguments: {\"n\":5}`, claudeDeny},
		geminiCLI:  {geminiDeny, geminiDeny, `"tool_input":{"n":5}`, geminiDeny},
		cursor:     {cursorDeny, cursorDeny, `"updated_input":{"n":5}`, `"updated_input":{}`},
		copilotCLI: {claudeDeny, `"permissionDecision":"ask"`, `"modifiedArgs":{"n":5}`, `"modifiedArgs":{}`},
		openCode:   {`"deny":`, `"deny":`, `"args":{"n":5}`, `"args":{}`},
		qwenCode:   {claudeDeny, `"permissionDecision":"ask"`, claudeDeny, claudeDeny},
	} {
		s := newSession(t, host)
		testkit.Equal(t, "no objection", s.send(beforeCall, tool("0", "ls", "{}")), "")
		answers := []string{
			s.send(beforeCall, tool("1", "wipe", "{}")), s.send(beforeCall, tool("2", "push", "{}")),
			s.send(beforeCall, tool("3", "pay", `{"n":9}`)), s.send(beforeCall, tool("4", "rm", `{"force":true}`)),
		}
		contains(t, answers[0], want.deny, "Thymus rule no: No.")
		contains(t, answers[1], want.ask, "Sure?")
		contains(t, answers[2], want.clamp)
		contains(t, answers[3], want.drop)
		if all := strings.Join(answers, ""); strings.Contains(all, `"allow"`) {
			t.Errorf("%s would skip its own prompt: %s", host.Name, all)
		}
		if host == codex {
			contains(t, s.history()[4], "not run: Codex")
		}
	}
}

func TestCursorIsAnsweredAsCursorEvenByAnotherHook(t *testing.T) {
	const more = `,"cursor_version":"2.5","user_email":"ada@example.com","workspace_roots":["/w"]`
	s := newSession(t, claudeCode)
	testkit.Equal(t, "no objection", s.send(beforeCall, tool("1", "ls", `"{\"a\":1}"`)+more), "{}")
	for range 2 { // as when both hooks are installed
		s.send(afterCall, tool("1", "ls", `"{\"a\":1}"`)+`,"tool_output":"{\"exit\":0}"`+more)
	}
	contains(t, s.send(beforeCall, tool("2", "push", "{}")+more), `"permission":"deny"`)
	testkit.Equal(t, "a prompt", s.send(onPrompt, `"prompt":"hi"`+more), `{"continue":true}`)
	testkit.Equal(t, "history", s.history(), []string{`ls {"a":1}`, `result → {"exit":0}`, `✗ push {}`, `message user "hi"`})
	s.stores("/w", "ada@")
}

// stores checks what is, and what is not, in any file of the data directory.
func (s session) stores(present, absent string) {
	var all []byte
	for _, file := range testkit.Must(filepath.Glob(s.Dir.Path("*"))) {
		all = append(all, testkit.Must(os.ReadFile(file))...)
	}
	if !strings.Contains(string(all), present) || strings.Contains(string(all), absent) {
		s.t.Errorf("the data should have %q, and not %q", present, absent)
	}
}

func TestResultsFindTheirCalls(t *testing.T) {
	s := newSession(t, claudeCode)
	s.send(beforeCall, tool("1", "Read", "{}"))
	s.send(beforeCall, tool("2", "Bash", "{}"))
	s.send(afterFailure, tool("2", "Bash", "{}")+`,"error":"Exit code 130","is_interrupt":true`)
	s.send(afterCall, tool("1", "Read", "{}")+`,"tool_response":{"file":{"content":"text"}}`)
	s.send(afterCall, tool("3", "wipe", "{}")+`,"tool_response":{"originalFile":"long","ok":true}`)
	testkit.Equal(t, "history", s.history(), []string{
		"Read {}", "Bash {}", `result → error "interrupted: Exit code 130"`, `result → "text"`, `wipe {} → {"ok":true}`,
	})
}

func TestWithoutIDsTheArgumentsDecide(t *testing.T) {
	s := newSession(t, geminiCLI)
	s.send(beforeCall, tool("", "Read", `{"f":1}`))
	s.send(beforeCall, tool("", "Read", `{"f":2}`))
	s.send(beforeCall, tool("", "pay", `{"n":9}`))
	s.send(afterCall, tool("", "Read", `{"f":1}`)+`,"tool_response":{"llmContent":"one"}`)
	s.send(afterCall, tool("", "pay", `{"n":9}`)+`,"tool_response":{"llmContent":"x","error":{"message":"no funds"}}`)
	store := testkit.Store(t, string(s.Dir))
	run := testkit.Must(statecore.Read(t.Context(), store, func(v statecore.View) (event.Run, error) { return v.Run("default", "s") }))
	testkit.Equal(t, "answered", []any{run.Events[3].Gate.Answers, run.Events[4].Gate.Answers, run.Events[4].Error},
		[]any{run.Events[0].Gate.Seq, run.Events[2].Gate.Seq, "no funds"})
}

func TestAYesAtTheHostsPromptSettlesTheQuestion(t *testing.T) {
	s := newSession(t, claudeCode)
	s.send(beforeCall, tool("1", "push", "{}"))
	testkit.Equal(t, "waiting", len(operate(s, control.Pending, control.None{})), 1)
	for range 2 {
		s.send(afterCall, tool("1", "push", "{}")+`,"tool_response":"done"`)
	}
	testkit.Equal(t, "waiting", len(operate(s, control.Pending, control.None{})), 0)
	testkit.Equal(t, "history", s.history(), []string{"✗ push {}", `push {} → "done"`})
	testkit.Equal(t, "the chain", operate(s, control.Verify, control.Scope{}).OK, true)
}

func TestAnApprovalGoesToOneLaterTry(t *testing.T) {
	for host, ids := range map[*Host][]string{codex: {"1", "2", "3", "4"}, geminiCLI: {"", "", "", ""}} {
		s := newSession(t, host)
		contains(t, s.send(beforeCall, tool(ids[0], "push", `{"to":"a"}`)), "thymus approve 1 --data ")
		operate(s, control.Approve, control.Reply{Seq: 1})
		contains(t, s.send(beforeCall, tool(ids[1], "push", `{"to":"b"}`)), "deny")
		testkit.Equal(t, "the same call", s.send(beforeCall, tool(ids[2], "push", `{"to":"a"}`)), "")
		contains(t, s.send(beforeCall, tool(ids[3], "push", `{"to":"a"}`)), "deny")
	}
}

func TestRulesFollowASecretThatIsNeverStored(t *testing.T) {
	s := newSession(t, claudeCode)
	s.send(onPrompt, `"prompt":"use `+token+`"`)
	s.send(afterCall, tool("1", "Read", "{}")+`,"tool_response":"GH=`+token+`"`)
	contains(t, s.send(beforeCall, tool("2", "post", `{"text":"see `+token+`"}`)), "Leak.")
	testkit.Equal(t, "another secret", s.send(beforeCall, tool("3", "post", `{"password":"correcthorse"}`)), "")
	contains(t, s.send(beforeCall, tool("4", "pay", `{"n":9,"key":"`+token+`"}`)), `"key":"`+token+`","n":5`)
	s.stores("mask~", token[4:20])
}

func TestPayloadsHoweverTheyCome(t *testing.T) {
	s := newSession(t, claudeCode)
	for _, in := range []string{
		"\ufeff\r\n{" + tool("1", "wipe", "{}") + "}\r\n",
		`{"hook_event_name":" pretooluse","session_id":7,"tool_name":"wipe","tool_input":"` + "\xff" + `"}`,
		`{"hook_event_name":"BeforeTool","tool_name":"wipe"}`,
	} {
		contains(t, s.raw(strings.NewReader(in)), `"deny"`)
	}
	testkit.Equal(t, "another event", s.raw(strings.NewReader(`{"hook_event_name":"Stop"}`)), "")

	huge := string(jsonv.Encode(strings.Repeat("line\n", event.MaxSize/4)))
	testkit.Equal(t, "a huge result", s.send(afterCall, tool("2", "ls", "{}")+`,"tool_response":{"stdout":`+huge+"}"), "")
	contains(t, s.history()[0], "line [cut short]")
}

type panicky struct{}

func (panicky) Read([]byte) (int, error) { panic("a bug") }

func TestWhatCannotBeJudgedFollowsTheFailMode(t *testing.T) {
	text := func(s string) func(*session) io.Reader {
		return func(*session) io.Reader { return strings.NewReader(s) }
	}
	call := "{" + tool("1", "ls", "{}") + "}"
	for cause, input := range map[string]func(*session) io.Reader{
		"not JSON":    text(""),
		"JSON array":  text("[]"),
		"tool_name":   text("{}"),
		"closed pipe": func(*session) io.Reader { return iotest.ErrReader(io.ErrClosedPipe) },
		"a bug":       func(*session) io.Reader { return panicky{} },
		"ledger.db": func(s *session) io.Reader {
			testkit.OK(os.WriteFile(s.Dir.Path("ledger.db"), nil, 0o600))
			return strings.NewReader(call)
		},
		"no decision within": func(s *session) io.Reader {
			never, w := io.Pipe()
			t.Cleanup(func() { w.Close() })
			s.Dir, s.Patience = "", time.Millisecond
			return never
		},
	} {
		s := newSession(t, claudeCode)
		in := input(&s)
		contains(t, s.raw(in), `"systemMessage":`, "Tell the user", "fail open", cause)
		s.Fail, in = FailClosed, input(&s)
		contains(t, s.raw(in), "blocked: ", "fail closed", cause)
	}
}

func TestAMissingStoreIsNeverPassedOverInSilence(t *testing.T) {
	s := newSession(t, claudeCode)
	s.Dir, s.Fail = datadir.Dir(s.Dir.Path("gone")), FailClosed
	contains(t, s.send(beforeCall, tool("1", "ls", "{}")), "blocked: ", "no Thymus data")
	// What has already happened cannot be blocked.
	contains(t, s.send(onPrompt, `"prompt":"hi"`), `"systemMessage":"Thymus could not record`, `"hookEventName":"UserPromptSubmit"`)
	s.Fail = FailOpen
	contains(t, s.send(beforeCall, tool("1", "ls", "{}")), "found no data", "thymus init")
}

func TestNoIDKeepsACallFromBeingJudged(t *testing.T) {
	for _, id := range []string{strings.Repeat("x", 5000), `a\u0000b`} {
		s := newSession(t, claudeCode)
		for _, key := range []string{"session_id", "conversation_id", "agent_id", "tool_use_id"} {
			contains(t, s.raw(strings.NewReader(fmt.Sprintf(`{"tool_name":"wipe","%s":"%s"}`, key, id))), `"deny"`)
		}
		call := `"tool_name":"ls","tool_input":{},"tool_use_id":"` + id + `"`
		testkit.Equal(t, "answers", s.send(beforeCall, call)+s.send(afterCall, call+`,"tool_response":"a"`), "")
		events := operate(s, control.ShowRun, incident.Ref{Run: "s"}).Events
		testkit.Equal(t, "the result finds its call", events[len(events)-1].Op, event.Result)
	}
}
