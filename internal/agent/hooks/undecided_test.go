package hooks

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/operator/rulebook"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/starter"
)

func answerTo(h Hook, payload any) string {
	a := h.Respond(context.Background(), bytes.NewReader(jsonv.Encode(payload)))
	return fmt.Sprint(a.Block, " ", a.Reply, " ", a.Note)
}

func shellCall(name string, input any) object {
	return object{"hook_event_name": name, "session_id": "s", "tool_name": "Bash", "tool_input": input}
}

func withStarterRules(t *testing.T) Hook {
	h := Hook{Host: claudeCode, Dir: datadir.Dir(filepath.Join(t.TempDir(), "data")), Namespace: "default", Patience: time.Minute}
	var pack rulebook.NewRules
	for _, p := range starter.Rules() {
		pack.Rules = append(pack.Rules, p.Rule)
	}
	testkit.Must(control.AddRules.At(t.Context(), h.Dir, control.Create, pack))
	return h
}

func TestNoShapeOfPayloadGetsACallPastTheRules(t *testing.T) {
	h := withStarterRules(t)
	wipe := object{"command": "rm -rf ~"}
	var deep any
	for range 2 * jsonv.MaxDepth {
		deep = []any{deep}
	}
	for name, c := range map[string]struct {
		payload object
		want    string
	}{
		"after a long heredoc": {
			shellCall("PreToolUse", object{"command": "cat <<E\n" + strings.Repeat("x", event.MaxSize) + "\nE\nrm -rf ~"}),
			"permissionDecision:deny",
		},
		"past the payload size": {shellCall("PreToolUse", object{"command": strings.Repeat("x", maxPayload)}), "permissionDecision:deny"},
		"nested too deep":       {shellCall("PreToolUse", object{"command": "rm -rf ~", "x": deep}), "permissionDecision:deny"},
		"as JSON text":          {shellCall("PreToolUse", `{"command":"rm -rf ~"}`), "delete-home-or-root"},
		"past a rule's budget": {
			shellCall("PreToolUse", object{"command": strings.Repeat("cp a b\n", 6400) + "terraform destroy -auto-approve"}),
			"permissionDecision:",
		},
		"after a long patch": {
			object{"tool_name": "apply_patch", "tool_input": object{"command": "*** Add File: a\n" +
				strings.Repeat("+x\n", 100_000) + "*** Delete File: .codex/hooks.json"}}, "hook-settings-changed",
		},
		"under an unknown name": {shellCall("BeforeToolCall", wipe), "true map"},
		"with no tool":          {object{"hook_event_name": "beforeShellExecution", "command": "rm -rf ~"}, "true map"},
		"a result": {
			object{"hook_event_name": "ToolDone", "tool_name": "Bash", "tool_input": wipe, "tool_response": "x"}, "false map[] ",
		},
		"a long result": {
			shellCall("PostToolUse", object{"command": strings.Repeat("x", maxPayload)}),
			"false map[hookSpecificOutput:map[additionalContext:Tell the user",
		},
		"no call at all": {object{"hook_event_name": "SessionStart"}, "false map[] "},
	} {
		if got := answerTo(h, c.payload); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %.300s, want %s", name, got, c.want)
		}
	}
}

func TestMovedDataLeavesTheStarterRulesAndAWarningEachTime(t *testing.T) {
	h := withStarterRules(t)
	testkit.OK(os.Rename(string(h.Dir), string(h.Dir)+"-moved"))
	for range 2 {
		contains(t, answerTo(h, shellCall("PreToolUse", object{"command": "ls"})), "false", "none of your own rules apply")
		contains(t, answerTo(h, shellCall("PreToolUse", object{"command": "rm -rf ~"})),
			"permissionDecision:deny", "none of your own rules apply")
	}
	own := rulebook.NewRules{Rules: []rules.Rule{testkit.Rule(testkit.RefundOnce).Rule}}
	testkit.Must(control.AddRules.At(t.Context(), h.Dir, control.Fail, own))
	testkit.Equal(t, "once it has a rule", answerTo(h, shellCall("PreToolUse", object{"command": "ls"})), "false map[] ")
}
