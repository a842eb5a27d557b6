package main

import (
	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/base/userfile"
	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/operator/control"
)

func (a *app) key() (*capsule.Key, error) {
	dir, err := a.dir()
	if err != nil {
		return nil, err
	}
	return dir.PublisherKey()
}

func (a *app) keys() *cobra.Command {
	return group("key", "Rotate or revoke this node's publisher key", a.keyRotate(), a.keyRevoke(), a.keyPEM())
}

func (a *app) keyRotate() *cobra.Command {
	return a.command(&cobra.Command{
		Use:   "rotate",
		Short: "Replace the key, and keep what it has published",
		Long:  "Peers that trust the old key come to trust the new one. The old one then counts\nonly for what it has published so far. If it may have been stolen, revoke it instead.",
	}, func([]string) error {
		return show(a, control.RotateKey, control.Fail, control.None{}, func(c control.KeyChange) {
			a.out.Line("This node now signs as %s.", c.ID)
			a.out.Line("The old key is kept in the folder keys, as only it can retract its capsules.")
		})
	})
}

func (a *app) keyRevoke() *cobra.Command {
	var out userfile.Output
	cmd := &cobra.Command{
		Use:   "revoke ID",
		Short: "End a key of this node's for good, with all that it has published",
		Long: `For a key that may have been stolen. Peers stop using every capsule that it
published, and stop trusting it. This cannot be undone. If it is the key in use,
the node gets a new one, which peers have to be told to trust.`,
		Args: cobra.ExactArgs(1),
	}
	outFlag(cmd, &out, "only write the revocation to this `file`, for any node to publish if the key is ever lost")
	return a.command(cmd, func(args []string) error {
		id, err := capsule.ParseID(args[0])
		if err != nil {
			return err
		}
		if out.Path != "" {
			return a.saveRevocation(id, out)
		}
		return show(a, control.RevokeKey, control.Fail, control.Signer{ID: id}, func(c control.KeyChange) {
			a.out.Line("Revoked %s, and all that it published.\nThis node signs as %s; ask your peers to trust that.", c.Old, c.ID)
		})
	})
}

func (a *app) saveRevocation(id capsule.ID, out userfile.Output) error {
	key, err := a.key()
	if dir, _ := a.dir(); err == nil && key.ID() != id {
		key, err = datadir.Keyring{Dir: dir}.Key(id)
	}
	if err != nil {
		return err
	}
	revocation, err := capsule.Revoke(string(id), key)
	if err != nil {
		return err
	}
	return a.saveDocument(out, revocation.Bytes, "Wrote %s. Nothing is revoked yet, but whoever publishes that file ends the key.")
}

func (a *app) keyPEM() *cobra.Command {
	return a.command(&cobra.Command{Use: "pem ID", Short: "Print any publisher's public key, for other tools", Args: cobra.ExactArgs(1)},
		func(args []string) error {
			id, err := capsule.ParseID(args[0])
			if err != nil {
				return err
			}
			text, err := id.PEM()
			a.print(publicKey{id, string(text)}, func() { a.out.Block("", string(text)) })
			return err
		})
}
