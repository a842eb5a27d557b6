// Package snapshot has the shapes of snapshots: what is asked for, what is sealed,
// what an agent hands over, and how two states differ.
//
// Start with a [Request], and give it to a statecore.Store, which takes, keeps and
// restores snapshots. A [Mirror] holds copies of them elsewhere.
package snapshot

import (
	"context"
	"encoding/json"
	"errors"
	"iter"
	"time"
)

// Format is the version of a manifest, and of the parts that it names.
const Format = 1

// ErrDamaged is wrapped by the error of anything that met a part or a seal which does not match its hash.
var ErrDamaged = errors.New("a snapshot is damaged")

// A Trigger says why a snapshot was taken.
type Trigger string

const (
	Scheduled Trigger = "scheduled"
	PreAction Trigger = "pre-action"
	Anomaly   Trigger = "anomaly-detected"
	Manual    Trigger = "manual-override"
	Shutdown  Trigger = "shutdown"
)

// A Scope says whose objects a snapshot has.
type Scope string

const (
	OfNamespace Scope = "namespace"
	OfAgent     Scope = "agent"
)

// A Version is an agent's own account of what it runs, as hashes.
type Version struct {
	Code   string `json:"code,omitempty"`
	Model  string `json:"model,omitempty"`
	Prompt string `json:"prompt,omitempty"`
}

// A Request asks for a snapshot. The zero Request takes the whole namespace.
type Request struct {
	Agent string `json:"agent,omitempty"`
	// Scope is by default the agent's, if there is one.
	Scope   Scope   `json:"scope,omitempty"`
	Trigger Trigger `json:"trigger,omitempty"`
	// Version is by default that of the agent's last snapshot.
	Version  Version   `json:"version,omitzero"`
	Handover *Handover `json:"handover,omitempty"`
	// Release has leases to give up in the step that records the snapshot.
	Release []Lease `json:"release,omitempty"`
}

type Lease struct {
	Key   string `json:"key"`
	Owner string `json:"owner"`
	Token int64  `json:"token"`
}

// A Manifest is what is hashed and signed.
type Manifest struct {
	Format    int       `json:"format"`
	Ledger    string    `json:"ledger"`
	Namespace string    `json:"ns"`
	Agent     string    `json:"agent"`
	Scope     Scope     `json:"scope"`
	Trigger   Trigger   `json:"trigger"`
	Time      time.Time `json:"time"`
	// Position is the last entry of the namespace whose effect it has, and Head that entry's hash.
	Position int64    `json:"position"`
	Head     string   `json:"head"`
	Parents  []string `json:"parents"`
	Version  Version  `json:"version"`
	Objects  int64    `json:"objects"`
	// Root names the part from which all the objects are reached.
	Root string `json:"root"`
	// Handover is a salted hash of the hand-over, if there is one.
	Handover string `json:"handover,omitempty"`
}

type Info struct {
	// ID is the SHA-256 of the manifest.
	ID string `json:"id"`
	Manifest
	// Entry is where the node's own namespace records it.
	Entry int64 `json:"entry"`
	// LastGood is set in a list, on the last known good one of each namespace and agent's scope.
	LastGood bool `json:"last_good"`
	// Seal is the signed manifest. A list leaves it out.
	Seal json.RawMessage `json:"seal,omitempty"`
}

// Taken is the answer to a [Request].
type Taken struct {
	Info
	// Dropped names the variables that were kept out of the hand-over.
	Dropped []string `json:"dropped"`
	// Released has the keys of the leases that were still held.
	Released []string `json:"released"`
}

// A Notary signs manifests, and checks what it or an earlier key has signed.
type Notary interface {
	Sign(manifest []byte) (seal []byte, err error)
	Open(seal []byte) (manifest []byte, err error)
}

// A Mirror keeps copies elsewhere. Nothing that it gives back is trusted.
type Mirror interface {
	// Put stores data under a key, beside or in place of what is there.
	Put(ctx context.Context, key string, data []byte) error
	// Copies yields every version, deleted or not, of a key or of all in a folder that ends with a slash.
	Copies(ctx context.Context, prefix string) iter.Seq2[Copy, error]
	// Lock is how long a version cannot be removed, or 0.
	Lock() time.Duration
	String() string
}

// A Copy is one version in a mirror.
type Copy struct {
	// Stored is by the mirror's own clock.
	Stored time.Time
	// Read returns at most limit bytes of it.
	Read func(limit int64) ([]byte, error)
}

func PartKey(name string) string { return "parts/" + name[:2] + "/" + name }

// A Checkup is the result of hashing everything again.
type Checkup struct {
	OK        bool     `json:"ok"`
	Snapshots int      `json:"snapshots"`
	Parts     int      `json:"parts"`
	Bytes     int64    `json:"bytes"`
	Healed    []Damage `json:"healed"`
	Damaged   []Damage `json:"damaged"`
}

// Damage is a part or a seal that was not as it was written.
type Damage struct {
	// Snapshot is the first that was found to need it.
	Snapshot string `json:"snapshot"`
	Part     string `json:"part"`
	Reason   string `json:"reason"`
}

// A Policy says when a node's snapshots are taken, checked and copied. The zero value has the defaults.
type Policy struct {
	// Every is the schedule, ScrubEvery the time between two checks of everything,
	// and PushEvery that between two pushes. [Never] turns one off.
	Every, ScrubEvery, PushEvery time.Duration
	// ScrubMiB is how much the scrubber reads in a second.
	ScrubMiB int
	// IgnoreViolations takes none for a violation, unless its rule is critical.
	IgnoreViolations bool
	// Environment has globs of the variables that a hand-over may keep. Nil allows the usual ones.
	Environment []string
	// Mirrors are pushed to, and are where a damaged part is looked for.
	Mirrors []Mirror
}

// Never is the period of work that is turned off.
const Never time.Duration = -1
