package datadir

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/jsonv"
	"github.com/thymus-network/thymus/internal/textfile"
	"github.com/thymus-network/thymus/internal/timetext"
	"github.com/thymus-network/thymus/internal/yamlv"
	"github.com/thymus-network/thymus/node/immune"
	"github.com/thymus-network/thymus/statecore/snapshot"
)

const (
	configFile = "config.yaml"
	maxConfig  = 1 << 20
)

// Config is what config.yaml sets. Zero means the default.
type Config struct {
	Listen     string
	GRPC       string
	P2P        []string
	Peers      []string
	MDNS, DHT  bool
	Relay      bool
	Relays     []string
	AgentToken string
	immune.Settings
	Snapshots snapshot.Policy
}

// Config reads the directory's config.yaml, which need not exist. Commands read
// it as the node does, so a retest is the same with or without one.
func (d Dir) Config() (c Config, err error) {
	data, err := textfile.Read(d.Path(configFile), maxConfig)
	if errors.Is(err, fs.ErrNotExist) {
		return c, nil
	} else if err != nil {
		return c, err
	}
	roots, err := yamlv.Documents(data)
	var values yamlv.Converter
	for _, root := range roots {
		if err == nil {
			err = c.read(root, &values)
		}
	}
	if err != nil {
		return c, yamlv.InFile(d.Path(configFile), err)
	}
	return c, nil
}

func (c *Config) read(root *yaml.Node, values *yamlv.Converter) error {
	setters := map[string]func(*yaml.Node) error{
		"listen":             into(&c.Listen),
		"grpc":               into(&c.GRPC),
		"p2p":                oneOrMore(&c.P2P),
		"peers":              oneOrMore(&c.Peers),
		"agent_token":        into(&c.AgentToken),
		"auto_publish":       into(&c.AutoPublish),
		"local_tests":        into(&c.LocalTests),
		"min_events":         atLeast(1, &c.MinEvents),
		"mdns":               into(&c.MDNS),
		"dht":                into(&c.DHT),
		"relay":              into(&c.Relay),
		"via":                oneOrMore(&c.Relays),
		"publish_to":         oneOrMore(&c.PublishTo),
		"attest":             into(&c.Attest),
		"quorum":             atLeast(0, &c.Quorum),
		"daily_enforcements": atLeast(1, &c.DailyEnforcements),
		"storm_runs":         atLeast(2, &c.StormRuns),
		"stranger_rules":     atLeast(1, &c.StrangerRules),
		"stranger_disk_mib": func(n *yaml.Node) error {
			var mib int
			err := atLeast(1, &mib)(n)
			c.StrangerBytes = int64(mib) << 20
			return err
		},
		"sign_off": func(n *yaml.Node) error {
			var keys []string
			err := oneOrMore(&keys)(n)
			for _, key := range keys {
				id, idErr := capsule.ParseID(key)
				c.SignOff, err = append(c.SignOff, id), cmp.Or(err, idErr)
			}
			return err
		},
		"retest_budget": func(n *yaml.Node) (err error) {
			if c.RetestBudget, err = timetext.Duration(n.Value); err == nil && c.RetestBudget <= 0 {
				return errors.New("must be more than zero")
			}
			return err
		},
	}
	maps.Copy(setters, snapshotSetters(&c.Snapshots))
	if root.Kind != yaml.MappingNode {
		return yamlv.Errorf(root, "settings are written as key: value")
	}
	// Converting finds what a bare decode lets by: repeated keys, tags, alias bombs.
	if err := values.Inline(root); err != nil {
		return err
	}
	for pair := range slices.Chunk(root.Content, 2) {
		key := strings.ReplaceAll(strings.ToLower(pair[0].Value), "-", "_")
		if setters[key] == nil {
			return yamlv.Errorf(pair[0], "%.40q is not one of %s", pair[0].Value, strings.Join(jsonv.Keys(setters), ", "))
		}
		if err := setters[key](pair[1]); err != nil {
			return yamlv.Errorf(pair[1], "%s: %w", key, err)
		}
	}
	if c.Attest && len(c.SignOff) > 0 {
		return yamlv.Errorf(root, "attest publishes unasked, which sign_off rules out; drop one of them")
	}
	return nil
}

func atLeast(least int, target *int) func(*yaml.Node) error {
	return func(n *yaml.Node) error {
		number, err := strconv.ParseInt(n.Value, 10, 32)
		if *target = int(number); err != nil || *target < least {
			return fmt.Errorf("must be a whole number from %d up", least)
		}
		return nil
	}
}

func into[T any](target *T) func(*yaml.Node) error {
	return func(n *yaml.Node) error {
		if n.Decode(target) != nil {
			return errors.New("has a value of the wrong type")
		}
		return nil
	}
}

func oneOrMore(target *[]string) func(*yaml.Node) error {
	return func(n *yaml.Node) error {
		if n.Kind == yaml.ScalarNode && n.Tag != "!!null" {
			*target = []string{n.Value}
			return nil
		}
		return into(target)(n)
	}
}
