package dialect

import (
	"fmt"
	"strings"

	"cel.dev/cel-go/cel"

	"github.com/thymus-network/thymus/internal/base/alias"
	"github.com/thymus-network/thymus/internal/base/jsonv"
)

// Reference describes the language of conditions, briefly, for a model. The names
// and types come from the tables that the compiler goes by.
func Reference() string {
	var b strings.Builder
	b.WriteString("Variables:\n")
	for _, name := range jsonv.Keys(variables) {
		fmt.Fprintf(&b, "- %s (%s): %s\n", name, typeName(variables[name]), variableMeanings[name])
	}
	b.WriteString("\nRecords:\n")
	for _, record := range jsonv.Keys(recordFields) {
		var fields []string
		for _, name := range jsonv.Keys(recordFields[record]) {
			fields = append(fields, name+": "+typeName(recordFields[record][name]))
		}
		fmt.Fprintf(&b, "- %s {%s}. %s\n", record, strings.Join(fields, ", "), recordMeanings[record])
	}
	b.WriteString("\nFunctions, beside CEL's operators and its macros has, all, exists and exists_one. There are no others:\n")
	var plain []string
	for _, name := range Functions() {
		if meaning := functionMeanings[name]; meaning != "" {
			fmt.Fprintf(&b, "- %s\n", meaning)
		} else {
			plain = append(plain, name)
		}
	}
	fmt.Fprintf(&b, "- as usual in CEL: %s\n", strings.Join(plain, ", "))
	b.WriteString("\nAliases. The first name of a line stands for the others, in a match, in calls() and as an argument:\n")
	for _, group := range alias.Tools {
		fmt.Fprintf(&b, "- tool %s\n", strings.Join(group, ", "))
	}
	for _, group := range alias.Args {
		fmt.Fprintf(&b, "- argument %s\n", strings.Join(group, ", "))
	}
	return b.String()
}

func typeName(t *cel.Type) string {
	return strings.NewReplacer("dyn", "any", "google.protobuf.Timestamp", "time").Replace(t.String())
}

var variableMeanings = map[string]string{
	"event":  "the event being judged. It has no result yet",
	"args":   "a call's arguments",
	"body":   "the body that a put writes",
	"prev":   "the object's body before this write, or null",
	"now":    "the event's time; absent if it has none",
	"params": "the rule's parameters",
	"cwd":    "the agent's directory",
	"home":   "the user's home directory",
}

var recordMeanings = map[string]string{
	"event": `status is "pending", "ok" or "error". uncertain means that a call has no result, timed out or lost its connection. ` +
		`context has cwd and home. The history holds only what was let through.`,
	"command": `name is the base name, and argv the words after it. args are the operands, subcommand first, and paths the same resolved. ` +
		`flags has each option without its value: -rf gives -r and -f, --env=x gives --env, and well-known programs get every spelling. ` +
		`The separate value of an unknown option is among args. writes and appends are the files of > and >>, and input is a heredoc.`,
	"exchange": `state is "answered", "waiting", "abandoned", "late", "orphaned" or "repeated".`,
	"member":   "It is a value inside another.",
}

// functionMeanings leaves out those that are as in plain CEL.
var functionMeanings = map[string]string{
	"abs":       "abs(n): the absolute value",
	"across":    `across(tools, arg, value, "24h"): calls from all runs within a window; tools and arg must be literals`,
	"basename":  "basename(path): its last part",
	"blank":     "blank(v): whether it holds only nulls, white space and empty containers",
	"calls":     "calls(), calls(tools), calls(tools, arg, value): this run's earlier calls as events, oldest first; tools is a name, a glob or a list",
	"count":     "list.count(x, test): how many elements pass",
	"dirname":   "dirname(path): all but its last part",
	"duration":  `duration(v): from text such as "90s" or "7d", or from seconds`,
	"exchanges": "exchanges(v): the tool calls in a stored conversation, as exchange records",
	"find":      "s.find(re): the matches of an RE2 expression, or the first group of each",
	"flatten":   "list.flatten(): with one level of inner lists opened",
	"history":   `history(): this run's earlier events of every kind. The user's last words are history().latest(e, e.role == "user").text`,
	"kind":      `kind(v): "null", "boolean", "number", "string", "array" or "object"`,
	"last":      "list.last(n): the last n elements",
	"latest":    "list.latest(x, test): the last element that passes, or null",
	"lists":     "lists(v): the outermost lists inside a value, as member records",
	"matches":   `s.matches(re): whether an RE2 expression matches anywhere; write it as r"…", and start it with (?i) to ignore case`,
	"max":       "max(a, b): the greater",
	"min":       "min(a, b): the lesser",
	"mistyped":  "mistyped(v, schema()): the members whose type the schema does not allow",
	"object":    "object(type, id): a stored object's body, or null",
	"occurs":    "occurs(value, v): whether a string or number stands in v as a member, a key or a whole word",
	"parse":     "parse(v): the object or list in JSON or YAML text, else null; data stays as it is",
	"pick":      "pick(v, [names]): the first named field that is not null, else null",
	"proved":    "proved(fact, subject): whether such a claim stands",
	"resolve":   "resolve(path): cleaned, with ~ expanded and joined to cwd",
	"reverse":   "list.reverse(): in the opposite order",
	"said":      "said(value): whether a string or number occurs as a whole word in any of the user's messages",
	"same":      "same(a, b), same(a, b, [names]): equality, passing over the named fields",
	"schema":    "schema(): this tool's input schema, or null",
	"secrets":   "secrets(v): the credentials in it, as member records; masked ones count",
	"shell":     "shell(args.command): the simple commands in a script or argv array, as command records, through pipes, lists, sudo, bash -c and the like",
	"since":     "list.since(x, test): the elements after the last that passes, or all if none does",
	"slice":     "list.slice(from, to): part of a list; the bounds are clamped",
	"sql":       "sql(text): its statements in lower case, without comments, with strings emptied",
	"streak":    "list.streak(x, test): how many elements at the end pass in a row",
	"sum":       "list.sum(x, number): the total",
	"text":      "text(v), text(v, bytes): the strings in any value, one a line",
	"timestamp": "timestamp(v): a time, from a date, a time or a Unix time",
	"try":       "try(v): null in place of an absent field or an error",
	"under":     "path.under(dir): whether it is dir or inside it, both resolved",
	"walk":      "walk(v): everything inside a value, as member records",
	"within":    `events.within("10m"): the last events, back to the first that is older`,
}
