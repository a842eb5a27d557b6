package mcpproxy

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/schema"
	"github.com/thymus-network/thymus/internal/operator/control"
)

// conclude records the reply to a call, unless that only says how the call will go on.
func (r *run) conclude(ctx context.Context, c *call, reply message) {
	result, _ := reply["result"].(map[string]any)
	task := text(result, "task", "taskId") // as it was up to 2025-11-25
	if result["resultType"] == "task" {
		task = text(result, "taskId")
	}
	switch {
	case result["resultType"] == "input_required":
		r.park(c, true)
	case task != "":
		r.mu.Lock()
		r.tasks.Add(task, c)
		r.mu.Unlock()
		r.noteTask(ctx, result)
	case c.Seq != 0:
		done := c.sent
		done.Result, done.Error = outcome(reply)
		done.Returned = done.Error == ""
		if _, err := use(ctx, r.Proxy, control.ConcludeCall, r.agentCall(done.Abridged(), c.Seq)); err != nil {
			r.Log.Error("a result was not recorded", "tool", done.Tool, "error", err)
		}
	}
}

// noteTask reads a task's state, which has a result or an error once it is over.
func (r *run) noteTask(ctx context.Context, state any) {
	if task, _ := state.(map[string]any); task["result"] != nil || task["error"] != nil {
		r.finishTask(ctx, text(task, "taskId"), task)
	}
}

func (r *run) finishTask(ctx context.Context, id string, reply message) {
	r.mu.Lock()
	c := take(r.tasks, id)
	r.mu.Unlock()
	if c != nil {
		r.conclude(ctx, c, reply)
	}
}

// outcome is what rules see of a reply: the tool's own data, as they would without MCP around it.
func outcome(reply message) (result any, failure string) {
	if reply["error"] != nil {
		return nil, cmp.Or(text(reply["error"], "message"), string(jsonv.Encode(reply["error"])))
	}
	body, _ := reply["result"].(map[string]any)
	blocks, _ := body["content"].([]any)
	var parts []string
	for _, block := range blocks {
		if kind := text(block, "type"); kind == "text" {
			parts = append(parts, text(block, "text"))
		} else {
			parts = append(parts, cmp.Or(text(block, "resource", "text"), fmt.Sprintf("[%s]", kind)))
		}
	}
	switch said := strings.Join(parts, "\n"); {
	case body["isError"] == true:
		return nil, cmp.Or(said, "error")
	case body["structuredContent"] != nil:
		return body["structuredContent"], ""
	default:
		return said, ""
	}
}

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
