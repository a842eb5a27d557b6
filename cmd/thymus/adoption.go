package main

import (
	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/control"
	"github.com/thymus-network/thymus/internal/term"
	"github.com/thymus-network/thymus/registry"
)

func (a *app) publish() *cobra.Command {
	return a.command(&cobra.Command{
		Use:   "publish (FILE | CID)",
		Short: "Send a capsule to the network, now or when next connected",
		Long:  "Gossip cannot be recalled. Read the capsule first, with 'thymus capsule show'.",
		Args:  cobra.ExactArgs(1),
	}, func(args []string) error {
		ref, err := capsuleRef(args[0])
		if err != nil {
			return err
		}
		return show(a, control.Publish, missingFor(ref, control.Create), ref, func(d control.Dispatch) {
			a.out.Line("Publishing %s %s.", d.CID, destination(d))
		})
	})
}

// missingFor asks for an existing store if the capsule is to be found in it.
func missingFor(ref control.Ref, forFile control.IfMissing) control.IfMissing {
	if ref.CID != "" {
		return control.Fail
	}
	return forFile
}

func destination(d control.Dispatch) string {
	if d.Peers == 0 {
		return "as soon as the node has a peer"
	}
	return "to " + term.Count(d.Peers, "peer")
}

func (a *app) adopt() *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:   "adopt CID",
		Short: "Enforce a capsule's repair",
		Long:  "Enforces a capsule that is in shadow or held. Later retests do not change your decision.",
		Args:  cobra.ExactArgs(1),
	}
	cmd.Flags().BoolVar(&force, "force", false, "adopt it even if it is autoimmune")
	return a.command(cmd, func(args []string) error {
		return show(a, control.Adopt, control.Fail, control.Adoption{CID: args[0], Force: force}, a.printEntry)
	})
}

func (a *app) reject() *cobra.Command {
	return a.command(&cobra.Command{Use: "reject CID", Short: "Stop using a capsule on this node", Args: cobra.ExactArgs(1)},
		func(args []string) error {
			return show(a, control.Reject, control.Fail, control.Ref{CID: args[0]}, a.printEntry)
		})
}

func (a *app) revoke() *cobra.Command {
	return a.command(&cobra.Command{
		Use:   "revoke CID",
		Short: "Retract one of your own capsules, everywhere",
		Long:  "Peers that get the revocation stop using the capsule for good. They still have its bytes.",
		Args:  cobra.ExactArgs(1),
	}, func(args []string) error {
		return show(a, control.Revoke, control.Fail, control.Ref{CID: args[0]}, func(d control.Dispatch) {
			a.out.Line("Revoked %s. The revocation goes out %s.", d.CID, destination(d))
		})
	})
}

func (a *app) trust() *cobra.Command {
	var name string
	change := func(op control.Op[control.Signer, control.Signer], missing control.IfMissing, done string) func([]string) error {
		return func(args []string) error {
			id, err := capsule.ParseID(args[0])
			if err != nil {
				return err
			}
			return show(a, op, missing, control.Signer{ID: id, Name: name}, func(control.Signer) { a.out.Line(done, id) })
		}
	}
	add := a.command(&cobra.Command{
		Use:   "add ID",
		Short: "Enforce this publisher's capsules once they pass the retest here",
		Long:  "A retest shows that a capsule is harmless to your history, not that its publisher\nmeans well. Get the ID from someone you know: 'thymus id' prints it.",
		Args:  cobra.ExactArgs(1),
	}, change(control.Trust, control.Create, "Trusting %s."))
	add.Flags().StringVar(&name, "name", "", "a `label` of your own")
	return group("trust", "Choose whose capsules may be enforced", add,
		a.command(&cobra.Command{Use: "list", Short: "List the trusted publishers"}, func([]string) error {
			return list(a, control.Trusted, "Nobody is trusted, so peers' capsules only reach shadow.", []any{"ID", "NAME", "SINCE"},
				func(p registry.Publisher) []any { return []any{p.ID, p.Name, localTime(p.Since)} })
		}),
		a.command(&cobra.Command{Use: "remove ID", Short: "Stop trusting a publisher", Args: cobra.ExactArgs(1)},
			change(control.Distrust, control.Fail, "No longer trusting %s. What only that trust enforced is back in shadow.")))
}
