package dialect

import (
	"fmt"
	"hash/maphash"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync/atomic"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/thymus-network/thymus/statecore/rules/effect"
	"github.com/thymus-network/thymus/statecore/rules/shell"
)

// maxPattern bounds a regular expression, in instructions once compiled.
const maxPattern = 5000

// allocationCost keeps one evaluation's strings within a few tens of megabytes.
func allocationCost(bytes int) int { return bytes / 8 }

func (s *scope) allocate(bytes int) { s.spend(allocationCost(bytes)) }

// searchCost is high because cel-go searches rune by rune, trying every start.
func searchCost(args []ref.Val) int { return byteLen(args[0]) * (4 + byteLen(args[1])) / bytesPerUnit }

func copyCost(args []ref.Val) int { return allocationCost(byteLen(args[0])) }

func replaceCost(args []ref.Val) int {
	return allocationCost(byteLen(args[0]) + occurrences(args)*byteLen(args[2]))
}

func occurrences(args []ref.Val) int {
	text, _ := args[0].(types.String)
	part, _ := args[1].(types.String)
	return strings.Count(string(text), string(part))
}

// affix pays for the affix alone, however long the text.
func affix(has func(text, affix string) bool) implementation {
	return func(s *scope, args []ref.Val) ref.Val {
		text, isText := args[0].(types.String)
		part, isPart := args[1].(types.String)
		if !isText || !isPart {
			return nil
		}
		s.spend(len(part) / bytesPerUnit)
		return types.Bool(has(string(text), string(part)))
	}
}

func join(s *scope, args []ref.Val) ref.Val {
	items, ok := args[0].(traits.Lister)
	if !ok {
		return nil
	}
	var separator ref.Val = types.String("")
	if len(args) > 1 {
		separator = args[1]
	}
	return onText(func(s *scope, texts []string) ref.Val {
		for _, text := range texts[1:] {
			s.allocate(len(text) + len(texts[0]))
		}
		return types.String(strings.Join(texts[1:], texts[0]))
	})(s, append([]ref.Val{separator}, s.elements(items)...))
}

type pattern struct {
	*regexp.Regexp
	instructions int
	needles      needles
	// answers has some of the latest on short texts, which are mostly the same few tools and keys.
	answers *[32]atomic.Pointer[answer]
}

type answer struct {
	text    string
	matches bool
}

const maxAnswered = 64 // bytes

var answerSeed = maphash.MakeSeed()

func (p pattern) matches(text string) bool {
	if len(text) > maxAnswered {
		return !p.needles.ruleOut(text) && p.MatchString(text)
	}
	slot := &p.answers[maphash.String(answerSeed, text)%uint64(len(p.answers))]
	known := slot.Load()
	if known == nil || known.text != text {
		known = &answer{strings.Clone(text), p.MatchString(text)}
		slot.Store(known)
	}
	return known.matches
}

var patterns = must(lru.New[string, pattern](1024))

func compilePattern(source string) (pattern, error) {
	if p, ok := patterns.Get(source); ok {
		return p, nil
	}
	tooLarge := fmt.Errorf("the regular expression %.30q… is too large", source)
	if len(source) > MaxSource {
		return pattern{}, tooLarge
	}
	tree, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		return pattern{}, err
	}
	p := pattern{instructions: instructions(tree), needles: needlesOf(tree), answers: new([32]atomic.Pointer[answer])}
	if p.instructions > maxPattern {
		return pattern{}, tooLarge
	}
	if p.Regexp, err = regexp.Compile(source); err == nil {
		patterns.Add(source, p)
	}
	return p, err
}

// instructions estimates the compiled size without compiling.
func instructions(re *syntax.Regexp) int {
	size := 1
	if re.Op == syntax.OpLiteral {
		size = len(re.Rune)
	}
	for _, sub := range re.Sub {
		size += instructions(sub)
	}
	if re.Op == syntax.OpRepeat {
		size *= max(re.Min, re.Max, 1)
	}
	return size
}

// pattern compiles source, and pays for that and for a search of text.
func (s *scope) pattern(source, text string) (pattern, error) {
	p, known := s.compiled[source]
	var err error
	if !known {
		p, err = compilePattern(source)
		if !s.words[source] {
			s.spend(20 * (len(source) + p.instructions))
		}
		if s.compiled == nil {
			s.compiled = map[string]pattern{}
		}
		if err == nil {
			s.compiled[source] = p
		}
	}
	s.spend(len(text) * p.instructions / bytesPerUnit)
	return p, err
}

func matches(s *scope, args []string) ref.Val {
	p, err := s.pattern(args[1], args[0])
	if err != nil {
		return types.WrapErr(err)
	}
	return types.Bool(p.matches(args[0]))
}

// maxFound bounds find, which searches again for each match.
const maxFound = 100

func find(s *scope, args []string) ref.Val {
	p, err := s.pattern(args[1], args[0])
	if err != nil {
		return types.WrapErr(err)
	}
	if p.needles.ruleOut(args[0]) {
		return noItems
	}
	found := p.FindAllStringSubmatch(args[0], maxFound)
	s.spend(len(found) * (1 + len(args[0])/bytesPerUnit))
	return stringList(each(found, func(groups []string) string { return groups[min(1, len(groups)-1)] }))
}

func sqlStatements(s *scope, args []string) ref.Val {
	s.spend(4 * len(args[0]))
	return stringList(effect.Statements(args[0]))
}

func onPath(change func(shell.Env, string) string) implementation {
	return onText(func(s *scope, args []string) ref.Val {
		s.allocate(len(args[0]) + len(s.Event.Context.Cwd))
		return types.String(change(s.place(), args[0]))
	})
}

func under(s *scope, args []string) ref.Val {
	s.allocate(len(args[0]) + len(args[1]) + 2*len(s.Event.Context.Cwd))
	return types.Bool(shell.Under(s.place().Resolve(args[0]), s.place().Resolve(args[1])))
}

// parseShell lists the simple commands in a script or an argv array. A value
// that is neither runs nothing.
func parseShell(s *scope, args []ref.Val) ref.Val {
	var parsed parsedScript
	switch script := args[0].(type) {
	case types.String:
		s.spend(lookupCost + len(script)/2)
		parsed = s.parseScript(string(script))
	case traits.Lister:
		var argv []string
		for _, word := range s.elements(script) {
			text, ok := toString(s, []ref.Val{word}).(types.String)
			if !ok {
				return listOf()
			}
			s.spend(len(text) / 2)
			argv = append(argv, string(text))
		}
		parsed = describe(shell.ParseArgv(argv, s.place()))
	case types.Null:
		return nil
	}
	if parsed.err != nil {
		s.spend(MaxCost / 4) // the parser worked until it met a limit
		return types.WrapErr(parsed.err)
	}
	s.spend(parsed.price)
	return s.wrap(parsed.commands)
}

// A parsedScript has a script's commands as conditions see them.
type parsedScript struct {
	commands []any
	price    int
	err      error
}

func describe(commands []shell.Command, err error) parsedScript {
	parsed := parsedScript{commands: each(commands, command), err: err}
	for _, c := range commands {
		for _, word := range slices.Concat(c.Argv, c.Paths) {
			parsed.price += 4 + allocationCost(len(word))
		}
	}
	return parsed
}

func command(c shell.Command) any {
	return map[string]any{
		"name": c.Name, "argv": stringList(c.Argv), "flags": stringList(c.Flags), "args": stringList(c.Args),
		"paths": stringList(c.Paths), "writes": stringList(c.Writes), "appends": stringList(c.Appends),
		"input": c.Input, "piped_from": stringList(c.PipedFrom), "wrappers": stringList(c.Wrappers), "dir": c.Dir,
	}
}

func (s *scope) parseScript(script string) parsedScript {
	parse := shell.Parse
	if s.Event.Tool == "PowerShell" {
		parse = shell.ParsePowerShell
	}
	return s.Memo.script(script, func() parsedScript { return describe(parse(script, s.place())) })
}
