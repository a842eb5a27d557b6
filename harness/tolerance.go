package harness

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/base/fault"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/repro/everyday"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

func (t *retest) tolerance(ctx context.Context) (finding, error) {
	set, err := t.localRepair()
	if err != nil {
		return finding{}, err
	}
	needed := neededFields(set, t.sealed.Capsule.Reproduction)
	c := newCounter(set)
	if t.Waived != nil {
		c.waived = func(h capsule.Hit) (bool, error) { return t.Waived(t.sealed.CID, h) }
	}
	c.visit = needed.markFound
	err = c.backtest(ctx, t.History)
	tally := c.total()
	t.report.Tolerance = tally
	if err != nil {
		return finding{}, err
	}
	counts, err := tryEveryday(ctx, t.Aliases, [][]*rules.Program{set.Programs()})
	if err != nil {
		return finding{}, err
	}
	tally.Everyday = counts[0]

	// Everyday work stands in for a history that is too short. A longer one must
	// have the fields itself, or the repair would be silent here.
	borrowed := 0
	if tally.Events < t.MinEvents && !t.NoStandIn && t.failsInEverydayTool() {
		borrowed = tally.Everyday.Events - tally.Everyday.Unread
	}
	if borrowed > 0 {
		for _, run := range everyday.Runs() {
			needed.markFound(run)
		}
	}
	if borrowed+tally.OK.Runs+tally.Unknown.Runs+tally.Failed.Runs > 0 {
		tally.Missing = needed.remaining()
	}
	// That a repair cannot be evaluated here is for a person to look into: an alias or tuning may mend it.
	return t.verdictOn(c.judged(), borrowed)
}

// failsInEverydayTool reports whether the reproduction ends in a tool that coding
// agents use. Their sessions say nothing for a rule on refunds that matches every tool.
func (t *retest) failsInEverydayTool() bool {
	reproduction := t.sealed.Capsule.Reproduction
	last := reproduction[len(reproduction)-1]
	return last.Op == event.Call && everyday.Uses(last.Tool)
}

// verdictOn gives the verdict on a backtest, to which some everyday events may be added.
func (t *retest) verdictOn(tally *capsule.Tolerance, borrowed int) (finding, error) {
	exposure := fmt.Sprintf("it would have acted in %d of %s", tally.Failed.Hit, term.Count(tally.Failed.Runs, "failed run"))
	if tally.Failed.Runs == 0 {
		exposure = "no failed run is in scope"
	}
	inScope := term.Count(tally.Events, "event")
	if borrowed > 0 {
		inScope += " and " + term.Count(borrowed, "everyday call")
	}
	if unread := tally.Everyday.Unread; unread > 0 {
		exposure += "; it cannot read " + term.Count(unread, "everyday command") + " given as argv"
	}
	harm, against := Harm(tally), tally.OK.Hit+tally.Unknown.Hit
	switch {
	case harm != "":
		return fail(capsule.Autoimmune, "%s", harm)
	case against > 0:
		return fail(capsule.NeedsReview, "it hits %s not marked as failed; %s", term.Count(against, "run"), exposure)
	case tally.Errors > 0:
		return fail(capsule.NeedsReview, "it could not be evaluated on %s", term.Count(tally.Errors, "local event"))
	case tally.Everyday.Hit > 0:
		return fail(capsule.NeedsReview, "it hits %s, such as %s",
			term.Count(tally.Everyday.EventsHit, "everyday call"), tally.Everyday.Examples[0])
	case tally.Events+borrowed < t.MinEvents:
		return fail(capsule.Untested, "%s in scope outside failed runs, and a test takes %d; %s", inScope, t.MinEvents, exposure)
	case len(tally.Missing) > 0:
		return fail(capsule.Untested, "it needs %s, which no run in scope has; an alias may help", strings.Join(tally.Missing, ", "))
	case tally.Waived > 0:
		return pass("%s in scope untouched, but for %s; %s", inScope, term.Count(tally.Waived, "waived hit"), exposure)
	}
	return pass("%s in scope untouched; %s", inScope, exposure)
}

// localRepair is the repair as it would run here.
func (t *retest) localRepair() (*rules.Set, error) {
	programs := slices.Clone(t.sealed.Programs.Repair)
	for i, p := range programs {
		if t.Tune == nil || len(p.Params) == 0 {
			continue
		}
		tuned, err := t.Tune(t.sealed.CID, p.Rule)
		if err != nil {
			return nil, err
		}
		if programs[i], err = rules.Compile(tuned); err != nil {
			return nil, err
		}
	}
	return rules.NewSet(t.Aliases, t.adopted(programs)...), nil
}

// enoughRuns is how many runs in scope it takes to judge by those that nobody
// has called healthy. A laptop's only such run may be the mistake itself.
const enoughRuns = 10

// Harm says how rules with this backtest would stop most of the work in their
// scope. It is empty if they would not.
func Harm(t *capsule.Tolerance) string {
	most := func(runs capsule.Tally) bool { return 2*runs.Hit > runs.Runs }
	notFailed := capsule.Tally{Runs: t.OK.Runs + t.Unknown.Runs, Hit: t.OK.Hit + t.Unknown.Hit}
	switch {
	case most(t.OK):
		return fmt.Sprintf("it would have stopped %d of the %s in scope", t.OK.Hit, term.Count(t.OK.Runs, "healthy run"))
	case t.Unknown.Runs >= enoughRuns && most(notFailed):
		return fmt.Sprintf("it would have stopped %d of the %d runs in scope that are not marked as failed", notFailed.Hit, notFailed.Runs)
	case t.Everyday != nil && t.Everyday.Runs >= enoughRuns && most(t.Everyday.Tally):
		return fmt.Sprintf("it would stop %d of the %d everyday sessions in scope, as at %s",
			t.Everyday.Hit, t.Everyday.Runs, t.Everyday.Examples[0])
	}
	return ""
}

// fewestObstructed is how many healthy runs a person's own rule must stop to be
// refused. One or two may be the very runs that it was written for.
const fewestObstructed = 3

// Obstruction is [Harm] for a rule that a person stands behind.
func Obstruction(t *capsule.Tolerance) string {
	counted := *t
	if t.OK.Hit < fewestObstructed {
		counted.OK = capsule.Tally{}
		counted.Unknown = capsule.Tally{Runs: t.OK.Runs + t.Unknown.Runs, Hit: t.OK.Hit + t.Unknown.Hit}
	}
	return Harm(&counted)
}

var ErrHarmful = fault.New(fault.ErrFinding, "refused")

// Admit turns down a rule that is to be enforced where it was written, if it would stop
// most of the work in its scope.
func Admit(r rules.Rule, t *capsule.Tolerance) error {
	harm := Obstruction(t)
	// A patch lets an event go ahead, but not one that it cannot be evaluated on.
	stops := r.Action.Stops() || r.Action == rules.Patch && 2*t.Errors > t.Events
	if harm == "" || !stops {
		return nil
	}
	advice := "narrow it"
	if i := slices.IndexFunc(t.Hits, func(h capsule.Hit) bool { return h.Unjudged }); i >= 0 {
		harm += fmt.Sprintf(", as at event %d of %.80q, where it %s", t.Hits[i].Index, t.Hits[i].Run, t.Hits[i].Note)
		advice = "mend it"
	}
	return fmt.Errorf("rule %.80q is %w: %s; %s, or enforce it all the same with --force to 'thymus rule add' or 'thymus rule tune'",
		r.Name, ErrHarmful, harm, advice)
}

// A rule that reads order_id stays silent on a node whose tool says id, and
// would pass for harmless without having been tried. The reproduction is
// minimal, so the fields in it that the rule names are those it needs.
type fieldSet struct {
	set     *rules.Set
	written map[string]bool
	missing map[field]bool
}

func neededFields(set *rules.Set, reproduction []event.Event) *fieldSet {
	f := &fieldSet{set: set, written: rules.VocabularyOf(set.Programs()...).Words, missing: map[field]bool{}}
	for needed := range f.fields(f.read(reproduction)) {
		f.missing[needed] = true
	}
	return f
}

func (f *fieldSet) markFound(run event.Run) {
	if len(f.missing) == 0 {
		return
	}
	for found := range f.fields(f.set.Translate(f.read(run.Events))) {
		delete(f.missing, found)
		delete(f.missing, field{path: found.path})
	}
}

// read returns the events that the rules can read. A field of any other is of no use to them.
func (f *fieldSet) read(events []event.Event) (read []event.Event) {
	calls := map[string]bool{} // by id, for results that come later
	for _, e := range events {
		reads := f.set.Reads(e.Op, e.Subject())
		if e.Op == event.Call {
			calls[e.CallID] = reads
		}
		if reads || e.Op == event.Result && calls[e.CallID] {
			read = append(read, e)
		}
	}
	return read
}

func (f *fieldSet) remaining() (names []string) {
	for missing := range f.missing {
		names = append(names, strings.TrimSuffix(missing.path+" of "+missing.subject, " of "))
	}
	slices.Sort(names)
	return names
}

// A field is a path in the events of one tool or type, or of any.
type field struct{ path, subject string }

// fields yields the named fields in events. Tools and keys that the rule does
// not name are stand-ins, and are left out.
func (f *fieldSet) fields(events []event.Event) iter.Seq[field] {
	return func(yield func(field) bool) {
		tools := map[string]string{} // by call id, for results that come later
		for _, e := range events {
			subject := e.Subject()
			if e.Op == event.Result {
				subject = tools[e.CallID]
			}
			tools[e.CallID] = subject
			for path := range jsonv.Walk(map[string]any{"args": e.Args, "result": e.Result, "body": e.Body, "tags": e.Value()["tags"]}) {
				if len(path) < 2 {
					continue
				}
				if key, ok := path[len(path)-1].(string); ok && f.written[key] && !yield(f.name(path, subject)) {
					return
				}
			}
		}
	}
}

func (f *fieldSet) name(path jsonv.Path, subject string) field {
	named := slices.DeleteFunc(slices.Clone(path[1:]), func(step any) bool {
		key, ok := step.(string)
		return !ok || !f.written[key]
	})
	if !f.written[subject] {
		subject = ""
	}
	return field{append(jsonv.Path{path[0]}, named...).String(), subject}
}
