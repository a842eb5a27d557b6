package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/base/userfile"
	"github.com/thymus-network/thymus/internal/incident"
	"github.com/thymus-network/thymus/internal/incident/author"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
)

// An incidentCommand is one run of thymus incident.
type incidentCommand struct {
	*dialogue
	author    *authorFlags
	complaint incident.Complaint
	choice    string
	patch     bool
	discard   string
	file      userfile.Output
	all       bool
}

func (a *app) incident() *cobra.Command {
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
	c := &incidentCommand{dialogue: a.dialogue(cmd), author: addAuthorFlags(cmd)}
	cmd.Flags().StringVarP(&c.complaint.Namespace, "ns", "n", "", "the run's `namespace`, if several have its name")
	cmd.Flags().StringVar(&c.complaint.Why, "why", "", "what went wrong, in a sentence of `text` for the author")
	cmd.Flags().StringVar(&c.choice, "choose", "", "enforce the candidate that was shown with this `name` or number, and draft its capsule")
	cmd.Flags().BoolVar(&c.patch, "patch", false, "with --choose, mend such events in place of stopping them")
	cmd.Flags().StringVar(&c.discard, "discard", "", "drop the proposal with this `name`")
	outFlag(cmd, &c.file, "write the candidates to this rule `file`, to edit, and their tests beside it")
	cmd.Flags().BoolVar(&c.all, "all", false, "with no run, list every likely incident and not only the first 10")
	cmd.MarkFlagsMutuallyExclusive("choose", "discard", "dry-run")
	return a.command(cmd, func(args []string) error {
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
	return show(c.app, control.DiscardProposal, control.Fail, control.ProposalRef{Name: c.discard}, func(p control.ProposalRef) {
		c.out.Line("Discarded %s.", p.Name)
	})
}

func (c *incidentCommand) showPrompt() error {
	brief, err := call(c.app, control.BriefAuthor, control.Fail, c.complaint)
	if err == nil {
		c.printPrompt(brief.Prompt)
	}
	return err
}

// diagnose offers the author's rules, if there is one, and then the search's.
func (c *incidentCommand) diagnose() error {
	by, err := c.chosenAuthor(c.author)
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
	found, err := call(c.app, control.ReportIncident, control.Fail, report)
	if err != nil {
		return err
	}
	if err := writeCandidates(c.file, found.Candidates); err != nil {
		return err
	}

	handled := handledIncident{Chosen: incident.Chosen{Diagnosis: found}, Rejected: proved.Rejected}
	if !c.json {
		c.printDiagnosis(handled)
	}
	if len(found.Candidates) > 0 && c.possible() {
		if handled.Chosen, err = c.askWhich(found); err != nil {
			return err
		}
	}
	c.print(handled, func() { c.printOutcome(handled, by) })
	return nil
}

// askAuthor returns what has come of the author's last answer that held a rule.
func (c *incidentCommand) askAuthor(by *author.Author) (incident.Proved, error) {
	var last incident.Proved
	brief, err := call(c.app, control.BriefAuthor, control.Fail, c.complaint)
	if err != nil {
		return last, err
	}
	// The run may go on meanwhile, and its last action be another.
	c.complaint.Ref = brief.Ref()
	failed := control.Marking{Ref: incident.Ref{Namespace: brief.Namespace, Run: brief.Run}, Outcome: event.Failed}
	if _, err := call(c.app, control.Mark, control.Fail, failed); err != nil {
		return last, err
	}
	err = c.consult(by, brief.Prompt, func(text string) (author.Review, error) {
		proved, err := call(c.app, control.ProveAnswer, control.Fail, incident.Answer{Complaint: c.complaint, Author: by.Label(), Text: text})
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
	answer, err := c.choose(question, append(answers, "")...)
	if answer == "" || err != nil {
		return incident.Chosen{Diagnosis: found}, err
	}
	digits, patch := strings.CutSuffix(answer, "p")
	number, _ := strconv.Atoi(digits) // it is one of the answers
	candidate := found.Candidates[number-1]
	// Another terminal may have listed other candidates while this one waited.
	resolution := incident.Resolution{Ref: found.Ref(), Rule: incident.Choice{Patch: patch}.Rule(candidate), Tests: candidate.Tests}
	done, err := call(c.app, control.ResolveIncident, control.Fail, resolution)
	return incident.Chosen{Diagnosis: found, Number: number, Enforced: &done}, err
}

func (c *incidentCommand) takeChoice() error {
	if err := checkRulesOut(c.file, nil); err != nil {
		return err
	}
	// What a model has written is never enforced unseen.
	unseenIsFine := c.author.name == "" || strings.EqualFold(c.author.name, author.None)
	choice := incident.Choice{Ref: c.complaint.Ref, Choose: c.choice, Patch: c.patch, OrSearch: unseenIsFine}
	chosen, err := call(c.app, control.ChooseCandidate, control.Fail, choice)
	if errors.Is(err, statecore.ErrInvalid) || errors.Is(err, statecore.ErrConflict) {
		return fmt.Errorf("%w\nnothing is enforced; to see the candidates, leave out --choose", err)
	}
	if err != nil {
		return err
	}
	if err := writeCandidates(c.file, chosen.Candidates); err != nil {
		return fmt.Errorf("%w\nthe rule is enforced all the same", err)
	}
	handled := handledIncident{Chosen: chosen}
	c.print(handled, func() {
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
		return c.next(append([]string{"incident"}, flags...)...) + " -- " + term.Command(at.Ref().Run)
	}
	return c.next(append([]string{"incident", at.Ref().Run}, flags...)...)
}
