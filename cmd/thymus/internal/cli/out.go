package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/base/disk"
	"github.com/thymus-network/thymus/internal/base/userfile"
)

// OutFlag gives a command --out and --force.
func OutFlag(cmd *cobra.Command, out *userfile.Output, usage string) {
	cmd.Flags().StringVarP(&out.Path, "out", "o", "", usage)
	cmd.Flags().BoolVar(&out.Force, "force", false, "let --out replace a file that has other content")
}

// outputFlags name a file to write.
var outputFlags = []string{"out", "output", "junit"}

// RewritesItsInput annotates a command whose result may take the place of what it reads.
const RewritesItsInput = "rewrites its input"

// checkOutputs refuses, before any work is done, a file that the command must not write.
func (a *App) checkOutputs(cmd *cobra.Command) error {
	dir, _ := a.Dir() // a command that needs it says so itself
	forced, _ := cmd.Flags().GetBool("force")
	for _, name := range outputFlags {
		flag := cmd.Flags().Lookup(name)
		if flag == nil || !flag.Changed {
			continue
		}
		path := flag.Value.String()
		isOutput := func(input string) bool { return userfile.Same(input, path) }
		switch {
		case path == "-" && name == "out" && !strings.Contains(flag.Usage, "standard output"):
			return errors.New("--out must name a file here, and cannot be -")
		case path == "-" || path == "":
		case dir.Keeps(path) || dir.Keeps(userfile.Resolve(path)):
			return fmt.Errorf("%s is one of a data directory's own files; give --%s another", path, name)
		case forced || cmd.Annotations[RewritesItsInput] != "" || !userfile.HasContent(path):
		case slices.ContainsFunc(inputsOf(cmd), isOutput):
			return fmt.Errorf("%s is also an input of this command; give --%s another file", path, name)
		}
	}
	return nil
}

// inputsOf returns the arguments, and the values of the flags that name a file to read.
func inputsOf(cmd *cobra.Command) []string {
	inputs := slices.Clone(cmd.Flags().Args())
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if placeholder, _ := pflag.UnquoteUsage(flag); placeholder != "file" || slices.Contains(outputFlags, flag.Name) {
			return
		}
		if list, isList := flag.Value.(pflag.SliceValue); isList {
			inputs = append(inputs, list.GetSlice()...)
		} else {
			inputs = append(inputs, flag.Value.String())
		}
	})
	return inputs
}

func IsStandardOutput(out userfile.Output) bool { return out.Path == "" || out.Path == "-" }

type WrittenFile struct {
	File string `json:"file"`
}

// WriteOut writes to a file, or to standard output if there is none.
func (a *App) WriteOut(out userfile.Output, write func(io.Writer) error) error {
	if IsStandardOutput(out) {
		return write(a.Out.Exact())
	}
	if err := out.Write(disk.Private, write); err != nil {
		return err
	}
	a.Print(WrittenFile{out.Path}, func() { a.Out.Line("Wrote %s.", out.Path) })
	return nil
}

// SaveDocument writes a signed document, and says so in a line that names the file.
func (a *App) SaveDocument(out userfile.Output, envelope []byte, done string) error {
	label, err := capsule.Peek(envelope)
	if err != nil {
		return err
	}
	if err := out.Write(disk.Private, disk.Bytes(envelope)); err != nil {
		return err
	}
	a.Print(label, func() { a.Out.Line(done, out.Path) })
	return nil
}
