// Package peercmd has the commands for networks, peers, trust and keys.
package peercmd

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/cmd/thymus/internal/cli"
	"github.com/thymus-network/thymus/internal/config/invite"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/operator/fleet"
	"github.com/thymus-network/thymus/registry"
)

func Network(a *cli.App) *cobra.Command {
	return cli.Group("network", "Create, list, upgrade and leave private networks",
		networkCreate(a), networkList(a), networkUpgrade(a), networkLeave(a))
}

func networkCreate(a *cli.App) *cobra.Command {
	var noHub bool
	cmd := &cobra.Command{Use: "create NAME", Short: "Start a private network, with this node as its hub", Args: cobra.ExactArgs(1)}
	cmd.Flags().BoolVar(&noHub, "no-hub", false, "have a shared secret and no hub; any member can invite, and none be removed")
	return a.Command(cmd,
		func(args []string) error {
			known, err := cli.Call(a, control.Networks, control.Create, control.None{})
			if err != nil {
				return err
			}
			if slices.ContainsFunc(known, func(m control.Membership) bool { return strings.EqualFold(m.Name, args[0]) }) {
				return fmt.Errorf("this node already has a network named %q; choose another name, or see: %s",
					args[0], a.Next("network", "list"))
			}
			joined, err := create(a, args[0], noHub)
			if err != nil {
				return err
			}
			self, err := cli.Call(a, control.Identify, control.Fail, control.None{})
			a.Print(joined, func() {
				next := []string{"invite", joined.Name}
				if !noHub {
					next = append(next, "--name", "NAME")
				}
				first := cli.Either(self.Running, "", ", start the node and then run")
				a.Out.Line("Created %s. To bring others in%s: %s", joined.Name, first, a.Next(next...))
			})
			return err
		})
}

func create(a *cli.App, name string, noHub bool) (asked control.JoinRequest, err error) {
	secret := invite.NewSecret()
	if noHub {
		return enter(a, invite.Token{Name: name, Secret: secret}, asked)
	}
	asked.Network = registry.Network{Name: name, ID: secret.ID()}
	if asked.Hub, err = ownPeerID(a); err != nil {
		return asked, err
	}
	return cli.Call(a, control.Join, control.Create, asked)
}

func networkList(a *cli.App) *cobra.Command {
	return a.Command(&cobra.Command{Use: "list", Short: "List the networks that this node is in"}, func([]string) error {
		return cli.List(a, control.Networks, control.None{}, "", []any{"NAME", "PEERS", "DOCUMENTS"}, func(m control.Membership) []any {
			if m.Sum == "" {
				return []any{m.Name, "-", "-"}
			}
			return []any{m.Name, m.Peers, m.Documents}
		})
	})
}

func networkLeave(a *cli.App) *cobra.Command {
	return a.Command(&cobra.Command{
		Use: "leave NAME", Short: "Leave a private network, and forget its secret and addresses", Args: cobra.ExactArgs(1),
	},
		func(args []string) error {
			left, err := leave(a, args[0])
			if err != nil {
				return err
			}
			a.Print(left, func() {
				a.Out.Line("Left %s. Its capsules stay, and so does your trust; see: %s", left.Name, a.Next("trust", "list"))
			})
			return nil
		})
}

// leave also ends the node that Thymus has kept running, if this was its last private network.
func leave(a *cli.App, name string) (registry.Network, error) {
	dir, err := a.Dir()
	if err != nil {
		return registry.Network{}, err
	}
	secrets, err := a.Secrets()
	if err != nil {
		return registry.Network{}, err
	}
	left, err := cli.Call(a, control.Leave, control.Fail, registry.Network{Name: name})
	if err != nil {
		return left, err
	}
	rest, err := cli.Call(a, control.Networks, control.Fail, control.None{})
	if len(rest) == 1 {
		err = dir.KeepRunning(false)
	}
	return left, errors.Join(err, secrets.ForgetNetworkSecret(left.ID))
}

func networkUpgrade(a *cli.App) *cobra.Command {
	var u fleet.Upgrade
	cmd := &cobra.Command{
		Use:   "upgrade NAME",
		Short: "Make this node the hub of a network that has only a secret",
		Long: `The network keeps its capsules and its members. Each that runs this release, and has
this node's address from its token, gets a pass by itself and shows in 'thymus fleet'.`,
		Args: cobra.ExactArgs(1),
	}
	cmd.Flags().BoolVar(&u.Close, "close", false, "have the secret admit nobody any more, as the first removal does")
	return a.Command(cmd, func(args []string) error {
		u.Network = args[0]
		return cli.Show(a, control.UpgradeNetwork, control.Fail, u, func(done fleet.Upgraded) {
			a.Out.Line("This node is the hub of %s.", done.Network)
			if done.SecretOpen {
				a.Out.Line("%s", secretStillAdmits(a, done.Network))
			} else if len(done.OnSecret) > 0 {
				a.Out.Line("Its secret is closed, so %s get nothing until they run this release.", strings.Join(done.OnSecret, ", "))
			}
		})
	})
}

func secretStillAdmits(a *cli.App, network string) string {
	return "Its earlier tokens still work, until a member is removed or you run: " + a.Next("network", "upgrade", network, "--close")
}
