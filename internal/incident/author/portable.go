package author

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/internal/base/alias"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/shrink"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

var (
	// toolsArgument matches the start of a look-up, up to the name or the list of names that it is given.
	toolsArgument = regexp.MustCompile(`\b((?:calls|across)\(\s*)("[^"\\]*"|'[^'\\]*'|\[[^\[\]]*\])`)
	// commandText matches a test that takes a command for text, though some hosts send an argv array.
	commandText = regexp.MustCompile(`(^|[^\w.])args\.command\.(contains|matches|startsWith|endsWith|find|indexOf|lowerAscii|split|trim)\(`)
	quotedName  = regexp.MustCompile(`"[^"\\]*"|'[^'\\]*'`)
)

// Portable returns d with the MCP tools of some runs named so that the rule holds
// whatever a machine calls their server, and with commands read in either of their
// forms. A model tends to go by what it sees.
func (d Draft) Portable(runs ...event.Run) (Draft, error) {
	patterns := map[string][]string{} // by a tool's full name, and by its own
	for _, run := range runs {
		for _, e := range run.Events {
			if portable := alias.Portable(e.Tool); len(portable) > 1 {
				patterns[e.Tool], patterns[portable[0]] = portable, portable
			}
		}
	}
	r := d.Rule
	r.Match.Tool = widen(r.Match.Tool, patterns)
	portable := func(expression string) string {
		return commandText.ReplaceAllString(widenLookups(expression, patterns), "${1}text(args.command).${2}(")
	}
	r.When = portable(r.When)
	r.Let = maps.Clone(r.Let)
	for name, part := range r.Let {
		r.Let[name] = portable(part)
	}
	var err error
	d.Program, err = rules.Compile(r)
	return d, err
}

func widen(tools []string, patterns map[string][]string) (wider []string) {
	for _, tool := range tools {
		if patterns[tool] == nil {
			wider = append(wider, tool)
		}
		wider = append(wider, patterns[tool]...)
	}
	return shrink.Distinct(wider)
}

func widenLookups(expression string, patterns map[string][]string) string {
	return toolsArgument.ReplaceAllStringFunc(expression, func(lookup string) string {
		parts := toolsArgument.FindStringSubmatch(lookup)
		start, argument := parts[1], parts[2]
		if computed := strings.Trim(quotedName.ReplaceAllString(argument, ""), "[], \n"); computed != "" {
			return lookup
		}
		var tools, quoted []string
		for _, name := range quotedName.FindAllString(argument, -1) {
			tools = append(tools, name[1:len(name)-1])
		}
		wider := widen(tools, patterns)
		if slices.Equal(wider, tools) {
			return lookup
		}
		for _, tool := range wider {
			quoted = append(quoted, string(jsonv.Encode(tool)))
		}
		return start + "[" + strings.Join(quoted, ", ") + "]"
	})
}
