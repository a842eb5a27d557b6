package ledgercmd

import (
	"errors"
	"fmt"
	"math"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/cmd/thymus/internal/cli"
	"github.com/thymus-network/thymus/internal/archive/upkeep"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/operator/control"
)

// leastBound keeps a size whose unit was forgotten from erasing everything.
const leastBound = 1 << 20

func bound(a *cli.App) *cobra.Command {
	var request control.BoundRequest
	var yes bool
	cmd := &cobra.Command{
		Use:   "bound [SIZE|off]",
		Short: "Bound the room that tools' results take, or show the bound",
		Long: `Past the bound, the oldest results are erased, except those behind a violation or an
incident. While there is a bound, objects are also erased a week after they have expired.
If anything would be erased now, it says what, and asks first. With no terminal, that takes --yes.`,
		Example: "  thymus audit bound 2GiB\n  thymus audit bound off",
		Args:    cobra.MaximumNArgs(1),
	}
	cmd.Flags().BoolVar(&request.DryRun, "dry-run", false, "only say what would be erased")
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "erase without asking")
	person := cli.NewDialogue(a, cmd)
	return a.Command(cmd, func(args []string) (err error) {
		show := func(b upkeep.Bounded) { printBounded(a.Out, b) }
		if len(args) == 0 {
			return cli.Show(a, control.ShowBound, control.ReadAsEmpty, control.None{}, show)
		}
		if request.ResultBytes, err = parseBound(args[0]); err != nil {
			return err
		}
		if !yes && !request.DryRun {
			if err := approveBound(person, request); err != nil {
				return err
			}
		}
		return cli.Show(a, control.SetBound, control.Fail, request, show)
	})
}

func parseBound(text string) (int64, error) {
	if text == "off" {
		return 0, nil
	}
	size, err := humanize.ParseBytes(text)
	if err != nil || size < leastBound || size > math.MaxInt64 {
		return 0, fmt.Errorf("%.40q is neither off nor a size of 1MiB or more, such as 500MB or 2GiB", text)
	}
	return int64(size), nil
}

func approveBound(d *cli.Dialogue, request control.BoundRequest) error {
	request.DryRun = true
	preview, err := cli.Call(d.App, control.SetBound, control.Fail, request)
	count := preview.Results + preview.Expired
	if err != nil || count == 0 {
		return err
	}
	printBounded(d.Notes, preview)
	return agreeToErase(d, count, "bound")
}

// agreeToErase fails unless a person does.
func agreeToErase(d *cli.Dialogue, count int64, setting string) error {
	refusal := "nothing was erased, and the " + setting + " is not set"
	if !d.Possible() {
		return errors.New(refusal + "; to go ahead, add --yes")
	}
	yes, err := d.Agrees("Erase " + term.Count(count, "payload") + " for good?")
	if err == nil && !yes {
		return errors.New(refusal)
	}
	return err
}

func printBounded(out *term.Printer, b upkeep.Bounded) {
	if b.ResultBytes == 0 {
		out.Line("There is no bound: tools' results and expired objects are kept.")
		return
	}
	if b.Results+b.Expired > 0 {
		out.Line("%s %s, and %s of expired objects.",
			cli.Either(b.DryRun, "Would erase", "Erased"), term.Count(b.Results, "result"), term.Count(b.Expired, "version"))
	}
	out.Line("Tools' results take %s of %s, apart from those that are spared.",
		humanize.IBytes(uint64(b.UsedBytes)), humanize.IBytes(uint64(b.ResultBytes)))
}
