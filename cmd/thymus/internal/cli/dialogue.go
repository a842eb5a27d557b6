package cli

import (
	"bufio"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	xterm "golang.org/x/term"
)

// A Dialogue puts choices to the person at the terminal.
type Dialogue struct {
	*App
	forced bool
	lines  chan string
}

func NewDialogue(a *App, cmd *cobra.Command) *Dialogue {
	d := &Dialogue{App: a}
	cmd.Flags().BoolVarP(&d.forced, "interactive", "i", false, "ask even without a terminal, and read the answers from standard input")
	return d
}

func (d *Dialogue) Possible() bool {
	return !d.JSON && (d.forced || xterm.IsTerminal(int(os.Stdin.Fd())) && xterm.IsTerminal(int(os.Stdout.Fd())))
}

// Choose asks until it gets one of the answers. The end of the input counts as the last of them.
func (d *Dialogue) Choose(question string, answers ...string) (string, error) {
	// Agents must not wait for the store while a person thinks.
	if err := d.Release(); err != nil {
		return "", err
	}
	if d.lines == nil {
		d.lines = make(chan string)
		go func() {
			defer close(d.lines)
			for in := bufio.NewScanner(os.Stdin); in.Scan(); {
				d.lines <- in.Text()
			}
		}()
	}
	for {
		d.Notes.Prompt(question)
		select {
		case <-d.Ctx.Done():
			return "", d.Ctx.Err()
		case line, more := <-d.lines:
			if !more {
				d.Notes.Line("")
				return answers[len(answers)-1], nil
			}
			if answer := strings.ToLower(strings.TrimSpace(line)); slices.Contains(answers, answer) {
				return answer, nil
			}
			d.Notes.Line("That is not one of the answers. Ctrl-C leaves.")
		}
	}
}

// Agrees asks a question to which anything but a yes is a no.
func (d *Dialogue) Agrees(question string) (bool, error) {
	answer, err := d.Choose(question+" (y/N)", "y", "yes", "n", "no", "")
	return strings.HasPrefix(answer, "y"), err
}
