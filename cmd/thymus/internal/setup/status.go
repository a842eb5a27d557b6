package setup

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/thymus-network/thymus/internal/agent/hooks"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/base/worker"
	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/operator/feed"
	"github.com/thymus-network/thymus/internal/operator/fleet"
	"github.com/thymus-network/thymus/internal/operator/protection"
	"github.com/thymus-network/thymus/statecore"
)

// storeWait is how long a hook would wait for the store.
const storeWait = hooks.DefaultPatience

// A Status says whether the agents on this machine are protected right now.
type Status struct {
	// Protected is set if there is an agent, and the calls of each meet a rule.
	Protected bool    `json:"protected"`
	Agents    []Agent `json:"agents"`
	// OK is also set for a sound node that no agent has used lately.
	OK      bool               `json:"ok"`
	Verdict protection.Verdict `json:"verdict"`
	protection.Traffic

	Data datadir.Dir `json:"data"`
	// Trouble says why the store cannot be used.
	Trouble  string           `json:"problem,omitempty"`
	Node     control.Identity `json:"node"`
	Enforced int              `json:"enforced"`
	Shadow   int              `json:"shadow"`
	// Monitors stop nothing, so they are in neither count of rules.
	Monitors int `json:"monitors"`
	Waiting  int `json:"waiting"`
	// Outdated counts the starter rules that are as an earlier release wrote them.
	Outdated int `json:"outdated_rules,omitempty"`
	// Proposals counts the rules that models have written, and that wait for a person.
	Proposals int `json:"proposals"`

	Feeds []feed.Status `json:"feeds"`

	// Fleets has the networks that have a hub.
	Fleets []control.Membership `json:"fleets"`

	// Unchecked counts the calls that the gate has ever failed to judge or to record.
	Unchecked datadir.Unchecked `json:"unchecked"`

	rules  []statecore.Installed
	remote string // the node's URL, if it is not on this machine
	// unknown is set if the node runs, but lacks an operation that this release asks of it.
	unknown bool
}

// An Agent is a host that is found here, or has a hook.
type Agent struct {
	hooks.State
	Protected bool `json:"protected"`
}

// Look finds out how things stand for work in a project. It changes nothing.
func Look(ctx context.Context, dir datadir.Dir, project string) Status {
	s := Status{Data: dir, Agents: []Agent{}, Unchecked: dir.Unchecked()}
	if err := visited(ctx, dir, s.readStore); errors.Is(err, statecore.ErrNoStore) {
		s.Trouble = "there is no data yet; run thymus init"
	} else if err != nil {
		s.noteTrouble(err)
	}
	s.lookAtAgents(project)
	return s
}

func (s *Status) noteTrouble(err error) {
	s.Trouble = err.Error()
	s.unknown = s.Node.Running && errors.Is(err, statecore.ErrNotFound)
}

// LookRemote is [Look] for a node on another machine.
func LookRemote(ctx context.Context, node, project string) Status {
	ctx, cancel := context.WithTimeout(ctx, storeWait)
	defer cancel()
	s := Status{Agents: []Agent{}, remote: node}
	c, err := control.Remote(node)
	if err == nil {
		err = s.readStore(ctx, c)
	}
	if err != nil {
		s.noteTrouble(err)
	}
	s.Node.API = node
	s.lookAtAgents(project)
	return s
}

func (s *Status) lookAtAgents(project string) {
	found := hooks.Found()
	for _, host := range hooks.Hosts {
		state := host.Inspect(s.Data, project)
		// Whoever looks at a remote node from their own machine is not asking about their own agents.
		if s.remote != "" && state.Node != s.remote {
			continue
		}
		if state.Installed || slices.Contains(found, host) {
			s.Agents = append(s.Agents, s.judge(state))
		}
	}
	s.Verdict = protection.Judge(protection.Facts{Hosts: s.hosts(), Traffic: s.Traffic, Running: s.Node.Running, Trouble: s.Trouble})
	s.Protected = s.Verdict.Level == protection.Protected
	s.OK = s.Verdict.Level != protection.Unprotected
}

func (s *Status) hosts() (hosts []protection.Host) {
	for _, a := range s.Agents {
		hosts = append(hosts, protection.Host{Name: a.Host, Title: a.Title, Problem: a.Problem, Fix: a.Fix})
	}
	return hosts
}

// Guarded says which agents meet some rules, by their user's settings. It is for a running node's console and reports.
func Guarded(dir datadir.Dir, installed []statecore.Installed) []protection.Host {
	s := Status{Data: dir, rules: installed}
	s.lookAtAgents(string(dir))
	return s.hosts()
}

// cutOff names a fleet whose admin's rules do not arrive because no node runs, if there is one.
func (s *Status) cutOff() string {
	if s.Node.Running || s.Node.OnDemand != 0 {
		return ""
	}
	for _, m := range s.Fleets {
		if m.Fleet.Reports && (m.Fleet.State == fleet.IsMember || m.Fleet.State == fleet.IsJoining) {
			return m.Name
		}
	}
	return ""
}

// connected lends out the store for work that may be long.
func connected(ctx context.Context, dir datadir.Dir, use func(context.Context, *control.Client) error) error {
	waiting, cancel := context.WithTimeout(ctx, storeWait)
	defer cancel()
	c, err := control.Connect(waiting, dir, control.Fail)
	if err != nil {
		return err
	}
	c.AnswerAgents()
	return errors.Join(use(ctx, c), c.Close())
}

// visited reaches the store as a hook does, and so by way of a command that has it.
func visited(ctx context.Context, dir datadir.Dir, read func(context.Context, *control.Client) error) error {
	ctx, cancel := context.WithTimeout(ctx, storeWait)
	defer cancel()
	return control.Visiting(ctx, dir, control.Fail, read)
}

func (s *Status) readStore(ctx context.Context, c *control.Client) (err error) {
	if s.Node, err = control.Identify.Call(ctx, c, control.None{}); err != nil {
		return err
	}
	if s.rules, err = control.Rules.Call(ctx, c, control.None{}); err != nil {
		return err
	}
	s.Monitors, s.Shadow, s.Enforced = 0, 0, 0
	for _, r := range s.rules {
		switch {
		case r.Property != nil:
			s.Monitors++
		case r.Shadow:
			s.Shadow++
		default:
			s.Enforced++
		}
	}
	packs, err := control.Packs.Call(ctx, c, control.None{})
	if err != nil {
		return err
	}
	s.Outdated = 0
	for _, p := range packs {
		s.Outdated += p.Outdated
	}
	if s.Proposals, err = control.CountProposals.Call(ctx, c, control.None{}); err != nil {
		return err
	}
	if s.Feeds, err = control.Feeds.Call(ctx, c, control.None{}); err != nil {
		return err
	}
	if s.Fleets, err = control.Networks.Call(ctx, c, control.None{}); err != nil {
		return err
	}
	s.Fleets = slices.DeleteFunc(s.Fleets, func(m control.Membership) bool { return m.Fleet == nil })
	waiting, err := control.Pending.Call(ctx, c, control.None{})
	if err != nil {
		return err
	}
	s.Waiting = len(waiting)
	if s.Traffic, err = control.Callers.Call(ctx, c, control.None{}); err != nil {
		return err
	}
	_, err = control.CheckStorage.Call(ctx, c, control.None{})
	return err
}

func (s *Status) judge(state hooks.State) Agent {
	guards := func(r statecore.Installed) bool { return protection.Stops(r, state.Namespace) }
	switch {
	case state.Problem != "":
	case state.Node != s.remote:
		state.Problem = "its hook asks a remote node, which this command has not looked at"
		state.Fix = "thymus status --node " + term.Command(state.Node)
	case s.unknown:
		state.Problem = "its calls reach a node of another release, which cannot say whether a rule covers them"
		state.Fix = "restart the node"
	case s.Trouble != "":
		state.Problem = fmt.Sprintf("the hook cannot use its data, and fails %s", state.Fail)
	case s.cutOff() != "":
		state.Problem = "no node is running, so the rules of " + s.cutOff() + " do not arrive"
		state.Fix = "thymus service install, or thymus node"
	case len(s.rules) == 0 && s.Data.StandsIn():
		state.Problem = "its hook found no data, and has only the starter rules to go by"
		state.Fix = "put the data back, or run thymus init"
	case !slices.ContainsFunc(s.rules, guards):
		state.Problem = "calls are recorded, but there is no rule to stop any"
		state.Fix = "thymus rule add --starter"
	case slices.ContainsFunc(s.Callers, func(c protection.Caller) bool { return c.Agent == state.Host && !c.Protected }):
		state.Problem = "no rule looks at the tools that it calls"
		state.Fix = "thymus rule add --starter"
	}
	return Agent{state, state.Problem == ""}
}

// DescribeOnDemand says how a node that a hook has started stands.
func DescribeOnDemand(id control.Identity) string {
	return fmt.Sprintf("on demand, as process %d, with no API and %s", id.OnDemand, term.Count(id.Peers, "peer"))
}

// AwaitNode waits for a node that has just been started.
func AwaitNode(ctx context.Context, dir datadir.Dir) error {
	const patience = time.Minute
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for worker.Sleep(ctx, 50*time.Millisecond) {
		var id control.Identity
		_ = connected(ctx, dir, func(ctx context.Context, c *control.Client) (err error) { // it may be half started
			id, err = control.Identify.Call(ctx, c, control.None{})
			return err
		})
		if id.Running {
			return nil
		}
	}
	return fmt.Errorf("the node was started, but has not answered within %v", patience)
}
