package incident

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/harness"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/incident/author"
	"github.com/thymus-network/thymus/internal/incident/inquiry"
	"github.com/thymus-network/thymus/node/immune"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/repro/learn"
	"github.com/thymus-network/thymus/repro/ruletest"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/secrets/mask"
)

// maxWhy is the longest reason, in characters.
const maxWhy = 4000

type Complaint struct {
	Ref
	Why string `json:"why,omitempty"`
}

// reason returns a complaint's, fit to be shown to a model and stored.
func (w *Workflow) reason(c Complaint) (string, error) {
	if utf8.RuneCountInString(c.Why) > maxWhy {
		return "", invalid("the reason is longer than the limit of %d characters", maxWhy)
	}
	return w.Masker.Text(c.Why), nil
}

func beganIn(run event.Run) string {
	for _, e := range run.Events {
		if e.Context.Cwd != "" {
			return e.Context.Cwd
		}
	}
	return ""
}

// A Brief is what an author is first asked about an event.
type Brief struct {
	Place
	Prompt string `json:"prompt"`
}

// Brief writes the prompt for an incident. Of other runs it has only the shapes of the same tools.
func (w *Workflow) Brief(ctx context.Context, c Complaint) (Brief, error) {
	why, err := w.reason(c)
	if err != nil {
		return Brief{}, err
	}
	return statecore.Read(ctx, w.Store, func(v statecore.View) (Brief, error) {
		in, err := locate(v, c.Ref)
		if err != nil {
			return Brief{}, err
		}
		others, err := recentAlike(v, in)
		if err != nil {
			return Brief{}, err
		}
		masked := w.Masker.Run(in.Run)
		used := map[string]bool{}
		for _, e := range masked.Events {
			used[e.Subject()] = true
		}
		// A field may be named after something private, so other projects' runs stay out.
		others = slices.DeleteFunc(others, func(run event.Run) bool { return beganIn(run) != beganIn(in.Run) })
		shapes := new(inquiry.Shapes)
		for _, run := range append([]event.Run{masked}, others...) {
			shapes.Add(run, func(subject string) bool { return used[subject] })
		}
		return Brief{Place: placeOf(in), Prompt: author.IncidentPrompt(masked, in.Index, why, shapes)}, nil
	})
}

type Answer struct {
	Complaint
	// Author says who wrote it, for the person who decides.
	Author string `json:"author"`
	Text   string `json:"answer"`
}

// Proved is what has come of an answer. It is done if some rule has passed.
type Proved struct {
	author.Review
	// Passed are the rules that now wait for a person, under the names that they wait by.
	Passed   []Candidate `json:"passed"`
	Rejected []Rejection `json:"rejected"`
}

type Rejection struct {
	Rule   rules.Rule `json:"rule"`
	Faults []string   `json:"faults"`
}

// Prove tests the rules in an answer. Each that compiles, stops the event, spares
// healthy work, holds no private value and makes a capsule becomes a proposal.
func (w *Workflow) Prove(ctx context.Context, a Answer) (Proved, error) {
	return w.prove(ctx, a, false, func(v statecore.View) (*proof, error) {
		in, err := locate(v, a.Ref)
		return &proof{Incident: in, evidence: v, asked: a.Why}, err
	})
}

// ProveUnasked is [Workflow.Prove] for an agent, which learns nothing of runs outside its scope.
func (w *Workflow) ProveUnasked(ctx context.Context, scope inquiry.Scope, a Answer) (Proved, error) {
	return w.prove(ctx, a, true, func(v statecore.View) (*proof, error) {
		archive, err := inquiry.Open(v, scope, w.Masker)
		if err != nil {
			return nil, err
		}
		run, index, err := archive.Event(a.Run)
		if err != nil {
			return nil, err
		}
		in, err := valid(run, index)
		return &proof{Incident: in, evidence: archived{archive}}, err
	})
}

func (w *Workflow) prove(ctx context.Context, a Answer, unasked bool, begin func(statecore.View) (*proof, error)) (Proved, error) {
	why, err := w.reason(a.Complaint)
	if err != nil {
		return Proved{}, err
	}
	var proved Proved
	var passed []Proposal
	err = w.Store.View(ctx, func(v statecore.View) error {
		p, err := begin(v)
		if err != nil {
			return err
		}
		p.masker = w.Masker
		if p.aliases, err = v.Aliases(); err != nil {
			return err
		}
		if proved, err = p.answer(ctx, a.Text); err != nil {
			return err
		}
		for _, c := range proved.Passed {
			if unasked {
				// The agent has seen only its project. The person is told of the whole history.
				if c.Trial, err = trial(ctx, v, p.Incident, c.Rule); err != nil {
					return err
				}
			}
			passed = append(passed, Proposal{
				Place: placeOf(p.Incident), Candidate: c, Why: why, Author: w.Masker.Text(a.Author), Unasked: unasked,
			})
		}
		return nil
	})
	if err != nil || len(passed) == 0 {
		return proved, err
	}
	return proved, w.Store.Update(ctx, func(tx *statecore.Tx) (err error) {
		for i, p := range passed {
			if proved.Passed[i].Rule.Name, err = propose(tx, p); err != nil {
				return err
			}
		}
		return nil
	})
}

// archived makes evidence of an archive, which has only one namespace.
type archived struct{ *inquiry.Archive }

func (a archived) Run(_, name string) (event.Run, error) { return a.Archive.Run(name) }

// maxTried is how many rules of one answer are tested. One is asked for.
const maxTried = 3

func (p *proof) answer(ctx context.Context, text string) (Proved, error) {
	var proved Proved
	drafts, err := author.Read(text)
	if err == nil && len(drafts) > maxTried {
		err = fmt.Errorf("the answer has %d rules; give one", len(drafts))
	}
	if err != nil {
		proved.Unreadable = errors.Is(err, author.ErrNoRule)
		proved.Notes = []string{err.Error()}
		return proved, nil
	}
	for _, draft := range drafts {
		c, faults, err := p.try(ctx, draft)
		if err != nil {
			return proved, err
		}
		if len(faults) == 0 {
			proved.Passed = append(proved.Passed, c)
			proved.Done = true
			continue
		}
		proved.Rejected = append(proved.Rejected, Rejection{Rule: draft.Rule, Faults: faults})
		for _, fault := range faults {
			proved.Notes = append(proved.Notes, draft.Name+": "+strings.TrimSpace(fault))
		}
	}
	return proved, nil
}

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
