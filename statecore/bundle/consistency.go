package bundle

import (
	"fmt"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/internal/base/jsonv"
)

// A Consistency says whether a bundle's run, memory and jobs agree.
type Consistency struct {
	Validation
	Warnings []string `json:"warnings"`
	Summary  struct {
		RunID                  any      `json:"runId"`
		RunStatus              any      `json:"runStatus"`
		MemoryLayers           []string `json:"memoryLayers"`
		MemoryGovernanceEvents int      `json:"memoryGovernanceEvents"`
		MemoryContractSurfaces []string `json:"memoryContractSurfaces"`
		ReferencedJobIDs       []any    `json:"referencedJobIds"`
		ResolvedJobIDs         []any    `json:"resolvedJobIds"`
	} `json:"summary"`
}

var coreSurfaces = []string{"runtime", "workflow", "coordination", "learning", "operator"}

// Consistency compares the parts with each other. Only a missing job is an error.
func (b *Bundle) Consistency() (c Consistency) {
	r, s := b.runOrNone(), b.Summary()
	errs, warnings := findings{}, findings{}
	jobs := b.jobs(&warnings)
	b.checkMemory(&warnings, s)
	for _, job := range jobs {
		if other := at(job, "runId"); len(warnings) <= maxFindings && isSet(other) && isSet(r.ID) && !jsonv.Equal(other, r.ID) {
			warnings.add(true, fmt.Sprintf(`Job "%s" references run "%s" instead of "%s".`, textAt(job, "id"), text(other), text(r.ID)))
		}
	}
	referenced := r.jobIDs()
	resolved, statuses := []any{}, []any{}
	for _, id := range referenced {
		i := slices.IndexFunc(jobs, func(job any) bool { return jsonv.Equal(at(job, "id"), id) })
		errs.add(i < 0, fmt.Sprintf(`Referenced job "%s" is missing from bundle metadata.jobs.`, text(id)))
		if i >= 0 {
			resolved = append(resolved, id)
			statuses = append(statuses, at(jobs[i], "status"))
		}
	}
	warnings.add(r.Status == completed && slices.Contains(statuses, any(failed)),
		"Run is completed but a referenced background job is marked failed.")
	warnings.add(r.Status == failed && slices.Contains(statuses, any(completed)),
		"Run is failed but a referenced background job is marked completed.")

	c.Validation, c.Warnings = validation(errs), warnings
	c.Summary.RunID, c.Summary.RunStatus, c.Summary.MemoryLayers = s.RunID, s.Status, s.MemoryLayers
	c.Summary.MemoryGovernanceEvents, c.Summary.MemoryContractSurfaces = s.MemoryGovernanceEvents, s.MemoryContractSurfaces
	c.Summary.ReferencedJobIDs, c.Summary.ResolvedJobIDs = referenced, resolved
	return c
}

// jobs returns the usable entries of metadata.jobs, and warns of the others.
func (b *Bundle) jobs(warnings *findings) (jobs []any) {
	listed := at(b.doc, "metadata", "jobs")
	warnings.add(listed != nil && jsonv.Kind(listed) != "array", "bundle metadata.jobs should be an array when provided.")
	seen := map[string]bool{}
	for _, job := range list(listed) {
		kind, id := jsonv.Kind(job), at(job, "id")
		switch {
		case kind != "object" && kind != "array":
			warnings.add(true, "bundle metadata.jobs contains a non-object entry.")
		case !isSet(id):
			warnings.add(true, "bundle metadata.jobs contains an entry without an id.")
		case seen[jsonv.Key(id)]:
			warnings.add(true, fmt.Sprintf(`bundle metadata.jobs contains duplicate job id "%s".`, text(id)))
		default:
			jobs = append(jobs, job)
			seen[jsonv.Key(id)] = true
		}
	}
	return jobs
}

func (r *run) jobIDs() []any {
	ids := []any{}
	for _, holder := range []any{r.Metadata, r.Metadata["scheduler"], r.State, r.State["scheduler"], r.PendingPause} {
		id := at(holder, "jobId")
		if isSet(id) && !slices.ContainsFunc(ids, func(other any) bool { return jsonv.Equal(id, other) }) {
			ids = append(ids, id)
		}
	}
	return ids
}

func (b *Bundle) checkMemory(warnings *findings, s Summary) {
	r, memory := b.runOrNone(), at(b.doc, "memory")
	active := r.Status == running || r.Status == paused || r.Status == awaitingApproval
	working := at(memory, "working")
	warnings.add(active && len(object(working))+len(list(working)) == 0,
		"Run is active but the portable state bundle has no working-memory context.")
	warnings.add(len(b.layers) > 0 && len(b.audit()) == 0,
		"Portable state bundle includes memory layers but no memory governance audit trail.")
	uncovered := slices.ContainsFunc(coreSurfaces, func(surface string) bool { return !slices.Contains(s.MemoryContractSurfaces, surface) })
	warnings.add(isSet(at(b.doc, "memoryGovernance", "accessContracts")) && uncovered,
		"memoryGovernance.accessContracts does not cover all core surfaces: "+strings.Join(coreSurfaces, ", ")+".")
	warnings.add(isSet(at(r.State, "recovery", "required")) && !isSet(at(memory, "semantic", "last_incident")),
		"Run requires recovery but semantic memory does not record the last incident context.")
	warnings.add(diverge(remembered(at(working, "active_task")), r.Input),
		"working.active_task does not appear to align with the current run input.")
	if len(b.audit()) == 0 {
		return
	}
	told := map[string]bool{}
	for _, record := range b.audit() {
		if key, ok := at(record, "key").(string); ok {
			told[key] = true
		}
	}
	for _, key := range slices.Concat(b.keys("memory", "working"), b.keys("memory", "profile"), b.keys("memory", "policy")) {
		warnings.add(!told[key], fmt.Sprintf(`Memory key "%s" exists in the bundle without a matching governance audit record.`, key))
		told[key] = true
	}
}

// remembered returns the value of a memory entry, which is a record or a bare value.
func remembered(entry any) any {
	if value, found := jsonv.Get(entry, "value"); found {
		return value
	}
	return entry
}

func diverge(task, input any) bool {
	asked, _ := input.(string)
	a, b := strings.ToLower(text(task)), strings.ToLower(asked)
	return isSet(task) && !strings.Contains(a, b) && !strings.Contains(b, a)
}
