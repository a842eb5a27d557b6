package console

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/thymus-network/thymus/harness"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/incident"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/operator/rulebook"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/rules"
)

type incidentsPage struct {
	Proposals []proposalCard
	Suspects  []suspectCard
	Runs      int
	Older     bool
	Pager     pager
}

type proposalCard struct {
	incident.Pending
	Excerpt excerpt
}

type suspectCard struct {
	incident.Suspect
	Excerpt excerpt
}

func (c *console) incidents(r request) (any, error) {
	found, err := control.ListIncidents.Call(r, c.operator, control.IncidentFilter{})
	if err != nil {
		return nil, err
	}
	p := incidentsPage{Runs: found.Runs, Older: found.Older}
	found.Incidents, p.Pager = slicePage(r, "incidents", found.Incidents, pageSize)
	return &p, c.Store.View(r, func(v statecore.View) (err error) {
		for _, pending := range found.Proposals {
			card := proposalCard{Pending: pending}
			if pending.Event != nil {
				if card.Excerpt, err = brief.excerpt(v, pending.Namespace, pending.Seq, 0); err != nil {
					return err
				}
			}
			p.Proposals = append(p.Proposals, card)
		}
		for _, suspect := range found.Incidents {
			x, err := brief.excerpt(v, suspect.Namespace, suspect.Seq, 0)
			if err != nil {
				return err
			}
			p.Suspects = append(p.Suspects, suspectCard{suspect, x})
		}
		return nil
	})
}

// accept enforces a proposal, provided that it is still the one on the page.
func (c *console) accept(r request) (outcome, error) {
	shown, err := strconv.ParseInt(r.Get("proposed"), 10, 64)
	if err != nil {
		return outcome{}, fmt.Errorf("%w: say when the proposal was made", statecore.ErrInvalid)
	}
	choice := incident.Choice{Choose: r.Get("name"), Proposed: time.Unix(0, shown)}
	chosen, err := control.ChooseCandidate.Call(r, c.operator, choice)
	if err != nil {
		return outcome{}, err
	}
	return afterEnforcing(*chosen.Enforced), nil
}

func (c *console) discard(r request) (outcome, error) {
	_, err := control.DiscardProposal.Call(r, c.operator, control.ProposalRef{Name: r.Get("name")})
	return outcome{Notice: "Discarded " + r.Get("name") + "."}, err
}

func (c *console) diagnose(r request) (outcome, error) {
	ref, err := c.eventRef(r)
	if err != nil {
		return outcome{}, err
	}
	d, err := control.ReportIncident.Call(r, c.operator, incident.Report{Ref: ref, KeepOutcome: true})
	if err != nil {
		return outcome{}, err
	}
	return result("candidates", d)
}

// resolution reads a candidate, which the operator may have edited.
func (c *console) resolution(r request) (none incident.Resolution, _ error) {
	written, err := r.rules()
	if err != nil {
		return none, err
	}
	if len(written) != 1 {
		return none, fmt.Errorf("%w: choose one rule", statecore.ErrInvalid)
	}
	ref, err := c.eventRef(r)
	return incident.Resolution{Ref: ref, Rule: written[0].Rule}, err
}

// stampOf goes with a rule's backtest, and so shows which rule the operator has seen the figures of.
func stampOf(r rules.Rule) string { return rulebook.StampOf(statecore.Installed{Rule: r}) }

func (c *console) try(r request) (outcome, error) {
	edited, err := c.resolution(r)
	if err != nil {
		return outcome{}, err
	}
	tried, err := statecore.Read(r, c.Store, func(v statecore.View) (harness.Trial, error) { return incident.Try(r, v, edited) })
	if err != nil {
		return outcome{}, err
	}
	return result("trial", []any{tried, edited.Rule, incident.Place{Namespace: r.namespace(), Seq: r.number("seq")}})
}

func (c *console) resolve(r request) (outcome, error) {
	chosen, err := c.resolution(r)
	if err != nil {
		return outcome{}, err
	}
	if r.Get("tested") != stampOf(chosen.Rule) {
		return outcome{}, fmt.Errorf("%w: the rule has changed since its backtest; backtest it again", statecore.ErrConflict)
	}
	done, err := control.ResolveIncident.Call(r, c.operator, chosen)
	return afterEnforcing(done), err
}

func afterEnforcing(done incident.Enforced) outcome {
	if done.CID == "" {
		return outcome{Notice: done.Name + " is at the gate, but has no capsule: " + done.Refusal, Go: pageLink("rules")}
	}
	return outcome{Notice: done.Name + " is at the gate, and its capsule is drafted.", Go: pageLink("preview", "cid", done.CID)}
}

// askAuthor spells the command that has a model write a rule for an event. A run's
// name is an agent's text, and the command is for pasting into a shell.
func askAuthor(at incident.Place) string {
	words := []string{"thymus", "incident", "--why", "what went wrong", "--author", "claude-code"}
	if at.Namespace != statecore.DefaultNamespace {
		words = append(words, "--ns="+at.Namespace)
	}
	if strings.HasPrefix(at.Run, "-") {
		words = append(words, "--")
	}
	return term.Command(append(words, at.Ref().Run)...)
}
