package console

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/thymus-network/thymus/internal/jsonv"
	"github.com/thymus-network/thymus/statecore/rules"
)

// ruleYAML writes a rule so that it reads back the same, also once [visible] has been over it.
func ruleYAML(r rules.Rule) string {
	var restyle func(n *yaml.Node, depth int)
	restyle = func(n *yaml.Node, depth int) {
		switch {
		case strings.ContainsFunc(n.Value, hidden):
			n.Style = yaml.DoubleQuotedStyle
		case n.Kind == yaml.ScalarNode || slices.ContainsFunc(n.Content, func(child *yaml.Node) bool { return len(child.Value) > 30 }) || depth == 0:
			n.Style = 0
		}
		for _, child := range n.Content {
			restyle(child, depth+1)
		}
	}
	// JSON is YAML, and keeps the order of the keys and the digits of the numbers.
	encoded, _ := jsonv.Marshal(r) // it was decoded from JSON
	escaped := visible(string(encoded))
	var document yaml.Node
	var out strings.Builder
	if yaml.Unmarshal([]byte(escaped), &document) != nil {
		return escaped
	}
	restyle(document.Content[0], 0)
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if cmp.Or(encoder.Encode(&document), encoder.Close()) != nil {
		return escaped
	}
	return out.String()
}

// A ruleLine is a line of a rule's YAML. It wraps under its own start, so that no long value can pose as another key.
type ruleLine struct {
	Depth     int
	Key, Rest string
}

var lineParts = regexp.MustCompile(`^( *)([\w-]+:(?: |$))?(.*)`)

func ruleLines(r rules.Rule) (lines []ruleLine) {
	const deepest = 3
	for line := range strings.Lines(ruleYAML(r)) {
		parts := lineParts.FindStringSubmatch(strings.TrimSuffix(line, "\n"))
		lines = append(lines, ruleLine{min(len(parts[1])/2, deepest), parts[2], parts[3]})
	}
	return lines
}
