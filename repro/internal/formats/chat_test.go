package formats

import (
	"fmt"
	"strings"
	"testing"

	"github.com/thymus-network/thymus/statecore/event"
)

func TestResultsFindTheirCalls(t *testing.T) {
	ask := func(ids ...string) message {
		m := message{role: "assistant"}
		for _, id := range ids {
			m.calls = append(m.calls, call{id: id, tool: "t"})
		}
		return m
	}
	answer := func(id string) message { return message{role: "tool", callID: id, text: "done"} }
	wait := message{role: "user", text: "well?"}
	userAsks := message{role: "user", calls: []call{{id: "a", tool: "t", byUser: true}}}

	for _, c := range []struct {
		name string
		chat []message
		want string
	}{
		{"id reused", []message{ask("a"), answer("a"), ask("a"), answer("a")}, "call(a)=done call(a)=done"},
		{"late result", []message{ask("a"), wait, answer("a")}, "call(a) message() result(a)=done"},
		{"id still open", []message{ask("a"), ask("a"), answer("a"), answer("a")}, "call(a) call(a#1)=done result(a)=done"},
		{"older call answered", []message{ask("a"), ask("b"), answer("a")}, "call(a) call(b) result(a)=done"},
		{"made-up id taken", []message{ask("a#1", "a", "a"), answer("a")}, "call(a#1) call(a) call(a#2) result(a#2)=done"},
		{"results lack ids", []message{ask("a", "b"), answer(""), answer("")}, "call(a) call(b) result(a)=done result(b)=done"},
		{"call lacks id", []message{ask(""), answer("a")}, "call()=done"},
		{"call never answered", []message{ask(""), ask(""), answer("")}, "call(call#1) call()=done"},
		{"stray results", []message{answer(""), ask("a"), answer("b")}, "message() call(a) message()"},
		{"user's call", []message{ask("a"), userAsks, answer("a"), answer("a")}, "call(a) result(a)=done"},
	} {
		run, err := chatRun("r", event.Unknown, c.chat)
		if err != nil {
			t.Fatalf("%s: %v", c.name, err)
		}
		var steps []string
		for _, e := range run.Events {
			step := fmt.Sprintf("%s(%s)", e.Op, e.CallID)
			if e.Returned {
				step += "=" + text(e.Result)
			}
			steps = append(steps, step)
		}
		if got := strings.Join(steps, " "); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}
