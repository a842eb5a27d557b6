package main

import (
	"bufio"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	xterm "golang.org/x/term"
)

// A dialogue puts choices to the person at the terminal.
type dialogue struct {
	*app
	forced bool
	lines  chan string
}

func (a *app) dialogue(cmd *cobra.Command) *dialogue {
	d := &dialogue{app: a}
	cmd.Flags().BoolVarP(&d.forced, "interactive", "i", false, "ask even without a terminal, and read the answers from standard input")
	return d
}

func (d *dialogue) possible() bool {
	return !d.json && (d.forced || xterm.IsTerminal(int(os.Stdin.Fd())) && xterm.IsTerminal(int(os.Stdout.Fd())))
}

// choose asks until it gets one of the answers. The end of the input counts as the last of them.
func (d *dialogue) choose(question string, answers ...string) (string, error) {
	// Agents must not wait for the store while a person thinks.
	if err := d.release(); err != nil {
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
		d.notes.Prompt(question)
		select {
		case <-d.ctx.Done():
			return "", d.ctx.Err()
		case line, more := <-d.lines:
			if !more {
				d.notes.Line("")
				return answers[len(answers)-1], nil
			}
			if answer := strings.ToLower(strings.TrimSpace(line)); slices.Contains(answers, answer) {
				return answer, nil
			}
			d.notes.Line("That is not one of the answers. Ctrl-C leaves.")
		}
	}
}
