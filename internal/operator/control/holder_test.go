package control

import (
	"context"
	"os"
	"testing"
	"time"

	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/testkit"
)

func TestAHookThatHasTheStoreServesAgentsAlone(t *testing.T) {
	dir := datadir.Dir(t.TempDir())
	holder := testkit.Must(Connect(t.Context(), dir, Create))
	defer holder.Close()
	holder.answerAgents(true)
	call := Hooked{Namespace: "default", Event: testkit.Event("op: call, tool: look")}
	testkit.Equal(t, "an agent is told", testkit.Must(Judge.At(t.Context(), dir, Fail, call)).Action, "allow")
	testkit.Equal(t, "the operator's token was read", fileExists(dir.Path("operator.token")), false)

	waiting, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	_, err := Rules.At(waiting, dir, Fail, None{})
	testkit.WantError(t, err, "wait for it")
}

func fileExists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// A node of an earlier release announces no token, and takes only the operator's.
func TestAnAgentReachesAnEarlierNode(t *testing.T) {
	dir := datadir.Dir(t.TempDir())
	holder := testkit.Must(Connect(t.Context(), dir, Create))
	defer holder.Close()
	defer holder.local.serveAgents(false)() //nolint:errcheck // the test is over
	running, _ := dir.Running()
	running.AgentToken = ""
	testkit.OK(dir.Announce(running))
	testkit.Must(Judge.At(t.Context(), dir, Fail, Hooked{Namespace: "default", Event: testkit.Event("op: call, tool: look")}))
}
