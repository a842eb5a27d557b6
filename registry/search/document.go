package search

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/textfile"
	"github.com/thymus-network/thymus/registry"
)

// maxColumn bounds the words of one capsule in each column, and so what a peer can make the index cost.
const maxColumn = 256

// A document is a capsule's row in the index.
type document struct{ title, advice, tools, errors, rule, keys string }

// contents reads a capsule that the registry has verified already. Of a newer format it gives what it can.
func contents(envelope []byte) (c capsule.Capsule) {
	var signed struct{ Payload []byte }
	if json.Unmarshal(textfile.Clean(envelope), &signed) == nil {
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
		subjects, errors = append(subjects, e.Subject()), append(errors, e.Error)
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
