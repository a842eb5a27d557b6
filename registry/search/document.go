package search

import (
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/registry"
)

// maxColumn bounds the words of one capsule in each column, and so what a peer can make the index cost.
const maxColumn = 256

// A document is a capsule's row in the index.
type document struct{ title, advice, tools, errors, rule, keys string }

// contents reads a capsule that the registry has verified already. Of a newer format it gives what it can.
func contents(envelope []byte) (c capsule.Capsule) {
	var signed struct{ Payload []byte }
	if json.Unmarshal(envelope, &signed) == nil {
		_ = jsonv.Unmarshal(signed.Payload, &c)
	}
	return c
}

func advice(c capsule.Capsule) string {
	for _, r := range append(c.Repair, c.Failure.Rule) {
		if r.Message != "" {
			return r.Message
		}
	}
	return ""
}

func describe(stored registry.Stored, vouched bool) document {
	c, scope := contents(stored.Envelope), stored.Scope
	r := c.Failure.Rule
	subjects := slices.Concat(scope.Tool, scope.Type, scope.Role)
	var keys, errors []string
	for _, pattern := range subjects {
		keys = append(keys, patternKey(pattern))
	}
	if len(subjects) == 0 {
		keys = append(keys, patternKey("*"))
	}
	if vouched {
		keys = append(keys, vouchedKey)
	}
	for _, e := range c.Reproduction {
		subjects = append(subjects, e.Subject())
		errors = append(errors, e.Error)
	}
	condition := append([]string{r.When}, slices.Sorted(maps.Values(r.Let))...)
	if len(r.Params) > 0 {
		condition = append(condition, string(jsonv.Encode(r.Params)))
	}
	if r.Invariant != nil {
		condition = append(condition, r.Invariant.Field)
	}
	return document{
		title: column(stored.Title, r.Name), advice: column(advice(c), r.Message), tools: column(subjects...),
		errors: column(errors...), rule: column(condition...), keys: strings.Join(keys, " "),
	}
}

func column(texts ...string) string { return strings.Join(distinctWords(maxColumn, texts...), " ") }

// Keys are words that no text can spell, since they are kept in a column of their own.
const vouchedKey = "vouched"

// keyPrefix is how many bytes before a wildcard tell patterns apart.
const keyPrefix = 16

// patternKey stands for a name, or for all the globs that start alike. It ends in a digit, which the stemmer leaves alone.
func patternKey(pattern string) string {
	if wild := strings.IndexAny(pattern, "*?"); wild >= 0 {
		return fmt.Sprintf("g%x0", pattern[:min(wild, keyPrefix)])
	}
	return fmt.Sprintf("n%x0", pattern)
}

// globKeys has the key of every glob that could match a name.
func globKeys(name string) (keys []string) {
	for length := range min(len(name), keyPrefix) + 1 {
		keys = append(keys, patternKey(name[:length]+"*"))
	}
	return keys
}

const maxWord = 64 // bytes; what is longer is a hash or a blob

// filler says nothing of a failure.
var filler = strings.Fields("a an and are as at be by for from has have i in is it its my of on or that the this to was were with")

// distinctWords returns the first words of some texts that are worth looking up, in lower case.
func distinctWords(most int, texts ...string) (found []string) {
	seen := map[string]bool{}
	for _, text := range texts {
		for word := range words(text) {
			word = strings.ToLower(word)
			if seen[word] || len(word) > maxWord || slices.Contains(filler, word) {
				continue
			}
			seen[word] = true
			found = append(found, word)
			if len(found) == most {
				return found
			}
		}
	}
	return found
}

// words yields runs of letters and digits, and then the parts of one like writeFile or HTTPError.
// Scripts that are written without spaces go a character at a time.
func words(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		between := func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) }
		for run := range strings.FieldsFuncSeq(text, between) {
			letters, start := []rune(run), 0
			if !slices.ContainsFunc(letters, unspaced) && !yield(run) {
				return
			}
			for i := 1; i <= len(letters); i++ {
				if i == len(letters) || startsPart(letters, i) {
					if !yield(string(letters[start:i])) {
						return
					}
					start = i
				}
			}
		}
	}
}

func unspaced(r rune) bool {
	return r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana)
}

func startsPart(letters []rune, i int) bool {
	before, here := letters[i-1], letters[i]
	lowerNext := i+1 < len(letters) && unicode.IsLower(letters[i+1])
	return unspaced(before) || unspaced(here) || unicode.IsUpper(here) && (unicode.IsLower(before) || lowerNext)
}
