package bundle

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/internal/base/jsonv"
)

type Step struct {
	Action   string `json:"action"`
	Required bool   `json:"required"`
	Status   string `json:"status"` // "ready" or "blocked"
	Reason   string `json:"reason"`
}

func step(action string, ready bool, reason string, args ...any) Step {
	s := Step{Action: action, Required: true, Status: "blocked", Reason: fmt.Sprintf(reason, args...)}
	if ready {
		s.Status = "ready"
	}
	return s
}

// A Plan is how to restore a bundle somewhere else.
type Plan struct {
	SourceEnvironment string    `json:"sourceEnvironment"`
	TargetEnvironment string    `json:"targetEnvironment"`
	Summary           Summary   `json:"summary"`
	Integrity         Integrity `json:"integrity"`
	Steps             []Step    `json:"steps"`
	ReadyToRestore    bool      `json:"readyToRestore"`
}

const unknown = "unknown"

// Plan lists the steps of a restore. Either environment may be empty.
func (b *Bundle) Plan(source, target string) Plan {
	target = cmp.Or(target, unknown)
	integrity := b.Integrity()
	return Plan{cmp.Or(source, unknown), target, b.Summary(), integrity, b.restoreSteps(target, integrity.Valid), integrity.Valid}
}

func (b *Bundle) restoreSteps(target string, whole bool) []Step {
	r := b.runOrNone()
	steps := []Step{
		step("validate_state_bundle", whole, "State bundle passed integrity checks."),
		step("provision_target_runtime_store", true, `Target environment "%s" must provide a compatible run store.`, target),
		step("restore_run_state", whole, `Restore run "%s" into the target environment.`, text(or(r.ID, nil))),
	}
	if !whole {
		steps[0].Reason = "State bundle must pass integrity checks before restore."
	}
	if len(b.layers) > 0 {
		steps = append(steps, step("restore_memory_layers", whole, "Restore memory layers: %s.", strings.Join(b.layers, ", ")))
	}
	steps = append(steps, step("verify_lineage_and_checkpoints", whole,
		"Ensure lineage and checkpoint references remain coherent after restore."))
	if isSet(r.PendingApproval) {
		steps = append(steps, step("reconnect_approval_flow", whole,
			"Restored run is approval-gated and must reconnect to an approval surface."))
	}
	if isSet(r.PendingPause) || r.Status == paused {
		resume := step("resume_or_replay_from_restored_state", whole,
			"Restored run is paused and can be resumed or replayed after validation.")
		resume.Required = false
		steps = append(steps, resume)
	}
	return steps
}

// A Suite is the plan for each kind of durable worker.
type Suite struct {
	SourceEnvironment string      `json:"sourceEnvironment"`
	Summary           Summary     `json:"summary"`
	Consistency       Consistency `json:"consistency"`
	Scenarios         []Scenario  `json:"scenarios"`
}

// A Scenario is a restore into one kind of worker, which needs both checks to pass.
type Scenario struct {
	TargetEnvironment string `json:"targetEnvironment"`
	ReadyToRestore    bool   `json:"readyToRestore"`
	Steps             []Step `json:"steps"`
}

// Suite plans restores that also bring back workflows and scheduled jobs.
func (b *Bundle) Suite(source string) Suite {
	s := Suite{SourceEnvironment: cmp.Or(source, unknown), Summary: b.Summary(), Consistency: b.Consistency()}
	whole, consistent := b.Integrity().Valid, s.Consistency.Valid
	for _, target := range []string{"process-worker", "queue-worker", "service-runtime"} {
		steps := slices.Concat(b.restoreSteps(target, whole), b.durabilitySteps(target, consistent))
		s.Scenarios = append(s.Scenarios, Scenario{target, whole && consistent, steps})
	}
	return s
}

func (b *Bundle) durabilitySteps(target string, consistent bool) (steps []Step) {
	r := b.runOrNone()
	if isSet(r.Metadata["workflowId"]) || at(r.PendingPause, "stage") == "workflow_replay" ||
		slices.ContainsFunc(r.Steps, func(s any) bool { return at(s, "type") == "workflow_step" }) {
		steps = append(steps, step("restore_workflow_progress", consistent,
			`Workflow-scoped state must be restored before continuing in "%s".`, target))
	}
	if jobs := len(list(at(b.doc, "metadata", "jobs"))); jobs > 0 {
		steps = append(steps,
			step("restore_scheduler_jobs", consistent,
				"Restore %d persisted background job reference(s) before resuming durable execution.", jobs),
			step("verify_scheduler_job_alignment", consistent,
				"Ensure restored job references still align with the resumed run state and target worker environment."))
	}
	return steps
}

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
