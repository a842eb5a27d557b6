package main

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/incident"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/operator/review"
)

func (a *app) review() *cobra.Command {
	var ns string
	var failed, waive, unwaive []string
	cmd := &cobra.Command{
		Use:   "review [FILE | CID]",
		Short: "Go through held capsules, hit by hit",
		Long: `Shows each local event that counts against a held capsule. For each you can mark
the run as failed, waive the hit or reject the capsule; it is then retested.
A waiver says that this capsule may stop that one event, and changes no label.

At a terminal it asks. Otherwise it lists, and the flags decide: each takes
RUN:INDEX, or RUN for all of a run's hits, and may be repeated.`,
		Example: "  thymus review\n  thymus review bafkr4icm7 --failed checkout-81 --waive checkout-95:4",
		Args:    cobra.MaximumNArgs(1),
	}
	cmd.Flags().StringArrayVar(&failed, "failed", nil, "mark the run of this `hit` as failed")
	cmd.Flags().StringArrayVar(&waive, "waive", nil, "do not count this `hit` against the capsule")
	cmd.Flags().StringArrayVar(&unwaive, "unwaive", nil, "count this `hit` again")
	cmd.Flags().StringVarP(&ns, "ns", "n", "", "the runs' `namespace`, if several have their names")
	d := a.dialogue(cmd)
	return a.command(cmd, func(args []string) (err error) {
		var ref control.Ref
		decided := len(failed)+len(waive)+len(unwaive) > 0
		if len(args) > 0 {
			if ref.CID, err = cidOf(args[0]); err != nil {
				return err
			}
		} else if decided {
			return errors.New("say which capsule that is for: thymus review CID")
		}
		if decided {
			return a.amend(review.Amendment{CID: ref.CID, Failed: eventRefs(ns, failed), Waive: eventRefs(ns, waive), Unwaive: eventRefs(ns, unwaive)})
		}
		reviews, err := call(a, control.Reviews, missingFor(ref, control.ReadAsEmpty), ref)
		if err != nil {
			return err
		}
		if len(reviews) > 0 && d.possible() {
			return d.walkThrough(reviews)
		}
		a.print(reviews, func() { a.printReviews(reviews) })
		return nil
	})
}

func eventRefs(ns string, names []string) (refs []incident.Ref) {
	for _, name := range names {
		refs = append(refs, incident.Ref{Namespace: ns, Run: name})
	}
	return refs
}

func (a *app) amend(amendment review.Amendment) error {
	r, err := call(a, control.Amend, control.Fail, amendment)
	if err != nil {
		return err
	}
	a.print(r, func() {
		a.out.Line("Retested %s: %s. Verdict: %s. Status: %s.", shortCID(r.CID), r.Reason(), r.Verdict, r.Status)
	})
	return findingUnless(r.Verdict == capsule.Passed)
}

func (a *app) printReviews(reviews []review.Review) {
	if len(reviews) == 0 {
		a.out.Line("No capsule is held.")
		return
	}
	for _, r := range reviews {
		a.printReviewHead(r)
		for _, h := range r.Hits {
			a.printExhibit(h)
		}
	}
	a.out.Line("Decide with: thymus review CID --failed RUN, --waive RUN:INDEX, or thymus reject CID.")
}

func (a *app) printReviewHead(r review.Review) {
	a.out.Line("%s  %s (%s)", shortCID(r.CID), r.Title, r.Status)
	for _, rule := range r.Repair {
		a.out.Line("  %s %s", rule.Action, describeMatch(rule.Match))
		a.printCondition("    ", rule)
	}
	a.out.Line("  A retest now finds it %s: %s.\n", r.Verdict, r.Reason)
}

func (a *app) printExhibit(h review.Exhibit) {
	a.out.Line("  %s, %s: %s", qualified(h.Namespace, h.Ref().Run), h.Outcome, h.Note)
	for i, e := range h.Events {
		index := h.Index + 1 - len(h.Events) + i
		a.printEvent(index, index == h.Index, e)
	}
	a.out.Line("")
}

func (d *dialogue) walkThrough(reviews []review.Review) error {
	for _, r := range reviews {
		d.printReviewHead(r)
		amendment, last, err := d.hitByHit(r)
		switch {
		case err != nil:
		case last == "r":
			err = show(d.app, control.Reject, control.Fail, control.Ref{CID: r.CID}, d.printEntry)
		case len(amendment.Failed)+len(amendment.Waive) > 0 || last == "":
			err = d.amend(amendment)
		}
		if err != nil && !errors.Is(err, errFinding) {
			return err
		}
		if last == "q" {
			break
		}
	}
	return nil
}

// hitByHit gathers decisions, and returns the last answer, if there was any.
func (d *dialogue) hitByHit(r review.Review) (a review.Amendment, answer string, err error) {
	a.CID = r.CID
	for _, h := range r.Hits {
		run := incident.Ref{Namespace: h.Namespace, Run: h.Run}
		if h.Waived || slices.Contains(a.Failed, run) {
			continue
		}
		d.printExhibit(h)
		answer, err = d.choose("The run [f]ailed, [w]aive this hit, [r]eject the capsule, [s]kip or [q]uit?", "f", "w", "r", "s", "q")
		switch answer {
		case "f":
			a.Failed = append(a.Failed, run)
		case "w":
			a.Waive = append(a.Waive, h.Ref())
		case "r", "q", "":
			return a, answer, err
		}
	}
	return a, answer, nil
}
