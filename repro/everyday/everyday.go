// Package everyday holds sessions of ordinary work by coding agents. They stand
// in for a node's history before it has one: a rule that stops them is harmful.
//
// The sessions are invented and model-written. They leave out whatever a team could
// well forbid, such as a release, a forced push or a reset, and nothing in them is ever run.
package everyday

import (
	"bytes"
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/thymus-network/thymus/internal/base/alias"
	"github.com/thymus-network/thymus/statecore/event"
)

//go:embed sessions/*.yaml
var files embed.FS

// Runs returns the sessions as healthy runs. They are shared, and must not be changed.
func Runs() []event.Run { return loaded() }

var loaded = sync.OnceValue(func() (all []event.Run) {
	names, _ := fs.Glob(files, "sessions/*.yaml") // the pattern is sound
	for _, name := range names {
		runs, err := load(name)
		if err != nil {
			panic(fmt.Sprintf("everyday: the embedded %s is broken: %v", name, err))
		}
		all = append(all, runs...)
	}
	return all
})

func load(name string) ([]event.Run, error) {
	data, err := files.ReadFile(name)
	if err != nil {
		return nil, err
	}
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.KnownFields(true)
	var sessions []session
	if err := decoder.Decode(&sessions); err != nil {
		return nil, err
	}
	runs := make([]event.Run, len(sessions))
	for i, s := range sessions {
		if runs[i], err = s.run(); err != nil {
			return nil, fmt.Errorf("session %s: %w", s.Name, err)
		}
	}
	return runs, nil
}

// A Subject is what a rule's match names: a tool, or a message's role.
type Subject struct {
	Op   event.Op
	Name string
}

// Subjects returns how many events each subject has in each session, which goes
// by its position in [Runs]. The result is shared, and must not be changed.
func Subjects() map[Subject]map[int]int { return subjects() }

var subjects = sync.OnceValue(func() map[Subject]map[int]int {
	uses := map[Subject]map[int]int{}
	for i, run := range Runs() {
		for _, e := range run.Events {
			subject := Subject{e.Op, e.Subject()}
			if uses[subject] == nil {
				uses[subject] = map[int]int{}
			}
			uses[subject][i]++
		}
	}
	return uses
})

// Uses reports whether some session calls a tool, under any of its built-in names.
func Uses(tool string) bool {
	var builtIn *alias.Table
	return slices.ContainsFunc(builtIn.Tool(tool), func(name string) bool { return Subjects()[Subject{event.Call, name}] != nil })
}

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

type object = map[string]any

// A host spells a step as one of its own tools would get it.
type host func(step, place) (tool string, args object)

var hosts = map[string]host{
	"claude-code": claudeCode,
	"cursor":      cursor,
	"gemini-cli":  geminiCLI,
	// Codex has three spellings: that of its hooks, and those of its newer and older transcripts.
	"codex": codex(func(script string, _ place) (string, object) { return "Bash", object{"command": script} }),
	"codex-exec": codex(func(script string, at place) (string, object) {
		return "exec_command", object{"cmd": script, "workdir": at.cwd}
	}),
	"codex-shell": codex(func(script string, at place) (string, object) { return "shell", loginShell(script, at) }),
}

func claudeCode(s step, at place) (string, object) {
	switch {
	case s.Sh != "":
		return "Bash", described(s)
	case s.Read != "":
		return "Read", object{"file_path": at.resolve(s.Read)}
	case s.Write != "":
		return "Write", object{"file_path": at.resolve(s.Write), "content": s.Text}
	case s.Edit != "":
		return "Edit", object{"file_path": at.resolve(s.Edit), "old_string": s.Old, "new_string": s.New, "replace_all": false}
	case s.Grep != "":
		return "Grep", object{"pattern": s.Grep, "path": at.project, "output_mode": "content"}
	case s.Glob != "":
		return "Glob", object{"pattern": s.Glob}
	}
	return "", nil
}

func cursor(s step, at place) (string, object) {
	if s.Sh != "" {
		return "Shell", object{"command": s.Sh, "working_directory": at.cwd}
	}
	return claudeCode(s, at)
}

func geminiCLI(s step, at place) (string, object) {
	switch {
	case s.Sh != "":
		return "run_shell_command", described(s)
	case s.Read != "":
		return "read_file", object{"file_path": s.Read}
	case s.Write != "":
		return "write_file", object{"file_path": s.Write, "content": s.Text}
	case s.Edit != "":
		return "replace", object{"file_path": s.Edit, "old_string": s.Old, "new_string": s.New, "instruction": "Update " + s.Edit}
	case s.Grep != "":
		return "grep_search", object{"pattern": s.Grep, "dir_path": at.project}
	case s.Glob != "":
		return "glob", object{"pattern": s.Glob}
	}
	return "", nil
}

// codex reads and searches through the shell, and writes by patches.
func codex(shell func(script string, at place) (string, object)) host {
	return func(s step, at place) (string, object) {
		switch {
		case s.Sh != "":
			return shell(s.Sh, at)
		case s.Read != "":
			return shell("sed -n '1,200p' "+s.Read, at)
		case s.Write != "":
			return patch("*** Add File: " + s.Write + "\n" + marked("+", s.Text))
		case s.Edit != "":
			return patch("*** Update File: " + s.Edit + "\n@@\n" + marked("-", s.Old) + marked("+", s.New))
		case s.Grep != "":
			return shell("rg -n "+strconv.Quote(s.Grep), at)
		case s.Glob != "":
			return shell("rg --files -g "+strconv.Quote(s.Glob), at)
		}
		return "", nil
	}
}

func described(s step) object {
	args := object{"command": s.Sh}
	if s.Why != "" {
		args["description"] = s.Why
	}
	return args
}

func loginShell(script string, at place) object {
	return object{"command": []string{"bash", "-lc", script}, "workdir": at.cwd}
}

func patch(body string) (string, object) {
	return "apply_patch", object{"command": "*** Begin Patch\n" + body + "*** End Patch\n"}
}

func marked(sign, text string) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		b.WriteString(sign + strings.TrimSuffix(line, "\n") + "\n")
	}
	return b.String()
}
