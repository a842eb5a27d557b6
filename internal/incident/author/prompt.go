package author

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"sync"
	"text/template"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/incident/dissent"
	"github.com/thymus-network/thymus/internal/incident/inquiry"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

//go:embed prompts.txt
var promptText string

var prompts = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{"reference": rules.Reference}).Parse(promptText))
})

func render(name string, data any) string {
	var b strings.Builder
	if err := prompts().ExecuteTemplate(&b, name, data); err != nil {
		panic(fmt.Sprintf("author: the embedded prompts are broken: %v", err))
	}
	return b.String()
}

// Guide tells a model how to write a rule and its tests, and in what language.
func Guide() string { return render("guide", nil) }

// How much of a run an incident's prompt has: events, and bytes of each text.
const (
	eventsBefore = 40
	eventsAfter  = 6
	wrongRoom    = 8000
	otherRoom    = 600
)

// IncidentPrompt asks for a rule against one event of a run, which must be masked.
func IncidentPrompt(run event.Run, index int, why string, shapes *inquiry.Shapes) string {
	events := repro.WithResults(run.Events)
	var lines []string
	for _, i := range around(events, index) {
		room := otherRoom
		if i == index {
			room = wrongRoom
		}
		lines = append(lines, eventLine(i, inquiry.Abridge(events[i], room)))
	}
	return render("incident", map[string]any{"Why": why, "Index": index, "Events": lines, "Shapes": shapes})
}

// around returns the indexes of the events near one, and of the user's first and latest words before those.
func around(events []event.Event, index int) []int {
	var before, after, said []int
	for i, e := range events {
		switch {
		case e.Op == event.Result || e.Op == event.End:
		case i > index:
			after = append(after, i)
		default:
			before = append(before, i)
			if dissent.Words(&e) != "" {
				said = append(said, i)
			}
		}
	}
	shown := slices.Concat(before[max(0, len(before)-eventsBefore-1):], after[:min(len(after), eventsAfter)])
	if len(said) > 0 {
		shown = append(shown, said[0], said[len(said)-1])
	}
	slices.Sort(shown)
	return slices.Compact(shown)
}

// eventLine is JSON, so that no text in an event can start a line of the prompt.
func eventLine(index int, brief inquiry.Brief) string {
	return fmt.Sprintf("%d %s", index, jsonv.Encode(brief))
}

// How much a study's prompt has, in bytes: of the policy, of all runs and of one, and of each text in them.
const (
	MaxPolicy   = 100 << 10
	studyRoom   = 220 << 10
	runRoom     = 16 << 10
	callRoom    = 200
	messageRoom = 250
)

// Prompt asks for rules from as many of the shown runs as fit. With no policy it takes
// the first system message for one, since that is what the agent was told.
func (s *Study) Prompt(policy string) string {
	runs := s.inOrderOfUse()
	shapes := new(inquiry.Shapes)
	var digests []string
	size := 0
	for _, run := range runs {
		shapes.Add(run, func(string) bool { return true })
		if size < studyRoom {
			digests = append(digests, digest(run))
			size += len(digests[len(digests)-1])
		}
	}
	if policy == "" {
		policy = systemMessage(runs[0])
	}
	return render("study", map[string]any{
		"Policy": s.masker.Text(policy), "Runs": digests, "Shown": len(digests), "Available": len(runs), "Shapes": shapes,
	})
}

// inOrderOfUse puts a failed and a healthy run of every task before a second of any.
func (s *Study) inOrderOfUse() []event.Run {
	var byRank [][]event.Run
	for _, task := range s.shown {
		seen := map[event.Outcome]int{}
		for _, run := range task {
			rank := seen[run.Outcome]
			seen[run.Outcome]++
			if rank == len(byRank) {
				byRank = append(byRank, nil)
			}
			byRank[rank] = append(byRank[rank], run)
		}
	}
	return slices.Concat(byRank...)
}

// digest has a run's actions and the user's words. What the agent said is seldom what a rule tests.
func digest(run event.Run) string {
	var b strings.Builder
	fmt.Fprintf(&b, "## Run %q: %s\n", run.Name, run.Outcome)
	for i, e := range repro.WithResults(run.Events) {
		room := callRoom
		switch {
		case e.Op == event.Result || e.Op == event.End || e.Op == event.Message && e.Role != "user":
			continue
		case b.Len() > runRoom:
			return b.String() + "[the run goes on]\n"
		case e.Op == event.Message:
			room = messageRoom
		}
		brief := inquiry.Abridge(e, room)
		if e.Op == event.Message {
			delete(brief, "ts")
		}
		b.WriteString(eventLine(i, brief) + "\n")
	}
	return b.String()
}

func systemMessage(run event.Run) string {
	i := slices.IndexFunc(run.Events, func(e event.Event) bool { return e.Role == "system" })
	if i < 0 {
		return ""
	}
	return "The agent's system message, as JSON: " + string(jsonv.Encode(inquiry.Clip(run.Events[i].Text, runRoom)))
}
