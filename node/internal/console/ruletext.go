package console

import (
	"regexp"
	"strings"

	"github.com/thymus-network/thymus/internal/base/yamlv"
	"github.com/thymus-network/thymus/statecore/rules"
)

// ruleYAML writes a rule so that it reads back the same, also once [visible] has been over it.
func ruleYAML(r rules.Rule) string { return yamlv.Encode(r, visible) }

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
