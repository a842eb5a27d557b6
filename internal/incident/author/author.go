// Package author has a model write rules. It makes the prompts, runs the command
// that answers them, and reads the answers. It believes none of them: package
// incident and [Study] test what comes back.
package author

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"text/template"
	"time"

	"github.com/thymus-network/thymus/internal/base/child"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/incident/inquiry"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/rules/effect"
)

const (
	// None is the name by which an operator asks for no author, whatever the settings say.
	None = "none"
	// DefaultPatience is how long one answer may take.
	DefaultPatience = 5 * time.Minute
	// MaxAnswer is the longest answer, in bytes.
	MaxAnswer = 1 << 20
)

// An Author is a preset, or else its name is a shell command that reads a prompt and prints an answer.
type Author struct {
	Name     string
	Preset   Preset
	Patience time.Duration
}

// Ask runs the author afresh.
func (a Author) Ask(ctx context.Context, prompt string) (string, error) {
	late := fmt.Errorf("it gave no answer within %v; --timeout gives it longer", a.Patience)
	ctx, cancel := context.WithTimeoutCause(ctx, a.Patience, late)
	defer cancel()

	var answer string
	var err error
	if a.Preset != nil {
		answer, err = askPreset(ctx, a.Preset, prompt)
	} else {
		answer, err = Output(ctx, child.ShellWords(a.Name), "", prompt, MaxAnswer)
	}
	if err != nil {
		return "", fmt.Errorf("the author %s failed: %w", a, err)
	}
	return answer, nil
}

func (a Author) String() string { return fmt.Sprintf("%q", term.Clip(a.Name, 60)) }

// Label says who has written a proposal. It is stored, and a command line may hold a key.
func (a Author) Label() string {
	if a.Preset != nil {
		return "The author " + a.Name
	}
	return "Your author"
}

// Output runs a program in a directory, and returns what it prints for some input.
func Output(ctx context.Context, argv []string, dir, input string, limit int) (string, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	printed := &cappedOutput{limit: limit, overflow: stop}
	var complaint child.Tail
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = dir, strings.NewReader(input), printed, &complaint

	err := child.Run(cmd)
	var exited *exec.ExitError
	switch {
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case errors.As(err, &exited) && len(complaint) == 0:
		// Claude Code says on standard output that it is not signed in.
		return "", fmt.Errorf("it ended with %w: %s", err, child.Tail(term.Clip(printed.text.String(), 500)))
	case errors.As(err, &exited):
		return "", fmt.Errorf("it ended with %w: %s", err, complaint)
	case errors.Is(err, exec.ErrNotFound), errors.Is(err, os.ErrNotExist):
		return "", fmt.Errorf("%w; install it, or choose another author", err)
	case err != nil:
		return "", err
	}
	return printed.text.String(), nil
}

type cappedOutput struct {
	text     strings.Builder
	limit    int
	overflow func(error)
}

func (o *cappedOutput) Write(p []byte) (int, error) {
	if o.text.Len()+len(p) > o.limit {
		err := fmt.Errorf("it printed more than the limit of %d MiB", o.limit>>20)
		o.overflow(err)
		return 0, err
	}
	return o.text.Write(p)
}

// A Preset returns the command that runs a coding agent with no tools, hooks or MCP
// servers, since a recorded run may hold injected text. It may leave files in dir,
// which is empty, and where the agent will run.
type Preset func(ctx context.Context, dir string) (argv []string, _ error)

func askPreset(ctx context.Context, prepare Preset, prompt string) (string, error) {
	// Hosts take settings from the folders above theirs, and anyone can write to the system's temporary one.
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(cache, 0o700); err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(cache, "thymus-author-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	argv, err := prepare(ctx, dir)
	if err != nil {
		return "", err
	}
	// Even with no tools, a host sends the model any file that the prompt names after an @.
	return Output(ctx, argv, dir, strings.ReplaceAll(prompt, "@", `\u0040`), MaxAnswer)
}

// Rounds is how often an author is asked at the most.
const Rounds = 4

// maxEcho is how much of an earlier answer goes back to the author, in characters. It
// is run afresh, and could not give again what it is not shown.
const maxEcho = 100_000

type Review struct {
	// Done is set if there is no need to ask again.
	Done bool `json:"done"`
	// Unreadable is set if the answer held nothing like a rule.
	Unreadable bool `json:"unreadable,omitempty"`
	// Notes are for the author, one thing each.
	Notes []string `json:"notes"`
}

// Consult asks the author until review is content, or the rounds are used up. Each
// later prompt has the first, and then the answers so far with what was wrong with them.
// It is an error if no answer was readable.
func (a Author) Consult(ctx context.Context, prompt string, asking func(round int) error, review func(string) (Review, error)) error {
	readable, lastAnswer := false, ""
	for round := 1; round <= Rounds; round++ {
		if err := asking(round); err != nil {
			return err
		}
		answer, err := a.Ask(ctx, prompt)
		if err != nil {
			return err
		}
		r, err := review(answer)
		if r.Done || err != nil {
			return err
		}
		readable = readable || !r.Unreadable
		lastAnswer = strings.TrimSpace(answer)
		prompt += render("again", feedback{Round: round, Answer: term.Clip(lastAnswer, maxEcho), Notes: r.Notes})
	}
	if !readable {
		return fmt.Errorf("the author %s gave no rule in %d answers; the last was %q", a, Rounds, term.Clip(lastAnswer, 200))
	}
	return nil
}

type feedback struct {
	Round  int
	Answer string
	Notes  []string
}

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
			if effect.UserWords(&e) != "" {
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
