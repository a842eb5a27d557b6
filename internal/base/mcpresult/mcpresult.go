// Package mcpresult reads what an MCP tool has answered, so that rules see it alike through every host and the proxy.
package mcpresult

import (
	"cmp"
	"strings"

	"github.com/thymus-network/thymus/internal/base/jsonv"
)

// Outcome returns the tool's own data, as it would be without MCP around it, from the decoded result of a call.
func Outcome(body map[string]any) (result any, failure string) {
	switch said := Text(body["content"]); {
	case body["isError"] == true:
		return nil, cmp.Or(said, "error")
	case body["structuredContent"] != nil:
		return body["structuredContent"], ""
	default:
		return said, ""
	}
}

// Text joins a list of content blocks. One that is not text is only named.
func Text(content any) string {
	blocks, _ := content.([]any)
	var parts []string
	for _, block := range blocks {
		if kind := jsonv.Text(block, "type"); kind == "text" {
			parts = append(parts, jsonv.Text(block, "text"))
		} else {
			parts = append(parts, cmp.Or(jsonv.Text(block, "resource", "text"), "["+kind+"]"))
		}
	}
	return strings.Join(parts, "\n")
}
