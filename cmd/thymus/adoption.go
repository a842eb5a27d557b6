package main

import (
	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/operator/control"
)

func (a *app) adopt() *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:   "adopt (FILE | CID)",
		Short: "Enforce a capsule's repair",
		Long:  "Enforces a capsule that is in shadow or held. Later retests do not change your decision.\nA rule that has dropped to ask denies again.",
	}
	cmd.Flags().BoolVar(&force, "force", false, "adopt it even if it is autoimmune")
	return a.onCapsule(cmd, func(cid string) error {
		entry, err := call(a, control.Adopt, control.Fail, control.Adoption{CID: cid, Force: force})
		if err != nil {
			return err
		}
		effect, err := call(a, control.EffectOf, control.Fail, control.Ref{CID: entry.CID})
		if err != nil {
			return err
		}
		adopted := adoptedCapsule{entry, effect}
		a.print(adopted, func() { a.printAdopted(adopted) })
		a.warnOfUnseen(effect.Unseen)
		return nil
	})
}

func (a *app) printAdopted(c adoptedCapsule) {
	name := shortCID(c.CID) + " (" + term.Clip(c.Title, 60) + ")"
	if c.Suspended {
		a.out.Line("%s is adopted, but stops nothing while adopted rules are suspended. To end that: %s", name, a.next("resume"))
	} else {
		a.printEntry(c.Entry)
	}
	if c.Errors > 0 {
		a.out.Line("It could not be evaluated on %s of the history, and cannot judge others like them.", term.Count(c.Errors, "event"))
	}
	if len(c.Unseen) > 0 {
		a.out.Line("It may never fire here, as it names what this node has not seen. If you use other names, see: %s", a.next("alias", "add", "--help"))
	}
}

func (a *app) reject() *cobra.Command {
	return a.onCapsule(&cobra.Command{
		Use:   "reject (FILE | CID)",
		Short: "Stop using a capsule on this node",
		Long:  "Later retests do not change your decision; 'thymus adopt' does.",
	}, func(cid string) error {
		return show(a, control.Reject, control.Fail, control.Ref{CID: cid}, a.printEntry)
	})
}

func (a *app) suspend() *cobra.Command {
	return a.command(&cobra.Command{
		Use:   "suspend",
		Short: "Put all adopted rules in shadow at once",
		Long:  "No adopted rule stops anything until you resume, also after a restart. Your own\nrules stay in force, and capsules keep their statuses.",
	}, func([]string) error {
		return show(a, control.Suspend, control.Fail, control.Suspension{Suspended: true}, func(control.Suspension) {
			a.out.Line("Adopted rules are suspended, and only count what they would stop. To end that: %s", a.next("resume"))
		})
	})
}

func (a *app) resume() *cobra.Command {
	return a.command(&cobra.Command{Use: "resume", Short: "Put suspended rules back in force"}, func([]string) error {
		return show(a, control.Suspend, control.Fail, control.Suspension{}, func(control.Suspension) { a.out.Line("Adopted rules are in force.") })
	})
}
