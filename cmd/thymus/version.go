package main

import (
	"cmp"
	"fmt"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/cmd/thymus/internal/cli"
	"github.com/thymus-network/thymus/internal/archive/audit"
	"github.com/thymus-network/thymus/internal/archive/backup"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/version"
	"github.com/thymus-network/thymus/statecore/chain"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/snapshot"
)

type build struct {
	Version  string `json:"version"`
	Commit   string `json:"commit"`
	Modified bool   `json:"modified"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
	// Formats has the newest of each that can be read.
	Formats map[string]int `json:"formats"`
}

func versionCommand(a *cli.App) *cobra.Command {
	return a.Command(&cobra.Command{
		Use:   "version",
		Short: "Show the release, its commit, and the newest formats that it reads",
	}, func([]string) error {
		printVersion(a)
		return nil
	})
}

// addVersionFlag is in place of cobra's, which would ignore --json.
func addVersionFlag(a *cli.App, root *cobra.Command) {
	asked := root.Flags().Bool("version", false, "the same as thymus version")
	root.RunE = func(*cobra.Command, []string) error {
		if !*asked {
			return root.Help()
		}
		printVersion(a)
		return nil
	}
}

func printVersion(a *cli.App) {
	b := build{Version: version.Number, Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH, Formats: map[string]int{
		"ledger": ledger.Format, "chain": chain.Version, "dialect": rules.Dialect, "capsule": capsule.Version,
		"snapshot": snapshot.Format, "audit": audit.Format, "backup": backup.Format,
	}}
	b.Commit, b.Modified = version.Commit()
	a.Print(b, func() {
		commit := cmp.Or(b.Commit, "not recorded")
		if b.Modified {
			commit += ", with changes"
		}
		var formats []string
		for _, name := range jsonv.Keys(b.Formats) {
			formats = append(formats, fmt.Sprint(name, " ", b.Formats[name]))
		}
		a.Out.Table("", [][]any{
			{"thymus", b.Version}, {"commit", commit}, {"built", b.Go + " for " + b.Platform}, {"reads", strings.Join(formats, ", ")},
		})
	})
}
