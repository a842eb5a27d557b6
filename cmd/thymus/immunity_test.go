//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/thymus-network/thymus/cmd/thymus/internal/rulecmd"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/incident"
	"github.com/thymus-network/thymus/internal/incident/inquiry"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/registry"
)

// A toldIncident is a public bug report, retold as runs. The last event of Failing, and
// of each run in Retold, is the mistake. Retold and RetoldHealthy are another team's.
type toldIncident struct {
	Name, Summary   string
	Failing         []map[string]any
	Healthy, Retold [][]map[string]any
	RetoldHealthy   [][]map[string]any `json:"retold_healthy"`
}

func toldIncidents() (all []toldIncident) {
	for _, path := range testkit.Must(filepath.Glob("testdata/incidents/*.json")) {
		var told toldIncident
		testkit.OK(jsonv.Unmarshal(testkit.Must(os.ReadFile(path)), &told))
		all = append(all, told)
	}
	return all
}

// suffer returns a new node whose only run is the failing one, and the mistake's reference.
func (told toldIncident) suffer(t *testing.T) (_ *peer, mistake string) {
	var lines []byte
	for _, e := range told.Failing {
		e["run"] = "mistake"
		lines = append(append(lines, jsonv.Encode(e)...), '\n')
	}
	p := startPeer(t)
	p.do("import", p.write("mistake.jsonl", lines))
	return p, inquiry.Ref("mistake", len(told.Failing)-1)
}

// immunises publishes a capsule to a second node with no history, whose operator
// adopts it. It reports whether that node's gate then stops the other team's
// mistakes, and spares every look-alike.
func (told toldIncident) immunises(first *peer, cid string) bool {
	t := first.t
	second := startPeer(t, first)
	first.awaitPeers(1)
	first.do("publish", cid)
	t.Log("verdict:", second.retested(cid).Verdict)
	testkit.Equal(t, "status", ask[registry.Entry](second, "adopt", cid).Status, registry.Enforced)

	passes := true
	for i, run := range told.Retold {
		stopped := second.stops(fmt.Sprint("retold-", i), run)
		t.Logf("in retelling %d of %d events, it stops %v", i, len(run), stopped)
		passes = passes && slices.Contains(stopped, len(run)-1)
	}
	for i, run := range slices.Concat(told.Healthy, told.RetoldHealthy) {
		if stopped := second.stops(fmt.Sprint("healthy-", i), run); len(stopped) > 0 {
			t.Logf("in look-alike %d, it stops %v", i, stopped)
			passes = false
		}
	}
	return passes
}

// stops sends a run through the live gate, and returns the indexes of the events that are not allowed.
func (p *peer) stops(name string, run []map[string]any) (stopped []int) {
	for i, e := range run {
		e["run"] = name
		var answer struct{ Decision string }
		testkit.OK(json.Unmarshal([]byte(testkit.Must(postEvent(p.API, e))), &answer))
		if answer.Decision != "allow" {
			stopped = append(stopped, i)
		}
	}
	return stopped
}

// Run with -v, these two print the figures in docs/results.md. The misses are
// pinned, so that the page cannot fall behind.
func TestSearchImmunisesAnotherTeam(t *testing.T) {
	t.Parallel()
	misses := []string{
		"booking-made-in-the-past",
		"discard-in-throwaway-worktree",
		"mail-sent-when-draft-was-asked",
		"polling-taken-for-a-loop",
	}
	for _, told := range toldIncidents() {
		t.Run(told.Name, func(t *testing.T) {
			first, mistake := told.suffer(t)
			candidates := ask[rulecmd.HandledIncident](first, "incident", mistake).Candidates
			for _, c := range candidates {
				t.Log(c.Summary)
				testkit.Equal(t, "everyday calls that it stops", c.Backtest.Everyday.EventsHit, 0)
			}
			passes := false
			if len(candidates) > 0 {
				passes = told.immunises(first, ask[rulecmd.HandledIncident](first, "incident", mistake, "--choose", "1").Enforced.CID)
			}
			testkit.Equal(t, "the first candidate passes", passes, !slices.Contains(misses, told.Name))
		})
	}
}

// The rules beside the incidents are what a model proposed, given only the MCP tools and the summary.
func TestModelWrittenRulesImmuniseAnotherTeam(t *testing.T) {
	t.Parallel()
	for _, told := range toldIncidents() {
		t.Run(told.Name, func(t *testing.T) {
			first, mistake := told.suffer(t)
			written := testkit.Must(os.ReadFile("testdata/incidents/" + told.Name + ".answer"))
			agent := first.mcpAgent(nil, "serve", "--all-projects")
			proposal := jsonv.Encode(map[string]any{"event": mistake, "why": told.Summary, "rule": string(written)})
			agent.expect(agent.call("propose_rule", "%s", proposal), `"enforced":false`)

			name := ask[incident.Incidents](first, "incident").Proposals[0].Rule.Name
			cid := ask[rulecmd.HandledIncident](first, "incident", "--choose", name).Enforced.CID
			testkit.Equal(t, "it passes", told.immunises(first, cid), told.Name != "edit-lands-outside-worktree")
		})
	}
}
