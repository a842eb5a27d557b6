package dialect

import (
	"fmt"
	"hash/maphash"
	"regexp"
	"regexp/syntax"
	"strings"
	"sync/atomic"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	lru "github.com/hashicorp/golang-lru/v2"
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
		return p.MatchString(text)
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
	p := pattern{instructions: instructions(tree), answers: new([32]atomic.Pointer[answer])}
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

// find lists the matches, or what the first group caught in each.
func find(s *scope, args []string) ref.Val {
	p, err := s.pattern(args[1], args[0])
	if err != nil {
		return types.WrapErr(err)
	}
	found := p.FindAllStringSubmatch(args[0], maxFound)
	s.spend(len(found) * (1 + len(args[0])/bytesPerUnit))
	return stringList(each(found, func(groups []string) string { return groups[min(1, len(groups)-1)] }))
}

// sqlToken matches a comment, a string, a name with its qualifiers, or any one
// other character. What is left open runs to the end.
var sqlToken = regexp.MustCompile(`(?s)--[^\n]*|/\*.*?(?:\*/|$)|'(?:[^'\\]|''|\\.)*'?|\$\$.*?(?:\$\$|$)|` +
	"(?:\"[^\"]*\"|`[^`]*`|\\[\\w[\\w ]*\\]|[\\w.#@\\x{80}-\\x{10FFFF}]+)+|\\S")

// sqlStatements splits SQL into statements that differ only where their meaning
// does: in lower case, without comments, with strings emptied and one space
// between tokens.
func sqlStatements(s *scope, args []string) ref.Val {
	s.spend(4 * len(args[0]))
	var statements, tokens []string
	for _, token := range append(sqlToken.FindAllString(args[0], -1), ";") {
		switch {
		case token == ";":
			if len(tokens) > 0 {
				statements = append(statements, strings.Join(tokens, " "))
				tokens = nil
			}
		case strings.HasPrefix(token, "--"), strings.HasPrefix(token, "/*"):
		case token[0] == '\'', strings.HasPrefix(token, "$$"):
			tokens = append(tokens, "''")
		default:
			tokens = append(tokens, strings.ReplaceAll(strings.ToLower(token), " ", "_"))
		}
	}
	return stringList(statements)
}
