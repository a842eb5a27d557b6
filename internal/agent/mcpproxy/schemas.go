package mcpproxy

import (
	"context"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/schema"
	"github.com/thymus-network/thymus/internal/operator/control"
)

// unrecorded equals no tool's schema, so the next listing is recorded even if it is the same.
const unrecorded = "unrecorded"

// learn reads a page of a server's tools.
func (r *run) learn(ctx context.Context, page any) {
	listed, _ := jsonv.Get(page, "tools")
	tools, _ := listed.([]any)
	schemas := map[string]any{}
	for _, tool := range tools {
		schemas[text(tool, "name")], _ = jsonv.Get(tool, "inputSchema")
	}
	r.declare(ctx, schemas)
}

// forgetSchemas keeps rules from holding calls to schemas that the server has
// withdrawn, until the client lists the tools again.
func (r *run) forgetSchemas(ctx context.Context) {
	none := map[string]any{}
	r.mu.Lock()
	for tool := range r.schemas {
		none[tool] = nil
	}
	r.mu.Unlock()
	r.declare(ctx, none)
}

// declare records schemas where schema() finds them, if any has changed: some clients list at every turn.
func (r *run) declare(ctx context.Context, schemas map[string]any) {
	var tools []any
	changed := false
	r.mu.Lock()
	for _, tool := range jsonv.Keys(schemas) {
		changed = changed || !jsonv.Equal(r.schemas[tool], schemas[tool])
		r.schemas[tool] = schemas[tool]
		tools = append(tools, map[string]any{"name": tool, "inputSchema": schemas[tool]})
	}
	r.mu.Unlock()
	if !changed {
		return
	}
	listing := r.event(schema.ListTool, nil)
	listing.Result = map[string]any{"tools": tools}
	if _, err := use(ctx, r.Proxy, control.NoteCall, r.agentCall(listing, 0)); err != nil {
		r.Log.Error("the tools' schemas were not recorded", "error", err)
		r.mu.Lock()
		defer r.mu.Unlock()
		for tool := range schemas {
			r.schemas[tool] = unrecorded
		}
	}
}
