package bundle

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/internal/base/jsonv"
)

type Validation struct {
	Valid  bool     `json:"valid"`
	Errors []string `json:"errors"`
}

func validation(errs findings) Validation {
	return Validation{Valid: len(errs) == 0, Errors: append([]string{}, errs...)}
}

// Validate looks at the format, the version and the presence of a run.
func (b *Bundle) Validate() Validation {
	doc, ok := b.doc.(map[string]any)
	if !ok {
		return validation(findings{"State bundle payload must be an object."})
	}
	var errs findings
	_, hasRun := doc["run"]
	errs.add(doc["format"] != format, "Unsupported state bundle format.")
	errs.add(doc["schemaVersion"] != schemaVersion,
		fmt.Sprintf(`Unsupported state bundle schemaVersion "%s".`, textAt(doc, "schemaVersion")))
	errs.add(!hasRun, "run is required.")
	return validation(errs)
}

type Integrity struct {
	Validation
	Warnings []string  `json:"warnings"`
	Contract *Contract `json:"contract"`
	// Summary is nil if the document fails [Bundle.Validate].
	Summary *Summary `json:"summary,omitempty"`
}

// Integrity holds the stored summary and the seal against the contents, and
// looks for what a restore needs.
func (b *Bundle) Integrity() Integrity {
	report := Integrity{Validation: b.Validate(), Warnings: []string{}, Contract: Contracts(nil).Describe("")}
	if !report.Valid {
		return report
	}
	report.Summary = new(b.Summary())
	r := b.runOrNone()
	errs := summaryFaults(at(b.doc, "summary"), report.Summary)
	errs.add(b.run != nil && !jsonv.Equal(at(r.Metrics, "childRuns", "count"), count(len(r.children()))),
		"run.metrics.childRuns.count does not match childRuns.items length.")
	errs.add(!isSet(at(r.Metadata, "lineage", "rootRunId")), "run.metadata.lineage.rootRunId is required for portable restoration.")
	errs.add(b.run != nil && !isSet(r.ID), "run.id is required for portable restoration.")
	for _, name := range runLists {
		kind := jsonv.Kind(at(b.doc, "run", name))
		errs.add(kind != "array" && kind != "null", fmt.Sprintf("run.%s must be an array.", name))
	}
	if _, err := b.Signer(); err != nil {
		errs = append(errs, err.Error()+".")
	}
	warnings := findings{}
	warnings.add(isSet(r.PendingApproval) && r.Status != awaitingApproval,
		"Run has pendingApproval but status is not waiting_for_approval.")
	warnings.add(isSet(r.PendingPause) && r.Status != paused, "Run has pendingPause but status is not paused.")
	report.Validation, report.Warnings = validation(errs), warnings
	return report
}

func count(n int) any { return jsonv.Float(float64(n)) }

func summaryFaults(stored any, s *Summary) (errs findings) {
	if !isSet(stored) {
		return nil
	}
	compare := func(key string, want any, source string) {
		got, found := jsonv.Get(stored, key)
		errs.add(!found || !jsonv.Equal(got, want), fmt.Sprintf("summary.%s does not match %s.", key, source))
	}
	compare("runId", s.RunID, "run.id")
	compare("status", s.Status, "run.status")
	compare("checkpointCount", count(s.CheckpointCount), "run.checkpoints length")
	compare("messageCount", count(s.MessageCount), "run.messages length")
	compare("toolCallCount", count(s.ToolCallCount), "run.toolCalls length")
	// In any order, since a tool that sorts keys has tampered with nothing.
	if layers, found := jsonv.Get(stored, "memoryLayers"); found {
		listed := map[string]bool{}
		for _, layer := range list(layers) {
			listed[text(layer)] = true
		}
		errs.add(!maps.Equal(listed, names(s.MemoryLayers)), "summary.memoryLayers does not match memory layers.")
	}
	return errs
}

// A Contract says which fields of some state are the truth, which follow from
// them, and which a restore cannot do without.
type Contract struct {
	Authoritative       []string `json:"authoritative"`
	Derived             []string `json:"derived"`
	RestorationCritical []string `json:"restorationCritical"`
}

// Contracts adds to the built-in contract, "state_bundle", or overrides it. Nil has that alone.
type Contracts map[string]Contract

const builtIn = "state_bundle"

// Describe returns a contract, or nil for an unknown name. No name means "state_bundle".
func (c Contracts) Describe(name string) *Contract {
	name = cmp.Or(name, builtIn)
	if contract, found := c[name]; found {
		return &contract
	}
	if name != builtIn {
		return nil
	}
	return &Contract{
		Authoritative: []string{
			"run.id", "run.status", "run.state", "run.messages", "run.steps", "run.toolCalls", "run.toolResults",
			"run.checkpoints", "run.metrics", "run.metadata.lineage", "memory",
		},
		Derived: []string{
			"summary.runId", "summary.status", "summary.checkpointCount", "summary.messageCount",
			"summary.toolCallCount", "summary.memoryLayers",
		},
		RestorationCritical: []string{"run.id", "run.status", "run.state", "run.checkpoints", "run.metadata.lineage"},
	}
}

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
