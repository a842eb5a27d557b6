package ledgercmd

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/cmd/thymus/internal/cli"
	"github.com/thymus-network/thymus/internal/archive/audit"
	"github.com/thymus-network/thymus/internal/base/disk"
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
	*cli.App
	ns string
}

func Claim(a *cli.App) *cobra.Command {
	c := &claimCommands{App: a}
	commands := []*cobra.Command{c.submit(), c.list(), c.show(), c.proof(), c.challenge(), c.challenges(), c.resolve(), c.export()}
	for _, cmd := range commands {
		cli.NamespaceFlag(cmd, &c.ns, "the `namespace`")
	}
	return cli.Group("claim", "Prove what an agent asserts from the ledger, and challenge it", append(commands, verifyProof(a))...)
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
	return c.Command(cmd, func(args []string) error {
		path := append(args, file)[0]
		data, err := readDocument(path, claim.MaxSize)
		if err != nil {
			return err
		}
		submitted := control.NewClaim{Namespace: c.ns}
		if err := claim.Decode(data, &submitted.Claim); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		if err := claim.UnknownKey(data, new(claim.Request)); err != nil {
			c.Notes.Line("%s: %v is ignored", path, err)
		}
		r, err := cli.Call(c.App, control.SubmitClaim, control.Create, submitted)
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		c.Print(r, func() { printProof(c.App, &r) })
		return cli.FindingUnless(r.Claim.Status == claim.Proved)
	})
}

func (c *claimCommands) list() *cobra.Command {
	return c.Command(&cobra.Command{Use: "list", Short: "List the claims, oldest first"}, func([]string) error {
		header := []any{"ID", "STATUS", "MADE", "DOMAIN", "ASSERTION"}
		return cli.List(c.App, control.ListClaims, c.ref(""), "No claims in namespace "+c.ns+".", header, func(each claim.Claim) []any {
			return []any{each.ID, each.Status, cli.LocalTime(each.Time), each.Domain, term.Clip(assertion(each.Assertion), 100)}
		})
	})
}

func (c *claimCommands) show() *cobra.Command {
	return c.Command(&cobra.Command{
		Use: "show ID", Aliases: []string{"get"}, Short: "Show a claim, and whether it stands", Args: cobra.ExactArgs(1),
	}, func(args []string) error {
		r, err := cli.Call(c.App, control.ShowClaim, control.Fail, c.ref(args[0]))
		if err == nil {
			c.Print(r.Claim, func() { printClaim(c.App, &r) })
		}
		return c.located(err)
	})
}

func (c *claimCommands) proof() *cobra.Command {
	return c.Command(&cobra.Command{
		Use: "proof ID", Short: "Show a claim's proof, step by step", Args: cobra.ExactArgs(1),
	}, func(args []string) error {
		r, err := cli.Call(c.App, control.ShowClaim, control.Fail, c.ref(args[0]))
		if err == nil {
			c.Print(r.Proof, func() { printProof(c.App, &r) })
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
		Use: "challenge ID --reason TEXT", Short: "Suspend a claim, and all that rests on it, until the challenge is resolved",
		Args: cobra.ExactArgs(1),
	}
	cmd.Flags().StringVar(&objection.Reason, "reason", "", "why, as `text`")
	cmd.Flags().IntVar(&step, "step", 0, "the `number` of the step at fault")
	cmd.Flags().StringArrayVar(&objection.CounterEvidence, "counter", nil, "counter `evidence`; may be repeated")
	return c.Command(cmd, func(args []string) error {
		if cmd.Flags().Changed("step") {
			objection.Step = &step
		}
		challenge := control.NewChallenge{ClaimRef: c.ref(args[0]), Objection: objection}
		return c.located(cli.Show(c.App, control.ChallengeClaim, control.Fail, challenge, func(made claim.Challenge) {
			c.Out.Line("Challenge %s is open, and the claim does not stand until 'thymus claim resolve' rejects it.", made.ID)
		}))
	})
}

var verdictWords = map[claim.Verdict]string{claim.Open: "open", claim.Upheld: "upheld", claim.Rejected: "rejected"}

func (c *claimCommands) challenges() *cobra.Command {
	cmd := &cobra.Command{Use: "challenges [ID]", Short: "List the challenges, or those of one claim", Args: cobra.MaximumNArgs(1)}
	return c.Command(cmd, func(args []string) error {
		header := []any{"CHALLENGE", "CLAIM", "STATUS", "MADE", "REASON"}
		empty := "No challenges in namespace " + c.ns + "."
		return c.located(cli.List(c.App, control.ListChallenges, c.ref(cmp.Or(args...)), empty, header, func(each claim.Challenge) []any {
			return []any{each.ID, each.ClaimID, verdictWords[each.Status], cli.LocalTime(each.Time), term.Clip(each.Reason, 100)}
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
	return c.Command(cmd, func(args []string) error {
		verdict, known := map[string]claim.Verdict{"uphold": claim.Upheld, "reject": claim.Rejected}[strings.ToLower(args[1])]
		if !known {
			return fmt.Errorf("%.40q is not uphold or reject", args[1])
		}
		answer := control.ChallengeAnswer{ClaimRef: c.ref(args[0]), Status: verdict, Reason: reason}
		return c.located(cli.Show(c.App, control.ResolveChallenge, control.Fail, answer, func(done claim.Challenge) {
			c.Out.Line("The challenge to claim %s is %s.", done.ClaimID, verdictWords[done.Status])
		}))
	})
}

func (c *claimCommands) export() *cobra.Command {
	var out userfile.Output
	cmd := &cobra.Command{
		Use: "export ID", Short: "Sign a proof, with all that it rests on", Args: cobra.ExactArgs(1),
		Long: "'thymus claim verify' checks the file anywhere. It holds each version that the\nproof cites, whole and unsanitized.",
	}
	cli.OutFlag(cmd, &out, "write it to this `file` (default standard output)")
	return c.Command(cmd, func(args []string) error {
		file, err := cli.Call(c.App, control.ExportProof, control.Fail, c.ref(args[0]))
		if err != nil {
			return c.located(err)
		}
		return c.WriteOut(out, disk.Bytes(append(file, '\n')))
	})
}

func verifyProof(a *cli.App) *cobra.Command {
	var key string
	cmd := &cobra.Command{
		Use: "verify FILE --signed-by ID", Short: "Check an exported proof, with no node and no data directory", Args: cobra.ExactArgs(1),
		Long: `Exits with 1 if the file was changed, the proof does not hold, or the claim no
longer stood when it was exported. Get the ID from the node's operator.`,
	}
	cmd.Flags().StringVar(&key, "signed-by", "", "the `ID` of the node that made the export")
	_ = cmd.MarkFlagRequired("signed-by") // fails only for a flag that is not there
	return a.Command(cmd, func(args []string) error {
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
		a.Print(report, func() {
			if report.Fault != "" {
				a.Out.Line("The proof is refused: %s.", report.Fault)
				return
			}
			printProof(a, report.Record)
			a.Out.Line("The proof holds. When it was exported, at %s, the claim was %s.", cli.LocalTime(report.Exported), report.Status)
		})
		return cli.FindingUnless(report.OK)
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

func printClaim(a *cli.App, r *claim.Record) {
	a.Out.Line("%s  %s  %s %s", r.Claim.ID, r.Claim.Status, r.Claim.Domain, assertion(r.Claim.Assertion))
	if why := r.Proof.Refutation + r.Proof.StatusReason; why != "" {
		a.Out.Line("  because: %s", why)
	}
	if len(r.Proof.Unverified) > 0 && r.Claim.Status != claim.Refuted {
		a.Out.Line("  unverified, so no rule accepts it: %s", strings.Join(r.Proof.Unverified, ", "))
	}
}

func printProof(a *cli.App, r *claim.Record) {
	printClaim(a, r)
	var rows [][]any
	for _, s := range r.Proof.Steps {
		from := cmp.Or(s.JustifiedBy, "not found")
		if s.Kind != claim.Ground {
			from = fmt.Sprint(s.Rule, " from ", s.Uses)
		}
		rows = append(rows, []any{s.ID, s.Kind, s.Predicate, from})
	}
	a.Out.Table("  ", rows)
	for _, check := range r.Proof.Consequences {
		a.Out.Line("  consequence %s, due %s: %s", check.Predicate, cli.LocalTime(check.Due), check.Status)
	}
	p := r.Proof.Properties
	a.Out.Line("  self_consistent %t, minimal %t, has_predictive_constraint %t, verifiable %t, sound %t, monotonic %t",
		p.SelfConsistent, p.Minimal, p.Predictive, p.Verifiable, p.Sound, p.Monotonic)
}

func Domain(a *cli.App) *cobra.Command {
	return cli.Group("domain", "List and add the packs that say what proves a claim",
		listDomains(a), showDomain(a), validateDomain(a), registerDomain(a))
}

func listDomains(a *cli.App) *cobra.Command {
	return a.Command(&cobra.Command{Use: "list", Short: "List the domain packs"}, func([]string) error {
		return cli.List(a, control.ListPacks, control.None{}, "", []any{"PACK", "TEMPLATES"}, func(p claim.Summary) []any {
			return []any{p.Domain + "/" + p.Version, strings.Join(p.Templates, ", ")}
		})
	})
}

func showDomain(a *cli.App) *cobra.Command {
	cmd := &cobra.Command{
		Use: "show PACK", Short: "Show what each of a pack's templates needs", Long: "With --json it prints the manifest.",
		Args: cobra.ExactArgs(1),
	}
	return a.Command(cmd, func(args []string) error {
		err := cli.Show(a, control.ShowPack, control.ReadAsEmpty, control.PackRef{Key: args[0]}, func(p *claim.Pack) {
			a.Out.Line("%s: %s", p.Key(), p.Description)
			for _, t := range p.Templates {
				a.Out.Line("\n%s proves %s. %s", t.ID, t.Conclusion, t.Description)
				a.Out.Line("  needs: %s", strings.Join(p.Needs(t), ", "))
				if len(t.Optional) > 0 {
					a.Out.Line("  may have: %s", strings.Join(t.Optional, ", "))
				}
			}
			a.Out.Line("")
			for _, axiom := range p.Axioms {
				a.Out.Line("axiom %s: %s", axiom.ID, axiom.Statement)
			}
			for _, c := range p.Constraints {
				a.Out.Line("constraint %s: %s", c.ID, c.Description)
			}
			for _, r := range p.Evidence {
				a.Out.Line("evidence %s", cli.CompactJSON(r))
			}
		})
		if err != nil && strings.HasPrefix(err.Error(), "unknown domain") { // AgentState's words
			return fmt.Errorf("%w; see: %s", err, a.Next("domain", "list"))
		}
		return err
	})
}

func validateDomain(a *cli.App) *cobra.Command {
	cmd := &cobra.Command{
		Use: "validate FILE", Short: "Check a manifest, with no node", Long: "Exits with 1 if it has issues.",
		Args: cobra.ExactArgs(1),
	}
	return a.Command(cmd, func(args []string) error {
		manifest, err := readDocument(args[0], claim.MaxSize)
		if err != nil {
			return err
		}
		report, err := claim.Validate(manifest)
		if err != nil {
			return fmt.Errorf("%s: %w", args[0], err)
		}
		a.Print(report, func() {
			for _, issue := range report.Issues {
				a.Out.Line("%s: %s", args[0], issue)
			}
			if report.Valid {
				a.Out.Line("%s is valid.", report.Key)
			}
		})
		return cli.FindingUnless(report.Valid)
	})
}

func registerDomain(a *cli.App) *cobra.Command {
	cmd := &cobra.Command{
		Use: "register FILE", Short: "Add a pack from its manifest", Args: cobra.ExactArgs(1),
		Long: "A pack cannot be changed or removed afterwards. Register a correction as a new version.",
	}
	return a.Command(cmd, func(args []string) error {
		manifest, err := readDocument(args[0], claim.MaxSize)
		if err != nil {
			return err
		}
		if _, err := claim.ParsePack(manifest); err != nil {
			return fmt.Errorf("%s: %w", args[0], err)
		}
		return cli.Show(a, control.RegisterPack, control.Create, json.RawMessage(manifest), func(r control.Registered) {
			a.Out.Line("Registered %s.", r.Key)
		})
	})
}
