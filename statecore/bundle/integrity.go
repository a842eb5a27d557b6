package bundle

import (
	"cmp"
	"fmt"
	"maps"

	"github.com/thymus-network/thymus/internal/base/jsonv"
)

// A Validation says whether a document is a bundle of a version that can be read.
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

// An Integrity says whether a bundle is whole.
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
