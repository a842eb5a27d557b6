package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/thymus-network/thymus/cmd/thymus/internal/cli"
	"github.com/thymus-network/thymus/internal/base/version"
)

type writtenDirectory struct {
	Directory string `json:"directory"`
}

func man(a *cli.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "man DIR",
		Short:   "Write a man page for each command",
		Long:    "The pages are dated today, or by SOURCE_DATE_EPOCH.",
		Example: "  thymus man ~/.local/share/man/man1",
		Args:    cobra.ExactArgs(1),
	}
	return a.Command(cmd, func(args []string) error {
		date := time.Now()
		if epoch := os.Getenv("SOURCE_DATE_EPOCH"); epoch != "" {
			seconds, err := strconv.ParseInt(epoch, 10, 64)
			if err != nil {
				return fmt.Errorf("invalid SOURCE_DATE_EPOCH: %w", err)
			}
			date = time.Unix(seconds, 0)
		}
		if err := os.MkdirAll(args[0], 0o755); err != nil {
			return err
		}
		if err := writeManPages(args[0], cmd.Root(), date); err != nil {
			return err
		}
		a.Print(writtenDirectory{args[0]}, func() { a.Out.Line("Wrote the pages to %s.", args[0]) })
		return nil
	})
}

// writeManPages writes roff itself, as cobra's generator would link a Markdown library for it.
func writeManPages(dir string, cmd *cobra.Command, date time.Time) error {
	var seeAlso []string
	if cmd.HasParent() {
		seeAlso = append(seeAlso, `\fB`+manName(cmd.Parent())+`\fP(1)`)
	}
	for _, sub := range cmd.Commands() {
		if !sub.IsAvailableCommand() {
			continue
		}
		seeAlso = append(seeAlso, `\fB`+manName(sub)+`\fP(1)`)
		if err := writeManPages(dir, sub, date); err != nil {
			return err
		}
	}
	cmd.InitDefaultHelpFlag()
	name := manName(cmd)
	const header = ".nh\n" + `.TH "%s" "1" "%s" "Thymus %s" "Thymus manual"` + "\n"
	page := fmt.Appendf(nil, header, strings.ToUpper(name), date.Format("Jan 2006"), version.Number)
	for _, section := range [][2]string{
		{"NAME", roff(name + " - " + cmd.Short)},
		{"SYNOPSIS", ".B\n" + roff(cmd.UseLine())},
		{"DESCRIPTION", roff(cmp.Or(cmd.Long, cmd.Short))},
		{"OPTIONS", roffFlags(cmd.NonInheritedFlags())},
		{"OPTIONS INHERITED FROM PARENT COMMANDS", roffFlags(cmd.InheritedFlags())},
		{"EXAMPLE", roff(cmd.Example)},
		{"SEE ALSO", strings.Join(seeAlso, ",\n") + "\n"},
	} {
		if section[1] != "" {
			page = fmt.Appendf(page, ".SH %s\n%s", section[0], section[1])
		}
	}
	return os.WriteFile(filepath.Join(dir, name+".1"), page, 0o644)
}

func manName(cmd *cobra.Command) string { return strings.ReplaceAll(cmd.CommandPath(), " ", "-") }

func roffFlags(flags *pflag.FlagSet) (list string) {
	flags.VisitAll(func(f *pflag.Flag) {
		if f.Hidden {
			return
		}
		value := "=" + f.DefValue
		if f.Value.Type() == "string" {
			value = "=" + strconv.Quote(f.DefValue)
		}
		if f.NoOptDefVal != "" {
			value = "[" + value + "]"
		}
		names := "--" + f.Name
		if f.Shorthand != "" {
			names = "-" + f.Shorthand + ", " + names
		}
		_, usage := pflag.UnquoteUsage(f)
		list += ".TP\n\\fB" + names + `\fP` + roff(value) + roff(usage)
	})
	return list
}

// roff escapes help text. An indented line is part of a list or a sample, and keeps its layout.
func roff(text string) (out string) {
	for line := range strings.Lines(text) {
		line = strings.ReplaceAll(strings.TrimSuffix(line, "\n"), `\`, `\e`)
		switch {
		case line == "":
			out += ".PP\n"
		case line[0] == ' ':
			out += ".EX\n" + line + "\n.EE\n"
		case line[0] == '.' || line[0] == '\'': // these would start a request
			out += `\&` + line + "\n"
		default:
			out += line + "\n"
		}
	}
	return out
}
