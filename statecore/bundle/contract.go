package bundle

import "cmp"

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
	} else if name != builtIn {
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
