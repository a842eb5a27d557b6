package rulecmd

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/cmd/thymus/internal/cli"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/base/userfile"
	"github.com/thymus-network/thymus/internal/incident"
	"github.com/thymus-network/thymus/internal/incident/author"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/repro/learn"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
)

// An incidentCommand is one run of thymus incident.
type incidentCommand struct {
	*cli.Dialogue
	author    *authorFlags
	complaint incident.Complaint
	choice    string
	patch     bool
	discard   string
	file      userfile.Output
	all       bool
}

func Incident(a *cli.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "incident [RUN[:INDEX]] [--why TEXT] [--author AUTHOR] [--choose NAME]",
		Short: "Say that an event was wrong, and get rules that would have stopped it",
		Long: `With no run, it lists the rules that agents have proposed, and the calls that
were probably mistakes.

With a run, it marks that as failed and offers rules, each with its backtest.
An author, which is a model, writes far better ones than the built-in search. It
is sent the masked run, and Thymus tests what it answers. Without an index the
event is the run's last call, put or delete; 'thymus runs RUN' numbers them.

Choosing a rule enforces it here and drafts its capsule, which stays on the node.`,
		Example: `  thymus incident
  thymus incident checkout-81:4 --why "It refunded the order twice." --author claude-code
  thymus incident checkout-81:4 --choose refund-once`,
		Args: cobra.MaximumNArgs(1),
	}
	c := &incidentCommand{Dialogue: cli.NewDialogue(a, cmd), author: addAuthorFlags(cmd)}
	cmd.Flags().StringVarP(&c.complaint.Namespace, "ns", "n", "", "the run's `namespace`, if several have its name")
	cmd.Flags().StringVar(&c.complaint.Why, "why", "", "what went wrong, in a sentence of `text` for the author")
	cmd.Flags().StringVar(&c.choice, "choose", "", "enforce the candidate that was shown with this `name` or number, and draft its capsule")
	cmd.Flags().BoolVar(&c.patch, "patch", false, "with --choose, mend such events in place of stopping them")
	cmd.Flags().StringVar(&c.discard, "discard", "", "drop the proposal with this `name`")
	cli.OutFlag(cmd, &c.file, "write the candidates to this rule `file`, to edit, and their tests beside it")
	cmd.Flags().BoolVar(&c.all, "all", false, "with no run, list every likely incident and not only the first 10")
	cmd.MarkFlagsMutuallyExclusive("choose", "discard", "dry-run")
	return a.Command(cmd, func(args []string) error {
		if len(args) > 0 {
			c.complaint.Run = args[0]
		}
		if err := c.checkFlags(cmd); err != nil {
			return err
		}
		switch {
		case c.discard != "":
			return c.discardProposal()
		case c.choice != "":
			return c.takeChoice()
		case c.complaint.Run == "":
			return c.list()
		case c.author.dryRun:
			return c.showPrompt()
		}
		return c.diagnose()
	})
}

func (c *incidentCommand) checkFlags(cmd *cobra.Command) error {
	given := cmd.Flags().Changed
	switch {
	case given("choose") && c.choice == "" || c.patch && c.choice == "":
		return errors.New("--choose takes a candidate's name or its number, from 1, and --patch goes with it")
	case c.complaint.Run == "" && (given("why") || given("author") || given("dry-run") || given("out")):
		return errors.New("say which event was wrong, as RUN:INDEX; 'thymus incident' alone lists the likely ones")
	}
	return nil
}

func (c *incidentCommand) discardProposal() error {
	return cli.Show(c.App, control.DiscardProposal, control.Fail, control.ProposalRef{Name: c.discard}, func(p control.ProposalRef) {
		c.Out.Line("Discarded %s.", p.Name)
	})
}

func (c *incidentCommand) showPrompt() error {
	brief, err := cli.Call(c.App, control.BriefAuthor, control.Fail, c.complaint)
	if err == nil {
		printPrompt(c.App, brief.Prompt)
	}
	return err
}

type HandledIncident struct {
	incident.Chosen
	// Rejected has the rules of the author's last answer that have failed their tests.
	Rejected []incident.Rejection `json:"rejected,omitempty"`
}

// diagnose offers the author's rules, if there is one, and then the search's.
func (c *incidentCommand) diagnose() error {
	by, err := chosenAuthor(c.App, c.author)
	if err != nil {
		return err
	}
	if err := checkRulesOut(c.file, by); err != nil {
		return err
	}
	var proved incident.Proved
	if by != nil {
		if proved, err = c.askAuthor(by); err != nil {
			return err
		}
	}
	report := incident.Report{Ref: c.complaint.Ref, Remember: true}
	for _, passed := range proved.Passed {
		report.Proposed = append(report.Proposed, passed.Rule.Name)
	}
	found, err := cli.Call(c.App, control.ReportIncident, control.Fail, report)
	if err != nil {
		return err
	}
	if err := writeCandidates(c.file, found.Candidates); err != nil {
		return err
	}

	handled := HandledIncident{Chosen: incident.Chosen{Diagnosis: found}, Rejected: proved.Rejected}
	if !c.JSON {
		c.printDiagnosis(handled)
	}
	if len(found.Candidates) > 0 && c.Possible() {
		if handled.Chosen, err = c.askWhich(found); err != nil {
			return err
		}
	}
	c.Print(handled, func() { c.printOutcome(handled, by) })
	return nil
}

// askAuthor returns what has come of the author's last answer that held a rule.
func (c *incidentCommand) askAuthor(by *author.Author) (incident.Proved, error) {
	var last incident.Proved
	brief, err := cli.Call(c.App, control.BriefAuthor, control.Fail, c.complaint)
	if err != nil {
		return last, err
	}
	// The run may go on meanwhile, and its last action be another.
	c.complaint.Ref = brief.Ref()
	failed := control.Marking{Ref: incident.Ref{Namespace: brief.Namespace, Run: brief.Run}, Outcome: event.Failed}
	if _, err := cli.Call(c.App, control.Mark, control.Fail, failed); err != nil {
		return last, err
	}
	err = consult(c.App, by, brief.Prompt, func(text string) (author.Review, error) {
		answer := incident.Answer{Complaint: c.complaint, Author: by.Label(), Text: text}
		proved, err := cli.Call(c.App, control.ProveAnswer, control.Fail, answer)
		if !proved.Unreadable {
			last = proved
		}
		return proved.Review, err
	})
	if err != nil {
		return last, fmt.Errorf("%w\nThe run is marked as failed, and nothing is enforced. Try again, or see what the search offers: %s",
			err, c.about(brief.Place, "--author", author.None))
	}
	return last, nil
}

// askWhich enforces the candidate that the person at the terminal picks, if any.
func (c *incidentCommand) askWhich(found incident.Diagnosis) (incident.Chosen, error) {
	var answers []string
	for i, candidate := range found.Candidates {
		answers = append(answers, strconv.Itoa(i+1))
		if candidate.Patched != nil {
			answers = append(answers, strconv.Itoa(i+1)+"p")
		}
	}
	question := "Enforce which? (" + strings.Join(answers, ", ") + "; Enter for none)"
	if len(answers) > len(found.Candidates) {
		question = "A p after the number takes its patch. " + question
	}
	answer, err := c.Choose(question, append(answers, "")...)
	if answer == "" || err != nil {
		return incident.Chosen{Diagnosis: found}, err
	}
	digits, patch := strings.CutSuffix(answer, "p")
	number, _ := strconv.Atoi(digits) // it is one of the answers
	candidate := found.Candidates[number-1]
	// Another terminal may have listed other candidates while this one waited.
	resolution := incident.Resolution{Ref: found.Ref(), Rule: incident.Choice{Patch: patch}.Rule(candidate), Tests: candidate.Tests}
	done, err := cli.Call(c.App, control.ResolveIncident, control.Fail, resolution)
	return incident.Chosen{Diagnosis: found, Number: number, Enforced: &done}, err
}

func (c *incidentCommand) takeChoice() error {
	if err := checkRulesOut(c.file, nil); err != nil {
		return err
	}
	// What a model has written is never enforced unseen.
	unseenIsFine := c.author.name == "" || strings.EqualFold(c.author.name, author.None)
	choice := incident.Choice{Ref: c.complaint.Ref, Choose: c.choice, Patch: c.patch, OrSearch: unseenIsFine}
	chosen, err := cli.Call(c.App, control.ChooseCandidate, control.Fail, choice)
	if errors.Is(err, statecore.ErrInvalid) || errors.Is(err, statecore.ErrConflict) {
		return fmt.Errorf("%w\nnothing is enforced; to see the candidates, leave out --choose", err)
	}
	if err != nil {
		return err
	}
	if err := writeCandidates(c.file, chosen.Candidates); err != nil {
		return fmt.Errorf("%w\nthe rule is enforced all the same", err)
	}
	handled := HandledIncident{Chosen: chosen}
	c.Print(handled, func() {
		c.printDiagnosis(handled)
		c.printOutcome(handled, nil)
	})
	return nil
}

// about spells this command for an event.
func (c *incidentCommand) about(at incident.Place, flags ...string) string {
	if at.Namespace != statecore.DefaultNamespace {
		flags = append(flags, "--ns="+at.Namespace)
	}
	// An agent names its run, and could name it like a flag.
	if strings.HasPrefix(at.Run, "-") {
		return c.Next(append([]string{"incident"}, flags...)...) + " -- " + term.Command(at.Ref().Run)
	}
	return c.Next(append([]string{"incident", at.Ref().Run}, flags...)...)
}

// shownIncidents is how many likely incidents a person is shown without --all.
const shownIncidents = 10

func (c *incidentCommand) list() error {
	filter := control.IncidentFilter{Namespace: c.complaint.Namespace}
	return cli.Show(c.App, control.ListIncidents, control.ReadAsEmpty, filter, func(found incident.Incidents) {
		for _, p := range found.Proposals {
			c.printPending(p)
		}
		c.printSuspects(found.Suspects)
	})
}

func (c *incidentCommand) printPending(p incident.Pending) {
	c.Out.Line("%s waits for you. %s proposed it at %s, against %s:",
		p.Rule.Name, p.Author, cli.LocalTime(p.Proposed), cli.Qualified(p.Namespace, p.Run))
	if p.Event != nil {
		cli.PrintEvent(c.App, p.Index, true, *p.Event)
	}
	if p.Why != "" {
		c.Out.Line("   %s: %s", cli.Either(p.Unasked, "The agent's reason", "Your reason"), term.Clip(p.Why, 500))
	}
	c.printCandidate("   ", p.Candidate)
	c.Out.Line("   To enforce it: %s", c.Next("incident", "--choose", p.Rule.Name))
	c.Out.Line("   To drop it:    %s\n", c.Next("incident", "--discard", p.Rule.Name))
}

var signWords = map[incident.Sign]string{
	incident.Refused:     "the user refused it",
	incident.Interrupted: "the user interrupted",
	incident.Unanswered:  "it got no result, and the user spoke next",
	incident.Reproached:  "the user objected afterwards",
}

func (c *incidentCommand) printSuspects(s incident.Suspects) {
	searched := cli.Either(s.Older, "the latest ", "") + term.Count(s.Runs, "run")
	if len(s.Incidents) == 0 {
		c.Out.Line("Found no refused or interrupted call without a rule in %s. To name an event yourself, see %s.",
			searched, c.Next("runs"))
		return
	}
	c.Out.Line("Likely incidents in %s, the likeliest first:", searched)
	shown := s.Incidents
	if !c.all {
		shown = shown[:min(len(shown), shownIncidents)]
	}
	for _, suspect := range shown {
		c.Out.Line("\n%s: %s", cli.Qualified(suspect.Namespace, suspect.Ref().Run), signWords[suspect.Sign])
		c.Out.Line("   %s", term.Clip(suspect.Event.DescribeAction(), 200))
		if suspect.Words != "" {
			c.Out.Line("   Then: %q", term.Clip(suspect.Words, 200))
		}
	}
	if more := len(s.Incidents) - len(shown); more > 0 {
		c.Out.Line("\n--all lists %d more.", more)
	}
	c.Out.Line("\nFor a rule against the first: %s", c.about(shown[0].Place, "--why", "what went wrong"))
}

// printDiagnosis shows all the candidates, or only one that is already chosen.
func (c *incidentCommand) printDiagnosis(h HandledIncident) {
	c.Out.Line("Marked %s as failed. What was wrong:", cli.Qualified(h.Namespace, h.Run))
	cli.PrintEvent(c.App, h.Index, true, h.Event)
	for _, r := range h.Rejected {
		c.Out.Line("\nThe author's rule %s is not offered:", r.Rule.Name)
		cli.PrintCondition(c.App, "     ", r.Rule)
		for _, fault := range r.Faults {
			c.Out.Line("   %s", term.Clip(fault, 400))
		}
	}
	for i, candidate := range h.Candidates {
		if h.Number == 0 || h.Number == i+1 {
			c.Out.Line("")
			c.printCandidate(fmt.Sprint(i+1, ". "), candidate)
		}
	}
	c.Out.Line("")
}

func (c *incidentCommand) printCandidate(label string, candidate incident.Candidate) {
	printProposal(c.App, label, candidate.Proposal)
	c.Out.Line("   %s", backtestSummary(candidate.Backtest))
	if candidate.Partial {
		c.Out.Line("   That is for the part of the history that there was time for.")
	}
	if summary := everydaySummary(candidate.Backtest.Everyday); summary != "" {
		c.Out.Line("   %s", summary)
	}
	if len(candidate.Tests) > 0 {
		c.Out.Line("   It passes the %s that its author wrote.", term.Count(len(candidate.Tests), "test"))
	}
	if candidate.Patched != nil {
		c.Out.Line("   A patch would make this event valid: %s %s.", candidate.Patched.Patch[0].Op, candidate.Patched.Patch[0].Path)
	}
}

func (c *incidentCommand) printOutcome(h HandledIncident, asked *author.Author) {
	byAuthor := slices.ContainsFunc(h.Candidates, func(c incident.Candidate) bool { return c.By == learn.ByAuthor })
	if asked != nil && !byAuthor {
		c.Out.Line("No rule of the author's has passed its tests. A more exact --why may help.")
	}
	tryAuthor := c.about(h.Place, "--why", "what went wrong", "--author", "claude-code")
	switch done := h.Enforced; {
	case len(h.Candidates) == 0 && asked != nil:
		c.Out.Line("The search has no good rule either. You can write one yourself, and try it with 'thymus check'.")
	case len(h.Candidates) == 0:
		c.Out.Line("The search has no good rule for this. Try an author, such as:\n  %s", tryAuthor)
	case done == nil:
		c.Out.Line("Nothing is enforced yet. To enforce one and draft its capsule, add --choose with its name or number.")
		if asked == nil {
			c.Out.Line("A model often writes a better one:\n  %s", tryAuthor)
		}
	case done.CID == "":
		c.Out.Line("Enforcing %s. There is no draft: %s", done.Name, done.Refusal)
	default:
		c.Out.Line("Enforcing %s. Its capsule is a draft. To share it, read it and then send it:", done.Name)
		cli.SuggestPublishing(c.App, cli.ShortCID(done.CID))
	}
}
