package setup

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/harness"
	"github.com/thymus-network/thymus/internal/agent/hooks"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/operator/rulebook"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/secrets/mask"
	"github.com/thymus-network/thymus/statecore/starter"
)

// The Past is what a user's agents did before they were guarded.
type Past struct {
	Runs       int      `json:"runs"`
	Calls      int      `json:"calls"`
	Unreadable []string `json:"unreadable"` // an error for each transcript that was left out
	// Unread counts the places where a transcript shows that a tool was called, but not how.
	Unread int `json:"unread_calls,omitempty"`
	// Stopped is by rule, the strongest first.
	Stopped []Objection `json:"stopped"`
	// Optional counts, by pack, the calls that those which are off by default would have stopped.
	Optional map[string]int `json:"optional"`

	runs harness.Runs
}

// An Objection is a starter rule's to some past calls, and one from the latest run.
type Objection struct {
	Rule    string       `json:"rule"`
	Action  rules.Action `json:"action"`
	Count   int          `json:"count"`
	Run     string       `json:"run"`
	Index   int          `json:"index"`
	Example string       `json:"example"`
}

// ReadPast reads transcripts, masks their secrets, and replays the starter rules on them.
func ReadPast(ctx context.Context, transcripts []hooks.Transcript, masker *mask.Masker, progress func(done int)) (*Past, error) {
	p := &Past{Unreadable: []string{}, Stopped: []Objection{}}
	for i, t := range transcripts {
		progress(i)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		runs, err := repro.ReadAll(t.Path)
		if err != nil && !errors.Is(err, repro.ErrNoTrace) {
			p.Unreadable = append(p.Unreadable, err.Error())
		}
		for _, run := range runs {
			p.add(masker.Run(run))
		}
	}
	return p, p.replay(ctx)
}

func (p *Past) add(run event.Run) {
	// A resumed session starts with a copy of the one before.
	if i := slices.IndexFunc(p.runs, func(r event.Run) bool { return r.Name == run.Name }); i < 0 {
		p.runs = append(p.runs, run)
	} else if len(run.Events) > len(p.runs[i].Events) {
		p.runs[i] = run
	}
}

func (p *Past) replay(ctx context.Context) error {
	checked, err := harness.Check(ctx, rules.NewSet(nil, starter.RulesOf(starter.Packs()...)...), p.runs)
	if err != nil {
		return err
	}
	byName := map[string][]event.Event{}
	for _, run := range p.runs {
		byName[run.Name] = run.Events
		p.Unread += run.Unread
		for _, e := range run.Events {
			if e.Op == event.Call {
				p.Calls++
			}
		}
	}
	p.Runs, p.Optional = len(p.runs), map[string]int{}
	for _, v := range checked.Violations {
		// A hook stops nothing but calls.
		e := byName[v.Run][v.Index]
		if e.Op != event.Call || !v.Action.Stops() {
			continue
		}
		if _, pack := starter.Find(v.Rule); !pack.Default {
			p.Optional[pack.Name]++
		} else if i := slices.IndexFunc(p.Stopped, func(o Objection) bool { return o.Rule == v.Rule }); i >= 0 {
			p.Stopped[i].Count++
		} else {
			p.Stopped = append(p.Stopped, Objection{Rule: v.Rule, Action: v.Action, Count: 1, Run: v.Run, Index: v.Index, Example: gist(e)})
		}
	}
	// Deny sorts after ask.
	slices.SortStableFunc(p.Stopped, func(a, b Objection) int { return cmp.Or(cmp.Compare(b.Action, a.Action), b.Count-a.Count) })
	return nil
}

// gist names a call by what a person would know it by.
func gist(call event.Event) string {
	telling := call.Args
	for _, key := range []string{"file_path", "cmd", "command"} {
		if v, found := jsonv.Get(call.Args, key); found {
			telling = v
		}
	}
	text, isText := telling.(string)
	if !isText {
		text = string(jsonv.Encode(telling))
	}
	return term.Clip(call.Tool+": "+strings.Join(strings.Fields(text), " "), 200)
}

// Import adds the runs to a namespace's history, but for sessions that it has: a hook may have recorded them.
func (p *Past) Import(ctx context.Context, c *control.Client, ns string) (statecore.Imported, error) {
	known, err := control.Runs.Call(ctx, c, control.None{})
	if err != nil {
		return statecore.Imported{}, err
	}
	has := map[string]bool{}
	for _, run := range known {
		has[run.Name] = has[run.Name] || run.Namespace == ns
	}
	importer := control.Importer{Namespace: ns}
	for _, run := range slices.Backward(p.runs) {
		if session, _, _ := strings.Cut(run.Name, "/"); has[session] || has[run.Name] {
			importer.Total.Known++
		} else if err := importer.Add(ctx, c, run); err != nil {
			return importer.Total, err
		}
	}
	err = importer.Finish(ctx, c)
	return importer.Total, err
}

// Enforce adds the starter rules that are new, and upgrades those that are untouched.
// One that the user has removed or rewritten stays so.
func Enforce(ctx context.Context, c *control.Client) (added, upgraded int, _ error) {
	answered, err := control.AddRules.Call(ctx, c, rulebook.NewRules{Starter: true})
	if err != nil {
		return 0, 0, err
	}
	for _, r := range answered {
		switch {
		case r.Left != "":
		case r.Replaced:
			upgraded++
		default:
			added++
		}
	}
	return added, upgraded, nil
}
