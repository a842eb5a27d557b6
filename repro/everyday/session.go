package everyday

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/thymus-network/thymus/statecore/event"
)

// A session says what was done, apart from how its host spells that.
type session struct {
	Name, Host string
	Home       string // by default /home/dev
	Project    string // under Home, unless it is absolute
	Steps      []step
}

// A step is one of User, Sh, Read, Write, Edit, Grep, Glob and Tool.
type step struct {
	User string

	Sh, Why     string // a command, and how the agent describes it
	Read        string
	Write, Text string
	Edit        string
	Old, New    string
	Grep, Glob  string
	Tool        string // any other, as the host names it
	Args        object

	// Out is the result, and Err the error. With neither, the call succeeded in silence.
	Out, Err string
	// In is the agent's directory from this step on, relative to the project.
	In string
}

const pace = 20 * time.Second

var firstStep = time.Date(2026, time.March, 2, 9, 0, 0, 0, time.UTC)

func (s session) run() (event.Run, error) {
	spell, known := hosts[s.Host]
	if !known {
		return event.Run{}, fmt.Errorf("there is no host %q", s.Host)
	}
	at := place{home: cmp.Or(s.Home, "/home/dev")}
	at.project = resolve(at.home, at.home, s.Project)
	at.cwd = at.project

	run := event.Run{Name: "everyday/" + s.Name, Outcome: event.OK}
	for i, step := range s.Steps {
		if step.In != "" {
			at.cwd = at.resolve(step.In)
		}
		e, err := step.event(spell, at)
		if err != nil {
			return run, fmt.Errorf("step %d: %w", i, err)
		}
		e.Run, e.Agent = run.Name, s.Host
		e.Time = firstStep.Add(time.Duration(i) * pace)
		e.Context = event.Context{Cwd: at.cwd, Home: at.home}
		run.Events = append(run.Events, e)
	}
	return run, nil
}

func (s step) event(spell host, at place) (event.Event, error) {
	if s.User != "" {
		return event.Event{Op: event.Message, Role: "user", Text: s.User}, nil
	}
	e := event.Event{Op: event.Call, Tool: s.Tool, Args: s.Args, Error: s.Err}
	if s.Tool == "" {
		e.Tool, e.Args = spell(s, at)
	}
	if e.Tool == "" {
		return e, errors.New("it does nothing")
	}
	if s.Err == "" {
		e.Result = s.Out
	}
	return e.Normalize()
}

// A place is where a step happens.
type place struct{ home, project, cwd string }

func (p place) resolve(name string) string { return resolve(p.home, p.project, name) }

func resolve(home, base, name string) string {
	if rest, atHome := strings.CutPrefix(name, "~/"); atHome {
		return path.Join(home, rest)
	}
	if path.IsAbs(name) {
		return name
	}
	return path.Join(base, name)
}
