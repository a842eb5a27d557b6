package author

import (
	"context"
	"fmt"
	"strings"

	"github.com/thymus-network/thymus/internal/base/term"
)

// Rounds is how often an author is asked at the most.
const Rounds = 4

// maxEcho is how much of an earlier answer goes back to the author, in characters. It
// is run afresh, and could not give again what it is not shown.
const maxEcho = 100_000

// A Review is what testing has made of one answer.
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
func (a Author) Consult(ctx context.Context, prompt string, asking func(round int) error, review func(answer string) (Review, error)) error {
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
		readable, lastAnswer = readable || !r.Unreadable, strings.TrimSpace(answer)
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
