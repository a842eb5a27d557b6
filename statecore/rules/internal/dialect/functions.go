package dialect

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"

	"github.com/thymus-network/thymus/internal/base/schema"
	"github.com/thymus-network/thymus/statecore/rules/effect"
	"github.com/thymus-network/thymus/statecore/rules/shell"
	"github.com/thymus-network/thymus/statecore/secrets"
)

// functions is the table of all that a condition may call.
var functions = sync.OnceValue(func() map[string]*function {
	table := map[string]*function{
		// What a call does.
		"commands": {
			call: ofCall(commands), types: slices.Concat(aboutCall(processList), aboutCall(processList, dyn)), second: true,
			doc: `commands(), commands(pattern): the commands that the call runs, whatever the tool, as process records. ` +
				`A pattern such as "git push -f" or "aws * delete-*|terminate-*" has the program, its first operands in order, ` +
				`and flags in any spelling. It may be a list, and passes over --help and --dry-run`,
		},
		"runs": {call: ofCall(runs), types: aboutCall(boolean, dyn), second: true, doc: "runs(pattern): whether there is such a command"},
		"is": {
			call: commandIs, types: method(boolean, processType, dyn), second: true,
			doc: "process.is(pattern): whether it fits a pattern, be it a dry run or not",
		},
		"reads": {
			call: files(func(e *effect.Effects) []effect.File { return e.Reads }), types: aboutCall(fileList), second: true,
			doc: "reads(): the files that the call reads, as file records",
		},
		"writes": {
			call: files(func(e *effect.Effects) []effect.File { return e.Writes }), types: aboutCall(fileList), second: true,
			doc: "writes(): those that it makes, changes or moves, by any tool, patch, redirection or well-known command",
		},
		"deletes": {
			call: files(func(e *effect.Effects) []effect.File { return e.Deletes }), types: aboutCall(fileList), second: true,
			doc: "deletes(): those that it deletes",
		},
		"requests": {
			call: ofCall(requests), types: aboutCall(cel.ListType(cel.ObjectType("request"))), second: true,
			doc: "requests(): the HTTP requests that it makes, as request records",
		},
		"queries": {
			call: ofCall(queries), types: aboutCall(cel.ListType(cel.ObjectType("query"))), second: true,
			doc: "queries(): the SQL statements that it sends, as query records",
		},
		"found": {
			call: found, types: global(boolean, anyList), second: true,
			doc: "found(list): whether it has any command, file, request or query, passing over those that a person has allowed. " +
				"Use it with filter in place of exists, to say what the rule objects to",
		},
		"unapproved": {
			call: unapproved, types: global(boolean, anyList), second: true,
			doc: "unapproved(list): like found, but it also passes over those that a person has said yes to earlier in this run",
		},
		"tool": {
			call: ofCall(ownTool), types: aboutCall(str), second: true,
			doc: "tool(): the tool's own name, without its MCP server's. " +
				"An earlier call has this and the other functions about a call as methods: c.tool(), c.writes()",
		},
		"verb": {
			call: ofCall(verb), types: aboutCall(str), second: true,
			doc: `verb(): what a tool's name or its action argument says that it does, such as "delete", "send" or "list", or ""`,
		},
		"server": {call: ofCall(server), types: aboutCall(str), second: true, doc: `server(): the MCP server's name, or ""`},
		"project": {
			call: ofCall(project), types: aboutCall(cel.ObjectType("project")), second: true,
			doc: "project(): the git checkout that the agent is in, as a project record",
		},

		// The user's words, and calls that come again.
		"asked": {
			call: asked, types: slices.Concat(global(str), global(boolean, dyn)), looksBack: true, second: true,
			doc: `asked(): the user's last words, without a host's notices, or "". ` +
				`asked(value): whether a string or number occurs as a whole word in any of the user's own words`,
		},
		"unasked": {
			call: onText(unasked), types: global(boolean, str), looksBack: true, second: true, words: []string{"user"},
			doc: `unasked(re): whether the user has spoken in English, and none of their messages matches an RE2 expression. ` +
				`It is false if their last one is a bare yes or a slash command`,
		},
		"wish": {
			call: onText(wish), types: global(str, str), looksBack: true, second: true, words: []string{"user"},
			doc: `wish(re): the clauses of the user's last words that match an RE2 expression and do not forbid it, or ""`,
		},
		"words": {
			call: words, types: method(str, eventType), second: true,
			doc: `event.words(): what the user typed, if it is their message, else ""`,
		},
		"turn": {
			call: turnOfUser, types: global(eventList), looksBack: true, second: true,
			doc: "turn(): the calls since the user last spoke, among the last 200 events",
		},
		"failure": {
			call: failure, types: method(str, eventType), second: true,
			doc: `event.failure(): what a call failed with, be it an error or a result that reports one, else ""`,
		},
		"repeats": {
			call: repeats, types: method(boolean, eventType, dyn), second: true,
			doc: "event.repeats([names]): whether it is the same call as the judged one, passing over the named arguments",
		},
		"duplicates": {
			call: duplicates, types: global(eventList, dyn, dyn), looksBack: true, second: true,
			doc: `duplicates([names], "1h"): such calls in this run, but for those older than the window or with the same idempotency key`,
		},
		"paused": {
			call: paused, types: global(boolean, dyn), looksBack: true, second: true,
			doc: `paused("10s"): whether that long is known to have passed since the last call`,
		},

		// Earlier events and stored state.
		"history": {
			call: history, types: global(eventList), looksBack: true,
			doc: "history(): this run's earlier events of every kind",
		},
		"calls": {
			call: calls, types: slices.Concat(global(eventList), global(eventList, dyn), global(eventList, dyn, str, dyn)), looksBack: true,
			doc: "calls(), calls(tools), calls(tools, arg, value): this run's earlier calls as events, oldest first; " +
				"tools is a name, a glob or a list",
		},
		"across": {
			call: across, types: global(eventList, dyn, str, dyn, dyn), looksBack: true,
			doc: `across(tools, arg, value, "24h"): calls from all runs within a window; tools and arg must be literals`,
		},
		"object": {
			call: objectBody, types: global(dyn, str, dyn), looksBack: true,
			doc: "object(type, id): a stored object's body, or null",
		},
		"said": {
			call: said, types: global(boolean, dyn), looksBack: true, words: []string{"user"},
			doc: "said(value): whether a string or number occurs as a whole word in any of the user's messages",
		},
		"schema": {
			call: inputSchema, types: global(dyn), looksBack: true, words: schema.Words,
			doc: "schema(): this tool's input schema, or null",
		},
		fnProved: {
			call: proved, looksBack: true, words: []string{"object", "params"},
			types: slices.Concat(global(boolean, str, dyn), global(boolean, str, dyn, dyn), global(boolean, str, dyn, dyn, dyn)),
			doc:   "proved(fact, subject): whether such a claim stands",
		},

		// Data of any shape.
		"walk": {call: walk, types: global(memberList, dyn), doc: "walk(v): everything inside a value, as member records"},
		"lists": {
			call: lists, types: global(memberList, dyn),
			doc: "lists(v): the outermost lists inside a value, as member records",
		},
		"blank": {
			call: blank, types: global(boolean, dyn),
			doc: "blank(v): whether it holds only nulls, white space and empty containers",
		},
		"kind": {call: kind, types: global(str, dyn), doc: `kind(v): "null", "boolean", "number", "string", "array" or "object"`},
		"same": {
			call: same, types: slices.Concat(global(boolean, dyn, dyn), global(boolean, dyn, dyn, strs)),
			doc: "same(a, b), same(a, b, [names]): equality, passing over the named fields",
		},
		"parse": {
			call: parse, types: global(dyn, dyn),
			doc: "parse(v): the object or list in JSON or YAML text, else null; data stays as it is",
		},
		"occurs": {
			call: occurs, types: global(boolean, dyn, dyn),
			doc: "occurs(value, v): whether a string or number stands in v as a member, a key or a whole word",
		},
		"text": {
			call: textOf, types: slices.Concat(global(str, dyn), global(str, dyn, dyn)),
			doc: "text(v), text(v, bytes): the strings in any value, one a line",
		},
		"pick": {
			call: pick, types: global(dyn, dyn, strs),
			doc: "pick(v, [names]): the first named field that is not null, else null",
		},
		"try": {call: try, types: global(dyn, dyn), rawArgs: 1, doc: "try(v): null in place of an absent field or an error"},
		"secrets": {
			call: findSecrets, types: global(memberList, dyn), words: []string{secrets.Sample},
			doc: "secrets(v): the credentials in it, as member records; masked ones count",
		},
		"exchanges": {
			call: exchanges, types: global(cel.ListType(exchangeType), dyn), words: exchangeWords(),
			doc: "exchanges(v): the tool calls in a stored conversation, as exchange records",
		},
		"mistyped": {
			call: mistyped, types: global(memberList, dyn, dyn), words: schema.Words,
			doc: "mistyped(v, schema()): the members whose type the schema does not allow",
		},

		// Scripts and paths.
		"shell": {
			call: parseShell, types: global(cel.ListType(commandType), dyn), words: shell.Words(),
			doc: "shell(text): the simple commands in any script or argv array, as command records; for the call's own, use commands()",
		},
		"sql": {
			call: onText(sqlStatements), types: global(strs, str),
			doc: "sql(text): its statements in lower case, without comments, with strings emptied",
		},
		"resolve": {
			call: onPath(shell.Env.Resolve), types: global(str, str),
			doc: "resolve(path): cleaned, with ~ expanded and joined to cwd",
		},
		"basename": {
			call: onPath(func(_ shell.Env, p string) string { return path.Base(p) }), types: global(str, str),
			doc: "basename(path): its last part",
		},
		"dirname": {
			call: onPath(func(_ shell.Env, p string) string { return path.Dir(p) }), types: global(str, str),
			doc: "dirname(path): all but its last part",
		},
		"under": {
			call: onText(under), types: method(boolean, str, str),
			doc: "path.under(dir): whether it is dir or inside it, both resolved",
		},

		// Lists.
		"reverse": {call: reverse, types: method(anyList, anyList), doc: "list.reverse(): in the opposite order"},
		"last":    {call: last, types: method(anyList, anyList, dyn), doc: "list.last(n): the last n elements"},
		"slice": {
			call: slice, types: method(anyList, anyList, dyn, dyn),
			doc: "list.slice(from, to): part of a list; the bounds are clamped",
		},
		"flatten": {
			call: flatten, types: method(cel.ListType(dyn), anyList),
			doc: "list.flatten(): with one level of inner lists opened",
		},

		// Text.
		"matches": {
			call: onText(matches),
			doc:  `s.matches(re): whether an RE2 expression matches anywhere; write it as r"…", and start it with (?i) to ignore case`,
		},
		"find": {
			call: onText(find), types: method(strs, str, str),
			doc: "s.find(re): the matches of an RE2 expression, or the first group of each",
		},
		"startsWith":  {call: affix(strings.HasPrefix)},
		"endsWith":    {call: affix(strings.HasSuffix)},
		"join":        {call: join},
		"contains":    standard("contains"),
		"trim":        standard("trim"),
		"charAt":      priced("charAt", copyCost),
		"substring":   priced("substring", copyCost),
		"lowerAscii":  priced("lowerAscii", copyCost),
		"upperAscii":  priced("upperAscii", copyCost),
		"indexOf":     priced("indexOf", searchCost),
		"lastIndexOf": priced("lastIndexOf", searchCost),
		"split":       priced("split", occurrences),
		"replace":     priced("replace", replaceCost),

		// Time.
		"timestamp": {
			call: toTimestamp, types: global(cel.TimestampType, dyn),
			doc: "timestamp(v): a time, from a date, a time or a Unix time",
		},
		"duration": {
			call: toDuration, types: global(cel.DurationType, dyn),
			doc: `duration(v): from text such as "90s" or "7d", or from seconds`,
		},
		"within": {
			call: within, types: method(eventList, eventList, dyn),
			doc: `events.within("10m"): the last events, back to the first that is older`,
		},

		// Numbers and conversions.
		"abs":    {call: absolute, types: global(dyn, dyn), doc: "abs(n): the absolute value"},
		"min":    {call: extreme(-1), types: global(dyn, dyn, dyn), doc: "min(a, b): the lesser"},
		"max":    {call: extreme(+1), types: global(dyn, dyn, dyn), doc: "max(a, b): the greater"},
		"type":   {call: typeOf, types: global(dyn, dyn)},
		"double": {call: toDouble},
		"string": {call: toString},
		"size":   standard("size"),
		"int":    standard("int"),
		"uint":   standard("uint"),
		"bool":   standard("bool"),
		"dyn":    standard("dyn"),

		// Operators.
		operators.Equals:        relation(func(s *scope, a, b ref.Val) ref.Val { return types.Bool(s.equal(a, b)) }),
		operators.NotEquals:     relation(func(s *scope, a, b ref.Val) ref.Val { return types.Bool(!s.equal(a, b)) }),
		operators.In:            relation(isMember),
		operators.Less:          ordering(-1),
		operators.LessEquals:    ordering(-1, 0),
		operators.Greater:       ordering(+1),
		operators.GreaterEquals: ordering(+1, 0),
		operators.Negate:        {call: negate, types: global(dyn, dyn)},

		// What only macros and lowering can name.
		fnAppend:  {call: appendItem, types: global(anyList, anyList, anyItem)},
		fnFirst:   {call: firstOrNull, types: global(anyItem, anyList)},
		fnHolds:   {call: holds, types: global(boolean, boolean), rawArgs: 1},
		fnWithout: {call: without, types: global(dyn, dyn, dyn), rawArgs: 2},
		fnOutside: {call: outside, rawArgs: 1},
		fnTurn:    {call: turn, rawArgs: 2},
		fnEnd:     {call: loopEnd, rawArgs: 1},
		fnNarrow:  {call: narrow, rawArgs: 3},
		fnFact:    {call: fact},
		fnRange:   {call: loopRange},
		fnMap:     {call: mapLiteral},
	}
	for _, op := range []string{operators.Add, operators.Subtract, operators.Multiply, operators.Divide, operators.Modulo} {
		table[op] = &function{call: calculate(op), types: global(dyn, dyn, dyn)}
	}
	for part := range strings.FieldsSeq("FullYear Month Date DayOfMonth DayOfWeek DayOfYear Hours Minutes Seconds Milliseconds") {
		table["get"+part] = timePart("get" + part)
	}
	return table
})

type function struct {
	call implementation
	// types is nil where cel-go's own declaration stands.
	types []signature
	// doc is its line in the [Reference], and is empty if it is as in plain CEL.
	doc string
	// words are the literals that the function gives meaning to, and which a
	// reproduction may therefore need although the rule does not spell them.
	words []string
	// looksBack is set if it reads more than the event. [Vocabulary] must then say what.
	looksBack bool
	// second is set if it came with the second dialect.
	second bool
	// rawArgs, if set, is how many arguments it takes as they are, errors included.
	rawArgs int
}

// An implementation pays for its work through the scope, and returns nil for arguments of types that it does not take.
type implementation func(s *scope, args []ref.Val) ref.Val

type signature struct {
	method bool
	result *cel.Type
	args   []*cel.Type
}

func global(result *cel.Type, args ...*cel.Type) []signature {
	return []signature{{result: result, args: args}}
}

func method(result *cel.Type, args ...*cel.Type) []signature {
	return []signature{{method: true, result: result, args: args}}
}

// Functions lists the functions and macros that a condition may call.
func Functions() (names []string) {
	for name := range functions() {
		if identifier.MatchString(name) && name[0] != '_' {
			names = append(names, name)
		}
	}
	for _, macro := range macros {
		names = append(names, macro.Function())
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (f *function) declaration(name string) cel.EnvOption {
	var overloads []cel.FunctionOpt
	for i, sig := range f.types {
		declare := cel.Overload
		if sig.method {
			declare = cel.MemberOverload
		}
		overloads = append(overloads, declare(fmt.Sprint(name, "/", i), sig.args, sig.result))
	}
	return cel.Function(name, overloads...)
}

func (f *function) invoke(name string, s *scope, args []ref.Val) ref.Val {
	if s.rehearsal != nil {
		s.rehearsal.note(name, args)
	}
	if f.rawArgs == 0 && name != operators.Equals && name != operators.NotEquals {
		for i, arg := range args {
			if _, ok := arg.(noError); ok {
				args[i] = types.String("")
			}
		}
	}
	if out := f.call(s, args); out != nil {
		return out
	}
	// Many APIs say null for a field that they lack.
	if slices.Contains(args, ref.Val(types.NullValue)) {
		return absent
	}
	kinds := make([]string, len(args))
	for i, arg := range args {
		kinds[i] = kindOf(arg)
	}
	return types.NewErr("%s does not apply to %s", strings.Trim(name, "_@"), strings.Join(kinds, " and "))
}

// standard takes a function from cel-go, and charges for reading its arguments.
func standard(name string) *function { return priced(name, nil) }

// priced is standard with an extra charge, for work that is more than linear.
func priced(name string, extra func(args []ref.Val) int) *function {
	bindings := must(standardEnv().Functions()[name].Bindings())
	dispatch := bindings[len(bindings)-1] // the one that takes any overload's arguments
	return &function{call: func(s *scope, args []ref.Val) ref.Val {
		for _, arg := range args {
			s.spend(byteLen(arg) / bytesPerUnit)
		}
		if extra != nil {
			s.spend(extra(args))
		}
		var out ref.Val
		switch {
		case dispatch.OperandTrait != 0 && !args[0].Type().HasTrait(dispatch.OperandTrait):
			return nil
		case len(args) == 1 && dispatch.Unary != nil:
			out = dispatch.Unary(args[0])
		case len(args) == 2 && dispatch.Binary != nil:
			out = dispatch.Binary(args[0], args[1])
		default:
			out = dispatch.Function(args...)
		}
		if err, ok := out.(*types.Err); ok && strings.HasPrefix(err.Error(), "no such overload") {
			return nil
		}
		return out
	}}
}

// onText adapts a function of strings alone.
func onText(call func(s *scope, args []string) ref.Val) implementation {
	return func(s *scope, args []ref.Val) ref.Val {
		texts := make([]string, len(args))
		for i, arg := range args {
			text, ok := arg.(types.String)
			if !ok {
				return nil
			}
			s.spend(len(text) / bytesPerUnit)
			texts[i] = string(text)
		}
		return call(s, texts)
	}
}
