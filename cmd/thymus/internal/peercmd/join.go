package peercmd

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/cmd/thymus/internal/cli"
	"github.com/thymus-network/thymus/cmd/thymus/internal/nodecmd"
	"github.com/thymus-network/thymus/internal/base/fault"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/base/textfile"
	"github.com/thymus-network/thymus/internal/base/worker"
	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/config/invite"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/operator/fleet"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/statecore"
)

// Joined is what was asked for, and what has come of it so far.
type Joined struct {
	control.JoinRequest
	// Node is running, service or background, or empty if none was started.
	Node     string          `json:"node,omitempty"`
	Standing *fleet.Standing `json:"standing,omitempty"`
}

func Join(a *cli.App) *cobra.Command {
	var name, as string
	var admin, noReports, noStart bool
	cmd := &cobra.Command{
		Use:   "join (TOKEN | -)",
		Short: "Join a network by a token, and keep a node running",
		Long: `Saves the token's addresses, joins its network and trusts whoever made it. For a
private network it starts a node if none runs, from which 'thymus node' can take over.
With -, the token is read from standard input, and stays out of your shell's history.
Exits with 1 if the hub refuses the token.`,
		Example: "  thymus join - < acme.token",
		Args:    cobra.ExactArgs(1),
	}
	cmd.Flags().StringVar(&name, "name", "", "your own `name` for the network")
	cmd.Flags().StringVar(&as, "as", "", "this member's `name`, if the token is reusable")
	cmd.Flags().BoolVar(&admin, "admin", false, "take the inviter for an admin, and report to the hub (default as the token says)")
	cmd.Flags().BoolVar(&noReports, "no-reports", false, "send the hub no counts and states")
	cmd.Flags().BoolVar(&noStart, "no-start", false, "start no node; the hub is asked when one next runs")
	return a.Command(cmd, func(args []string) error {
		token, err := readToken(a, args[0])
		if err != nil {
			return err
		}
		if as != "" && !token.Reusable {
			return errors.New("--as goes with a reusable token, and this is none")
		}
		if err := refuseOwnToken(a, token); err != nil {
			return err
		}
		token.Name = cmp.Or(name, token.Name)
		if !cmd.Flags().Changed("admin") {
			admin = token.Fleet
		}
		asked := control.JoinRequest{Admin: admin}
		asked.As, asked.Reports = as, admin && !noReports && token.Hub != ""
		joined, err := joinAndStart(a, token, asked, !noStart)
		if err != nil {
			return err
		}
		self, err := cli.Call(a, control.Identify, control.Fail, control.None{})
		a.Print(joined, func() { printJoined(a, joined, self) })
		return err
	})
}

func readToken(a *cli.App, arg string) (none invite.Token, err error) {
	text := []byte(arg)
	if arg == "-" {
		if text, err = textfile.Take(os.Stdin, invite.MaxToken); err != nil {
			return none, err
		}
	}
	token, err := invite.Parse(string(text))
	if file, statErr := os.Stat(arg); err != nil && statErr == nil && !file.IsDir() {
		return none, fmt.Errorf("that is a file, not a token; to read the token in it: %s < %s", a.Next("join", "-"), term.Command(arg))
	}
	return token, err
}

// refuseOwnToken catches a forgotten --data. A node that has left may still come back by its own token.
func refuseOwnToken(a *cli.App, t invite.Token) error {
	self, err := cli.Call(a, control.Identify, control.Create, control.None{})
	if err != nil || len(t.Trust) == 0 || t.Trust[0] != self.ID {
		return err
	}
	known, err := membership(a, t.NetworkID())
	if known != nil {
		return errors.New("this node made that token; join on the other node, or name its directory with --data")
	}
	return err
}

// membership is nil if the node is not in that network.
func membership(a *cli.App, id string) (*control.Membership, error) {
	known, err := cli.Call(a, control.Networks, control.Create, control.None{})
	if i := slices.IndexFunc(known, func(m control.Membership) bool { return m.ID == id }); i >= 0 {
		return &known[i], nil
	}
	return nil, err
}

func joinAndStart(a *cli.App, t invite.Token, asked control.JoinRequest, start bool) (j Joined, _ error) {
	before, err := membership(a, t.NetworkID())
	if err != nil {
		return j, err
	}
	trusted, err := cli.Call(a, control.Trusted, control.Fail, control.None{})
	if err != nil {
		return j, err
	}
	if j.JoinRequest, err = enter(a, t, asked); err != nil {
		return j, err
	}
	if start && j.ID != registry.Public {
		if j.Node, err = nodecmd.KeepRunning(a); err != nil {
			return j, fmt.Errorf("the token is saved, but the node has not started: %w", err)
		}
	}
	if j.Standing, err = awaitHub(a, j.ID, j.Node != ""); err != nil || j.Standing == nil || j.Standing.Refusal == "" {
		return j, err
	}
	refusal := fault.New(fault.ErrFinding, "the hub of %s says: %s", j.Name, j.Standing.Refusal)
	if before == nil {
		_, err = leave(a, j.Name)
	}
	return j, errors.Join(refusal, err, restoreTrust(a, j.Trust, trusted))
}

// enter keeps the secret or the ticket first, so that a running node finds it.
func enter(a *cli.App, t invite.Token, asked control.JoinRequest) (none control.JoinRequest, _ error) {
	before, err := membership(a, t.NetworkID())
	if err != nil {
		return none, err
	}
	files, err := a.FilesFor(control.Create)
	if err != nil {
		return none, err
	}
	secrets := datadir.Secrets{Files: files}
	asked.Network = registry.Network{Name: t.Name, ID: t.NetworkID()}
	asked.Addrs, asked.Trust, asked.Terms = t.Addrs, t.Trust, t.Terms
	if t.Hub == "" {
		err = secrets.KeepNetworkSecret(t.Secret)
	} else {
		err = secrets.KeepTicket(asked.ID, t.Ticket)
	}
	if err != nil {
		return none, err
	}
	joined, err := cli.Call(a, control.Join, control.Create, asked)
	if err != nil && before == nil {
		err = errors.Join(err, secrets.ForgetNetworkSecret(asked.ID), secrets.ForgetTicket(asked.ID))
	}
	return joined, err
}

// hubPatience is how long join waits for a hub that neither answers nor is plainly away.
const hubPatience = 30 * time.Second

// awaitHub returns the node's standing once the hub has answered, or nil if the network has none.
func awaitHub(a *cli.App, network string, running bool) (*fleet.Standing, error) {
	for started := time.Now(); ; {
		m, err := membership(a, network)
		if m == nil || m.Fleet == nil {
			return nil, err
		}
		if s := m.Fleet; !running || s.State != fleet.IsJoining || s.Problem != "" || time.Since(started) > hubPatience {
			return s, nil
		}
		if !worker.Sleep(a.Ctx, 50*time.Millisecond) {
			return nil, a.Ctx.Err()
		}
	}
}

// restoreTrust takes back what a token that was refused has given.
func restoreTrust(a *cli.App, given []capsule.ID, before []registry.Publisher) (failures error) {
	for _, id := range given {
		op, signer := control.Distrust, control.Signer{ID: id}
		if i := slices.IndexFunc(before, func(p registry.Publisher) bool { return p.ID == id }); i >= 0 {
			op, signer.Admin = control.Trust, &before[i].Admin
		}
		if _, err := cli.Call(a, op, control.Fail, signer); !errors.Is(err, statecore.ErrNotFound) {
			failures = errors.Join(failures, err)
		}
	}
	return failures
}

var nodeWords = map[string]string{
	nodecmd.RanAlready:   "running",
	nodecmd.AsService:    "running as a service, now and at each login",
	nodecmd.InBackground: "running in the background; after a restart, an agent's hook starts it again",
}

func printJoined(a *cli.App, j Joined, self control.Identity) {
	rows := [][]any{{"joined", j.Name}}
	if s := j.Standing; s != nil && s.State == fleet.IsMember {
		rows = append(rows, []any{"as", s.Member})
	}
	for _, addr := range j.Addrs {
		rows = append(rows, []any{"saved", addr})
	}
	for i, id := range j.Trust {
		rows = append(rows, []any{cli.Either(j.Admin && i == 0, "admin", "trusting"), id})
	}
	if j.Node != "" {
		rows = append(rows, []any{"node", nodeWords[j.Node]}, []any{"api", self.API})
	}
	a.Out.Table("", rows)
	if j.Reports {
		a.Out.Line("This node reports counts and states to the hub alone, and nothing that an agent sent. To see them: %s",
			a.Next("fleet", "report"))
	}
	switch {
	case !self.Running:
		a.Out.Line("To connect: %s", a.Next("node"))
	case j.Standing != nil && j.Standing.State == fleet.IsJoining:
		a.Out.Line("The hub has not answered yet, and the node keeps trying. To see how that goes: %s", a.Next("fleet"))
	}
	if !j.Admin {
		a.Out.Line("For others to enforce your capsules, they run: thymus trust add %s", self.ID)
	}
}
