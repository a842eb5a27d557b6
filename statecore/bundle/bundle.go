// Package bundle reads, checks and writes State OS bundles: one agent run with
// its memory, as the JavaScript package agnostic-agents carries it between processes.
//
// Start with [Parse] or [FromRun]. Nothing here needs a store or a node. Reports
// have the original's JSON shapes and messages; docs/bundles.md lists where the
// results differ on purpose.
package bundle

import (
	"bytes"
	"crypto"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/thymus-network/thymus/internal/base/didkey"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/timetext"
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

const (
	// sealKey is under metadata, the one place where the original keeps what it does not know.
	sealKey     = "thymusSeal"
	sealVersion = 1
	sealTag     = "thymus state bundle seal 1\n"
)

// content is what a seal covers: the parts as they load, so that it outlasts a
// pass through the original, which fills defaults and writes a new summary and time.
func (b *Bundle) content() any {
	metadata := maps.Clone(object(at(b.doc, "metadata")))
	delete(metadata, sealKey)
	content := fill(b.doc, nil, "memory", "memoryGovernance")
	content["metadata"] = metadata
	content["run"], _ = jsonv.From(b.run) // it is made of decoded JSON, and is no deeper than it was
	// Any other value loads as an empty object here, but a restore would hand it on.
	for _, path := range []jsonv.Path{{"run", "state"}, {"run", "metadata"}} {
		if v := at(b.doc, path...); isSet(v) && jsonv.Kind(v) != "object" {
			content = object(jsonv.Set(content, path, v))
		}
	}
	return content
}

func (b *Bundle) digest() string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(jsonv.Key(b.content()))))
}

// Seal returns b with a hash of its parts, signed with an Ed25519 key. It replaces any earlier seal.
func (b *Bundle) Seal(key crypto.Signer) (*Bundle, error) {
	public, ok := key.Public().(ed25519.PublicKey)
	if !ok {
		return nil, errors.New("a seal needs an Ed25519 key")
	}
	digest := b.digest()
	signature, err := key.Sign(nil, []byte(sealTag+digest), crypto.Hash(0))
	if err != nil {
		return nil, err
	}
	parts := b.Parts()
	parts.Metadata = jsonv.Encode(jsonv.Set(object(at(b.doc, "metadata")), jsonv.Path{sealKey}, map[string]any{
		"version": count(sealVersion), "sha256": digest,
		"signer": didkey.Format(public), "signature": base64.StdEncoding.EncodeToString(signature),
	}))
	exported, _, _ := timetext.Parse(text(at(b.doc, "exportedAt"))) // without one, it stays without
	return New(parts, exported)
}

// Signer checks the seal, and returns the did:key that made it, or "" if there is
// none. Anyone can remove a seal or put on their own: it is the signer that counts.
func (b *Bundle) Signer() (string, error) {
	seal, found := jsonv.Get(b.doc, "metadata", sealKey)
	if !found {
		return "", nil
	}
	signer := text(at(seal, "signer"))
	digest := b.digest()
	public, known := didkey.Parse(signer)
	signature, _ := base64.StdEncoding.DecodeString(text(at(seal, "signature"))) // a damaged one does not verify
	version := number(at(seal, "version"))
	switch {
	case version > sealVersion:
		return "", fmt.Errorf("metadata.%s has version %v and this release reads up to %d; upgrade thymus", sealKey, version, sealVersion)
	case version != sealVersion || at(seal, "sha256") != digest:
		return "", fmt.Errorf("metadata.%s does not match the contents of the bundle", sealKey)
	case !known || !ed25519.Verify(public, []byte(sealTag+digest), signature):
		return "", fmt.Errorf("metadata.%s has no valid signature", sealKey)
	}
	return signer, nil
}
