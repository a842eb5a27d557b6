package ledgercmd

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/cmd/thymus/internal/cli"
	"github.com/thymus-network/thymus/internal/base/timetext"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/statecore"
)

func retain(a *cli.App) *cobra.Command {
	var limit control.Limit
	var yes bool
	cmd := &cobra.Command{
		Use:   "retain [--ns NS DURATION|forever]",
		Short: "Limit how long a namespace keeps payloads, or list the limits",
		Long: `Erases the payloads that are older, now and from then on. What is still in force
stays, such as an object's current version. If anything would be erased now, it
says what, and asks first. With no terminal, that takes --yes.

The units are s, min, h, d, w, mo (31 days) and y (366 days).`,
		Example: "  thymus audit retain --ns shop 90d\n  thymus audit retain --ns shop 6mo --yes",
		Args:    cobra.MaximumNArgs(1),
	}
	cmd.Flags().StringVarP(&limit.Namespace, "ns", "n", "", "the `namespace` to limit")
	cmd.Flags().BoolVar(&limit.New, "new", false, "the namespace has not been written to yet")
	cmd.Flags().BoolVar(&limit.DryRun, "dry-run", false, "only say what would be erased")
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "erase without asking")
	person := cli.NewDialogue(a, cmd)
	return a.Command(cmd, func(args []string) error {
		if len(args) == 0 {
			return cli.List(a, control.Retentions, control.None{}, "Every namespace keeps its payloads forever.",
				[]any{"NAMESPACE", "KEEPS"},
				func(r statecore.Retention) []any { return []any{r.Namespace, spellKeep(r.Keep())} })
		}
		if limit.Namespace == "" {
			return errors.New("say which namespace, with --ns")
		}
		keep, err := parseKeep(args[0])
		if err != nil {
			return err
		}
		limit.Seconds = int64(keep / time.Second)
		if !yes && !limit.DryRun {
			if err := approveLimit(person, limit); err != nil {
				return err
			}
		}
		erased, err := cli.Call(a, control.Retain, control.Fail, limit)
		if err != nil {
			return err
		}
		a.Print(erased, func() {
			if !limit.DryRun {
				a.Out.Line("Namespace %s keeps its payloads: %s.", limit.Namespace, spellKeep(keep))
			}
			printErased(a.Out, erased)
		})
		return cli.FindingUnless(reachedAll(erased))
	})
}

// approveLimit shows what a limit would erase at once, if anything, and fails unless a person agrees.
func approveLimit(d *cli.Dialogue, limit control.Limit) error {
	limit.DryRun = true
	preview, err := cli.Call(d.App, control.Retain, control.Fail, limit)
	if err != nil || preview.Count == 0 {
		return err
	}
	d.Notes.Line("By this machine's clock, that is what came before %s.", cli.LocalTime(time.Now().Add(-limit.Keep())))
	printErased(d.Notes, preview)
	return agreeToErase(d, preview.Count, "limit")
}

const day = 24 * time.Hour

// keepUnits has a month and a year at their longest, so that nothing is kept for less than was asked.
var keepUnits = map[string]time.Duration{"min": time.Minute, "w": 7 * day, "mo": 31 * day, "y": 366 * day}

// longestKeep is the store's own limit, and keeps the arithmetic here from overflowing.
const longestKeep = 100 * 365 * day

var countAndUnit = regexp.MustCompile(`^([\d.]+)([a-zA-Z]+)$`)

// parseKeep reads how long payloads are kept. Forever is zero.
func parseKeep(text string) (time.Duration, error) {
	if text == "forever" {
		return 0, nil
	}
	keep, err := timetext.Duration(text)
	if parts := countAndUnit.FindStringSubmatch(text); parts != nil {
		count, unit := parts[1], parts[2]
		if strings.EqualFold(unit, "m") {
			return 0, fmt.Errorf("%.40q could be months or minutes; write %.20smo or %.20[2]smin", text, count)
		}
		if length, known := keepUnits[unit]; known {
			keep, err = multiple(count, length)
		}
	}
	if err != nil || keep < time.Second || keep > longestKeep {
		return 0, fmt.Errorf("%.40q is neither forever nor a duration from a second to a hundred years, such as 12h, 90d or 6mo", text)
	}
	return keep, nil
}

func multiple(count string, unit time.Duration) (time.Duration, error) {
	n, err := strconv.ParseInt(count, 10, 64)
	if err != nil || n > int64(longestKeep/unit) {
		return 0, strconv.ErrRange
	}
	return time.Duration(n) * unit, nil
}

// spellKeep writes a limit as parseKeep reads it.
func spellKeep(keep time.Duration) string {
	switch {
	case keep == 0:
		return "forever"
	case keep%time.Minute == 0 && keep%time.Hour != 0:
		return fmt.Sprint(int64(keep/time.Minute), "min")
	}
	return new(cli.Duration(keep)).String()
}
