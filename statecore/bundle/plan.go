package bundle

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A Step is one thing to do in a restore.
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
