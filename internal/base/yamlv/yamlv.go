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
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/thymus-network/thymus/internal/base/jsonv"
)

// MaxAliased is how many values a document may reach through aliases, which
// could otherwise expand a few lines into gigabytes.
const MaxAliased = 100_000

type Error struct {
	Line int
	Err  error
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %v", e.Line, e.Err) }

func (e *Error) Unwrap() error { return e.Err }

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

// Documents returns the root of each document that is not empty.
func Documents(data []byte) (roots []*yaml.Node, _ error) {
	if json.Valid(data) && utf8.Valid(data) {
		return jsonDocuments(data)
	}
	dec := yaml.NewDecoder(bytes.NewReader(data))
	for {
		var doc yaml.Node
		err := dec.Decode(&doc)
		if errors.Is(err, io.EOF) {
			return roots, nil
		}
		if err != nil {
			return nil, located(err, data)
		}
		if root := doc.Content[0]; root.Tag != "!!null" {
			roots = append(roots, root)
		}
	}
}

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

// Inline checks root as [Converter.Value] does, and then puts each alias's node in
// its place, for a caller that goes through the nodes itself.
func (c *Converter) Inline(root *yaml.Node) error {
	_, err := c.Value(root)
	if err == nil {
		inline(root)
	}
	return err
}

func inline(n *yaml.Node) {
	for i, child := range n.Content {
		if child.Kind == yaml.AliasNode {
			n.Content[i] = child.Alias
		} else {
			inline(child)
		}
	}
}

// repeat counts a node that an alias has led to. Long text counts as many values.
func (c *Converter) repeat(n *yaml.Node) error {
	size := len(n.Value)
	for i := 0; n.Kind == yaml.MappingNode && i < len(n.Content); i += 2 {
		size += len(n.Content[i].Value)
	}
	c.aliased += 1 + size/64
	if c.aliased > MaxAliased {
		return Errorf(n, "aliases expand to more than %d values", MaxAliased)
	}
	return nil
}

func (c *Converter) value(n *yaml.Node, depth int, viaAlias bool) (any, error) {
	if viaAlias {
		if err := c.repeat(n); err != nil {
			return nil, err
		}
	}
	switch {
	case depth >= jsonv.MaxDepth && (n.Kind == yaml.MappingNode || n.Kind == yaml.SequenceNode):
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
	var merged []any
	for i := 0; i < len(n.Content); i += 2 {
		key := n.Content[i]
		if _, twice := m[key.Value]; twice || key.Kind != yaml.ScalarNode {
			return nil, Errorf(key, "the key %.40q is repeated or is not plain text", key.Value)
		}
		v, err := c.value(n.Content[i+1], depth+1, viaAlias)
		if err != nil {
			return nil, err
		}
		bases, isList := v.([]any)
		if key.Tag == "!!merge" && !isList {
			bases = []any{v}
		}
		if key.Tag == "!!merge" && !slices.ContainsFunc(bases, func(base any) bool { return jsonv.Kind(base) != "object" }) {
			merged = append(merged, bases...)
		} else {
			m[key.Value] = v
		}
	}
	for _, base := range merged {
		for key, v := range base.(map[string]any) {
			if _, overridden := m[key]; !overridden {
				m[key] = v
			}
		}
	}
	return m, nil
}

func scalar(n *yaml.Node) any {
	switch n.Tag {
	case "!!null":
		return nil
	case "!!bool":
		if word := strings.ToLower(n.Value); word == "true" || word == "false" {
			return word == "true"
		}
	case "!!int", "!!float":
		if jsonv.IsNumber(n.Value) {
			return json.Number(n.Value)
		}
		// A leading zero marks a code, such as a postal one, more often than octal.
		f, err := strconv.ParseFloat(strings.ReplaceAll(n.Value, "_", ""), 64)
		if err == nil && n.Value[0] != '0' && !math.IsInf(f, 0) && !math.IsNaN(f) {
			return jsonv.Float(f)
		}
	}
	return n.Value
}

// syntaxHints explain YAML's commonest errors by what stands at or near them.
var syntaxHints = []struct{ sign, hint string }{
	{"```", "remove the Markdown fence"},
	{"\n\t", "YAML is indented with spaces, not tabs"},
	{"\u00a0", "there is a no-break space where YAML needs a plain one"},
	{"when:", `a condition that starts with ! or a quote, or holds ": ", goes on its own line after "when: |"`},
}

var syntaxError = regexp.MustCompile(`(?s)^yaml: (?:line (\d+): )?(.*)$`)

// countedFromZero matches the errors of the library's parser, which unlike its
// scanner numbers lines from 0.
var countedFromZero = regexp.MustCompile(`^did not find expected (',' or|'-' indicator|<document start>|key|node content)`)

// located turns the library's syntax error into an [Error], with a hint if one fits.
func located(err error, data []byte) error {
	m := syntaxError.FindStringSubmatch(err.Error())
	if m == nil {
		return err
	}
	line, _ := strconv.Atoi(m[1])
	if countedFromZero.MatchString(m[2]) {
		line++
	}
	line = max(line, 1)
	lines := strings.Split(string(data), "\n")
	near := "\n" + strings.Join(lines[max(min(line, len(lines))-2, 0):min(line+1, len(lines))], "\n")
	for _, h := range syntaxHints {
		if strings.Contains(near, h.sign) {
			return &Error{line, errors.New(m[2] + "; " + h.hint)}
		}
	}
	return &Error{line, errors.New(m[2])}
}

// A jsonReader makes nodes of valid JSON. YAML's own parser refuses some of it,
// such as surrogate pairs and long keys, and takes 1e400 for text.
type jsonReader struct {
	*json.Decoder
	data    []byte
	counted int64 // the offset up to which lines are
	line    int
}

func jsonDocuments(data []byte) ([]*yaml.Node, error) {
	if err := jsonv.CheckValues(data); err != nil {
		return nil, err
	}
	r := jsonReader{Decoder: json.NewDecoder(bytes.NewReader(data)), data: data, line: 1}
	r.UseNumber()
	if root := r.node(); root.Tag != "!!null" {
		return []*yaml.Node{root}, nil
	}
	return nil, nil
}

func (r *jsonReader) node() *yaml.Node {
	token, _ := r.Token() // the text is valid
	r.line += bytes.Count(r.data[r.counted:r.InputOffset()], []byte("\n"))
	r.counted = r.InputOffset()
	n := &yaml.Node{Kind: yaml.ScalarNode, Line: r.line}
	switch token := token.(type) {
	case json.Delim:
		n.Kind, n.Tag = yaml.SequenceNode, "!!seq"
		if token == '{' {
			n.Kind, n.Tag = yaml.MappingNode, "!!map"
		}
		for r.More() {
			n.Content = append(n.Content, r.node())
		}
		_, _ = r.Token()
	case string:
		n.Tag, n.Value, n.Style = "!!str", token, yaml.DoubleQuotedStyle
	case json.Number:
		n.Tag, n.Value = "!!float", string(token)
	case bool:
		n.Tag, n.Value = "!!bool", fmt.Sprint(token)
	default:
		n.Tag, n.Value = "!!null", "null"
	}
	return n
}

// Encode writes a value that can be JSON as YAML for people. Escape is how the
// page or terminal spells what it would hide; the text reads back the same after it.
func Encode(v any, escape func(string) string) string {
	var restyle func(n *yaml.Node, depth int)
	restyle = func(n *yaml.Node, depth int) {
		lines := strings.ReplaceAll(n.Value, "\n", "")
		isLong := func(child *yaml.Node) bool { return len(child.Value) > 30 }
		switch {
		case escape(lines) != lines:
			n.Style = yaml.DoubleQuotedStyle
		case n.Kind == yaml.ScalarNode || slices.ContainsFunc(n.Content, isLong) || depth == 0:
			n.Style = 0
		}
		for _, child := range n.Content {
			restyle(child, depth+1)
		}
	}
	// JSON is YAML, and keeps the order of the keys and the digits of the numbers.
	encoded, _ := jsonv.Marshal(v)
	escaped := escape(string(encoded))
	var document yaml.Node
	var out strings.Builder
	if yaml.Unmarshal([]byte(escaped), &document) != nil || len(document.Content) == 0 {
		return escaped
	}
	restyle(document.Content[0], 0)
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if encoder.Encode(&document) != nil || encoder.Close() != nil {
		return escaped
	}
	return out.String()
}
