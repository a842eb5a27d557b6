package mcpproxy

import (
	"testing"

	"github.com/thymus-network/thymus/internal/base/jsonv"
)

// A server may be written with encoding/json, which takes keys in any letter case.
func FuzzRequestReadsAlikeAtTheServer(f *testing.F) {
	for _, seed := range []string{
		`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"t","arguments":{"a":1}}}`,
		`{"method":"ping","Method":"tools/call"}`,
		`{"method":"tools/call","params":{"name":"a"},"paramſ":{"name":"b"}}`,
		`{"method":"tools/call","params":{"name":"a","n\u0061me":"b"}}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var server struct {
			Method string
			Params struct{ Name, Arguments any }
		}
		m, err := parseRequest(data)
		if err != nil || jsonv.Unmarshal(data, &server) != nil || server.Method != methodCall {
			return
		}
		name, _ := jsonv.Get(m["params"], "name")
		arguments, _ := jsonv.Get(m["params"], "arguments")
		if m["method"] != methodCall || !jsonv.Equal(name, server.Params.Name) || !jsonv.Equal(arguments, server.Params.Arguments) {
			t.Errorf("the gate reads %v, and a server %+v", m, server)
		}
	})
}
