package main

import (
	"cmp"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/registry"
)

func (a *app) trust() *cobra.Command {
	var signer control.Signer
	change := func(op control.Op[control.Signer, control.Signer], missing control.IfMissing, done string) func([]string) error {
		return func(args []string) (err error) {
			if signer.ID, err = capsule.ParseID(args[0]); err != nil {
				return err
			}
			return show(a, op, missing, signer, func(control.Signer) { a.out.Line(done, signer.ID) })
		}
	}
	add := a.command(&cobra.Command{
		Use:     "add ID",
		Short:   "Enforce this publisher's capsules once they pass the retest here",
		Long:    "A retest shows that a capsule is harmless to your history, not that its publisher\nmeans well. Get the ID from someone you know: 'thymus id' prints it.",
		Example: "  thymus trust add did:key:z6Mk… --name billing",
		Args:    cobra.ExactArgs(1),
	}, change(control.Trust, control.Create, "Trusting %s."))
	add.Flags().StringVar(&signer.Name, "name", "", "a `label` of your own")
	add.Flags().BoolFunc("admin", "enforce its repairs even where history is thin or needs review, and report conflicts back; --admin=false ends that",
		func(text string) error {
			admin, err := strconv.ParseBool(text)
			signer.Admin = &admin
			return err
		})
	return group("trust", "Choose whose capsules may be enforced", add,
		a.command(&cobra.Command{Use: "list", Short: "List the trusted publishers"}, func([]string) error {
			return list(a, control.Trusted, "Nobody is trusted, so peers' capsules only reach shadow.", []any{"ID", "NAME", "SINCE", "NOTE"},
				func(p registry.Publisher) []any { return []any{p.ID, p.Name, localTime(p.Since), noteOn(p)} })
		}),
		a.command(&cobra.Command{Use: "remove ID", Short: "Stop trusting a publisher", Args: cobra.ExactArgs(1)},
			change(control.Distrust, control.Fail, "No longer trusting %s. What only that trust enforced is no longer enforced.")))
}

func noteOn(p registry.Publisher) string {
	role := map[bool]string{true: "admin"}[p.Admin]
	switch p.Current {
	case p.ID:
		return role
	case "":
		return "revoked or stolen: it no longer counts"
	}
	return cmp.Or(role, "rotated") + ", now " + string(p.Current)
}
