package datadir

import (
	"errors"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/thymus-network/thymus/internal/mirror"
	"github.com/thymus-network/thymus/internal/timetext"
	"github.com/thymus-network/thymus/statecore/snapshot"
)

func snapshotSetters(s *snapshot.Policy) map[string]func(*yaml.Node) error {
	return map[string]func(*yaml.Node) error{
		"snapshot_every": period(&s.Every),
		"scrub_every":    period(&s.ScrubEvery),
		"push_every":     period(&s.PushEvery),
		"scrub_mib":      atLeast(1, &s.ScrubMiB),
		"snapshot_env":   oneOrMore(&s.Environment),
		"snapshot_on_violation": func(n *yaml.Node) error {
			on := true
			err := into(&on)(n)
			s.IgnoreViolations = !on
			return err
		},
		"mirrors": func(n *yaml.Node) error {
			var addresses []string
			err := oneOrMore(&addresses)(n)
			for _, address := range addresses {
				m, err := mirror.Open(address)
				if err != nil {
					return err
				}
				s.Mirrors = append(s.Mirrors, m)
			}
			return err
		},
	}
}

func period(target *time.Duration) func(*yaml.Node) error {
	return func(n *yaml.Node) (err error) {
		if word := strings.ToLower(n.Value); word == "off" || word == "never" || word == "false" {
			*target = snapshot.Never
		} else if *target, err = timetext.Duration(n.Value); err != nil || *target < time.Second {
			return errors.New("must be off, or a duration of a second or more, such as 15m or 1d")
		}
		return nil
	}
}
