// Package bundle reads, checks and writes State OS bundles: one agent run with
// its memory, as the JavaScript package agnostic-agents carries it between processes.
//
// Start with [Parse] or [FromRun]. Nothing here needs a store or a node. Reports
// have the original's JSON shapes and messages; docs/bundles.md lists where the
// results differ on purpose.
package bundle

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/thymus-network/thymus/internal/base/jsonv"
)

const (
	format        = "agnostic-agents-state-bundle"
	schemaVersion = "1.0"
)

// MaxSize is the largest bundle, in bytes.
const MaxSize = 64 << 20

// maxRunID bounds a name that reports repeat.
const maxRunID = 1024

// A Bundle is a document as it was stored, which may be no valid bundle at all:
// [Bundle.Integrity] says.
type Bundle struct {
	// text keeps the order of keys, which doc has lost and reports follow.
	text   []byte
	doc    any
	run    *run // nil if there is none
	layers []string
}

// Parse reads JSON text. It refuses only what is no JSON or is past a limit.
func Parse(data []byte) (*Bundle, error) {
	if len(data) > MaxSize {
		return nil, fmt.Errorf("the bundle is larger than the limit of %d MiB", MaxSize>>20)
	}
	doc, err := jsonv.Decode(data)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf("line %d: invalid JSON: %w", 1+bytes.Count(data[:min(int(syntax.Offset), len(data))], []byte("\n")), err)
	}
	if err != nil {
		return nil, fmt.Errorf("invalid JSON: %w", err)
	}
	if len(text(at(doc, "run", "id"))) > maxRunID {
		return nil, fmt.Errorf("run.id is longer than the limit of %d bytes", maxRunID)
	}
	b := &Bundle{text: data, doc: doc, run: loadRun(at(doc, "run"))}
	b.layers = b.keys("memory")
	return b, nil
}

// Parts are what a bundle holds, as JSON. The rest of it is derived.
type Parts struct {
	Metadata         json.RawMessage `json:"metadata"`
	Run              json.RawMessage `json:"run"`
	Memory           json.RawMessage `json:"memory"`
	MemoryGovernance json.RawMessage `json:"memoryGovernance"`
}

// Parts returns what b holds, unchecked.
func (b *Bundle) Parts() Parts {
	return Parts{member(b.text, "metadata"), member(b.text, "run"), member(b.text, "memory"), member(b.text, "memoryGovernance")}
}

// New makes a bundle that was exported at the given time. Any part may be nil.
func New(p Parts, exported time.Time) (*Bundle, error) {
	if p.Metadata == nil {
		p.Metadata = []byte("{}")
	}
	doc := struct {
		SchemaVersion string `json:"schemaVersion"`
		Format        string `json:"format"`
		ExportedAt    any    `json:"exportedAt"`
		Parts
		Summary *Summary `json:"summary"`
	}{schemaVersion, format, stamp(exported), p, nil}
	b, err := parseValue(doc)
	if err != nil {
		return nil, err
	}
	doc.Summary = new(b.Summary())
	return parseValue(doc)
}

func parseValue(v any) (*Bundle, error) {
	data, err := jsonv.Marshal(v)
	if err != nil {
		return nil, err
	}
	return Parse(data)
}

// MarshalJSON returns the document with its keys in their order.
func (b *Bundle) MarshalJSON() ([]byte, error) { return b.text, nil }

// UnmarshalJSON is [Parse].
func (b *Bundle) UnmarshalJSON(data []byte) error {
	parsed, err := Parse(data)
	if err == nil {
		*b = *parsed
	}
	return err
}

// A Summary is what can be derived from a bundle's parts.
type Summary struct {
	RunID                  any      `json:"runId"`
	Status                 any      `json:"status"`
	CheckpointCount        int      `json:"checkpointCount"`
	MessageCount           int      `json:"messageCount"`
	ToolCallCount          int      `json:"toolCallCount"`
	MemoryLayers           []string `json:"memoryLayers"`
	MemoryGovernanceEvents int      `json:"memoryGovernanceEvents"`
	MemoryContractSurfaces []string `json:"memoryContractSurfaces"`
	Metadata               any      `json:"metadata"`
}

// Summary derives the summary anew, whatever b has stored.
func (b *Bundle) Summary() Summary {
	s := Summary{
		MemoryLayers: b.layers, MemoryGovernanceEvents: len(b.audit()),
		MemoryContractSurfaces: b.keys("memoryGovernance", "accessContracts"), Metadata: object(at(b.doc, "metadata")),
	}
	if r := b.run; r != nil {
		s.RunID, s.Status = or(r.ID, nil), or(r.Status, nil)
		s.CheckpointCount, s.MessageCount, s.ToolCallCount = len(r.Checkpoints), len(r.Messages), len(r.ToolCalls)
	}
	return s
}

func (b *Bundle) audit() []any { return list(at(b.doc, "memoryGovernance", "audit")) }

// runOrNone lets a check read the fields of a run that is not there.
func (b *Bundle) runOrNone() *run {
	if b.run == nil {
		return &run{}
	}
	return b.run
}
