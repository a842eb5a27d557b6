// Package peercmd has the commands for networks, peers, trust and keys.
package peercmd

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/cmd/thymus/internal/cli"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/base/textfile"
	"github.com/thymus-network/thymus/internal/config/invite"
	"github.com/thymus-network/thymus/internal/config/peeraddr"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/registry"
)

func Network(a *cli.App) *cobra.Command {
	return cli.Group("network", "Create, list and leave private networks", networkCreate(a), networkList(a), networkLeave(a))
}

func networkCreate(a *cli.App) *cobra.Command {
	return a.Command(&cobra.Command{
		Use: "create NAME", Short: "Start a private network, with this node as its first member", Args: cobra.ExactArgs(1),
	},
		func(args []string) error {
			known, err := cli.Call(a, control.Networks, control.Create, control.None{})
			if err != nil {
				return err
			}
			if slices.ContainsFunc(known, func(m control.Membership) bool { return strings.EqualFold(m.Name, args[0]) }) {
				return fmt.Errorf("this node already has a network named %q; choose another name, or see: %s",
					args[0], a.Next("network", "list"))
			}
			joined, err := enter(a, invite.Token{Name: args[0], Secret: invite.NewSecret()}, false)
			if err != nil {
				return err
			}
			self, err := cli.Call(a, control.Identify, control.Fail, control.None{})
			a.Print(joined, func() {
				first := cli.Either(self.Running, "", ", start the node and then run")
				a.Out.Line("Created %s. To bring others in%s: %s", joined.Name, first, a.Next("invite", joined.Name))
			})
			return err
		})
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
			dir, err := a.Dir()
			if err != nil {
				return err
			}
			left, err := cli.Call(a, control.Leave, control.Fail, registry.Network{Name: args[0]})
			if err != nil {
				return err
			}
			a.Print(left, func() {
				a.Out.Line("Left %s. Its capsules stay, and so does your trust; see: %s", left.Name, a.Next("trust", "list"))
			})
			return dir.ForgetNetworkSecret(left.ID)
		})
}

// enter keeps the secret first, so that a running node finds it.
func enter(a *cli.App, t invite.Token, admin bool) (none control.JoinRequest, _ error) {
	dir, err := a.Dir()
	if err != nil {
		return none, err
	}
	known, err := cli.Call(a, control.Networks, control.Create, control.None{})
	if err != nil {
		return none, err
	}
	if err := dir.KeepNetworkSecret(t.Secret); err != nil {
		return none, err
	}
	network := registry.Network{Name: t.Name, ID: t.Secret.ID()}
	request := control.JoinRequest{Network: network, Addrs: t.Addrs, Trust: t.Trust, Admin: admin}
	joined, err := cli.Call(a, control.Join, control.Create, request)
	if err != nil && !slices.ContainsFunc(known, func(m control.Membership) bool { return m.ID == network.ID }) {
		err = errors.Join(err, dir.ForgetNetworkSecret(network.ID))
	}
	return joined, err
}

type Invitation struct {
	Token   string   `json:"token"`
	Network string   `json:"network"`
	Addrs   []string `json:"addrs"`
}

func Invite(a *cli.App) *cobra.Command {
	var addrs, trust []string
	cmd := &cobra.Command{
		Use:   "invite [NETWORK]",
		Short: "Print a token with which another node can join",
		Long: `The token has this node's addresses and its publisher ID, which whoever joins will
trust. For a private network it has the secret too, so send it as you would a
password. The name may be left out if the node is in one private network, or in none.`,
		Example: "  thymus invite acme > acme.token",
		Args:    cobra.MaximumNArgs(1),
	}
	cmd.Flags().StringArrayVar(&addrs, "addr", nil,
		"`MULTIADDR` to dial, such as /dns4/HOST/tcp/4701, in place of those that this node knows; may be repeated")
	cmd.Flags().StringArrayVar(&trust, "trust", nil, "`ID` of another publisher to trust; may be repeated")
	return a.Command(cmd, func(args []string) error {
		token, err := inviteTo(a, cmp.Or(args...), addrs, trust)
		if err == nil {
			a.Print(Invitation{token.String(), token.Name, token.Addrs}, func() {
				a.Out.Line("%s", token.String())
				a.Notes.Line("To join %s, on the other node run: thymus join TOKEN", token.Name)
			})
		}
		return err
	})
}

func inviteTo(a *cli.App, name string, addrs, trust []string) (t invite.Token, _ error) {
	network, err := chooseNetwork(a, name)
	if err != nil {
		return t, err
	}
	self, err := cli.Call(a, control.Identify, control.Fail, control.None{})
	if err != nil {
		return t, err
	}
	dir, err := a.Dir()
	if err != nil {
		return t, err
	}
	key, err := dir.TransportKey()
	if err == nil {
		addrs, err = peeraddr.Own(addrs, key)
	}
	if err != nil {
		return t, err
	}
	t = invite.Token{Name: network.Name, Addrs: addrs, Trust: []capsule.ID{self.ID}}
	if len(addrs) == 0 {
		outside := slices.DeleteFunc(slices.Clone(self.Addrs), peeraddr.IsLoopback)
		t.Addrs = slices.Concat(outside, network.Addrs)
		if len(outside) == 0 {
			t.Addrs = slices.Concat(self.Addrs, network.Addrs)
		}
	}
	if len(t.Addrs) == 0 {
		return t, errors.New("there is no address to invite anyone to; start the node first, or give --addr")
	}
	if _, err := peeraddr.Parse(t.Addrs...); err != nil {
		return t, err
	}
	if !slices.ContainsFunc(t.Addrs, func(addr string) bool { return !peeraddr.IsLoopback(addr) }) {
		a.Notes.Line("Only nodes on this machine can use this token. For others, run the node with --p2p /ip4/0.0.0.0/tcp/4701.")
	}
	for _, text := range trust {
		id, err := capsule.ParseID(text)
		if err != nil {
			return t, err
		}
		t.Trust = append(t.Trust, id)
	}
	t.Secret, err = dir.NetworkSecret(network.ID)
	return t, err
}

func chooseNetwork(a *cli.App, name string) (none control.Membership, _ error) {
	all, err := cli.Call(a, control.Networks, control.Fail, control.None{})
	if err != nil {
		return none, err
	}
	if name == "" && len(all) <= 2 {
		return all[len(all)-1], nil
	}
	var names []string
	for _, m := range all {
		names = append(names, m.Name)
		if strings.EqualFold(m.Name, name) {
			return m, nil
		}
	}
	return none, fmt.Errorf("name one of this node's networks (%s), or start one with: thymus network create NAME",
		strings.Join(names, ", "))
}

func Join(a *cli.App) *cobra.Command {
	var name string
	var admin bool
	cmd := &cobra.Command{
		Use:   "join (TOKEN | -)",
		Short: "Join a network by a token",
		Long: `Saves the token's addresses, joins its network and trusts whoever made it.
With -, the token is read from standard input, and stays out of your shell's history.`,
		Example: "  thymus join - < acme.token",
		Args:    cobra.ExactArgs(1),
	}
	cmd.Flags().StringVar(&name, "name", "", "your own `name` for the network")
	cmd.Flags().BoolVar(&admin, "admin", false, "trust whoever made the token as an admin")
	return a.Command(cmd, func(args []string) error {
		text := []byte(args[0])
		if args[0] == "-" {
			var err error
			if text, err = textfile.Take(os.Stdin, invite.MaxToken); err != nil {
				return err
			}
		}
		token, err := invite.Parse(string(text))
		if err != nil {
			if file, statErr := os.Stat(args[0]); statErr == nil && !file.IsDir() {
				return fmt.Errorf("that is a file, not a token; to read the token in it: %s < %s",
					a.Next("join", "-"), term.Command(args[0]))
			}
			return err
		}
		if err := refuseOwnToken(a, token); err != nil {
			return err
		}
		token.Name = cmp.Or(name, token.Name)
		joined, err := enter(a, token, admin)
		if err != nil {
			return err
		}
		self, err := cli.Call(a, control.Identify, control.Fail, control.None{})
		a.Print(joined, func() { printJoined(a, joined, self) })
		return err
	})
}

// refuseOwnToken catches a forgotten --data. A node that has left may still come back by its own token.
func refuseOwnToken(a *cli.App, t invite.Token) error {
	self, err := cli.Call(a, control.Identify, control.Create, control.None{})
	if err != nil || len(t.Trust) == 0 || t.Trust[0] != self.ID {
		return err
	}
	known, err := cli.Call(a, control.Networks, control.Fail, control.None{})
	if slices.ContainsFunc(known, func(m control.Membership) bool { return m.ID == t.Secret.ID() }) {
		return errors.New("this node made that token; join on the other node, or name its directory with --data")
	}
	return err
}

func printJoined(a *cli.App, joined control.JoinRequest, self control.Identity) {
	rows := [][]any{{"joined", joined.Name}}
	for _, addr := range joined.Addrs {
		rows = append(rows, []any{"saved", addr})
	}
	for i, id := range joined.Trust {
		rows = append(rows, []any{cli.Either(joined.Admin && i == 0, "admin", "trusting"), id})
	}
	a.Out.Table("", rows)
	if self.Running {
		a.Out.Line("The node is catching up. To follow that: %s", a.Next("sync"))
	} else {
		a.Out.Line("To connect: %s", a.Next("node"))
	}
	a.Out.Line("For others to enforce your capsules, they run: thymus trust add %s", self.ID)
}
