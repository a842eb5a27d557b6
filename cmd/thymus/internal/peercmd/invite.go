package peercmd

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/cmd/thymus/internal/cli"
	"github.com/thymus-network/thymus/internal/config/invite"
	"github.com/thymus-network/thymus/internal/config/peeraddr"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/operator/fleet"
)

type Invitation struct {
	Token   string   `json:"token"`
	Network string   `json:"network"`
	Addrs   []string `json:"addrs"`
	// These are set for a network that has a hub.
	Name     string    `json:"name,omitempty"`
	Reusable bool      `json:"reusable,omitempty"`
	Expires  time.Time `json:"expires,omitzero"`
}

// An inviteCommand is one run of thymus invite.
type inviteCommand struct {
	*cli.App
	addrs, trust      []string
	name              string
	reusable, partner bool
	life              time.Duration
	dailyLimit        int
	// needsHub is set if a flag asks for what only a hub can give.
	needsHub bool
}

func Invite(a *cli.App) *cobra.Command {
	c := &inviteCommand{App: a}
	cmd := &cobra.Command{
		Use:   "invite [NETWORK] (--name NAME | --reusable)",
		Short: "Print a token with which another node can join",
		Long: `A token with --name admits that one member, once. It has this node's addresses, and
has the member take this node for its admin and report counts and states to it.
Send it as you would a password.

With neither flag, the token admits any number of nodes, as partners.
The network may be left out if the node is in one private network, or in none.`,
		Example: "  thymus invite acme --name alice > alice.token",
		Args:    cobra.MaximumNArgs(1),
	}
	flags := cmd.Flags()
	flags.StringVar(&c.name, "name", "", "the member's `name`; with --reusable, how their names start")
	flags.BoolVar(&c.reusable, "reusable", false, "admit any number of nodes, until it expires or a member is removed")
	flags.BoolVar(&c.partner, "partner", false, "invite a partner, who trusts this node but has no admin and sends no reports")
	cli.DurationFlag(cmd, &c.life, "expires", fleet.DefaultLife, "how long the token works")
	flags.IntVar(&c.dailyLimit, "daily-limit", fleet.DefaultDailyLimit, "how many of this node's capsules the member enforces in 24 hours")
	flags.StringArrayVar(&c.addrs, "addr", nil,
		"`MULTIADDR` to dial, such as /dns4/HOST/tcp/4701, in place of those that this node knows; may be repeated")
	flags.StringArrayVar(&c.trust, "trust", nil, "`ID` of another publisher to trust; may be repeated")
	return a.Command(cmd, func(args []string) error {
		switch {
		case flags.Changed("name") && strings.TrimSpace(c.name) == "":
			return errors.New("--name is empty")
		case c.life <= 0 || c.dailyLimit < 1:
			return errors.New("--expires and --daily-limit must be more than zero")
		}
		c.needsHub = c.name != "" || c.reusable || flags.Changed("expires")
		made, err := c.invite(cmp.Or(args...))
		if err == nil {
			a.Print(made, func() { a.Out.Line("%s", made.Token) })
		}
		return err
	})
}

func (c *inviteCommand) invite(name string) (none Invitation, _ error) {
	network, err := chooseNetwork(c.App, name)
	if err != nil {
		return none, err
	}
	t, err := c.addressed(network)
	if err != nil {
		return none, err
	}
	made := Invitation{Network: t.Name, Addrs: t.Addrs}
	secrets, err := c.Secrets()
	if err != nil {
		return none, err
	}
	switch place := network.Fleet; {
	case c.needsHub || place != nil && place.State == fleet.IsHub:
		err = c.addTicket(network, &t, &made)
	case place == nil:
		t.Secret, err = secrets.NetworkSecret(network.ID)
	case place.Reusable && place.Refusal == "" && place.State != fleet.IsRemoved:
		// It hands on what it could as well have forwarded.
		t.Network, t.Terms, made.Reusable = network.ID, invite.Terms{Hub: place.Hub, Reusable: true}, true
		t.Ticket, err = secrets.Ticket(network.ID)
	default:
		err = fmt.Errorf("only the hub of %s can invite; ask its admin", network.Name)
	}
	if err != nil {
		return none, err
	}
	if !c.JSON {
		c.Notes.Line("To join %s, on the other node run: thymus join TOKEN", t.Name)
	}
	made.Token = t.String()
	return made, nil
}

// addTicket has the hub expect a new one, of which it is told only the hash.
func (c *inviteCommand) addTicket(network control.Membership, t *invite.Token, made *Invitation) error {
	if c.name != "" {
		if _, err := invite.ParseMember(c.name); err != nil {
			return err
		}
	}
	if network.Fleet == nil {
		if _, err := cli.Call(
			c.App,
			control.UpgradeNetwork,
			control.Fail,
			fleet.Upgrade{Network: network.Name, IfFirst: true},
		); err != nil {
			return err
		}
		c.Notes.Line("This node is now the hub of %s. %s", network.Name, secretStillAdmits(c.App, network.Name))
	}
	ticket := invite.NewSecret()
	request := fleet.InviteRequest{Network: network.Name, TicketHash: capsule.DigestOf(ticket)}
	request.Invitation = fleet.Invitation{Name: c.name, Reusable: c.reusable || c.name == "", Expires: time.Now().Add(c.life)}
	open, err := cli.Call(c.App, control.Invite, control.Fail, request)
	if err != nil {
		return err
	}
	t.Network, t.Ticket, t.Reusable = network.ID, ticket, open.Reusable
	if t.Hub, err = ownPeerID(c.App); err != nil {
		return err
	}
	if !c.partner && (c.name != "" || c.reusable) {
		t.Fleet, t.DailyLimit = true, c.dailyLimit
	}
	made.Name, made.Reusable, made.Expires = open.Name, open.Reusable, open.Expires
	if open.Reusable {
		c.Notes.Line("This token admits any number of nodes, until %s or until a member is removed. For one member, give --name alone.",
			cli.LocalTime(open.Expires))
	} else {
		c.Notes.Line("This token admits %s, once, until %s.", open.Name, cli.LocalTime(open.Expires))
	}
	return nil
}

func ownPeerID(a *cli.App) (string, error) {
	dir, err := a.Dir()
	if err != nil {
		return "", err
	}
	key, err := dir.TransportKey()
	if err != nil {
		return "", err
	}
	id, err := peeraddr.Self(key)
	return id.String(), err
}

// addressed returns a token that has all but what admits its holder.
func (c *inviteCommand) addressed(network control.Membership) (t invite.Token, _ error) {
	a, addrs := c.App, c.addrs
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
	for _, text := range c.trust {
		id, err := capsule.ParseID(text)
		if err != nil {
			return t, err
		}
		t.Trust = append(t.Trust, id)
	}
	return t, nil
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
