package yamlv

import (
	"bytes"
	"encoding/json"
	"fmt"

	"go.yaml.in/yaml/v3"

	"github.com/thymus-network/thymus/internal/base/jsonv"
)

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
