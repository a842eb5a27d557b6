package hooks

import (
	"cmp"
	"path"
	"slices"
	"testing"

	"github.com/thymus-network/thymus/internal/agent/hookclient"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/starter"
)

// The starter rules are data, and cannot read the table of hosts.
func TestAStarterRuleGuardsEveryHostsSettings(t *testing.T) {
	set := rules.NewSet(nil, starter.Rules()...)
	for _, h := range Hosts {
		for _, file := range []string{path.Join(h.folder, h.userFile), path.Join(cmp.Or(h.projectFolder, h.folder), h.projectFile)} {
			write := event.Event{Op: event.Call, Tool: "write_file", Args: object{"path": path.Join("/w", file)}}
			steps := repro.Play(set, []event.Event{write})
			if len(steps) == 0 || steps[0].Decision.Rule != "hook-settings-changed" {
				t.Errorf("add %s to the starter rule hook-settings-changed", file)
			}
		}
	}
}

func TestTheClientKnowsEveryHost(t *testing.T) {
	var names []string
	for _, h := range Hosts {
		names = append(names, h.Name, h.Program)
	}
	testkit.Equal(t, "the names", hookclient.Hosts, slices.Compact(names))
}
