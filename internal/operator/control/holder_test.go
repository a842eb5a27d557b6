package control

import (
	"testing"

	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/testkit"
)

// A node of an earlier release announces no token, and takes only the operator's.
func TestAnAgentReachesAnEarlierNode(t *testing.T) {
	dir := datadir.Dir(t.TempDir())
	holder := testkit.Must(Connect(t.Context(), dir, Create))
	defer holder.Close()
	defer holder.local.serveAgents()() //nolint:errcheck // the test is over
	running, _ := dir.Running()
	running.AgentToken = ""
	testkit.OK(dir.Announce(running))
	testkit.Must(Judge.At(t.Context(), dir, Fail, Hooked{Namespace: "default", Event: testkit.Event("op: call, tool: look")}))
}
