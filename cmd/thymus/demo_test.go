package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"runtime"
	"testing"

	"github.com/thymus-network/thymus/cmd/thymus/internal/nodecmd/demo"
	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/registry"
)

func TestTheDemoLeavesThreeNodesUpUntilItIsInterrupted(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("it is stopped by a signal")
	}
	cmd := exec.CommandContext(t.Context(), "thymus", "demo", "--ui", "--json")
	out := testkit.Must(cmd.StdoutPipe())
	testkit.OK(cmd.Start())
	var outcome demo.Outcome
	testkit.OK(json.NewDecoder(out).Decode(&outcome))

	var statuses []registry.Status
	for i, console := range outcome.Consoles {
		c := testkit.Must(control.Connect(t.Context(), datadir.Dir(console.Data), control.Fail))
		testkit.Must(control.ConsoleLink.Call(t.Context(), c, control.None{}))
		statuses = append(statuses, testkit.Must(control.Capsules.Call(t.Context(), c, control.None{}))[[]int{1, 1, 0}[i]].Status)
	}
	testkit.Equal(t, "what each node was said to show", statuses, []registry.Status{registry.Draft, registry.Held, registry.Rejected})

	testkit.OK(cmd.Process.Signal(os.Interrupt))
	testkit.OK(cmd.Wait())
	if _, err := os.Stat(outcome.Consoles[0].Data); err == nil {
		t.Error("the nodes' data is left behind")
	}
}
