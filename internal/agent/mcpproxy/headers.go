package mcpproxy

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"

	"github.com/thymus-network/thymus/internal/base/jsonv"
)

// mirror updates the headers that repeat a patched call's arguments. A server
// refuses a call whose headers and body differ.
func (r *run) mirror(header http.Header, c *call) {
	r.mu.Lock()
	schema := r.schemas[c.sent.Tool]
	r.mu.Unlock()
	if header.Get("Mcp-Method") != "" { // they came with the same revision
		mirrorValue(header, schema, c.Args)
	}
}

func mirrorValue(header http.Header, schema, value any) {
	if name := text(schema, "x-mcp-header"); name != "" && value == nil {
		header.Del("Mcp-Param-" + name)
	} else if name != "" {
		header.Set("Mcp-Param-"+name, headerValue(fmt.Sprint(value)))
	}
	properties, _ := jsonv.Get(schema, "properties")
	members, _ := properties.(map[string]any)
	for key, inner := range members {
		member, _ := jsonv.Get(value, key)
		mirrorValue(header, inner, member)
	}
}

func headerValue(s string) string {
	const start, end = "=?base64?", "?="
	unfit := func(r rune) bool { return r < ' ' || r > '~' }
	if strings.ContainsFunc(s, unfit) || s != strings.TrimSpace(s) || strings.HasPrefix(s, start) {
		return start + base64.StdEncoding.EncodeToString([]byte(s)) + end
	}
	return s
}
