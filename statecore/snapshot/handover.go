package snapshot

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/thymus-network/thymus/internal/base/alias"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/secrets"
)

const (
	maxName     = 1024 // bytes
	maxListed   = 1000 // calls in flight, variables, leases
	maxVariable = 4096 // bytes in a value
)

// A Handover is what an agent knows and the node does not.
type Handover struct {
	WorkingMemory  any               `json:"working_memory"`
	MemoryPointers any               `json:"memory_pointers"`
	InFlight       []Call            `json:"in_flight"`
	Environment    map[string]string `json:"environment"`
}

// A Call is one that was under way. It is known by the ID that the gate gave, or else by its Run and CallID.
type Call struct {
	ID     string `json:"id,omitempty"`
	Run    string `json:"run,omitempty"`
	CallID string `json:"call_id,omitempty"`
	Tool   string `json:"tool,omitempty"`
	Args   any    `json:"args,omitempty"`
	// Fate is the ledger's word, when the hand-over is given back.
	*Fate
}

// A Fate is what has become of a call.
type Fate struct {
	// Status is ok, error, pending, held, stopped or unknown.
	Status   string `json:"status"`
	Finished bool   `json:"finished"`
	// Uncertain is set if it was let through, and nobody knows whether it took effect.
	Uncertain bool   `json:"uncertain"`
	Result    any    `json:"result,omitempty"`
	Error     string `json:"error,omitempty"`
}

// A Resumption is an agent's last hand-over.
type Resumption struct {
	Snapshot string    `json:"snapshot"`
	Agent    string    `json:"agent"`
	Trigger  Trigger   `json:"trigger"`
	Time     time.Time `json:"time"`
	Version  Version   `json:"version"`
	Handover Handover  `json:"handover"`
}

// usualEnvironment is allowed unless the operator has a list.
var usualEnvironment = []string{
	"LANG", "LC_*", "TZ", "HOSTNAME", "PWD", "ENVIRONMENT", "APP_ENV", "NODE_ENV", "REGION", "*_REGION", "MODEL", "*_MODEL", "*_VERSION",
}

var hashText = regexp.MustCompile(`^[\w:+/=.@-]{0,200}$`)

// Admit checks a request and fills in its defaults. Of the environment it keeps the
// variables that match allowed and hold no secret, and returns the others' names.
func (r Request) Admit(allowed []string) (_ Request, dropped []string, _ error) {
	dropped = []string{}
	r.Trigger = cmp.Or(r.Trigger, Manual)
	if r.Scope == "" {
		r.Scope = OfAgent
		if r.Agent == "" {
			r.Scope = OfNamespace
		}
	}
	if err := r.validate(); err != nil || r.Handover == nil {
		return r, dropped, err
	}
	if allowed == nil {
		allowed = usualEnvironment
	}
	h := *r.Handover
	h.InFlight, h.Environment = append([]Call{}, h.InFlight...), map[string]string{}
	for i := range h.InFlight {
		h.InFlight[i].Fate = nil
	}
	for _, name := range jsonv.Keys(r.Handover.Environment) {
		value := r.Handover.Environment[name]
		if len(name)+len(value) <= maxVariable && alias.MatchAny(allowed, name) && len(secrets.Scan(map[string]any{name: value})) == 0 {
			h.Environment[name] = value
		} else {
			dropped = append(dropped, name)
		}
	}
	r.Handover = &h
	return r, dropped, nil
}

func (r *Request) validate() error {
	unfit := func(c rune) bool { return c == unicode.ReplacementChar || !unicode.IsPrint(c) }
	switch v := r.Version; {
	case len(r.Agent) > maxName || strings.ContainsFunc(r.Agent, unfit):
		return fmt.Errorf("an agent's name is printable text of at most %d bytes", maxName)
	case !slices.Contains([]Trigger{Scheduled, PreAction, Anomaly, Manual, Shutdown}, r.Trigger):
		return fmt.Errorf("the trigger %.40q is not scheduled, pre-action, anomaly-detected, manual-override or shutdown", r.Trigger)
	case r.Scope != OfAgent && r.Scope != OfNamespace:
		return fmt.Errorf("the scope %.40q is neither agent nor namespace", r.Scope)
	case r.Agent == "" && (r.Scope == OfAgent || r.Handover != nil):
		return errors.New("a hand-over, and the scope agent, need the agent's name")
	case !hashText.MatchString(v.Code) || !hashText.MatchString(v.Model) || !hashText.MatchString(v.Prompt):
		return errors.New("a version has hashes of the code, model and prompt, each one word of at most 200 characters")
	case len(r.Release) > maxListed || r.Handover != nil && max(len(r.Handover.InFlight), len(r.Handover.Environment)) > maxListed:
		return fmt.Errorf("there may be %d each of leases, calls in flight and variables", maxListed)
	}
	return nil
}
