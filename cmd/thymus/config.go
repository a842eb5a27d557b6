package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/config/settings"
	"github.com/thymus-network/thymus/internal/operator/control"
)

// applyConfigFlag has --config set the variable, which reaches all that opens the store.
func applyConfigFlag(flags *pflag.FlagSet) error {
	if flag := flags.Lookup("config"); flag.Changed {
		return os.Setenv(settings.FileVariable, flag.Value.String())
	}
	return nil
}

// namedConfig returns the absolute path of the settings file, if it is not the data directory's own.
func namedConfig() (string, error) {
	if file := os.Getenv(settings.FileVariable); file != "" {
		return filepath.Abs(file)
	}
	return "", nil
}

// loadSettings reads them for a node's start, and warns of variables that seem misspelt.
func (a *app) loadSettings(dir datadir.Dir, flags *pflag.FlagSet) (*settings.Settings, error) {
	meant := settings.Misspelt()
	for _, variable := range jsonv.Keys(meant) {
		a.notes.Line("$%s is not a setting; did you mean $%s?", variable, meant[variable])
	}
	return settings.Load(string(dir), flags)
}

type settingsInEffect struct {
	Running bool `json:"running"`
	settings.Report
}

func (a *app) config() *cobra.Command {
	var nextStart bool
	cmd := &cobra.Command{
		Use:   "config",
		Short: "Show the settings in effect, and where each came from",
		Long: `Shows the running node's settings, or else those that a node would start with.
A flag overrides the variable THYMUS_<KEY>, which overrides the file. Secrets are masked.`,
		Example: `  thymus config
  thymus config --next-start --config new.yaml`,
	}
	cmd.Flags().BoolVar(&nextStart, "next-start", false, "read and check the file and the environment now, even if a node is running")
	return a.command(cmd, func([]string) error {
		dir, err := a.dir()
		if err != nil {
			return err
		}
		shown, err := a.settingsInEffect(dir, nextStart)
		if err != nil {
			return err
		}
		if file := cmp.Or(shown.File, dir.Path(settings.FileName)); shown.Running && shown.Outdated(file) {
			a.notes.Line("%s has changed since the node started. Check it with --next-start, then restart the node.", file)
		}
		a.print(shown, func() { a.printSettings(shown) })
		return nil
	})
}

func (a *app) settingsInEffect(dir datadir.Dir, nextStart bool) (settingsInEffect, error) {
	if _, announced := dir.Running(); announced && !nextStart {
		if report, err := call(a, control.Settings, control.ReadAsEmpty, control.None{}); err != nil {
			return settingsInEffect{}, err
		} else if report != nil {
			return settingsInEffect{Running: true, Report: *report}, nil
		}
	}
	s, err := a.loadSettings(dir, nil)
	if err != nil {
		return settingsInEffect{}, err
	}
	return settingsInEffect{Report: s.Report}, nil
}

func (a *app) printSettings(s settingsInEffect) {
	whose := "a node that is started from here"
	if s.Running {
		whose = "the running node"
	}
	a.out.Table("", [][]any{{"for", whose}, {"data", s.Data}, {"file", cmp.Or(s.File, "none")}})
	a.out.Line("")
	rows := [][]any{{"KEY", "FROM", "VALUE"}}
	for _, e := range s.Settings {
		rows = append(rows, []any{e.Key, cmp.Or(e.From, string(e.Source)), cmp.Or(settingText(e.Value), "-")})
	}
	a.out.Table("", rows)
}

func settingText(value any) string {
	items, isList := value.([]any)
	if value == nil {
		return ""
	}
	if !isList {
		return fmt.Sprint(value)
	}
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = fmt.Sprint(item)
	}
	return strings.Join(texts, ", ")
}
