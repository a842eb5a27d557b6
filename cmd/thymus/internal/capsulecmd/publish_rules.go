package capsulecmd

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/cmd/thymus/internal/cli"
	"github.com/thymus-network/thymus/cmd/thymus/internal/fleetcmd"
	"github.com/thymus-network/thymus/internal/base/textfile"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/operator/fleet"
	"github.com/thymus-network/thymus/node/immune"
	"github.com/thymus-network/thymus/repro/catalogue"
	"github.com/thymus-network/thymus/repro/ruletest"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/starter"
)

// holdsRules tells rule files and their folders from signed documents, which may be named .json too.
func holdsRules(path string) bool {
	info, err := os.Stat(path)
	if err != nil || info.IsDir() {
		return err == nil
	}
	if !slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path))) {
		return false
	}
	text, _ := textfile.Read(path, capsule.MaxSize) // what is larger is no document
	_, err = capsule.Peek(text)
	return err != nil
}

// isPack reports whether an argument that names no file names a pack.
func isPack(arg string) bool {
	_, missing := os.Stat(arg)
	_, unknown := starter.Named(arg)
	return missing != nil && unknown == nil
}

func publishRules(a *cli.App, paths, packs []string, how fleet.Sending) error {
	named, err := starter.Named(packs...)
	if err != nil {
		return err
	}
	entries, err := ruletest.Load(paths...)
	if err != nil {
		return err
	}
	for _, e := range catalogue.Entries(named...) {
		// A pack may have a rule that only counts, and that no capsule could carry.
		if immune.CheckPrevents(e.Program) != nil {
			a.Notes.Line("%s is left out, as it only watches.", e.Rule.Name)
			continue
		}
		entries = append(entries, ruletest.Entry{Program: e.Program, Examples: e.Examples})
	}
	if len(entries) == 0 {
		return errors.New("there is no rule to publish")
	}
	set := fleet.RuleSet{Name: strings.Join(packs, "+"), Sending: how}
	if len(paths) > 0 {
		set.Name = strings.TrimSuffix(filepath.Base(paths[0]), filepath.Ext(paths[0]))
	}
	var programs []*rules.Program
	for _, e := range entries {
		programs = append(programs, e.Program)
		set.Rules = append(set.Rules, fleet.WrittenRule{Rule: e.Rule, Examples: e.Examples})
	}
	if err := cli.CheckNames(programs); err != nil {
		return err
	}
	return cli.Show(a, control.PublishRules, control.Create, set, func(s fleet.Sent) { fleetcmd.PrintSent(a, s) })
}
