package console_test

import (
	"testing"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/incident"
	"github.com/thymus-network/thymus/internal/incident/inquiry"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

func TestAProposalIsReadAndAcceptedAndARefusalGetsARule(t *testing.T) {
	inBrowser(t)
	s := startSite(t)
	const refusal = `error: "The user doesn't want to proceed with this tool use."`
	released := testkit.Run("release", event.Unknown, "op: call, tool: Bash, args: {command: ship --skip-checks}")
	refused := testkit.Run("friday", event.Unknown, "op: call, tool: Bash, args: {command: vercel --prod}, "+refusal)
	refused.Events = append(refused.Events, event.Event{Op: event.Message, Role: "user", Text: "Not today." + markup})
	do(s, control.Import, control.Batch{Runs: []event.Run{released, refused}})
	for _, name := range []string{"unwanted", "unchecked"} {
		rule := map[string]any{
			"name": name, "description": markup, "match": map[string]any{"tool": "shell"}, "when": `args.command.contains("--skip-checks")`,
		}
		complaint := incident.Complaint{Ref: incident.Ref{Run: "release:0"}, Why: "I skipped the checks." + markup}
		answer := incident.Answer{Complaint: complaint, Author: markup, Text: string(jsonv.Encode(rule))}
		asked := control.Asked[incident.Answer]{Scope: inquiry.Scope{Namespace: "default", All: true}, Question: answer}
		if proved := do(s, control.ProposeRule, asked); !proved.Done {
			t.Fatal(proved.Notes)
		}
	}
	ship := testkit.Event("op: call, tool: Bash, args: {command: ship --skip-checks}")

	b := openBrowser(t, s)
	b.signIn(s)
	b.click("#side", "Incidents")
	b.sees("#proposals", "unchecked", "It is not enforced", "I skipped the checks.", "<script>", "Everyday sessions")
	b.sees("#likely", "vercel --prod", "refused", "Not today.")
	testkit.Equal(t, "elements made from text", b.eval(`document.querySelectorAll("img.x").length`), 0)
	testkit.Equal(t, "the decision while it waits", s.gate(ship).Decision, rules.Allow)

	b.click(`[data-key^="unwanted/"]`, "Discard")
	b.click("#confirm", "Discard")
	b.sees("#toast", "Discarded unwanted")
	b.click("#proposals", "Enforce it")
	b.click("#confirm", "Enforce")
	b.sees("#toast", "unchecked is at the gate")
	b.sees("#private", "ship --skip-checks")
	testkit.Equal(t, "the decision once accepted", s.gate(ship).Decision, rules.Deny)

	b.click("#side", "Incidents")
	b.click("#likely", "This call was wrong")
	b.sees("#likely", "Stop Bash when it runs vercel with --prod")
}
