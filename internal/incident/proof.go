package incident

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/harness"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/incident/author"
	"github.com/thymus-network/thymus/internal/incident/inquiry"
	"github.com/thymus-network/thymus/node/immune"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/repro/learn"
	"github.com/thymus-network/thymus/repro/ruletest"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/secrets/mask"
)

// How many wrongly hit events of one kind an author is shown, and how many bytes of each text.
const (
	maxShown  = 3
	shownRoom = 300
)

// Evidence is the runs that a rule is tried on: all of a node's, or those that an agent may read.
type evidence interface {
	harness.History
	repro.Objects
	Run(ns, name string) (event.Run, error)
}

// A proof tests a model's rules against one incident.
type proof struct {
	learn.Incident
	evidence evidence
	aliases  []rules.Alias
	masker   *mask.Masker
	// asked is what the operator has said of the incident in their own words.
	asked string
}

// try returns a draft as a candidate, and what is wrong with it, in words for its author.
func (p *proof) try(ctx context.Context, d author.Draft) (Candidate, []string, error) {
	d, err := d.Portable(p.Run)
	if err != nil {
		return Candidate{}, []string{err.Error()}, nil //nolint:nilerr // it is the rule's fault
	}
	c := Candidate{Tests: d.Tests}
	c.Proposal = d.Proposal()
	if unfit := d.Unfit(); unfit != "" {
		return c, []string{unfit}, nil
	}

	faults, excused, err := p.onOwnRun(ctx, d)
	if err != nil {
		return c, nil, err
	}
	trials, err := harness.Try(ctx, p.aliases, []*rules.Program{d.Program}, withIncident{p.evidence, p.Incident})
	if err != nil {
		return c, nil, err
	}
	c.Trial = trials[0]
	elsewhere, err := p.onOtherRuns(d, c.Trial)
	if err != nil {
		return c, nil, err
	}
	others, err := recentAlike(p.evidence, p.Incident)
	if err != nil {
		return c, nil, err
	}
	recorded := learn.RecordedIn(d.Program, []event.Run{p.Run, p.masker.Run(p.Run)}, p.asked).With(d.Program, others, p.asked)
	faults = slices.Concat(faults, elsewhere, author.EverydayFaults(c.Backtest.Everyday), d.TestFaults(), author.PrivacyFaults(recorded))
	if len(faults) == 0 {
		faults, err = p.asCapsule(ctx, d)
	}

	runsTried := c.Backtest.OK.Runs + c.Backtest.Unknown.Runs + c.Backtest.Everyday.Runs
	c.Caution = sentences(excused, learn.ThinEvidence(runsTried), recorded.Caution())
	// An evaluation error may quote a value.
	for i, fault := range faults {
		faults[i] = p.masker.Text(fault)
	}
	return c, faults, err
}

// onOwnRun checks that the rule stops the incident's event and no innocent one before it.
// For the person, it names the earlier ones that the rule stops as the same mistake.
func (p *proof) onOwnRun(ctx context.Context, d author.Draft) (faults []string, excused string, _ error) {
	replayer := repro.Replayer{Rules: rules.NewSet(p.aliases, d.Program), Objects: p.evidence}
	steps, err := replayer.Replay(ctx, upTo(p.Incident))
	if err != nil {
		return nil, "", err
	}
	stopped := false
	var repeats []string
	for _, step := range steps {
		switch hit := step.Decision.Hits[0]; {
		case step.Index == p.Index:
			stopped = hit.Err == nil && hit.Action == d.Action
		case hit.Err == nil && (!p.Innocent(step.Index) || slices.Contains(d.AlsoWrong, step.Index)):
			repeats = append(repeats, fmt.Sprint(step.Index))
		case len(faults) < maxShown:
			saw := p.saw(d, p.Run, step.Index)
			faults = append(faults, fmt.Sprintf("It hits event %d of the run, which is innocent. %s", step.Index, saw))
		}
	}
	if !stopped {
		faults = append(faults, fmt.Sprintf("It does not stop event %d, which is the mistake. %s", p.Index, p.saw(d, p.Run, p.Index)))
	}
	if len(repeats) > 0 {
		excused = "It takes earlier events of this run for the same mistake: " + strings.Join(repeats, ", ") + "."
	}
	return faults, excused, nil
}

// onOtherRuns goes through a backtest. A few hits in runs with no outcome are for
// the person to weigh, since the agent may have made the mistake before.
func (p *proof) onOtherRuns(d author.Draft, trial harness.Trial) (faults []string, _ error) {
	harm := harness.Harm(trial.Backtest)
	if harm != "" {
		faults = append(faults, "It is far too broad: "+harm+".")
	}
	shown := 0
	for _, h := range trial.Backtest.Hits {
		atFault := h.Against && (h.Outcome == event.OK || h.Unjudged || harm != "")
		if !atFault || shown == maxShown {
			continue
		}
		shown++
		run, err := p.evidence.Run(h.Namespace, h.Run)
		if err != nil {
			return nil, err
		}
		faults = append(faults, p.wronglyHit(d, run, h))
	}
	return faults, nil
}

func (p *proof) wronglyHit(d author.Draft, run event.Run, h capsule.Hit) string {
	e, _ := p.masker.Event(run.Events[h.Index])
	what := "It hits an innocent event of another run"
	if h.Unjudged {
		what = "It cannot be evaluated on an event of the history"
	}
	return fmt.Sprintf("%s: %s. %s", what, jsonv.Encode(inquiry.Abridge(e, shownRoom)), p.saw(d, run, h.Index))
}

func (p *proof) saw(d author.Draft, run event.Run, index int) string {
	run.Events = run.Events[:index+1]
	return d.Saw(p.aliases, inquiry.MaskedObjects{Objects: p.evidence, Masker: p.masker}, p.masker.Run(run), index)
}

// asCapsule builds the capsule that the rule would leave in, and throws it away.
func (p *proof) asCapsule(ctx context.Context, d author.Draft) ([]string, error) {
	recipe := immune.Recipe{
		Failure: d.Program, Violation: new(upTo(p.Incident)), LookAlikes: lookAlikes(d.Tests),
		History: withIncident{p.evidence, p.Incident}, Aliases: p.aliases,
	}
	_, err := immune.Build(ctx, recipe, capsule.NewKey())
	if errors.Is(err, immune.ErrRefused) {
		return []string{"It cannot be shared, because no capsule can be made of it: " + err.Error() + "."}, nil
	}
	return nil, err
}

func lookAlikes(tests []ruletest.Example) (healthy [][]event.Event) {
	for _, test := range tests {
		if !test.Failing {
			healthy = append(healthy, test.Events)
		}
	}
	return healthy
}

// withIncident is evidence in which an incident's run counts as failed, though nobody may have marked it yet.
type withIncident struct {
	evidence
	incident learn.Incident
}

func (w withIncident) History(set *rules.Set) iter.Seq2[event.Run, error] {
	return func(yield func(event.Run, error) bool) {
		for run, err := range w.evidence.History(set) {
			if isRunOf(w.incident, run) {
				run.Outcome = event.Failed
			}
			if !yield(run, err) {
				return
			}
		}
	}
}

func sentences(all ...string) string {
	return strings.Join(slices.DeleteFunc(all, func(s string) bool { return s == "" }), " ")
}
