package capsulecmd

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/cmd/thymus/internal/cli"
	"github.com/thymus-network/thymus/cmd/thymus/internal/fleetcmd"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/base/userfile"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/operator/fleet"
)

func Publish(a *cli.App) *cobra.Command {
	var to, confirmed, packs []string
	var staged bool
	cmd := &cobra.Command{
		Use:   "publish (FILE | CID | --pack NAME)",
		Short: "Send a capsule or rules to a network, now or when next connected",
		Long: `Gossip cannot be recalled. Read the capsule first, with 'thymus capsule show'.
A file may also hold an attestation or a revocation.

A rule file, a folder of them or a pack goes out as one capsule for each rule that is
new or changed. Each is built from its examples, or else from a run in the history.

If the rule, its message or the title has a value from this node's runs, you are
asked whether that may leave. With no terminal, name it with --confirm.

From a node that is or was in a private network, nothing goes to public unless
you name it.`,
		Example: "  thymus publish refund.capsule --to acme\n  thymus publish refund-once.yaml --staged",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(packs) > 0 {
				return cobra.NoArgs(cmd, args)
			}
			return cobra.ExactArgs(1)(cmd, args)
		},
	}
	cmd.Flags().StringArrayVar(&packs, "pack", nil, "publish the built-in pack of this `name`; may be repeated")
	cmd.Flags().BoolVar(&staged, "staged", false, "start in shadow on every member, and go on with 'thymus rollout'")
	cmd.Flags().StringArrayVar(&to, "to", nil, "`network` whose members alone get it; may be repeated "+
		"(default the setting publish_to, else the node's one private network, else public)")
	cmd.Flags().StringArrayVar(&confirmed, "confirm", nil,
		"a `value` from this node's runs that the capsule may spell out; may be repeated")
	person := cli.NewDialogue(a, cmd)
	return a.Command(cmd, func(args []string) error {
		switch how := (fleet.Sending{To: to, Confirm: confirmed, Staged: staged}); {
		case len(packs) > 0 || holdsRules(args[0]):
			return publishRules(a, args, packs, how)
		case isPack(args[0]):
			return publishRules(a, nil, args, how)
		}
		ref, err := capsuleRef(args[0])
		if err != nil {
			return err
		}
		ref.To, ref.Confirm, ref.Staged = to, confirmed, staged
		sent, err := cli.Call(a, control.Publish, missingFor(ref, control.Create), ref)
		if control.IsFinding(err) && person.Possible() {
			sent, err = confirmAndPublish(person, ref, err)
		}
		if err != nil {
			return err
		}
		a.Print(sent, func() {
			printDispatch(a, sent)
			if staged {
				fleetcmd.SuggestNextStep(a)
			}
		})
		return nil
	})
}

// confirmAndPublish asks about each value that keeps a capsule from leaving. If there
// is none, the refusal has another cause, and stands.
func confirmAndPublish(d *cli.Dialogue, ref control.Ref, refusal error) (none control.Dispatch, _ error) {
	values, err := cli.Call(d.App, control.Unconfirmed, control.Fail, ref)
	if err != nil || len(values) == 0 {
		return none, refusal
	}
	for _, value := range values {
		if slices.Contains(ref.Confirm, value) {
			continue
		}
		yes, err := d.Agrees(fmt.Sprintf("The capsule spells out %q, which is in this node's runs. May that leave?", value))
		if err != nil {
			return none, err
		}
		if !yes {
			return none, refusal
		}
		ref.Confirm = append(ref.Confirm, value)
	}
	return cli.Call(d.App, control.Publish, control.Fail, ref)
}

func printDispatch(a *cli.App, d control.Dispatch) {
	what := d.Subject
	if d.Kind != capsule.KindCapsule {
		what = "the " + string(d.Kind) + " of " + what
	}
	if len(d.To) == 0 {
		a.Out.Line("Took in %s. %s", what, toldNowhere)
		return
	}
	a.Out.Line("Publishing %s %s.", what, destination(d))
	for _, warning := range d.Warnings {
		a.Notes.Line("warning: %s", warning)
	}
}

// toldNowhere is said of a revocation that only networks which the node has left may have.
const toldNowhere = "No peer is told, as this node is in no network that has it. If it joins that network again, the members are told then."

func destination(d control.Dispatch) string {
	networks := "to " + strings.Join(d.To, " and ")
	if d.Peers == 0 {
		return networks + ", as soon as the node has a peer there"
	}
	return networks + ", where the node has " + term.Count(d.Peers, "peer")
}

func Revoke(a *cli.App) *cobra.Command {
	return onCapsule(a, &cobra.Command{
		Use:   "revoke (FILE | CID)",
		Short: "Retract one of your own capsules, everywhere",
		Long:  "Peers stop using the capsule for good, also those that are away now. They still have its bytes.",
	}, func(cid string) error {
		return cli.Show(a, control.Revoke, control.Fail, control.Ref{CID: cid}, func(d control.Dispatch) {
			if len(d.To) == 0 {
				a.Out.Line("Revoked %s. %s", d.CID, toldNowhere)
				return
			}
			a.Out.Line("Revoked %s. The revocation goes out %s.", d.CID, destination(d))
		})
	})
}

func Attest(a *cli.App) *cobra.Command {
	var to []string
	var out userfile.Output
	cmd := &cobra.Command{
		Use:   "attest (FILE | CID)",
		Short: "Tell peers what this node has done with a capsule",
		Long: `Publishes the capsule's status and verdict here, with three counts rounded down to
a power of ten. If the status changes, peers are told again.`,
	}
	cmd.Flags().StringArrayVar(&to, "to", nil, "`network` to tell (default those that have the capsule)")
	cli.OutFlag(cmd, &out, "write it to this `file` instead, to be signed off and published")
	cmd.MarkFlagsMutuallyExclusive("to", "out")
	return onCapsule(a, cmd, func(cid string) error {
		signed, err := cli.Call(a, control.Attest, control.Fail, control.Ref{CID: cid})
		if err != nil {
			return err
		}
		if out.Path != "" {
			return a.SaveDocument(out, signed.Envelope, "Wrote the attestation to %s. Nothing has left this node.")
		}
		signed.To = to
		return cli.Show(a, control.Publish, control.Fail, signed, func(d control.Dispatch) { printDispatch(a, d) })
	})
}

func Sign(a *cli.App) *cobra.Command {
	var out userfile.Output
	cmd := &cobra.Command{
		Use:   "sign FILE",
		Short: "Add this node's signature to a capsule or an attestation",
		Long: `That is a sign-off. Nodes that trust you also treat a capsule that you have
signed as yours, so read it first, with 'thymus capsule show'.`,
		Args: cobra.ExactArgs(1),

		Annotations: map[string]string{cli.RewritesItsInput: "yes"},
	}
	cli.OutFlag(cmd, &out, "write to this `file` (default the same one)")
	return a.Command(cmd, func(args []string) error {
		if _, err := os.Stat(args[0]); err != nil {
			return err
		}
		envelope, err := envelope(a, args[0])
		if err != nil {
			return err
		}
		doc, err := capsule.OpenDocument(envelope)
		if err != nil {
			return err
		}
		key, err := a.Key()
		if err != nil {
			return err
		}
		if doc, err = capsule.Cosign(doc, key); err != nil {
			return err
		}
		out.Path = cmp.Or(out.Path, args[0])
		out.Superseded = func(old []byte) bool { return isSignedLess(old, doc) }
		return a.SaveDocument(out, doc.Envelope(), "Signed %s as "+string(key.ID())+".")
	})
}

// isSignedLess reports whether a file has the same document as another, with no signature that the other lacks.
func isSignedLess(file []byte, other capsule.Document) bool {
	old, err := capsule.OpenDocument(file)
	if err != nil {
		return false
	}
	return payloadOf(old) == payloadOf(other) &&
		!slices.ContainsFunc(old.Label().Signers, func(id capsule.ID) bool { return !slices.Contains(other.Label().Signers, id) })
}

// payloadOf returns what is signed in a document, as its envelope spells it.
func payloadOf(d capsule.Document) string {
	var envelope struct{ Payload string }
	_ = json.Unmarshal(d.Envelope(), &envelope) // it has been opened
	return envelope.Payload
}
