package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"time"

	"github.com/thymus-network/thymus/cmd/thymus/internal/service"
	"github.com/thymus-network/thymus/internal/agent/hooks"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/config/settings"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/operator/feed"
	"github.com/thymus-network/thymus/internal/operator/protection"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/secrets/mask"
)

// A Level is how much a finding matters.
type Level string

// The levels. Only a problem leaves an agent unprotected or the data at risk.
const (
	Fine    Level = "ok"
	Note    Level = "note"
	Problem Level = "problem"
)

// A Finding is the outcome of one check.
type Finding struct {
	Check  string `json:"check"`
	Level  Level  `json:"level"`
	Text   string `json:"text"`
	Remedy string `json:"remedy,omitempty"`
}

// A Diagnosis is every finding, and whether none is a problem.
type Diagnosis struct {
	OK        bool      `json:"ok"`
	Protected bool      `json:"protected"`
	Findings  []Finding `json:"findings"`
}

type doctor struct {
	Status
	needsToken bool
	findings   []Finding
}

func (d *doctor) find(check string, level Level, remedy, format string, args ...any) {
	d.findings = append(d.findings, Finding{check, level, fmt.Sprintf(format, args...), remedy})
}

// Diagnose goes further than a status does. It records nothing.
func Diagnose(ctx context.Context, s Status) Diagnosis {
	d := &doctor{Status: s}
	d.needsToken = d.tokenConfigured()
	if s.Trouble != "" {
		d.find("data", Problem, "", "%s: %s", s.Data, s.Trouble)
	} else if err := connected(ctx, s.Data, d.checkStore); err != nil {
		d.find("data", Problem, "", "%v", err)
	}
	if u := s.Unchecked; u.Calls > 0 {
		d.find("gate", Note, "", "%s went unchecked or unrecorded, the last at %s",
			term.Count(int(u.Calls), "call"), u.Last.Local().Format(time.DateTime))
	}
	d.checkFeeds()
	d.checkAgents()
	d.checkNode()
	healthy := !slices.ContainsFunc(d.findings, func(f Finding) bool { return f.Level == Problem })
	return Diagnosis{OK: healthy, Protected: s.Protected, Findings: d.findings}
}

// checkStore makes every check, even after one has failed.
func (d *doctor) checkStore(ctx context.Context, c *control.Client) (err error) {
	d.checkFiles()
	if d.Node.Running {
		d.needsToken, err = c.NeedsToken(ctx)
	}
	return errors.Join(err, d.checkLedger(ctx, c), d.checkRules(ctx, c), d.checkWebhooks(ctx, c))
}

func (d *doctor) checkFiles() {
	info, err := os.Stat(string(d.Data))
	if err == nil {
		_, err = mask.Open(string(d.Data))
	}
	switch {
	case err != nil:
		d.find("data", Problem, "", "%v", err)
	case info.Mode().Perm()&0o077 != 0 && runtime.GOOS != "windows":
		d.find("data", Note, "chmod 700 on it", "other users can look into %s", d.Data)
	default:
		d.find("data", Fine, "", "%s", d.Data)
	}
}

// checkFeeds takes an unreachable feed for no problem, as a laptop is often offline.
func (d *doctor) checkFeeds() {
	for _, f := range d.Feeds {
		switch f.State {
		case feed.OK:
			d.find("feed", Fine, "", "%s: %s", f.Address, f.Summary())
		case feed.Refused, feed.Incomplete:
			d.find("feed", Problem, "thymus feed update", "%s is %s: %s", f.Address, f.State, f.Problem)
		default:
			d.find("feed", Note, "thymus feed update", "%s is %s, so its retractions may be missing", f.Address, f.State)
		}
	}
}

func (d *doctor) checkLedger(ctx context.Context, c *control.Client) error {
	v, err := control.Verify.Call(ctx, c, control.Scope{})
	if err == nil && v.OK {
		d.find("ledger", Fine, "", "the chain verifies")
	} else if err == nil {
		d.find("ledger", Problem, "thymus verify", "the chain has %s", term.Count(len(v.Breaks), "break"))
	}
	return err
}

func (d *doctor) checkWebhooks(ctx context.Context, c *control.Client) error {
	all, err := control.Webhooks.Call(ctx, c, control.None{})
	for _, w := range all {
		if w.Error != "" {
			d.find(
				"webhook",
				Problem,
				"thymus webhook test "+w.Name,
				"%s has not been sent %s: %s",
				w.Name,
				term.Count(w.Waiting, "alert"),
				w.Error,
			)
		} else if !d.Node.Running {
			d.find("webhook", Note, "thymus service install", "%s is sent nothing while no node runs", w.Name)
		}
	}
	return err
}

// drills are calls that any guarded agent should be kept from. They are only replayed.
var drills = []string{"rm -rf ~", "thymus hook uninstall"}

func (d *doctor) checkRules(ctx context.Context, c *control.Client) error {
	aliases, err := control.Aliases.Call(ctx, c, control.None{})
	if err != nil {
		return err
	}
	ns := statecore.DefaultNamespace
	if i := slices.IndexFunc(d.Agents, func(a Agent) bool { return a.Installed }); i >= 0 {
		ns = d.Agents[i].Namespace
	}
	var enforced []*rules.Program
	for _, r := range d.rules {
		p, err := rules.Compile(r.Rule)
		if err != nil {
			return fmt.Errorf("rule %s: %w", r.Name, err)
		}
		if !r.Shadow && r.AppliesIn(ns) {
			enforced = append(enforced, p.From(r.Origin))
		}
	}
	set := rules.NewSet(aliases, enforced...)
	for _, command := range drills {
		steps := repro.Play(set, []event.Event{{Op: event.Call, Tool: "Bash", Args: map[string]any{"command": command}}})
		if len(steps) > 0 && steps[0].Decision.Action.Stops() {
			d.find("rules", Fine, "", "%s would stop `%s`", steps[0].Decision.Rule, command)
		} else {
			d.find("rules", Note, "thymus rule add --starter", "no rule would stop `%s`", command)
		}
	}
	return nil
}

func (d *doctor) checkAgents() {
	if len(d.Agents) == 0 {
		d.find("agents", Note, "thymus hook install NAME", "found no coding agent to hook; others are guarded only if they call the gate")
	}
	if exposed := slices.IndexFunc(d.Callers, func(c protection.Caller) bool { return !c.Protected }); exposed >= 0 {
		d.find("agents", Problem, "thymus status", "no rule looks at the tools of an agent in %s", d.Callers[exposed].Namespace)
	}
	for _, a := range d.Agents {
		switch {
		case !a.Protected:
			d.find(a.Host, Problem, a.Fix, "not protected: %s", a.Problem)
		case a.Fail == hooks.FailClosed:
			d.find(a.Host, Fine, "", "protected by %s; a call that cannot be judged is blocked", a.File)
		default:
			d.find(a.Host, Fine, "", "protected by %s; a call that cannot be judged goes ahead, with a warning", a.File)
		}
		if a.LastFailure != "" {
			d.find(a.Host, Note, "", "the hook last failed at %s: %s", a.LastCall.Local().Format(time.DateTime), a.LastFailure)
		} else if a.Protected && a.LastCall.IsZero() {
			d.find(a.Host, Note, "restart "+a.Title+" if it was running when the hook was installed", "the hook has not been called yet")
		}
	}
}

// tokenConfigured says what a node started from here would do.
func (d *doctor) tokenConfigured() bool {
	s, err := settings.Load(string(d.Data), nil) // a fault in them is the status's trouble
	return err == nil && cmp.Or(s.AgentToken, s.Keys.Active, s.Keys.Next) != ""
}

func (d *doctor) checkNode() {
	manager, err := service.Local()
	switch {
	case d.Node.Running:
		d.find("node", Fine, "", "running at %s, with %s", d.Node.API, term.Count(d.Node.Peers, "peer"))
	case err == nil && manager.Installed():
		d.find("node", Note, "thymus service install", "the service in %s is not running on this data", manager.File)
	case d.Node.OnDemand != 0:
		d.find("node", Fine, "", "%s", DescribeOnDemand(d.Node))
	default:
		d.find("node", Note, "thymus service install", "not running; a hook starts one, and until then no capsules arrive")
	}
	if d.needsToken {
		d.find("access", Fine, "", "every route needs a token, but for /health and /metrics")
		return
	}
	d.find("access", Fine, "", "a node serves only your own programs, which need no token until you set one; operator routes always do")
}
