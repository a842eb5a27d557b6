package learn

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/thymus-network/thymus/internal/base/jsonv"
)

// File writes proposals as a rule file, with each summary as its description.
func File(proposals ...Proposal) ([]byte, error) {
	list := &yaml.Node{Kind: yaml.SequenceNode}
	for _, p := range proposals {
		// JSON is YAML, and keeps the order of the keys and the digits of the numbers.
		encoded, err := jsonv.Marshal(p.Rule)
		if err != nil {
			return nil, err
		}
		var document yaml.Node
		if err := yaml.Unmarshal(encoded, &document); err != nil {
			return nil, err
		}
		rule := document.Content[0]
		key := &yaml.Node{Kind: yaml.ScalarNode, Value: "description"}
		value := &yaml.Node{Kind: yaml.ScalarNode, Value: strings.TrimSpace(p.Summary + " " + p.Caution)}
		rule.Content = slices.Insert(rule.Content, 2, key, value)
		unquote(rule)
		rule.Style = 0
		list.Content = append(list.Content, rule)
		for pair := range slices.Chunk(rule.Content, 2) {
			if pair[0].Value == "let" {
				pair[1].Style = 0
			}
		}
	}
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(list), encoder.Close())
	return out.Bytes(), err
}

// unquote leaves it to the encoder to quote what needs it.
func unquote(n *yaml.Node) {
	n.Style &^= yaml.DoubleQuotedStyle
	for _, child := range n.Content {
		unquote(child)
	}
}
