package capsulecmd

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/cmd/thymus/internal/cli"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/incident"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/operator/review"
	"github.com/thymus-network/thymus/registry"
)

type AdoptedCapsule struct {
	registry.Entry
	control.Effect
}

func Adopt(a *cli.App) *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:   "adopt (FILE | CID)",
		Short: "Enforce a capsule's repair",
		Long: `Enforces a capsule that is in shadow or held. Later retests do not change your decision.
A rule that has dropped to ask denies again.`,
	}
	cmd.Flags().BoolVar(&force, "force", false, "adopt it even if it is autoimmune")
	return onCapsule(a, cmd, func(cid string) error {
		entry, err := cli.Call(a, control.Adopt, control.Fail, control.Adoption{CID: cid, Force: force})
		if err != nil {
			return err
		}
		effect, err := cli.Call(a, control.EffectOf, control.Fail, control.Ref{CID: entry.CID})
		if err != nil {
			return err
		}
		adopted := AdoptedCapsule{entry, effect}
		a.Print(adopted, func() { printAdopted(a, adopted) })
		cli.WarnOfUnseen(a, effect.Unseen)
		return nil
	})
}

func printAdopted(a *cli.App, c AdoptedCapsule) {
	name := cli.ShortCID(c.CID) + " (" + term.Clip(c.Title, 60) + ")"
	if c.Suspended {
		a.Out.Line("%s is adopted, but stops nothing while adopted rules are suspended. To end that: %s", name, a.Next("resume"))
	} else {
		printEntry(a, c.Entry)
	}
	if c.Errors > 0 {
		a.Out.Line("It could not be evaluated on %s of the history, and cannot judge others like them.", term.Count(c.Errors, "event"))
	}
	if len(c.Unseen) > 0 {
		a.Out.Line("It may never fire here, as it names what this node has not seen. If you use other names, see: %s",
			a.Next("alias", "add", "--help"))
	}
}

func Reject(a *cli.App) *cobra.Command {
	return onCapsule(a, &cobra.Command{
		Use:   "reject (FILE | CID)",
		Short: "Stop using a capsule on this node",
		Long:  "Later retests do not change your decision; 'thymus adopt' does.",
	}, func(cid string) error {
		return cli.Show(a, control.Reject, control.Fail, control.Ref{CID: cid}, entryPrinter(a))
	})
}

func Suspend(a *cli.App) *cobra.Command {
	return a.Command(&cobra.Command{
		Use:   "suspend",
		Short: "Put all adopted rules in shadow at once",
		Long: `No adopted rule stops anything until you resume, also after a restart. Your own
rules stay in force, and capsules keep their statuses.`,
	}, func([]string) error {
		return cli.Show(a, control.Suspend, control.Fail, control.Suspension{Suspended: true}, func(control.Suspension) {
			a.Out.Line("Adopted rules are suspended, and only count what they would stop. To end that: %s", a.Next("resume"))
		})
	})
}

func Resume(a *cli.App) *cobra.Command {
	return a.Command(&cobra.Command{Use: "resume", Short: "Put suspended rules back in force"}, func([]string) error {
		return cli.Show(a, control.Suspend, control.Fail, control.Suspension{}, func(control.Suspension) {
			a.Out.Line("Adopted rules are in force.")
		})
	})
}

func Review(a *cli.App) *cobra.Command {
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
	d := cli.NewDialogue(a, cmd)
	return a.Command(cmd, func(args []string) (err error) {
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
			return amend(a, review.Amendment{
				CID: ref.CID, Failed: eventRefs(ns, failed), Waive: eventRefs(ns, waive), Unwaive: eventRefs(ns, unwaive),
			})
		}
		reviews, err := cli.Call(a, control.Reviews, missingFor(ref, control.ReadAsEmpty), ref)
		if err != nil {
			return err
		}
		if len(reviews) > 0 && d.Possible() {
			return walkThrough(d, reviews)
		}
		a.Print(reviews, func() { printReviews(a, reviews) })
		return nil
	})
}

func eventRefs(ns string, names []string) (refs []incident.Ref) {
	for _, name := range names {
		refs = append(refs, incident.Ref{Namespace: ns, Run: name})
	}
	return refs
}

func amend(a *cli.App, amendment review.Amendment) error {
	r, err := cli.Call(a, control.Amend, control.Fail, amendment)
	if err != nil {
		return err
	}
	a.Print(r, func() {
		a.Out.Line("Retested %s: %s. Verdict: %s. Status: %s.", cli.ShortCID(r.CID), r.Reason(), r.Verdict, r.Status)
	})
	return cli.FindingUnless(r.Verdict == capsule.Passed)
}

func printReviews(a *cli.App, reviews []review.Review) {
	if len(reviews) == 0 {
		a.Out.Line("No capsule is held.")
		return
	}
	for _, r := range reviews {
		printReviewHead(a, r)
		for _, h := range r.Hits {
			printExhibit(a, h)
		}
	}
	a.Out.Line("Decide with: thymus review CID --failed RUN, --waive RUN:INDEX, or thymus reject CID.")
}

func printReviewHead(a *cli.App, r review.Review) {
	a.Out.Line("%s  %s (%s)", cli.ShortCID(r.CID), r.Title, r.Status)
	for _, rule := range r.Repair {
		a.Out.Line("  %s %s", rule.Action, cli.DescribeMatch(rule.Match))
		cli.PrintCondition(a, "    ", rule)
	}
	a.Out.Line("  A retest now finds it %s: %s.\n", r.Verdict, r.Reason)
}

func printExhibit(a *cli.App, h review.Exhibit) {
	a.Out.Line("  %s, %s: %s", cli.Qualified(h.Namespace, h.Ref().Run), h.Outcome, h.Note)
	for i, e := range h.Events {
		index := h.Index + 1 - len(h.Events) + i
		cli.PrintEvent(a, index, index == h.Index, e)
	}
	a.Out.Line("")
}

func walkThrough(d *cli.Dialogue, reviews []review.Review) error {
	for _, r := range reviews {
		printReviewHead(d.App, r)
		amendment, last, err := hitByHit(d, r)
		switch {
		case err != nil:
		case last == "r":
			err = cli.Show(d.App, control.Reject, control.Fail, control.Ref{CID: r.CID}, entryPrinter(d.App))
		case len(amendment.Failed)+len(amendment.Waive) > 0 || last == "":
			err = amend(d.App, amendment)
		}
		if err != nil && !errors.Is(err, cli.ErrFinding) {
			return err
		}
		if last == "q" {
			break
		}
	}
	return nil
}

// hitByHit gathers decisions, and returns the last answer, if there was any.
func hitByHit(d *cli.Dialogue, r review.Review) (a review.Amendment, answer string, err error) {
	a.CID = r.CID
	for _, h := range r.Hits {
		run := incident.Ref{Namespace: h.Namespace, Run: h.Run}
		if h.Waived || slices.Contains(a.Failed, run) {
			continue
		}
		printExhibit(d.App, h)
		answer, err = d.Choose("The run [f]ailed, [w]aive this hit, [r]eject the capsule, [s]kip or [q]uit?", "f", "w", "r", "s", "q")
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
