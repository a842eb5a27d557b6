package ledger

import (
	"cmp"
	"fmt"
	"iter"
	"regexp"
	"strconv"
	"time"

	"github.com/thymus-network/thymus/statecore/actor"
	"github.com/thymus-network/thymus/statecore/rules"
)

// A HitID names a violation: the nth hit that an entry records. It is written v42, or in full shop/v42.1.
type HitID struct {
	Namespace string
	Seq, Nth  int64
}

func (id HitID) String() string {
	text := fmt.Sprint("v", id.Seq)
	if id.Namespace != DefaultNamespace {
		text = id.Namespace + "/" + text
	}
	if id.Nth > 0 {
		text += fmt.Sprint(".", id.Nth)
	}
	return text
}

var hitSyntax = regexp.MustCompile(`^(?:(.+)/)?v?(\d{1,18})(?:\.(\d{1,9}))?$`)

// ParseHitID reads what [HitID.String] writes, with or without the v.
func ParseHitID(text string) (id HitID, ok bool) {
	m := hitSyntax.FindStringSubmatch(text)
	if m == nil {
		return id, false
	}
	id.Namespace = cmp.Or(m[1], DefaultNamespace)
	id.Seq, _ = strconv.ParseInt(m[2], 10, 64)
	id.Nth, _ = strconv.ParseInt(m[3], 10, 64)
	return id, true
}

// A Hit is one rule's objection to an event, as a payload lists it.
type Hit struct {
	Rule    string       `json:"rule"`
	Capsule string       `json:"capsule,omitempty"`
	Action  rules.Action `json:"action"`
	Error   string       `json:"error,omitempty"`
	// Things are those that the rule has singled out.
	Things []rules.Thing `json:"things,omitempty"`
	// Snapshot and Critical are the rule's, if it is the operator's own.
	Snapshot bool `json:"snapshot,omitempty"`
	Critical bool `json:"critical,omitempty"`
}

func HitRows(hits []Hit, event int64, run string, shadow bool) (rows []Row) {
	for nth, h := range hits {
		rows = append(rows, Hits.Row(nth, event, run, h.Capsule, h.Rule, string(h.Action), Bit(shadow), Bit(h.Error != "")))
	}
	return rows
}

// A Finding is a recorded hit, from the gate, a monitor or a rule in shadow.
type Finding struct {
	HitID
	// Event is the entry that it is about.
	Event              int64
	Run, Capsule, Rule string
	Action             rules.Action
	Shadow             bool
	Time               time.Time
}

func (f Finding) Violation() string { return f.String() }

const selectFindings = `SELECT ns, seq, nth, event, run, capsule, rule, action, shadow, time FROM hits CROSS JOIN entries USING (ns, seq) `

// onlySnapshot is true of a hit whose rule does no more than ask for a snapshot.
var onlySnapshot = `action = 'watch' AND ` + isTrue(ofHit("snapshot"))

// ofHit selects a member of a hit in its entry's payload.
func ofHit(member string) string { return `payload ->> ('$.hits[' || nth || '].` + member + `')` }

// latestFirst orders hits. The + has them found first, and not sought among all entries.
const latestFirst = ` ORDER BY +entries.rowid DESC, nth `

// Violation finds one by its id, or the latest of a rule by its name. If there is none, the error is [ErrNotFound].
func (r Reader) Violation(ref string) (f Finding, err error) {
	if id, ok := ParseHitID(ref); ok {
		f, err = one[Finding](r, selectFindings+`WHERE ns = ? AND seq = ? AND nth = ?`, id.Namespace, id.Seq, id.Nth)
	} else {
		f, err = one[Finding](r, selectFindings+`WHERE rule = ? AND failed = 0`+latestFirst+`LIMIT 1`, ref)
	}
	if err == nil && f.Seq == 0 {
		return f, NotFound("violation %.80q", ref)
	}
	return f, err
}

// Findings yields a namespace's after an entry, oldest first. A local rule that fails
// has one, as it stops the event all the same. A rule that only asks for a snapshot has none.
func (r Reader) Findings(ns string, after int64) iter.Seq2[Finding, error] {
	return each[Finding](r, selectFindings+`WHERE ns = ? AND hits.seq > ? AND (failed = 0 OR capsule = '' AND action = 'deny')
		AND NOT (`+onlySnapshot+`) ORDER BY hits.seq, nth`, ns, after)
}

// UnjudgedFindings returns, newest first, up to limit of the enforced rules' objections to events that came in a backlog.
func (r Reader) UnjudgedFindings(limit int) ([]Finding, error) {
	return all[Finding](r, selectFindings+`WHERE shadow = 1 AND action IN ('deny', 'ask', 'patch')
		AND `+isTrue(`payload ->> '$.unjudged'`)+latestFirst+`LIMIT ?`, limit)
}

// LastViolation returns the event of a namespace's latest violation after an entry.
// Rules in shadow do not count, nor do those that only ask for a snapshot.
func (r Reader) LastViolation(ns string, after int64) (int64, error) {
	return one[int64](r, `SELECT event FROM hits CROSS JOIN entries USING (ns, seq) WHERE ns = ? AND seq > ? AND shadow = 0 AND failed = 0
		AND NOT (`+onlySnapshot+` AND `+ofHit("critical")+` IS NULL) ORDER BY hits.seq DESC LIMIT 1`, ns, after)
}

// A Denial is a rule's stopping of one event. A local rule's has no Capsule.
type Denial struct {
	Capsule, Rule, Namespace string
	// Agent is empty if nothing but its run tells it from others.
	Agent string
	// Run is empty for an event that stands alone.
	Run  string
	Time time.Time
}

// RuleHits are what rules have done in some stretch of the ledger.
type RuleHits struct {
	Denials []Denial
	// InShadow counts, by capsule, what rules in shadow have objected to or failed on.
	InShadow map[string]int
}

// A HitFeed reads those as they happen. The zero value starts at its first use.
type HitFeed struct{ seen map[string]int64 }

// Next returns the hits since it was last called.
func (f *HitFeed) Next(r Reader) (RuleHits, error) {
	heads, err := r.Heads("")
	if err != nil {
		return RuleHits{}, err
	}
	hits := RuleHits{InShadow: map[string]int{}}
	seen := map[string]int64{}
	for _, head := range heads {
		seen[head.Namespace] = head.Seq
		if f.seen != nil && f.seen[head.Namespace] != head.Seq {
			if err := hits.add(r, head.Namespace, f.seen[head.Namespace]); err != nil {
				return RuleHits{}, err
			}
		}
	}
	f.seen = seen
	return hits, nil
}

func (h *RuleHits) add(r Reader, ns string, after int64) error {
	type row struct {
		Denial
		Actor string
	}
	for d, err := range each[row](r, `SELECT capsule, rule, ns, coalesce(payload ->> '$.event.agent', ''),
			CASE WHEN run = ?3 || seq THEN '' ELSE run END, time, payload ->> '$.by'
		FROM hits CROSS JOIN entries USING (ns, seq) WHERE ns = ?1 AND seq > ?2 AND action = 'deny' AND shadow = 0
		ORDER BY hits.seq, nth`,
		ns, after, SoloPrefix) {
		if err != nil {
			return err
		}
		if actor.Relays(d.Actor) {
			d.Agent = ""
		}
		h.Denials = append(h.Denials, d.Denial)
	}
	capsules, err := all[string](r, `SELECT capsule FROM hits WHERE ns = ? AND seq > ? AND capsule != '' AND shadow = 1`, ns, after)
	for _, capsule := range capsules {
		h.InShadow[capsule]++
	}
	return err
}
