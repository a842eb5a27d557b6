package ledgercmd

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/cmd/thymus/internal/cli"
	"github.com/thymus-network/thymus/internal/archive/audit"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/base/textfile"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/statecore"
)

func Verify(a *cli.App) *cobra.Command {
	var scope control.Scope
	var checkpoint, key string
	var properties propertyFlags
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Recompute every hash in the ledger, or check temporal properties",
		Long: `Names each entry that was edited, removed or moved, and exits with 1 if there is one.
With a checkpoint that was kept elsewhere, it also catches a chain that was cut
off, removed or rewritten whole.

With --property it checks temporal properties instead, and prints a JSON report.
The exit code is then 0 even with violations, unless --fail-on-violation or
--fail-on-warning is given, and 1 for a property that cannot be read, or that
has no violation but names a tool or field that never occurred.
'thymus rule add' makes one a monitor.`,
		Example: `  thymus verify --checkpoint monday.json
  thymus verify --property task-finishes.json --fail-on-warning`,
	}
	properties.add(cmd)
	cmd.Flags().StringVarP(&scope.Namespace, "ns", "n", "", "check this `namespace` alone")
	cmd.Flags().StringVar(&checkpoint, "checkpoint", "", "hold the ledger to this `file` from 'thymus audit checkpoint'")
	cmd.Flags().StringVar(&key, "signed-by", "", "the `ID` that signed the checkpoint (default this node's) or the export")
	return a.Command(cmd, func([]string) error {
		if properties.given(cmd) {
			if err := properties.validate(cmd, key); err != nil {
				return err
			}
			return verifyProperties(a, properties, scope.Namespace, key)
		}
		// An unset shell variable must not turn the check off.
		if cmd.Flags().Changed("checkpoint") {
			signer, err := signer(a, key)
			if err != nil {
				return err
			}
			earlier, err := readCheckpoint(checkpoint, signer)
			if err != nil {
				return err
			}
			scope.Checkpoint, scope.SignedBy = earlier.Bytes, signer
		} else if key != "" {
			return errors.New("--signed-by says who signed a checkpoint; give --checkpoint too")
		}
		v, err := cli.Call(a, control.Verify, control.Fail, scope)
		if err != nil {
			return err
		}
		return printVerification(a, v, "ledger", "Keep a copy as evidence, and restore a backup.")
	})
}

// signer returns the ID given, or else this node's.
func signer(a *cli.App, key string) (capsule.ID, error) {
	if key != "" {
		return capsule.ParseID(key)
	}
	self, err := cli.Call(a, control.Identify, control.Fail, control.None{})
	return self.ID, err
}

func verifyExport(a *cli.App) *cobra.Command {
	var checkpoint, key string
	cmd := &cobra.Command{
		Use:   "verify EXPORT --signed-by ID",
		Short: "Verify an export, with no node and no data directory",
		Long: `Reads a JSON Lines export, or - for standard input, and exits with 1 if any line
was changed, dropped, moved or added. Get the ID from the node's operator, who
has it from 'thymus id': a key read from the export itself would prove nothing.`,
		Example: "  thymus audit verify ledger.jsonl --signed-by did:key:z6Mk…",
		Args:    cobra.ExactArgs(1),
	}
	cmd.Flags().StringVar(&key, "signed-by", "", "the `ID` of the node that made the export")
	cmd.Flags().StringVar(&checkpoint, "checkpoint", "", "hold the export to this earlier `file` from 'thymus audit checkpoint'")
	_ = cmd.MarkFlagRequired("signed-by") // fails only for a flag that is not there
	return a.Command(cmd, func(args []string) error {
		signer, err := capsule.ParseID(key)
		if err != nil {
			return err
		}
		var earlier *statecore.Checkpoint
		if cmd.Flags().Changed("checkpoint") {
			c, err := readCheckpoint(checkpoint, signer)
			if err != nil {
				return err
			}
			earlier = &c.Checkpoint
		}
		export, err := cli.Open(args[0])
		if err != nil {
			return err
		}
		defer export.Close()
		v, err := audit.Verify(export, signer, earlier)
		if err != nil {
			return fmt.Errorf("%s: %s", args[0], err.Error()) // unwrapped, as it is no finding
		}
		return printVerification(a, v, "export", "Do not rely on it.")
	})
}

func readCheckpoint(path string, signer capsule.ID) (*capsule.Checkpoint, error) {
	data, err := textfile.Read(path, capsule.MaxCheckpoint)
	if err != nil {
		return nil, fmt.Errorf("--checkpoint: %w", err)
	}
	c, err := capsule.OpenCheckpoint(data, signer)
	if errors.Is(err, capsule.ErrUnsupported) {
		err = errors.New(err.Error()) // a newer format is no finding
	}
	return c, err
}

func printVerification(a *cli.App, v statecore.Verification, what, advice string) error {
	a.Print(v, func() {
		for _, b := range v.Breaks {
			if b.Namespace == "" {
				a.Out.Line("%s", b.Reason)
			} else {
				a.Out.Line("entry %d of namespace %s: %s", b.Seq, b.Namespace, b.Reason)
			}
		}
		if !v.OK {
			a.Out.Line("The %s is broken in %s. %s", what, term.Count(len(v.Breaks)+v.More, "place"), advice)
			return
		}
		entries := cli.Either(v.Entries == 1, "1 entry", fmt.Sprint(v.Entries, " entries"))
		a.Out.Line("The %s is intact: %s in %s.", what, entries, term.Count(v.Namespaces, "namespace"))
		if v.Erased > 0 {
			a.Out.Line("Erased, and accounted for: %s.", term.Count(v.Erased, "payload"))
		}
	})
	return cli.FindingUnless(v.OK)
}
