// Package author has a model write rules. It makes the prompts, runs the command
// that answers them, and reads the answers. It believes none of them: package
// incident and [Study] test what comes back.
package author

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/thymus-network/thymus/internal/base/child"
	"github.com/thymus-network/thymus/internal/base/term"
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

// A cappedOutput ends its writer when that prints too much.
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
