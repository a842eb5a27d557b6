package mcpproxy

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"github.com/zeebo/blake3"

	"github.com/thymus-network/thymus/internal/agent/facts"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/mcpresult"
	"github.com/thymus-network/thymus/internal/base/schema"
	"github.com/thymus-network/thymus/internal/base/worker"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

const (
	pollPause = 250 * time.Millisecond
	// parkedLife keeps an old decision from standing for a call that comes much later.
	parkedLife = 15 * time.Minute
)

// A run is the calls that rules see together.
type run struct {
	*Proxy
	name string

	mu sync.Mutex
	// parked calls will be sent again, and are then no repeat: they wait for a
	// person, or the server has asked the client for input.
	parked  *simplelru.LRU[string, []*call]
	tasks   *simplelru.LRU[string, *call]
	schemas map[string]any
}

func (p *Proxy) newRun() *run {
	fresh := "mcp-" + time.Now().UTC().Format("20060102-150405-") + strings.ToLower(rand.Text()[:6])
	return &run{
		Proxy: p, name: cmp.Or(p.Run, fresh),
		parked: newTable[[]*call](), tasks: newTable[*call](), schemas: map[string]any{},
	}
}

// A call is what a client has sent, and what the gate has said. One that goes ahead unchecked has no Seq.
type call struct {
	sent event.Event
	control.AgentDecision
	parkedAt time.Time
}

func (c *call) held() bool    { return c.Action == rules.Ask }
func (c *call) patched() bool { return c.Action == rules.Patch }

// objection is what to tell the model of a call that may not go ahead.
func (c *call) objection() string {
	switch {
	case c.Action == rules.Allow || c.patched():
		return ""
	case c.held():
		return fmt.Sprintf("Thymus holds this call for a person's approval, and it has not run (rule %s). %s "+
			"Tell the user that request %d is waiting; once they have approved it, send the same call again.", c.Rule, c.Message, c.Seq)
	case c.Rule == "":
		return "Thymus stopped this call. " + c.Message
	}
	return fmt.Sprintf("Thymus stopped this call (rule %s). %s", c.Rule, c.Message)
}

func (r *run) event(tool string, args any) event.Event {
	if args == nil {
		args = map[string]any{}
	}
	// Clients reuse their ids, and the gate would take that for a retry.
	return event.Event{Op: event.Call, Run: r.name, Agent: r.Agent, Context: r.Context, CallID: rand.Text(), Tool: tool, Args: args}
}

func (r *run) propose(ctx context.Context, params map[string]any) *call {
	c := &call{sent: r.event(jsonv.Text(params, "name"), params["arguments"])}
	if earlier := r.resume(c.sent, params["inputResponses"] != nil || params["requestState"] != nil); earlier != nil {
		return earlier
	}
	c.sent.Context.Facts = facts.Gather(ctx, &c.sent)
	// An unfit call is never the gate's failure, or padding would get a call past every rule.
	_, err := c.sent.Normalize()
	unfit := err != nil
	if !unfit {
		c.AgentDecision, err = use(ctx, r.Proxy, control.GateCall, r.agentCall(c.sent, 0))
		unfit = control.IsCallersFault(err)
	}
	if err != nil && !unfit {
		if d, _ := control.DecideWithoutGate(ctx, r.Link.Dir, r.Namespace, c.sent); d.Action == rules.Deny {
			c.AgentDecision = d
			err = nil
		}
	}
	if c.Warning != "" {
		r.Log.Warn(
			"found no data, so none of your own rules apply, only the starter rules; name its place with --data, or run: thymus init")
	}
	switch {
	case err != nil && r.FailOpen && !unfit:
		r.Link.Dir.CountUnchecked()
		r.Log.Warn("a call goes ahead unchecked", "tool", c.sent.Tool, "error", err)
		c.Decision = control.Decision{Action: rules.Allow}
	case err != nil:
		r.Log.Error("a call could not be judged, and was stopped", "tool", c.sent.Tool, "error", err)
		c.Decision = control.Decision{Action: rules.Deny, Reason: rules.Reason{Message: "It could not be judged: " + err.Error()}}
	case c.held():
		r.Log.Warn("a call waits for a person; see: thymus pending", "tool", c.sent.Tool, "rule", c.Rule, "id", c.Seq)
	case c.Action != rules.Allow:
		r.Log.Info("a rule decided a call", "tool", c.sent.Tool, "rule", c.Rule, "decision", c.Action)
	}
	return c
}

// awaitPerson updates a held call until it is decided or the wait is over. It stays held while the gate is out of reach.
func (r *run) awaitPerson(ctx context.Context, c *call) {
	ctx, cancel := context.WithTimeout(ctx, r.AskWait)
	defer cancel()
	for {
		if d, err := use(ctx, r.Proxy, control.PollCall, r.agentCall(c.sent, c.Seq)); err == nil {
			c.AgentDecision = d
		}
		if !c.held() || !worker.Sleep(ctx, pollPause) {
			return
		}
	}
}

func parkingKey(e event.Event, wantsInput bool) string {
	key := blake3.Sum256([]byte(jsonv.Key([]any{e.Tool, e.Args, wantsInput})))
	return string(key[:])
}

func (r *run) park(c *call, wantsInput bool) {
	key := parkingKey(c.sent, wantsInput)
	r.mu.Lock()
	defer r.mu.Unlock()
	c.parkedAt = time.Now()
	r.parked.Add(key, append(take(r.parked, key), c))
}

// resume returns the parked call that e sends again, if there is one.
func (r *run) resume(e event.Event, bringsInput bool) *call {
	key := parkingKey(e, bringsInput)
	r.mu.Lock()
	defer r.mu.Unlock()
	alike := slices.DeleteFunc(take(r.parked, key), func(c *call) bool { return time.Since(c.parkedAt) > parkedLife })
	if len(alike) == 0 {
		return nil
	}
	if len(alike) > 1 {
		r.parked.Add(key, alike[1:])
	}
	return alike[0]
}

// conclude records the reply to a call, unless that only says how the call will go on.
func (r *run) conclude(ctx context.Context, c *call, reply message) {
	result, _ := reply["result"].(map[string]any)
	task := jsonv.Text(result, "task", "taskId") // as it was up to 2025-11-25
	if result["resultType"] == "task" {
		task = jsonv.Text(result, "taskId")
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
		r.finishTask(ctx, jsonv.Text(task, "taskId"), task)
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
		return nil, cmp.Or(jsonv.Text(reply["error"], "message"), string(jsonv.Encode(reply["error"])))
	}
	body, _ := reply["result"].(map[string]any)
	return mcpresult.Outcome(body)
}

// unrecorded equals no tool's schema, so the next listing is recorded even if it is the same.
const unrecorded = "unrecorded"

// learn reads a page of a server's tools.
func (r *run) learn(ctx context.Context, page any) {
	listed, _ := jsonv.Get(page, "tools")
	tools, _ := listed.([]any)
	schemas := map[string]any{}
	for _, tool := range tools {
		schemas[jsonv.Text(tool, "name")], _ = jsonv.Get(tool, "inputSchema")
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
