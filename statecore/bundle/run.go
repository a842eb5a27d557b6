package bundle

import (
	"encoding/json"
	"maps"

	"github.com/thymus-network/thymus/internal/base/jsonv"
)

// A run has the original's defaults filled in, except that no id, lineage or time is invented.
type run struct {
	ID              any            `json:"id"`
	Input           any            `json:"input"`
	State           map[string]any `json:"state"`
	Messages        []any          `json:"messages"`
	Steps           []any          `json:"steps"`
	ToolCalls       []any          `json:"toolCalls"`
	ToolResults     []any          `json:"toolResults"`
	Checkpoints     []any          `json:"checkpoints"`
	Errors          []any          `json:"errors"`
	Events          []any          `json:"events"`
	Timestamps      map[string]any `json:"timestamps"`
	Status          any            `json:"status"`
	Output          any            `json:"output"`
	PendingApproval any            `json:"pendingApproval"`
	PendingPause    any            `json:"pendingPause"`
	Metrics         map[string]any `json:"metrics"`
	Metadata        map[string]any `json:"metadata"`
}

// The statuses that checks look for. A run may have any.
const (
	running          = "running"
	paused           = "paused"
	awaitingApproval = "waiting_for_approval"
	completed        = "completed"
	failed           = "failed"
)

var runLists = []string{"messages", "steps", "toolCalls", "toolResults", "checkpoints", "errors", "events"}

const zero = json.Number("0")

func loadRun(v any) *run {
	if !isSet(v) {
		return nil
	}
	orIfAbsent := func(key string, otherwise any) any {
		if member, found := jsonv.Get(v, key); found {
			return member
		}
		return otherwise
	}
	r := &run{
		ID: at(v, "id"), Input: orIfAbsent("input", ""), Status: orIfAbsent("status", "pending"), Output: at(v, "output"),
		State: object(at(v, "state")), Messages: list(at(v, "messages")), Steps: list(at(v, "steps")),
		ToolCalls: list(at(v, "toolCalls")), ToolResults: list(at(v, "toolResults")),
		Checkpoints: list(at(v, "checkpoints")), Errors: list(at(v, "errors")), Events: list(at(v, "events")),
		Timestamps:      fill(at(v, "timestamps"), nil, "createdAt", "startedAt", "updatedAt", "completedAt", "failedAt", "cancelledAt"),
		PendingApproval: at(v, "pendingApproval"), PendingPause: at(v, "pendingPause"),
		Metrics: loadMetrics(at(v, "metrics")), Metadata: maps.Clone(object(at(v, "metadata"))),
	}
	lineage := fill(r.Metadata["lineage"], nil, "rootRunId", "parentRunId", "branchOriginRunId", "branchCheckpointId")
	lineage["childRunIds"] = list(at(r.Metadata, "lineage", "childRunIds"))
	r.Metadata["lineage"] = lineage
	return r
}

func loadMetrics(v any) map[string]any {
	return map[string]any{
		"tokenUsage": fill(at(v, "tokenUsage"), zero, "prompt", "completion", "total"),
		"cost":       or(at(v, "cost"), zero),
		"timings":    fill(at(v, "timings"), zero, "retrievalMs", "modelMs", "toolMs", "workflowMs", "verifierMs"),
		"childRuns":  map[string]any{"count": or(at(v, "childRuns", "count"), zero), "items": list(at(v, "childRuns", "items"))},
		"debug":      or(at(v, "debug"), map[string]any{}),
	}
}

func (r *run) children() []any { return list(at(r.Metrics, "childRuns", "items")) }
