package main

import (
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
	"github.com/spf13/pflag"

	"github.com/thymus-network/thymus/internal/base/version"
)

func (a *app) man() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "man DIR",
		Short:   "Write a man page for each command",
		Long:    "The pages are dated today, or by SOURCE_DATE_EPOCH.",
		Example: "  thymus man ~/.local/share/man/man1",
		Args:    cobra.ExactArgs(1),
	}
	return a.command(cmd, func(args []string) error {
		root := cmd.Root()
		root.DisableAutoGenTag = true
		asMarkdown(root, map[*pflag.Flag]bool{})
		err := os.MkdirAll(args[0], 0o755)
		if err == nil {
			err = doc.GenManTree(root, &doc.GenManHeader{Source: "Thymus " + version.Number, Manual: "Thymus manual"}, args[0])
		}
		if err == nil {
			a.print(writtenDirectory{args[0]}, func() { a.out.Line("Wrote the pages to %s.", args[0]) })
		}
		return err
	})
}

// asMarkdown rewrites help for the generator, which would take <KEY> for a tag and * for emphasis.
func asMarkdown(cmd *cobra.Command, done map[*pflag.Flag]bool) {
	escape := strings.NewReplacer(`\`, `\\`, "*", `\*`, "_", `\_`, "<", `\<`, "[", `\[`).Replace
	cmd.Use, cmd.Short = escape(cmd.Use), escape(cmd.Short)
	var long strings.Builder
	for line := range strings.Lines(cmd.Long) {
		if strings.HasPrefix(line, "  ") { // a list or a sample, whose layout must stay
			long.WriteString("\n    " + line)
		} else {
			long.WriteString(escape(line))
		}
	}
	cmd.Long = long.String()
	cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
		if !done[f] {
			f.Usage, done[f] = escape(f.Usage), true
		}
	})
	for _, sub := range cmd.Commands() {
		asMarkdown(sub, done)
	}
}
