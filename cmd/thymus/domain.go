package main

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/statecore/claim"
)

func (a *app) domain() *cobra.Command {
	return group("domain", "List and add the packs that say what proves a claim", a.listDomains(), a.showDomain(), a.validateDomain(), a.registerDomain())
}

func (a *app) listDomains() *cobra.Command {
	return a.command(&cobra.Command{Use: "list", Short: "List the domain packs"}, func([]string) error {
		return show(a, control.ListPacks, control.ReadAsEmpty, control.None{}, func(packs []claim.Summary) {
			rows := [][]any{{"PACK", "TEMPLATES"}}
			for _, p := range packs {
				rows = append(rows, []any{p.Domain + "/" + p.Version, strings.Join(p.Templates, ", ")})
			}
			a.out.Table("", rows)
		})
	})
}

func (a *app) showDomain() *cobra.Command {
	cmd := &cobra.Command{Use: "show PACK", Short: "Show what each of a pack's templates needs", Long: "With --json it prints the manifest.", Args: cobra.ExactArgs(1)}
	return a.command(cmd, func(args []string) error {
		err := show(a, control.ShowPack, control.ReadAsEmpty, control.PackRef{Key: args[0]}, func(p *claim.Pack) {
			a.out.Line("%s: %s", p.Key(), p.Description)
			for _, t := range p.Templates {
				a.out.Line("\n%s proves %s. %s", t.ID, t.Conclusion, t.Description)
				a.out.Line("  needs: %s", strings.Join(p.Needs(t), ", "))
				if len(t.Optional) > 0 {
					a.out.Line("  may have: %s", strings.Join(t.Optional, ", "))
				}
			}
			a.out.Line("")
			for _, axiom := range p.Axioms {
				a.out.Line("axiom %s: %s", axiom.ID, axiom.Statement)
			}
			for _, c := range p.Constraints {
				a.out.Line("constraint %s: %s", c.ID, c.Description)
			}
			for _, r := range p.Evidence {
				demand, _ := jsonv.Marshal(r) // it was read from JSON
				a.out.Line("evidence %s", string(demand))
			}
		})
		if err != nil && strings.HasPrefix(err.Error(), "unknown domain") { // AgentState's words
			return fmt.Errorf("%w; see: %s", err, a.next("domain", "list"))
		}
		return err
	})
}

func (a *app) validateDomain() *cobra.Command {
	cmd := &cobra.Command{Use: "validate FILE", Short: "Check a manifest, with no node", Long: "Exits with 1 if it has issues.", Args: cobra.ExactArgs(1)}
	return a.command(cmd, func(args []string) error {
		manifest, err := readDocument(args[0], claim.MaxSize)
		if err != nil {
			return err
		}
		report, err := claim.Validate(manifest)
		if err != nil {
			return fmt.Errorf("%s: %w", args[0], err)
		}
		a.print(report, func() {
			for _, issue := range report.Issues {
				a.out.Line("%s: %s", args[0], issue)
			}
			if report.Valid {
				a.out.Line("%s is valid.", report.Key)
			}
		})
		return findingUnless(report.Valid)
	})
}

func (a *app) registerDomain() *cobra.Command {
	cmd := &cobra.Command{
		Use: "register FILE", Short: "Add a pack from its manifest", Args: cobra.ExactArgs(1),
		Long: "A pack cannot be changed or removed afterwards. Register a correction as a new version.",
	}
	return a.command(cmd, func(args []string) error {
		manifest, err := readDocument(args[0], claim.MaxSize)
		if err != nil {
			return err
		}
		if _, err := claim.ParsePack(manifest); err != nil {
			return fmt.Errorf("%s: %w", args[0], err)
		}
		return show(a, control.RegisterPack, control.Create, json.RawMessage(manifest), func(r control.Registered) { a.out.Line("Registered %s.", r.Key) })
	})
}
