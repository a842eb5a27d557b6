package yamlv

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/thymus-network/thymus/internal/base/jsonv"
)

// Encode writes a value that can be JSON as YAML for people. Escape is how the
// page or terminal spells what it would hide; the text reads back the same after it.
func Encode(v any, escape func(string) string) string {
	var restyle func(n *yaml.Node, depth int)
	restyle = func(n *yaml.Node, depth int) {
		lines := strings.ReplaceAll(n.Value, "\n", "")
		isLong := func(child *yaml.Node) bool { return len(child.Value) > 30 }
		switch {
		case escape(lines) != lines:
			n.Style = yaml.DoubleQuotedStyle
		case n.Kind == yaml.ScalarNode || slices.ContainsFunc(n.Content, isLong) || depth == 0:
			n.Style = 0
		}
		for _, child := range n.Content {
			restyle(child, depth+1)
		}
	}
	// JSON is YAML, and keeps the order of the keys and the digits of the numbers.
	encoded, _ := jsonv.Marshal(v)
	escaped := escape(string(encoded))
	var document yaml.Node
	var out strings.Builder
	if yaml.Unmarshal([]byte(escaped), &document) != nil || len(document.Content) == 0 {
		return escaped
	}
	restyle(document.Content[0], 0)
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if encoder.Encode(&document) != nil || encoder.Close() != nil {
		return escaped
	}
	return out.String()
}
