package bundle

import (
	"fmt"
	"math"
	"strings"

	"github.com/thymus-network/thymus/internal/base/jsonv"
)

// An Incident is what a bundle shows of how its run went wrong. What is missing is nil.
type Incident struct {
	RunID  any `json:"runId"`
	Status any `json:"status"`
	// Summary describes the run: its input, output, steps, checkpoints, costs and lineage.
	Summary         map[string]any `json:"summary"`
	Integrity       Integrity      `json:"integrity"`
	Failure         any            `json:"failure"`
	FailedSteps     []any          `json:"failedSteps"`
	LastCheckpoint  any            `json:"lastCheckpoint"`
	PendingApproval any            `json:"pendingApproval"`
	PendingPause    any            `json:"pendingPause"`
	MemoryLayers    []string       `json:"memoryLayers"`
	Recommendations []string       `json:"recommendations"`
}

// Incident reconstructs the end of the run, and says where to look next.
func (b *Bundle) Incident() Incident {
	r := b.runOrNone()
	in := Incident{
		RunID: or(r.ID, nil), Status: or(r.Status, nil), Integrity: b.Integrity(),
		Failure: last(r.Errors), FailedSteps: []any{}, LastCheckpoint: last(r.Checkpoints),
		PendingApproval: or(r.PendingApproval, nil), PendingPause: or(r.PendingPause, nil), MemoryLayers: b.layers,
	}
	if b.run != nil {
		in.Summary = r.describe()
	}
	for _, s := range r.Steps {
		if at(s, "status") == failed {
			in.FailedSteps = append(in.FailedSteps, s)
		}
	}
	in.Recommendations = in.recommend()
	return in
}

func (in *Incident) recommend() (next findings) {
	cause := or(at(in.Failure, "message"), or(at(in.Failure, "name"), "Unknown error"))
	checkpoint := at(in.LastCheckpoint, "id")
	next.add(!in.Integrity.Valid, "Resolve state-bundle integrity issues before attempting restore or replay.")
	next.add(in.PendingApproval != nil, "Reconnect approval handling before attempting to resume this run.")
	next.add(in.PendingPause != nil, "Use the restored pause metadata to choose resume versus replay.")
	next.add(in.Failure != nil, fmt.Sprintf("Inspect the last error from the bundle: %s.", text(cause)))
	next.add(len(in.FailedSteps) > 0,
		fmt.Sprintf("Investigate the last failed step captured in state: %s.", textAt(last(in.FailedSteps), "id")))
	next.add(isSet(checkpoint), fmt.Sprintf(`Use checkpoint "%s" as the offline replay or branching boundary.`, text(checkpoint)))
	next.add(len(in.MemoryLayers) > 0,
		fmt.Sprintf("Review restored memory layers for incident context: %s.", strings.Join(in.MemoryLayers, ", ")))
	next.add(len(next) == 0, "No active incident signals detected in this portable state bundle.")
	return next
}

func (r *run) describe() map[string]any {
	steps, checkpoints := []any{}, []any{}
	for _, s := range r.Steps {
		brief := pick(s, "id", "type", "status")
		brief["durationMs"] = at(s, "durationMs")
		steps = append(steps, brief)
	}
	for _, c := range r.Checkpoints {
		checkpoints = append(checkpoints, pick(c, "id", "label", "status"))
	}
	var evidence any
	if graph := r.State["evidenceGraph"]; isSet(graph) {
		evidence = map[string]int{"nodes": len(list(at(graph, "nodes"))), "edges": len(list(at(graph, "edges")))}
	}
	return map[string]any{
		"id": r.ID, "status": r.Status, "input": r.Input, "output": r.Output, "events": len(r.Events),
		"steps": steps, "checkpoints": checkpoints, "metrics": r.Metrics, "childRunAggregate": aggregate(r.children()),
		"lineage": r.Metadata["lineage"], "assessment": or(r.State["assessment"], nil), "evidence": evidence,
		"pendingApproval": r.PendingApproval, "pendingPause": r.PendingPause, "errors": r.Errors,
	}
}

func aggregate(children []any) map[string]any {
	tokens, timings, cost := map[string]total{"prompt": 0, "completion": 0, "total": 0}, map[string]total{}, total(0)
	for _, child := range children {
		cost += total(number(at(child, "cost")))
		for key := range tokens {
			tokens[key] += total(number(at(child, "tokenUsage", key)))
		}
		for key, ms := range object(at(child, "timings")) {
			timings[key] += total(number(ms))
		}
	}
	return map[string]any{"count": len(children), "tokenUsage": tokens, "cost": cost, "timings": timings}
}

// A total is a sum that is null once it has overflowed, as in JavaScript.
type total float64

func (t total) MarshalJSON() ([]byte, error) {
	if f := float64(t); math.IsInf(f, 0) || math.IsNaN(f) {
		return []byte("null"), nil
	}
	return []byte(jsonv.Float(float64(t))), nil
}
