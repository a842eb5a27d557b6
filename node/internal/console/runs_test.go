package console_test

import (
	"testing"

	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/statecore/event"
)

func TestARunIsShownWithItsPromptProjectAndAgent(t *testing.T) {
	s := startSite(t)
	run := testkit.Run("r1", event.Unknown,
		`op: call, agent: gemini-cli, tool: shell, context: {cwd: /home/al/shop}, result: "Output: cart.go\nProcess Group PGID: 7"`)
	run.Events = append(run.Events, event.Event{Op: event.Message, Role: "user", Text: "Mend the cart." + markup})
	do(s, control.Import, control.Batch{Runs: []event.Run{run}})

	b := openBrowser(t, s)
	b.signIn(s)
	b.click("#side", "Runs")
	b.sees("#runs", "Mend the cart.", "gemini-cli", "shop")
	testkit.Equal(t, "elements made from text", b.eval(`document.querySelectorAll("img.x").length`), 0)
	b.click("#runs", "r1")
	b.sees("#about", "gemini-cli", "/home/al/shop")
	b.sees("#events", `"cart.go"`)
}
