package mcpproxy

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/internal/base/jsonv"
)

const (
	methodCall = "tools/call"

	codeInvalidRequest = -32600
	codeInvalidParams  = -32602
)

type message map[string]any

func (m message) params() map[string]any {
	params, _ := m["params"].(map[string]any)
	return params
}

// parseRequest reads what a client has sent. It refuses whatever a server might
// read otherwise than the gate does, and returns nil for a batch with no calls.
func parseRequest(data []byte) (message, error) {
	v, err := jsonv.Decode(data)
	if err != nil {
		return nil, fmt.Errorf("it is not JSON: %w", err)
	}
	m, _ := v.(map[string]any)
	if repeatsAKey(data, v) {
		return m, errors.New("an object in it has one key twice")
	}
	batch, isBatch := v.([]any)
	if !isBatch {
		return m, checkSpelling(m)
	}
	for _, member := range batch {
		inner, _ := member.(map[string]any)
		if err := checkSpelling(inner); err != nil {
			return nil, err
		}
		if inner["method"] == methodCall {
			return nil, errors.New("a tool call must be sent alone, not in a batch")
		}
	}
	return nil, nil
}

// repeatsAKey compares the members that were written, which have a colon each, with those that were read.
func repeatsAKey(data []byte, decoded any) bool {
	members, quoted := 0, false
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case c == ':' && !quoted:
			members++
		}
	}
	return members != countMembers(decoded)
}

func countMembers(v any) (n int) {
	switch v := v.(type) {
	case map[string]any:
		for _, inner := range v {
			n += 1 + countMembers(inner)
		}
	case []any:
		for _, inner := range v {
			n += countMembers(inner)
		}
	}
	return n
}

// checkSpelling refuses what a lenient server could take for a call that the gate has not seen.
func checkSpelling(m message) error {
	method, named := m["method"].(string)
	if m == nil || !named && m["method"] != nil {
		return errors.New("it is not a JSON-RPC message")
	}
	if method != methodCall {
		return exactKeys(m, "method")
	}
	return errors.Join(exactKeys(m, "method", "params", "id"), exactKeys(m.params(), "name", "arguments"))
}

func exactKeys(object map[string]any, names ...string) error {
	for key := range object {
		if i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, key) }); i >= 0 && key != names[i] {
			return fmt.Errorf("the key %q must be written %q", key, names[i])
		}
	}
	return nil
}

// withArguments encodes a call with other arguments, and all else as it was.
func (m message) withArguments(args any) []byte {
	patched, params := maps.Clone(m), maps.Clone(m.params())
	patched["params"], params["arguments"] = params, args
	return jsonv.Encode(map[string]any(patched))
}

func (m message) reply(key string, value any) []byte {
	data, _ := jsonv.Marshal(map[string]any{"jsonrpc": "2.0", "id": m["id"], key: value}) // it is all plain JSON
	return data
}

func (m message) protocolError(code int, why string) []byte {
	return m.reply("error", map[string]any{"code": code, "message": why})
}

// toolError answers a call as a tool that has failed would, which is what a model gets to see.
func (m message) toolError(why string) []byte {
	// A client that has asked for a task takes nothing else for a result.
	if m.params()["task"] != nil {
		return m.protocolError(codeInvalidRequest, why)
	}
	result := map[string]any{"isError": true, "content": []any{map[string]any{"type": "text", "text": why}}}
	if jsonv.Text(m.params(), "_meta", "io.modelcontextprotocol/protocolVersion") != "" {
		result["resultType"] = "complete"
	}
	return m.reply("result", result)
}
