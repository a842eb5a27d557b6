package main

import (
	"fmt"
	"slices"

	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/incident"
	"github.com/thymus-network/thymus/internal/incident/author"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/repro/learn"
)

// shownIncidents is how many likely incidents a person is shown without --all.
const shownIncidents = 10

func (c *incidentCommand) list() error {
	return show(c.app, control.ListIncidents, control.ReadAsEmpty, control.IncidentFilter{Namespace: c.complaint.Namespace}, func(found incident.Incidents) {
		for _, p := range found.Proposals {
			c.printPending(p)
		}
		c.printSuspects(found.Suspects)
	})
}

func (c *incidentCommand) printPending(p incident.Pending) {
	c.out.Line("%s waits for you. %s proposed it at %s, against %s:", p.Rule.Name, p.Author, localTime(p.Proposed), qualified(p.Namespace, p.Run))
	if p.Event != nil {
		c.printEvent(p.Index, true, *p.Event)
	}
	if p.Why != "" {
		c.out.Line("   %s: %s", either(p.Unasked, "The agent's reason", "Your reason"), term.Clip(p.Why, 500))
	}
	c.printCandidate("   ", p.Candidate)
	c.out.Line("   To enforce it: %s", c.next("incident", "--choose", p.Rule.Name))
	c.out.Line("   To drop it:    %s\n", c.next("incident", "--discard", p.Rule.Name))
}

var signWords = map[incident.Sign]string{
	incident.Refused:     "the user refused it",
	incident.Interrupted: "the user interrupted",
	incident.Unanswered:  "it got no result, and the user spoke next",
	incident.Reproached:  "the user objected afterwards",
}

func (c *incidentCommand) printSuspects(s incident.Suspects) {
	searched := either(s.Older, "the latest ", "") + term.Count(s.Runs, "run")
	if len(s.Incidents) == 0 {
		c.out.Line("Found no refused or interrupted call without a rule in %s. To name an event yourself, see %s.", searched, c.next("runs"))
		return
	}
	c.out.Line("Likely incidents in %s, the likeliest first:", searched)
	shown := s.Incidents
	if !c.all {
		shown = shown[:min(len(shown), shownIncidents)]
	}
	for _, suspect := range shown {
		c.out.Line("\n%s: %s", qualified(suspect.Namespace, suspect.Ref().Run), signWords[suspect.Sign])
		c.out.Line("   %s", term.Clip(suspect.Event.DescribeAction(), 200))
		if suspect.Words != "" {
			c.out.Line("   Then: %q", term.Clip(suspect.Words, 200))
		}
	}
	if more := len(s.Incidents) - len(shown); more > 0 {
		c.out.Line("\n--all lists %d more.", more)
	}
	c.out.Line("\nFor a rule against the first: %s", c.about(shown[0].Place, "--why", "what went wrong"))
}

// printDiagnosis shows all the candidates, or only one that is already chosen.
func (c *incidentCommand) printDiagnosis(h handledIncident) {
	c.out.Line("Marked %s as failed. What was wrong:", qualified(h.Namespace, h.Run))
	c.printEvent(h.Index, true, h.Event)
	for _, r := range h.Rejected {
		c.out.Line("\nThe author's rule %s is not offered:", r.Rule.Name)
		c.printCondition("     ", r.Rule)
		for _, fault := range r.Faults {
			c.out.Line("   %s", term.Clip(fault, 400))
		}
	}
	for i, candidate := range h.Candidates {
		if h.Number == 0 || h.Number == i+1 {
			c.out.Line("")
			c.printCandidate(fmt.Sprint(i+1, ". "), candidate)
		}
	}
	c.out.Line("")
}

func (c *incidentCommand) printCandidate(label string, candidate incident.Candidate) {
	c.printProposal(label, candidate.Proposal)
	c.out.Line("   %s", backtestSummary(candidate.Backtest))
	if candidate.Partial {
		c.out.Line("   That is for the part of the history that there was time for.")
	}
	if summary := everydaySummary(candidate.Backtest.Everyday); summary != "" {
		c.out.Line("   %s", summary)
	}
	if len(candidate.Tests) > 0 {
		c.out.Line("   It passes the %s that its author wrote.", term.Count(len(candidate.Tests), "test"))
	}
	if candidate.Patched != nil {
		c.out.Line("   A patch would make this event valid: %s %s.", candidate.Patched.Patch[0].Op, candidate.Patched.Patch[0].Path)
	}
}

func (c *incidentCommand) printOutcome(h handledIncident, asked *author.Author) {
	byAuthor := slices.ContainsFunc(h.Candidates, func(c incident.Candidate) bool { return c.By == learn.ByAuthor })
	if asked != nil && !byAuthor {
		c.out.Line("No rule of the author's has passed its tests. A more exact --why may help.")
	}
	tryAuthor := c.about(h.Place, "--why", "what went wrong", "--author", "claude-code")
	switch done := h.Enforced; {
	case len(h.Candidates) == 0 && asked != nil:
		c.out.Line("The search has no good rule either. You can write one yourself, and try it with 'thymus check'.")
	case len(h.Candidates) == 0:
		c.out.Line("The search has no good rule for this. Try an author, such as:\n  %s", tryAuthor)
	case done == nil:
		c.out.Line("Nothing is enforced yet. To enforce one and draft its capsule, add --choose with its name or number.")
		if asked == nil {
			c.out.Line("A model often writes a better one:\n  %s", tryAuthor)
		}
	case done.CID == "":
		c.out.Line("Enforcing %s. There is no draft: %s", done.Name, done.Refusal)
	default:
		c.out.Line("Enforcing %s. Its capsule is a draft. To share it, read it and then send it:", done.Name)
		c.suggestPublishing(shortCID(done.CID))
	}
}
