package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/archive/audit"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/base/textfile"
	"github.com/thymus-network/thymus/internal/base/userfile"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/claim"
)

// claimCommands are those that act on one namespace's claims.
type claimCommands struct {
	*app
	ns string
}

func (a *app) claim() *cobra.Command {
	c := &claimCommands{app: a}
	commands := []*cobra.Command{c.submit(), c.list(), c.show(), c.proof(), c.challenge(), c.challenges(), c.resolve(), c.export()}
	for _, cmd := range commands {
		cmd.Flags().StringVarP(&c.ns, "ns", "n", statecore.DefaultNamespace, "the `namespace`")
	}
	return group("claim", "Prove what an agent asserts from the ledger, and challenge it", append(commands, a.verifyProof())...)
}

func (c *claimCommands) ref(id string) control.ClaimRef {
	return control.ClaimRef{Namespace: c.ns, ID: id}
}

// readDocument reads a file, or standard input for "-".
func readDocument(path string, limit int64) ([]byte, error) {
	if path != "-" {
		return textfile.Read(path, limit)
	}
	data, err := textfile.Take(os.Stdin, limit)
	if int64(len(data)) > limit {
		return nil, &textfile.TooLargeError{Path: "standard input", Limit: limit}
	}
	return data, err
}

func (c *claimCommands) submit() *cobra.Command {
	var file string
	cmd := &cobra.Command{
		Use: "submit FILE", Short: "Prove or refute a claim, and record both",
		Long: "FILE is JSON, or - for standard input. Exits with 1 unless the claim stands.",
		Args: func(cmd *cobra.Command, args []string) error {
			if file != "" {
				return cobra.ExactArgs(0)(cmd, args)
			}
			return cobra.ExactArgs(1)(cmd, args)
		},
	}
	cmd.Flags().StringVarP(&file, "file", "f", "", "another way to name the `FILE`")
	return c.command(cmd, func(args []string) error {
		path, submitted := append(args, file)[0], control.NewClaim{Namespace: c.ns}
		data, err := readDocument(path, claim.MaxSize)
		if err != nil {
			return err
		}
		if err := claim.Decode(data, &submitted.Claim); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		if err := claim.UnknownKey(data, new(claim.Request)); err != nil {
			c.notes.Line("%s: %v is ignored", path, err)
		}
		r, err := call(c.app, control.SubmitClaim, control.Create, submitted)
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		c.print(r, func() { c.printProof(&r) })
		return findingUnless(r.Claim.Status == claim.Proved)
	})
}

func (c *claimCommands) list() *cobra.Command {
	return c.command(&cobra.Command{Use: "list", Short: "List the claims, oldest first"}, func([]string) error {
		return show(c.app, control.ListClaims, control.ReadAsEmpty, c.ref(""), func(claims []claim.Claim) {
			rows := [][]any{{"ID", "STATUS", "MADE", "DOMAIN", "ASSERTION"}}
			for _, each := range claims {
				rows = append(rows, []any{each.ID, each.Status, localTime(each.Time), each.Domain, term.Clip(assertion(each.Assertion), 100)})
			}
			c.table(rows, "claims")
		})
	})
}

func (c *claimCommands) table(rows [][]any, of string) {
	if len(rows) == 1 {
		c.out.Line("No %s in namespace %s.", of, c.ns)
	} else {
		c.out.Table("", rows)
	}
}

func (c *claimCommands) show() *cobra.Command {
	return c.command(&cobra.Command{Use: "show ID", Aliases: []string{"get"}, Short: "Show a claim, and whether it stands", Args: cobra.ExactArgs(1)}, func(args []string) error {
		r, err := call(c.app, control.ShowClaim, control.Fail, c.ref(args[0]))
		if err == nil {
			c.print(r.Claim, func() { c.printClaim(&r) })
		}
		return c.located(err)
	})
}

func (c *claimCommands) proof() *cobra.Command {
	return c.command(&cobra.Command{Use: "proof ID", Short: "Show a claim's proof, step by step", Args: cobra.ExactArgs(1)}, func(args []string) error {
		r, err := call(c.app, control.ShowClaim, control.Fail, c.ref(args[0]))
		if err == nil {
			c.print(r.Proof, func() { c.printProof(&r) })
		}
		return c.located(err)
	})
}

// located says where something was not found.
func (c *claimCommands) located(err error) error {
	if errors.Is(err, statecore.ErrNotFound) {
		return fmt.Errorf("%w in namespace %s; check the ID and --ns", err, c.ns)
	}
	return err
}

func (c *claimCommands) challenge() *cobra.Command {
	var objection claim.Objection
	var step int
	cmd := &cobra.Command{
		Use: "challenge ID --reason TEXT", Short: "Suspend a claim, and all that rests on it, until the challenge is resolved", Args: cobra.ExactArgs(1),
	}
	cmd.Flags().StringVar(&objection.Reason, "reason", "", "why, as `text`")
	cmd.Flags().IntVar(&step, "step", 0, "the `number` of the step at fault")
	cmd.Flags().StringArrayVar(&objection.CounterEvidence, "counter", nil, "counter `evidence`; may be repeated")
	return c.command(cmd, func(args []string) error {
		if cmd.Flags().Changed("step") {
			objection.Step = &step
		}
		return c.located(show(c.app, control.ChallengeClaim, control.Fail, control.NewChallenge{ClaimRef: c.ref(args[0]), Objection: objection}, func(made claim.Challenge) {
			c.out.Line("Challenge %s is open, and the claim does not stand until 'thymus claim resolve' rejects it.", made.ID)
		}))
	})
}

var verdictWords = map[claim.Verdict]string{claim.Open: "open", claim.Upheld: "upheld", claim.Rejected: "rejected"}

func (c *claimCommands) challenges() *cobra.Command {
	cmd := &cobra.Command{Use: "challenges [ID]", Short: "List the challenges, or those of one claim", Args: cobra.MaximumNArgs(1)}
	return c.command(cmd, func(args []string) error {
		return c.located(show(c.app, control.ListChallenges, control.ReadAsEmpty, c.ref(append(args, "")[0]), func(all []claim.Challenge) {
			rows := [][]any{{"CHALLENGE", "CLAIM", "STATUS", "MADE", "REASON"}}
			for _, each := range all {
				rows = append(rows, []any{each.ID, each.ClaimID, verdictWords[each.Status], localTime(each.Time), term.Clip(each.Reason, 100)})
			}
			c.table(rows, "challenges")
		}))
	})
}

func (c *claimCommands) resolve() *cobra.Command {
	var reason string
	cmd := &cobra.Command{
		Use: "resolve CHALLENGE uphold|reject --reason TEXT", Short: "Decide a challenge, for good",
		Long: "Upholding it refutes the claim and all that rests on it.", Args: cobra.ExactArgs(2),
		Example: `  thymus claim resolve "$challenge" uphold --reason "The warehouse confirms it."`,
	}
	cmd.Flags().StringVar(&reason, "reason", "", "why, as `text`")
	return c.command(cmd, func(args []string) error {
		verdict, known := map[string]claim.Verdict{"uphold": claim.Upheld, "reject": claim.Rejected}[strings.ToLower(args[1])]
		if !known {
			return fmt.Errorf("%.40q is not uphold or reject", args[1])
		}
		return c.located(show(c.app, control.ResolveChallenge, control.Fail, control.ChallengeAnswer{ClaimRef: c.ref(args[0]), Status: verdict, Reason: reason}, func(done claim.Challenge) {
			c.out.Line("The challenge to claim %s is %s.", done.ClaimID, verdictWords[done.Status])
		}))
	})
}

func (c *claimCommands) export() *cobra.Command {
	var out userfile.Output
	cmd := &cobra.Command{
		Use: "export ID", Short: "Sign a proof, with all that it rests on", Args: cobra.ExactArgs(1),
		Long: "'thymus claim verify' checks the file anywhere. It holds each version that the\nproof cites, whole and unsanitized.",
	}
	outFlag(cmd, &out, "write it to this `file` (default standard output)")
	return c.command(cmd, func(args []string) error {
		file, err := call(c.app, control.ExportProof, control.Fail, c.ref(args[0]))
		if err != nil {
			return c.located(err)
		}
		return c.writeOut(out, func(w io.Writer) error {
			_, err := fmt.Fprintf(w, "%s\n", file)
			return err
		})
	})
}

func (a *app) verifyProof() *cobra.Command {
	var key string
	cmd := &cobra.Command{
		Use: "verify FILE --signed-by ID", Short: "Check an exported proof, with no node and no data directory", Args: cobra.ExactArgs(1),
		Long: "Exits with 1 if the file was changed, the proof does not hold, or the claim no\nlonger stood when it was exported. Get the ID from the node's operator.",
	}
	cmd.Flags().StringVar(&key, "signed-by", "", "the `ID` of the node that made the export")
	_ = cmd.MarkFlagRequired("signed-by") // fails only for a flag that is not there
	return a.command(cmd, func(args []string) error {
		signer, err := capsule.ParseID(key)
		if err != nil {
			return err
		}
		data, err := readDocument(args[0], claim.MaxExport)
		if err != nil {
			return err
		}
		report, err := audit.VerifyProof(data, signer)
		if err != nil {
			return fmt.Errorf("%s: %s", args[0], err.Error()) // unwrapped, as it is no finding
		}
		a.print(report, func() {
			if report.Fault != "" {
				a.out.Line("The proof is refused: %s.", report.Fault)
				return
			}
			a.printProof(report.Record)
			a.out.Line("The proof holds. When it was exported, at %s, the claim was %s.", localTime(report.Exported), report.Status)
		})
		return findingUnless(report.OK)
	})
}

func assertion(a claim.Assertion) string {
	var terms []string
	for _, part := range []any{a.Subject, a.Object, a.Params} {
		if part != nil {
			terms = append(terms, string(jsonv.Encode(part)))
		}
	}
	return a.Predicate + "(" + strings.Join(terms, ", ") + ")"
}

func (a *app) printClaim(r *claim.Record) {
	a.out.Line("%s  %s  %s %s", r.Claim.ID, r.Claim.Status, r.Claim.Domain, assertion(r.Claim.Assertion))
	if why := r.Proof.Refutation + r.Proof.StatusReason; why != "" {
		a.out.Line("  because: %s", why)
	}
	if len(r.Proof.Unverified) > 0 && r.Claim.Status != claim.Refuted {
		a.out.Line("  unverified, so no rule accepts it: %s", strings.Join(r.Proof.Unverified, ", "))
	}
}

func (a *app) printProof(r *claim.Record) {
	a.printClaim(r)
	var rows [][]any
	for _, s := range r.Proof.Steps {
		from := cmp.Or(s.JustifiedBy, "not found")
		if s.Kind != claim.Ground {
			from = fmt.Sprint(s.Rule, " from ", s.Uses)
		}
		rows = append(rows, []any{s.ID, s.Kind, s.Predicate, from})
	}
	a.out.Table("  ", rows)
	for _, check := range r.Proof.Consequences {
		a.out.Line("  consequence %s, due %s: %s", check.Predicate, localTime(check.Due), check.Status)
	}
	p := r.Proof.Properties
	a.out.Line("  self_consistent %t, minimal %t, has_predictive_constraint %t, verifiable %t, sound %t, monotonic %t",
		p.SelfConsistent, p.Minimal, p.Predictive, p.Verifiable, p.Sound, p.Monotonic)
}
