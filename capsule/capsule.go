// Package capsule is the format in which a failure travels between nodes.
//
// [Seal] turns a [Capsule] into signed bytes, and [Open] verifies such bytes
// with nothing else at hand. The bytes are a DSSE envelope around one
// deterministic JSON payload, whose CID is the capsule's address.
// docs/protocol.md has the details.
package capsule

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/thymus-network/thymus/internal/base/fault"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

// Version is the newest payload format that this release reads, and the one it writes.
const Version = 1

const (
	MaxPayload    = 256 << 10 // bytes
	MaxEvents     = 200       // over all scenarios
	MaxRules      = 16        // in the repair
	MaxConditions = 48        // in the repair: one for each rule, and for each predicate of a property
	MaxDepth      = 32        // of the payload's JSON
	MaxText       = 280       // characters in the title or a message
)

// Why a capsule cannot be used, to be tested with errors.Is.
var (
	// ErrInvalid is what every honest node would say of it.
	ErrInvalid = fault.New(fault.ErrFinding, "invalid capsule")
	// ErrUnsupported means that it is well signed, in a newer format or dialect.
	ErrUnsupported = fault.New(fault.ErrFinding, "unsupported capsule")
)

func invalid(err error) error { return fmt.Errorf("%w: %w", ErrInvalid, err) }

// A Capsule is a failure, the evidence for it, and a repair. It is data only.
type Capsule struct {
	// Seal fills in these six.
	Version     int         `json:"version"`
	Dialect     int         `json:"dialect"`
	Publisher   ID          `json:"publisher"`
	Scope       rules.Match `json:"scope"`       // the failure's match
	Fingerprint string      `json:"fingerprint"` // the same for one failure from any publisher
	// Detector is set if the repair is monitors alone, which tell of the failure and do not prevent it.
	Detector bool `json:"detector,omitempty"`

	Title string `json:"title"`
	// Failure says what counts as this failure.
	Failure Failure `json:"failure"`
	// Reproduction is the shortest scenario that shows it.
	Reproduction []event.Event `json:"reproduction"`
	// Repair prevents it.
	Repair []rules.Rule `json:"repair"`
	// Regressions are healthy look-alikes that the repair must leave alone.
	Regressions [][]event.Event `json:"regressions"`
	// Supersedes is the CID of the publisher's own capsule that this corrects.
	Supersedes string `json:"supersedes,omitempty"`
}

// A Failure is a rule, in any of its spellings: a condition, an invariant or a temporal property.
type Failure struct {
	Rule rules.Rule `json:"rule"`
}

type Programs struct {
	Failure *rules.Program
	Repair  []*rules.Program
}

// All returns the failure, then the repair.
func (p Programs) All() []*rules.Program { return append([]*rules.Program{p.Failure}, p.Repair...) }

func (c *Capsule) compile() (p Programs, err error) {
	if err := c.checkLimits(); err != nil {
		return p, err
	}
	if p.Failure, err = rules.Compile(c.Failure.Rule); err != nil {
		return p, fmt.Errorf("failure: %w", err)
	}
	conditions := 0
	for i, r := range c.Repair {
		if slices.ContainsFunc(c.Repair[:i], func(earlier rules.Rule) bool { return earlier.Name == r.Name }) {
			return p, fmt.Errorf("the repair has two rules named %.80q", r.Name)
		}
		// Most repairs are the failure's own rule, and compiling is most of what a capsule costs.
		program := p.Failure
		if !reflect.DeepEqual(r, c.Failure.Rule) {
			if program, err = rules.Compile(r); err != nil {
				return p, fmt.Errorf("repair %d: %w", i, err)
			}
		}
		conditions += program.Conditions()
		if conditions > MaxConditions {
			return p, fmt.Errorf("its repair has more than %d rules and predicates", MaxConditions)
		}
		p.Repair = append(p.Repair, program)
	}
	return p, nil
}

func (c *Capsule) onlyMonitors() bool {
	return !slices.ContainsFunc(c.Repair, func(r rules.Rule) bool { return r.Property == nil })
}

func (c *Capsule) checkLimits() error {
	scenarios := append([][]event.Event{c.Reproduction}, c.Regressions...)
	events := len(slices.Concat(scenarios...))
	switch {
	case strings.TrimSpace(c.Title) == "" || utf8.RuneCountInString(c.Title) > MaxText:
		return fmt.Errorf("the title must have 1 to %d characters", MaxText)
	case len(c.Regressions) == 0 || slices.ContainsFunc(scenarios, func(s []event.Event) bool { return len(s) == 0 }):
		return errors.New("it needs a reproduction and at least one regression, none of them empty")
	case events > MaxEvents:
		return fmt.Errorf("it has %d events, and the limit is %d", events, MaxEvents)
	case len(c.Repair) == 0 || len(c.Repair) > MaxRules:
		return fmt.Errorf("its repair has %d rules, and must have 1 to %d", len(c.Repair), MaxRules)
	}
	for _, r := range append([]rules.Rule{c.Failure.Rule}, c.Repair...) {
		if n := utf8.RuneCountInString(r.Message); n > MaxText {
			return fmt.Errorf("the message of rule %.80q has %d characters, and the limit is %d", r.Name, n, MaxText)
		}
	}
	if c.Supersedes != "" {
		return checkCID(c.Supersedes)
	}
	return nil
}

// A Sealed capsule has been verified: only [Seal] and [Open] make one.
type Sealed struct {
	Signed
	Capsule  Capsule
	Programs Programs
}

// Seal checks c against the limits, and signs it.
func Seal(c Capsule, key *Key) (*Sealed, error) {
	programs, err := c.compile()
	if err != nil {
		return nil, invalid(err)
	}
	c.Version, c.Dialect, c.Publisher = Version, c.dialectNeeded(programs), key.ID()
	c.Scope, c.Fingerprint = c.Failure.Rule.Match, programs.Failure.Fingerprint()
	c.Detector = c.onlyMonitors()
	payload, err := encode(c)
	if err != nil {
		return nil, invalid(err)
	}
	data, err := sign(KindCapsule, payload, key)
	if err != nil {
		return nil, err
	}
	return Open(data)
}

// dialectNeeded is the lowest that has the capsule's rules and facts, so that as many releases as possible can read it.
func (c *Capsule) dialectNeeded(programs Programs) int {
	hasFacts := func(e event.Event) bool { return e.Context != e.Context.Place() }
	if slices.ContainsFunc(slices.Concat(c.Reproduction, slices.Concat(c.Regressions...)), hasFacts) {
		return max(2, rules.DialectOf(programs.All()...))
	}
	return rules.DialectOf(programs.All()...)
}

// Open verifies a capsule's signatures, format and limits. With
// [ErrUnsupported] it also returns the capsule, of which only Signed and the
// publisher are known, so that it can be kept for a later release.
func Open(data []byte) (*Sealed, error) {
	signed, err := verify(KindCapsule, data)
	if err != nil {
		return nil, invalid(err)
	}
	s := &Sealed{Signed: signed}
	var header struct {
		Version, Dialect int
		Publisher        ID
	}
	if err := signed.header(&header, &header.Publisher); err != nil {
		return nil, invalid(err)
	}
	if header.Version > Version || header.Dialect > rules.Dialect {
		s.Capsule = Capsule{Version: header.Version, Dialect: header.Dialect, Publisher: header.Publisher}
		return s, fmt.Errorf("%w: it has format %d and dialect %d, and this release reads up to %d and %d; upgrade thymus",
			ErrUnsupported, header.Version, header.Dialect, Version, rules.Dialect)
	}
	if err := s.decode(); err != nil {
		return nil, invalid(err)
	}
	return s, nil
}

func (s *Sealed) decode() (err error) {
	c := &s.Capsule
	if err := decodeExactly(s.Payload, c); err != nil {
		return err
	}
	if c.Version < 1 || c.Dialect < 1 {
		return errors.New("its version and dialect must be at least 1")
	}
	if s.Programs, err = c.compile(); err != nil {
		return err
	}
	if needed := c.dialectNeeded(s.Programs); c.Dialect < needed {
		return fmt.Errorf("it says dialect %d, and needs %d", c.Dialect, needed)
	}
	if !reflect.DeepEqual(c.Scope, c.Failure.Rule.Match) || c.Fingerprint != s.Programs.Failure.Fingerprint() {
		return errors.New("its scope or fingerprint does not follow from its failure")
	}
	if c.Detector != c.onlyMonitors() {
		return errors.New("it must be labelled a detector if, and only if, its repair is monitors alone")
	}
	return nil
}
