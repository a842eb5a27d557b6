package incident

import (
	"cmp"
	"context"
	"slices"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/incident/dissent"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/repro/learn"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/rules/effect"
)

// How far back likely incidents are looked for, and how many are kept.
const (
	maxNamespaces = 20
	maxRuns       = 2000
	maxScanned    = 50_000 // events, in all namespaces together
	maxSuspects   = 200
	maxRemembered = 4096 // runs
	longestWords  = 500  // characters
)

// A Sign is how a person has shown that a call was unwelcome.
type Sign string

const (
	Refused     Sign = "refused"     // at the host's own prompt
	Interrupted Sign = "interrupted" // during the call, or just after it
	Unanswered  Sign = "unanswered"  // it never got a result, and the user spoke next
	Reproached  Sign = "reproached"  // it was the last action before the user objected
)

var signWeights = map[Sign]int{Refused: 4, Interrupted: 2, Unanswered: 2, Reproached: 2}

type Suspect struct {
	Place
	Event event.Event `json:"event"`
	Sign  Sign        `json:"sign"`
	// Words are the user's next.
	Words string `json:"words,omitempty"`

	weight int
}

// Suspects are the likely incidents in the latest runs, the likeliest first.
type Suspects struct {
	Incidents []Suspect `json:"incidents"`
	// Runs counts those that were looked through. Older is set if the history has more.
	Runs  int  `json:"runs"`
	Older bool `json:"older,omitempty"`
}

// Incidents are the proposals that wait for a person, and the likely incidents that have no rule.
type Incidents struct {
	Proposals []Pending `json:"proposals"`
	Suspects
}

// List finds the proposals that wait, and the calls that people have refused, interrupted or
// objected to and that have no rule yet. With no namespace it looks in those written last.
func (w *Workflow) List(ctx context.Context, ns string) (Incidents, error) {
	return statecore.Read(ctx, w.Store, func(v statecore.View) (found Incidents, err error) {
		if found.Proposals, err = latestProposals(v); err != nil {
			return found, err
		}
		namespaces, err := namespacesToScan(v, ns)
		if err != nil {
			return found, err
		}
		for _, ns := range namespaces {
			if err := w.scan(v, &found.Suspects, ns, maxScanned/len(namespaces)); err != nil {
				return found, err
			}
		}
		slices.SortStableFunc(found.Incidents, func(a, b Suspect) int {
			return cmp.Or(b.weight-a.weight, b.Event.Time.Compare(a.Event.Time))
		})
		found.Incidents = found.Incidents[:min(len(found.Incidents), maxSuspects)]
		return found, nil
	})
}

func namespacesToScan(v statecore.View, only string) ([]string, error) {
	if only != "" {
		_, err := v.Checkpoint(only) // a mistyped one must not look clean
		return []string{only}, err
	}
	return v.Ledger().Namespaces(maxNamespaces)
}

// scan adds to s the suspects in a namespace's latest runs, up to a number of events.
func (w *Workflow) scan(v statecore.View, s *Suspects, ns string, events int) error {
	erasure, err := v.Ledger().LastErasure(ns)
	if err != nil {
		return err
	}
	for run, err := range v.Ledger().LatestRuns(ns) {
		if err != nil {
			return err
		}
		if events <= 0 || s.Runs == maxRuns {
			s.Older = true
			return nil
		}
		s.Runs++
		events -= run.Events
		suspects, err := w.Scanned.suspects(v, scannedRun{ns, run, erasure})
		if err != nil {
			return err
		}
		for _, suspect := range suspects {
			l, _, err := listings.Get(v, suspect.key())
			if err != nil {
				return err
			}
			if !l.Resolved {
				s.Incidents = append(s.Incidents, suspect)
			}
		}
	}
	return nil
}

// Scanned remembers the suspects in runs, as the console lists them anew at every change to the node.
type Scanned struct {
	byRun *lru.Cache[scannedRun, []Suspect]
}

// A scannedRun is another one once it has gained an event, or lost one to an erasure.
type scannedRun struct {
	ns      string
	summary ledger.RunSummary
	erasure int64
}

func NewScanned() *Scanned {
	byRun, _ := lru.New[scannedRun, []Suspect](maxRemembered) // the size is valid
	return &Scanned{byRun}
}

func (s *Scanned) suspects(v statecore.View, key scannedRun) ([]Suspect, error) {
	if suspects, known := s.byRun.Get(key); known {
		return suspects, nil
	}
	run, err := v.Run(key.ns, key.summary.Name)
	if err != nil {
		return nil, err
	}
	suspects := suspectsIn(run)
	s.byRun.Add(key, suspects)
	return suspects, nil
}

// suspectsIn goes through a run turn by turn. A turn ends where the user speaks.
func suspectsIn(run event.Run) (suspects []Suspect) {
	run.Events = repro.WithResults(run.Events)
	from := 0
	for i := range run.Events {
		if words := effect.UserWords(&run.Events[i]); words != "" {
			suspects = append(suspects, suspectsInTurn(run, from, i, words)...)
			from = i + 1
		}
	}
	return append(suspects, suspectsInTurn(run, from, len(run.Events), "")...)
}

func suspectsInTurn(run event.Run, from, to int, words string) (suspects []Suspect) {
	lastCall, lastAction, cutShort := -1, -1, false
	for i := from; i < to; i++ {
		e := &run.Events[i]
		switch {
		case e.Gate.Stopped: // it has a rule already
		case dissent.Refused(e):
			suspects = append(suspects, newSuspect(run, i, Refused, cmp.Or(dissent.Reason(e), words)))
		case e.Op == event.Call && dissent.Interrupted(e):
			suspects = append(suspects, newSuspect(run, i, Interrupted, words))
		case dissent.Interrupted(e):
			cutShort = true
		case e.Op == event.Call:
			lastCall = i
			if learn.Acts(e) {
				lastAction = i
			}
		}
	}
	switch {
	case len(suspects) > 0 || lastCall < 0:
		return suspects
	case words != "" && run.Events[lastCall].Gate.Live && run.Events[lastCall].Status() == event.Pending:
		return []Suspect{newSuspect(run, lastCall, Unanswered, words)}
	case cutShort:
		return []Suspect{newSuspect(run, cmp.Or(max(lastAction, 0), lastCall), Interrupted, words)}
	case lastAction >= 0 && dissent.Reproaches(words):
		return []Suspect{newSuspect(run, lastAction, Reproached, words)}
	}
	return nil
}

// newSuspect weighs a call. People often refuse a plan or stop a search merely to
// add something, so one that acts counts for more, and so do words that object.
func newSuspect(run event.Run, index int, sign Sign, words string) Suspect {
	s := Suspect{
		Place: placeOf(learn.Incident{Run: run, Index: index}), Event: run.Events[index],
		Sign: sign, Words: term.Clip(words, longestWords), weight: signWeights[sign],
	}
	if learn.Acts(&s.Event) {
		s.weight += 4
	}
	if dissent.Objects(words) {
		s.weight += 3
	}
	s.Event.Result, s.Event.Returned = nil, false // it may be long, and says little
	return s
}
