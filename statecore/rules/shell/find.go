package shell

import (
	"slices"
	"strings"

	"github.com/thymus-network/thymus/internal/base/shrink"
)

const (
	findActions = "-exec -execdir -ok -okdir"
	findOptions = "-H -L -P -E -X -d -s -x" // these come before the starting points
)

// parseFind reads find's own grammar. Its operands are its starting points, not
// the values in its expression.
func parseFind(c call, argv []string) call {
	expression, _ := splitFindActions(argv)
	inExpression := false
	for _, word := range expression {
		switch {
		case word == "--":
		case len(word) > 1 && word[0] == '-' && isLetter(word[1]):
			c.flags = append(c.flags, word)
			inExpression = inExpression || !listed(findOptions, word)
		case word == "(" || word == "!":
			inExpression = true
		case !inExpression:
			c.operands = append(c.operands, word)
		}
	}
	c.flags = shrink.Distinct(c.flags)
	return c
}

// splitFindActions takes the commands of -exec and the like out of argv.
func splitFindActions(argv []string) (rest []string, commands [][]string) {
	for i := 0; i < len(argv); i++ {
		rest = append(rest, argv[i])
		if !listed(findActions, argv[i]) {
			continue
		}
		start := i + 1
		for i = start; i < len(argv) && argv[i] != ";" && (argv[i] != "+" || !strings.Contains(argv[i-1], "{}")); {
			i++
		}
		if i > start {
			commands = append(commands, slices.Clip(argv[start:i]))
		}
	}
	return rest, commands
}
