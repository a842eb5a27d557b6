package peercmd

import (
	"cmp"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/cmd/thymus/internal/cli"
	"github.com/thymus-network/thymus/internal/base/userfile"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/registry"
)

func Trust(a *cli.App) *cobra.Command {
	var signer control.Signer
	change := func(op control.Op[control.Signer, control.Signer], missing control.IfMissing, done string) func([]string) error {
		return func(args []string) (err error) {
			if signer.ID, err = capsule.ParseID(args[0]); err != nil {
				return err
			}
			return cli.Show(a, op, missing, signer, func(control.Signer) { a.Out.Line(done, signer.ID) })
		}
	}
	add := a.Command(&cobra.Command{
		Use:   "add ID",
		Short: "Enforce this publisher's capsules once they pass the retest here",
		Long: `A retest shows that a capsule is harmless to your history, not that its publisher
means well. Get the ID from someone you know: 'thymus id' prints it.`,
		Example: "  thymus trust add did:key:z6Mk… --name billing",
		Args:    cobra.ExactArgs(1),
	}, change(control.Trust, control.Create, "Trusting %s."))
	add.Flags().StringVar(&signer.Name, "name", "", "a `label` of your own")
	add.Flags().BoolFunc("admin",
		"enforce its repairs even where history is thin or needs review, and report conflicts back; --admin=false ends that",
		func(text string) error {
			admin, err := strconv.ParseBool(text)
			signer.Admin = &admin
			return err
		})
	return cli.Group("trust", "Choose whose capsules may be enforced", add,
		a.Command(&cobra.Command{Use: "list", Short: "List the trusted publishers"}, func([]string) error {
			return cli.List(a, control.Trusted, control.None{}, "Nobody is trusted, so peers' capsules only reach shadow.",
				[]any{"ID", "NAME", "SINCE", "NOTE"},
				func(p registry.Publisher) []any { return []any{p.ID, p.Name, cli.LocalTime(p.Since), noteOn(p)} })
		}),
		a.Command(&cobra.Command{Use: "remove ID", Short: "Stop trusting a publisher", Args: cobra.ExactArgs(1)},
			change(control.Distrust, control.Fail, "No longer trusting %s. What only that trust enforced is no longer enforced.")))
}

func noteOn(p registry.Publisher) string {
	role := cli.Either(p.Admin, "admin", "")
	switch p.Current {
	case p.ID:
		return role
	case "":
		return "revoked or stolen: it no longer counts"
	}
	return cmp.Or(role, "rotated") + ", now " + string(p.Current)
}

func Key(a *cli.App) *cobra.Command {
	return cli.Group("key", "Rotate or revoke this node's publisher key", keyRotate(a), keyRevoke(a), keyPEM(a), keyFiles(a))
}

func keyFiles(a *cli.App) *cobra.Command {
	return a.Command(&cobra.Command{
		Use:   "files",
		Short: "List the files that each process of one node needs, and make any that is missing",
		Long: `Several processes on PostgreSQL are one node only if their data directories have the
same keys and token. This opens no ledger, so it can make them before the first starts.`,
		Example: "  thymus key files --data keys",
	}, func([]string) error {
		dir, err := a.Dir()
		if err != nil {
			return err
		}
		paths, err := dir.SharedFiles()
		if err == nil {
			cli.PrintList(a, paths, "", []any{"FILE"}, func(path string) []any { return []any{path} })
		}
		return err
	})
}

func keyRotate(a *cli.App) *cobra.Command {
	return a.Command(&cobra.Command{
		Use:   "rotate",
		Short: "Replace the key, and keep what it has published",
		Long: `Peers that trust the old key come to trust the new one. The old one then counts
only for what it has published so far. If it may have been stolen, revoke it instead.`,
	}, func([]string) error {
		return cli.Show(a, control.RotateKey, control.Fail, control.None{}, func(c control.KeyChange) {
			a.Out.Line("This node now signs as %s.", c.ID)
			a.Out.Line("The old key is kept in the folder keys, as only it can retract its capsules.")
		})
	})
}

func keyRevoke(a *cli.App) *cobra.Command {
	var out userfile.Output
	cmd := &cobra.Command{
		Use:   "revoke ID",
		Short: "End a key of this node's for good, with all that it has published",
		Long: `For a key that may have been stolen. Peers stop using every capsule that it
published, and stop trusting it. This cannot be undone. If it is the key in use,
the node gets a new one, which peers have to be told to trust.`,
		Args: cobra.ExactArgs(1),
	}
	cli.OutFlag(cmd, &out, "only write the revocation to this `file`, for any node to publish if the key is ever lost")
	return a.Command(cmd, func(args []string) error {
		id, err := capsule.ParseID(args[0])
		if err != nil {
			return err
		}
		if out.Path != "" {
			return saveRevocation(a, id, out)
		}
		return cli.Show(a, control.RevokeKey, control.Fail, control.Signer{ID: id}, func(c control.KeyChange) {
			a.Out.Line("Revoked %s, and all that it published.\nThis node signs as %s; ask your peers to trust that.", c.Old, c.ID)
		})
	})
}

func saveRevocation(a *cli.App, id capsule.ID, out userfile.Output) error {
	key, err := a.Key()
	if secrets, _ := a.Secrets(); err == nil && key.ID() != id {
		key, err = secrets.Key(id)
	}
	if err != nil {
		return err
	}
	revocation, err := capsule.Revoke(string(id), key)
	if err != nil {
		return err
	}
	return a.SaveDocument(out, revocation.Bytes, "Wrote %s. Nothing is revoked yet, but whoever publishes that file ends the key.")
}

type PublicKey struct {
	ID  capsule.ID `json:"id"`
	PEM string     `json:"pem"`
}

func keyPEM(a *cli.App) *cobra.Command {
	return a.Command(&cobra.Command{Use: "pem ID", Short: "Print any publisher's public key, for other tools", Args: cobra.ExactArgs(1)},
		func(args []string) error {
			id, err := capsule.ParseID(args[0])
			if err != nil {
				return err
			}
			text, err := id.PEM()
			a.Print(PublicKey{id, string(text)}, func() { a.Out.Block("", string(text)) })
			return err
		})
}
