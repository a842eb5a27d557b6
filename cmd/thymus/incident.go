package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/internal/control"
	"github.com/thymus-network/thymus/internal/term"
	"github.com/thymus-network/thymus/repro/learn"
	"github.com/thymus-network/thymus/statecore/rules"
)

// A remedyChoice is a candidate by its number, from 1. Zero is none.
type remedyChoice struct {
	number int
	patch  bool
}

func (a *app) incident() *cobra.Command {
	var ns, out string
	var choice remedyChoice
	cmd := &cobra.Command{
		Use:   "incident RUN[:INDEX] [--choose N]",
		Short: "Say that an event was wrong, and get rules that would have stopped it",
		Long: `Marks the run as failed, contrasts the event with the rest of the history, and
offers a few rules, each with its backtest. Choosing one enforces it here and
drafts its capsule; nothing leaves the node. Without an index it takes the
run's last call, put or delete. 'thymus runs RUN' numbers the events.`,
		Example: "  thymus incident checkout-81:4\n  thymus incident checkout-81:4 --choose 1",
		Args:    cobra.ExactArgs(1),
	}
	cmd.Flags().StringVarP(&ns, "ns", "n", "", "the run's `namespace`, if several have its name")
	cmd.Flags().IntVar(&choice.number, "choose", 0, "enforce the candidate with this `number`, and draft its capsule")
	cmd.Flags().BoolVar(&choice.patch, "patch", false, "with --choose, mend such events in place of stopping them")
	cmd.Flags().StringVarP(&out, "out", "o", "", "write the candidates to this rule `file`, to edit")
	d := a.dialogue(cmd)
	return a.command(cmd, func(args []string) error {
		if cmd.Flags().Changed("choose") && choice.number < 1 || choice.patch && choice.number == 0 {
			return errors.New("--choose takes a candidate's number, from 1, and --patch goes with it")
		} else if err := mayWriteRules(out); err != nil {
			return err
		}
		found, err := call(a, control.ReportIncident, control.Fail, control.EventRef{Namespace: ns, Run: args[0]})
		if err != nil {
			return err
		}
		if _, err := choice.among(found.Candidates); err != nil {
			return fmt.Errorf("%w\nthe run is marked as failed, and nothing is enforced; to see the candidates, leave out --choose", err)
		}
		var proposals []learn.Proposal
		for _, c := range found.Candidates {
			proposals = append(proposals, c.Proposal)
		}
		if err := writeRules(out, proposals); err != nil {
			return err
		}
		if !a.json {
			a.printDiagnosis(found, choice.number)
		}
		if choice.number == 0 && len(found.Candidates) > 0 && d.possible() {
			if choice, err = d.chooseRemedy(found.Candidates); err != nil {
				return err
			}
		}
		return a.resolveIncident(found, choice)
	})
}

// printDiagnosis shows all the candidates, or only one that is already chosen.
func (a *app) printDiagnosis(d control.Diagnosis, chosen int) {
	a.out.Line("Marked %s as failed. What was wrong:", qualified(d.Namespace, d.Run))
	a.printEvent(d.Index, true, d.Event)
	for i, c := range d.Candidates {
		if chosen != 0 && chosen != i+1 {
			continue
		}
		a.out.Line("")
		a.printProposal(i, c.Proposal)
		a.out.Line("   %s", backtestSummary(c.Backtest))
		if c.Partial {
			a.out.Line("   That is for the part of the history that there was time for.")
		}
		if c.Patched != nil {
			a.out.Line("   A patch would make this event valid: %s %s.", c.Patched.Patch[0].Op, c.Patched.Patch[0].Path)
		}
	}
	a.out.Line("")
}

func (d *dialogue) chooseRemedy(candidates []control.Remedy) (c remedyChoice, _ error) {
	var answers []string
	for i, candidate := range candidates {
		if answers = append(answers, strconv.Itoa(i+1)); candidate.Patched != nil {
			answers = append(answers, strconv.Itoa(i+1)+"p")
		}
	}
	question := "Enforce which? (" + strings.Join(answers, ", ") + "; Enter for none)"
	if len(answers) > len(candidates) {
		question = "A p after the number takes its patch. " + question
	}
	answer, err := d.choose(question, append(answers, "")...)
	answer, c.patch = strings.CutSuffix(answer, "p")
	c.number, _ = strconv.Atoi(answer) // none is 0
	return c, err
}

func (c remedyChoice) among(candidates []control.Remedy) (rules.Rule, error) {
	switch {
	case c.number == 0:
		return rules.Rule{}, nil
	case c.number > len(candidates):
		return rules.Rule{}, fmt.Errorf("there is no candidate %d; the incident has %s", c.number, term.Count(len(candidates), "candidate"))
	case !c.patch:
		return candidates[c.number-1].Rule, nil
	case candidates[c.number-1].Patched == nil:
		return rules.Rule{}, fmt.Errorf("no patch makes the event valid under candidate %d; leave out --patch", c.number)
	}
	return *candidates[c.number-1].Patched, nil
}

func (a *app) resolveIncident(found control.Diagnosis, choice remedyChoice) error {
	answer := handledIncident{Diagnosis: found}
	if choice.number > 0 {
		rule, err := choice.among(found.Candidates)
		if err != nil {
			return err
		}
		at := control.EventRef{Namespace: found.Namespace, Run: fmt.Sprint(found.Run, ":", found.Index)}
		done, err := call(a, control.ResolveIncident, control.Fail, control.Resolution{EventRef: at, Rule: rule})
		if answer.Enforced = &done; err != nil {
			return err
		}
	}
	a.print(answer, func() {
		switch done := answer.Enforced; {
		case len(found.Candidates) == 0:
			a.out.Line("No general rule tells this event from healthy ones. Point at another event, mark more\nruns as ok, or write the rule yourself and try it with 'thymus check'.")
		case done == nil:
			a.out.Line("Nothing is enforced yet. To enforce one and draft its capsule, add --choose N.")
		case done.CID == "":
			a.out.Line("Enforcing %s. There is no draft: %s", done.Name, done.Refusal)
		default:
			a.out.Line("Enforcing %s. Its capsule is a draft. To share it, read it and then send it:", done.Name)
			a.suggestPublishing(shortCID(done.CID))
		}
	})
	return nil
}
