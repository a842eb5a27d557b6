package datadir

import (
	"errors"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/thymus-network/thymus/internal/jsonv"
	"github.com/thymus-network/thymus/internal/textfile"
	"github.com/thymus-network/thymus/internal/timetext"
	"github.com/thymus-network/thymus/internal/yamlv"
	"github.com/thymus-network/thymus/node/immune"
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
	AgentToken string
	immune.Settings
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
	for _, root := range roots {
		if err == nil {
			err = c.read(root)
		}
	}
	if err != nil {
		return c, yamlv.InFile(d.Path(configFile), err)
	}
	return c, nil
}

func (c *Config) read(root *yaml.Node) error {
	setters := map[string]func(*yaml.Node) error{
		"listen":       into(&c.Listen),
		"grpc":         into(&c.GRPC),
		"p2p":          oneOrMore(&c.P2P),
		"peers":        oneOrMore(&c.Peers),
		"agent_token":  into(&c.AgentToken),
		"auto_publish": into(&c.AutoPublish),
		"local_tests":  into(&c.LocalTests),
		"min_events": func(n *yaml.Node) error {
			if c.MinEvents, _ = strconv.Atoi(n.Value); c.MinEvents < 1 {
				return errors.New("must be a whole number from 1 up")
			}
			return nil
		},
		"retest_budget": func(n *yaml.Node) (err error) {
			if c.RetestBudget, err = timetext.Duration(n.Value); err == nil && c.RetestBudget <= 0 {
				return errors.New("must be more than zero")
			}
			return err
		},
	}
	if root.Kind != yaml.MappingNode {
		return yamlv.Errorf(root, "settings are written as key: value")
	}
	// Converting finds what a bare decode lets by: repeated keys, tags, alias bombs.
	if _, err := new(yamlv.Converter).Value(root); err != nil {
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
	return nil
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
