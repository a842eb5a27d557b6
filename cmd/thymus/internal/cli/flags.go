package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/internal/agent/hooks"
	"github.com/thymus-network/thymus/internal/base/timetext"
	"github.com/thymus-network/thymus/statecore"
)

// NamespaceFlag gives a command --ns, for which the default namespace stands in.
func NamespaceFlag(cmd *cobra.Command, ns *string, usage string) {
	cmd.Flags().StringVarP(ns, "ns", "n", statecore.DefaultNamespace, usage)
}

// AuthorPresets lists the agents that --author can name.
func AuthorPresets() string { return strings.Join(hooks.Names(hooks.Authors()), ", ") }

// A Duration is a flag that is written as in rules and settings, with days too.
type Duration time.Duration

func DurationFlag(cmd *cobra.Command, d *time.Duration, name string, otherwise time.Duration, usage string) {
	*d = otherwise
	cmd.Flags().Var((*Duration)(d), name, usage)
}

func (d *Duration) Set(text string) error {
	parsed, err := timetext.Duration(text)
	*d = Duration(parsed)
	return err
}

func (d *Duration) Type() string { return "duration" }

func (d *Duration) String() string {
	const day = 24 * time.Hour
	switch length := time.Duration(*d); {
	case length == 0:
		return "0"
	case length%day == 0:
		return fmt.Sprint(int64(length/day), "d")
	case length%time.Hour == 0:
		return fmt.Sprint(int64(length/time.Hour), "h")
	case length%time.Minute == 0:
		return fmt.Sprint(int64(length/time.Minute), "m")
	default:
		return length.String()
	}
}
