package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/internal/base/timetext"
)

// A duration is a flag that is written as in rules and settings, with days too.
type duration time.Duration

func durationFlag(cmd *cobra.Command, d *time.Duration, name string, otherwise time.Duration, usage string) {
	*d = otherwise
	cmd.Flags().Var((*duration)(d), name, usage)
}

func (d *duration) Set(text string) error {
	parsed, err := timetext.Duration(text)
	*d = duration(parsed)
	return err
}

func (d *duration) Type() string { return "duration" }

func (d *duration) String() string {
	switch length, day := time.Duration(*d), 24*time.Hour; {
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

// localTime is the one form in which people are shown a time.
func localTime(t time.Time) string { return t.Local().Format(time.DateTime) }

// parseTime reads a time as it was shown, or in any spelling that a trace may have.
func parseTime(text string) (time.Time, error) {
	if shown, err := time.ParseInLocation(time.DateTime, text, time.Local); err == nil {
		return shown, nil
	}
	t, _, err := timetext.Parse(text)
	return t, err
}
