//go:build unix

package main

import (
	"bytes"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/thymus-network/thymus/cmd/thymus/internal/setup"
	"github.com/thymus-network/thymus/internal/incident"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
)

const uncheckedShipping = `{name: unchecked, match: {tool: shell}, when: risky, let: {
  risky: 'shell(args.command).exists(c, "--skip-checks" in c.flags)', forced: 'args.force == true'}}`

// twoProjects returns a node on which an agent has made the same mistake in two projects, and an agent in one.
func twoProjects(t *testing.T) (*peer, mcpAgent) {
	p := &peer{t: t, dir: t.TempDir()}
	var runs []event.Run
	for _, project := range []string{"ours", "theirs"} {
		at := ", context: {cwd: /work/" + project + "}"
		runs = append(runs, testkit.Run(project, event.Unknown,
			"op: message, role: user, text: Release it."+at,
			"op: call, tool: Bash, args: {command: DB_PASSWORD=hunter2hunter make}, result: {code: 0}"+at,
			"op: call, tool: Bash, args: {command: ship --skip-checks "+project+"-api}, error: no such target"+at))
	}
	p.do("import", p.writeRuns("runs.jsonl", runs))
	return p, p.mcpAgent(nil, "serve", "--project", "/work/ours")
}

func TestAnAgentReadsOnlyItsProjectMasked(t *testing.T) {
	t.Parallel()
	_, agent := twoProjects(t)
	for _, c := range []struct{ tool, args, want string }{
		{"recent_calls", `{}`, `"event":"ours:2"`},
		{"read_run", `{"run":"ours"}`, `DB_PASSWORD=mask~`},
		{"tool_shapes", `{"tool":"shell"}`, `result.code: number (in 1)`},
		{"query_calls", `{"where":"event.status == 'ok'","columns":{"all":"args.command"}}`, `"matched":{"unknown":1}`},
		{"query_calls", `{"where":"args.command.contains('hunter')"}`, `"matched":{}`},
		{"query_calls", `{"where":"args.command +"}`, `error: invalid request: where:`},
		{"backtest_rule", fmt.Sprintf(`{"rule":%q}`, uncheckedShipping), `"alone":{"violations":1,"failed_anyway":1`},
		{"explain_rule", fmt.Sprintf(`{"rule":%q,"event":"ours:2"}`, uncheckedShipping), `"forced":{"value":null,"absent":true`},
		{"explain_rule", fmt.Sprintf(`{"rule":%q,"event":"ours:1"}`, uncheckedShipping), `"risky":{"value":false}`},
		{"explain_rule", `{"rule":"{name: a, match: {does: run}, when: runs('ship')}","event":"ours:2"}`, `"flags":["--skip-checks"]`},
		{"read_run", `{"run":"theirs"}`, `error: run "theirs" in this project`},
		{"explain_rule", fmt.Sprintf(`{"rule":%q,"event":"theirs:2"}`, uncheckedShipping), `error: run "theirs" in this project`},
		{"propose_rule", fmt.Sprintf(`{"rule":%q,"event":"theirs:2","why":"x"}`, uncheckedShipping), `error: run "theirs" in this project`},
	} {
		got := agent.call(c.tool, "%s", c.args)
		agent.expect(got, c.want)
		if strings.Contains(got, "hunter2") || strings.Contains(got, "theirs-api") {
			t.Errorf("%s gives away too much: %s", c.tool, got)
		}
	}
}

func (a mcpAgent) propose(rule string) string {
	return a.call("propose_rule", `{"rule":%q,"event":"ours:2","why":"I skipped the checks."}`, rule)
}

func TestAProposalChangesNothingUntilAPersonAcceptsIt(t *testing.T) {
	t.Parallel()
	p, agent := twoProjects(t)
	p.do("rule", "add", p.write("strict.yaml", []byte(`{name: unchecked, match: {tool: deploy}}`)))
	const planned = `{"tool":"Bash","args":{"command":"ship --skip-checks"}}`

	agent.expect(agent.propose(`{name: all, match: {tool: shell}}`), "error: nothing was proposed")
	// It takes the name of no rule at the gate, and of no other proposal.
	agent.expect(agent.propose(uncheckedShipping), `"name":"unchecked-2"`)
	agent.expect(agent.propose(uncheckedShipping), `"name":"unchecked-2"`)
	agent.expect(agent.propose(strings.Replace(uncheckedShipping, "when:", "action: ask, when:", 1)), `"name":"unchecked-3"`)
	agent.expect(agent.call("check_call", planned), `{"decision":"allow"}`)
	testkit.Equal(t, "the run's outcome", ask[[]ledger.RunInfo](p, "runs")[0].Outcome, event.Unknown)
	testkit.Equal(t, "proposals in the status", ask[setup.Status](p, "status").Proposals, 2)

	p.do("incident", "--discard", "unchecked-3")
	p.do("incident", "--choose", "unchecked-2")
	agent.expect(agent.call("check_call", planned), `"decision":"deny","rule":"unchecked-2"`)
	agent.expect(agent.call("check_call", `{"tool":"deploy"}`), `"decision":"deny","rule":"unchecked"`)
	testkit.Equal(t, "proposals left", len(ask[incident.Incidents](p, "incident").Proposals), 0)
}

func TestErasingARunErasesWhatWasProposedAboutIt(t *testing.T) {
	t.Parallel()
	p, agent := twoProjects(t)
	agent.expect(agent.propose(uncheckedShipping), `"enforced":false`)
	p.do("incident", "ours:2")

	p.do("audit", "erase", "--run", "ours", "--reason", "asked to")
	testkit.Equal(t, "proposals left", len(ask[incident.Incidents](p, "incident").Proposals), 0)
	exported := testkit.Must(exec.Command("thymus", "--data", p.dir, "audit", "export").Output())
	testkit.Equal(t, "the reason is kept", bytes.Contains(exported, []byte("I skipped")), false)
	testkit.Equal(t, "the ledger is sound", ask[statecore.Verification](p, "verify").OK, true)
}
