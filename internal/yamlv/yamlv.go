// Package yamlv reads YAML, and so JSON, into the values of package jsonv,
// with errors that name a line.
package yamlv

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/thymus-network/thymus/internal/jsonv"
)

// MaxAliased is how many values a document may reach through aliases, which
// could otherwise expand a few lines into gigabytes.
const MaxAliased = 100_000

// An Error is a fault at a line.
type Error struct {
	Line int
	Err  error
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %v", e.Line, e.Err) }

func (e *Error) Unwrap() error { return e.Err }

// Errorf reports a fault at n.
func Errorf(n *yaml.Node, format string, args ...any) error {
	return &Error{Line: n.Line, Err: fmt.Errorf(format, args...)}
}

// InFile rewrites err as "name:line: cause".
func InFile(name string, err error) error {
	if at, ok := errors.AsType[*Error](err); ok {
		return fmt.Errorf("%s:%d: %w", name, at.Line, at.Err)
	}
	return fmt.Errorf("%s: %w", name, err)
}

var syntaxError = regexp.MustCompile(`(?s)^yaml: (?:line (\d+): )?(.*)$`)

// countedFromZero matches the errors of the library's parser, which unlike its
// scanner numbers lines from 0.
var countedFromZero = regexp.MustCompile(`^did not find expected (',' or|'-' indicator|<document start>|key|node content)`)

// Documents returns the root of each document that is not empty.
func Documents(data []byte) ([]*yaml.Node, error) {
	roots, err := documents(data)
	if err == nil {
		return roots, nil
	}
	// JSON has a few spellings that YAML lacks, such as surrogate pairs.
	if v, notJSON := jsonv.Decode(data); notJSON == nil {
		return documents(jsonv.Encode(v))
	}
	return nil, withHint(err, data)
}

func documents(data []byte) (roots []*yaml.Node, err error) {
	for dec := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var doc yaml.Node
		if err := dec.Decode(&doc); errors.Is(err, io.EOF) {
			return roots, nil
		} else if err != nil {
			if m := syntaxError.FindStringSubmatch(err.Error()); m != nil {
				line, _ := strconv.Atoi(m[1])
				if countedFromZero.MatchString(m[2]) {
					line++
				}
				return nil, &Error{Line: max(line, 1), Err: errors.New(m[2])}
			}
			return nil, err
		}
		if root := doc.Content[0]; root.Tag != "!!null" {
			roots = append(roots, root)
		}
	}
}

// Decode reads a single document.
func Decode(data []byte) (any, error) {
	roots, err := Documents(data)
	if err != nil {
		return nil, err
	}
	if len(roots) != 1 {
		return nil, fmt.Errorf("found %d documents where one was expected", len(roots))
	}
	return new(Converter).Value(roots[0])
}

// Member returns the node under key, in any letter case, or else n itself: the
// best place to point an error at.
func Member(n *yaml.Node, key string) *yaml.Node {
	for i := 0; n.Kind == yaml.MappingNode && i+1 < len(n.Content); i += 2 {
		if strings.EqualFold(n.Content[i].Value, key) {
			return n.Content[i+1]
		}
	}
	return n
}

// A Converter turns the nodes of one file into values, within one allowance
// for aliases.
type Converter struct{ aliased int }

// Value converts n. Dates stay strings and integers keep their digits.
func (c *Converter) Value(n *yaml.Node) (any, error) { return c.value(n, 0, false) }

func (c *Converter) value(n *yaml.Node, depth int, viaAlias bool) (any, error) {
	if viaAlias {
		if c.aliased += 1 + len(n.Value)/64; c.aliased > MaxAliased {
			return nil, Errorf(n, "aliases expand to more than %d values", MaxAliased)
		}
	}
	switch {
	case depth > jsonv.MaxDepth:
		return nil, &Error{Line: n.Line, Err: jsonv.ErrTooDeep}
	case n.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(n.Tag, "!!"):
		return nil, Errorf(n, "YAML takes a value that starts with ! for a tag; put it in quotes or after a |")
	case n.Kind == yaml.AliasNode:
		return c.value(n.Alias, depth, true)
	case n.Kind == yaml.MappingNode:
		return c.mapping(n, depth, viaAlias)
	case n.Kind == yaml.SequenceNode:
		list := make([]any, len(n.Content))
		for i, item := range n.Content {
			var err error
			if list[i], err = c.value(item, depth+1, viaAlias); err != nil {
				return nil, err
			}
		}
		return list, nil
	}
	return scalar(n), nil
}

func (c *Converter) mapping(n *yaml.Node, depth int, viaAlias bool) (any, error) {
	m := make(map[string]any, len(n.Content)/2)
	var merged map[string]any
	for i := 0; i < len(n.Content); i += 2 {
		key := n.Content[i]
		if _, twice := m[key.Value]; twice || key.Kind != yaml.ScalarNode {
			return nil, Errorf(key, "the key %.40q is repeated or is not plain text", key.Value)
		}
		v, err := c.value(n.Content[i+1], depth+1, viaAlias)
		if err != nil {
			return nil, err
		}
		if base, ok := v.(map[string]any); ok && key.Tag == "!!merge" {
			merged = base
		} else {
			m[key.Value] = v
		}
	}
	for key, v := range merged {
		if _, overridden := m[key]; !overridden {
			m[key] = v
		}
	}
	return m, nil
}

func scalar(n *yaml.Node) any {
	switch n.Tag {
	case "!!null":
		return nil
	case "!!bool":
		return strings.EqualFold(n.Value, "true")
	case "!!int", "!!float":
		if jsonv.IsNumber(n.Value) {
			return json.Number(n.Value)
		}
		// A leading zero marks a code, such as a postal one, more often than octal.
		f, err := strconv.ParseFloat(strings.ReplaceAll(n.Value, "_", ""), 64)
		if err == nil && n.Value[0] != '0' && !math.IsInf(f, 0) {
			return jsonv.Float(f)
		}
	}
	return n.Value
}
