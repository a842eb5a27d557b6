package hooks

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/userfile"
	"github.com/thymus-network/thymus/internal/config/datadir"
)

// A State is how a host stands with its hook, for work in one project.
type State struct {
	Host      string   `json:"host"`
	Title     string   `json:"title"`
	Installed bool     `json:"installed"`
	File      string   `json:"file,omitempty"`
	Namespace string   `json:"ns,omitempty"`
	Fail      FailMode `json:"fail,omitempty"`
	// Node is set if the hook asks a remote one.
	Node string `json:"node,omitempty"`
	// Problem says why calls do not reach the gate, and Fix what to do about it.
	Problem string `json:"problem,omitempty"`
	Fix     string `json:"remedy,omitempty"`

	// Sound is set if the hook's own entry is in order, so that installing it again would mend nothing.
	Sound bool `json:"-"`

	LastCall    time.Time `json:"last_call,omitzero"`
	LastFailure string    `json:"last_failure,omitempty"`
}

// A hindrance is a reason why calls do not reach the gate, with what to do about it. The zero one is none.
type hindrance struct{ problem, fix string }

// A site is one host's settings, for work in one project.
type site struct {
	userFolder, project string
	files               []settingsFile // those that the host reads; the later override the earlier
	hook                foundHook      // the one that counts, which has no file if none is installed
	lastCall            time.Time
}

type settingsFile struct {
	*jsonObject
	path    string
	hooks   []foundHook // Thymus's, before a call
	ignored string      // why the host passes over all of it, if it does
}

type foundHook struct {
	Hook
	handler
	file       string
	group, nth int    // its place among the event's entries, and within that entry
	matcher    string // empty if it gets every tool
	ignored    string // why the host passes over its file, if it does
}

// Inspect finds out whether a host's calls in a project reach the gate in dir.
func (h *Host) Inspect(dir datadir.Dir, project string) State {
	s := State{Host: h.Name, Title: h.Title}
	s.LastCall, s.LastFailure = lastCall(dir, h)
	site, err := h.survey(project, dir)
	if err != nil {
		s.Problem = err.Error()
		return s
	}
	site.lastCall = s.LastCall
	s.Installed, s.File = site.hook.file != "", site.hook.file
	s.Namespace, s.Fail, s.Node = site.hook.Namespace, site.hook.Fail, site.hook.Node
	found := h.misinstalled(site.hook, dir)
	s.Sound = found.problem == ""
	if s.Sound {
		found = h.hindrance(site, dir)
	}
	// It may be a program of an earlier release, which can no longer read the ledger.
	if found.problem == "" && s.LastFailure != "" && s.LastCall.After(modified(s.File)) {
		found = hindrance{
			"its last call could not be judged: " + s.LastFailure,
			"mend that, or run thymus hook install " + h.Name + "; this clears once a call is judged",
		}
	}
	s.Problem, s.Fix = found.problem, found.fix
	return s
}

// misinstalled finds what is wrong with the hook's own entry.
func (h *Host) misinstalled(hook foundHook, dir datadir.Dir) hindrance {
	install := "thymus hook install " + h.Name
	program := hook.Program
	found, noProgram := exec.LookPath(program)
	if noProgram == nil && isClient(program) {
		program = thymusOf(found)
		_, noProgram = exec.LookPath(program)
	}
	switch {
	case hook.file == "":
		return hindrance{"the hook is not installed", install}
	case hook.matcher != "":
		return hindrance{"the hook gets only the tools that match " + hook.matcher, install}
	case noProgram != nil:
		return hindrance{fmt.Sprintf("the hook runs %s, which is not there", program), install}
	case hook.Node == "" && !sameFile(string(hook.Dir), string(dir)):
		return hindrance{fmt.Sprintf("the hook uses the data in %s, not in %s", hook.Dir, dir), install}
	}
	return hindrance{}
}

// hindrance finds what keeps the host from running a sound hook.
func (h *Host) hindrance(s site, dir datadir.Dir) hindrance {
	if s.hook.ignored != "" {
		return hindrance{fmt.Sprintf("it ignores all of %s, as %s", s.hook.file, s.hook.ignored), "mend that file"}
	}
	if file := h.switchedOff(s); file != "" {
		return switchedOffIn(file)
	}
	if h.dormant != nil {
		if found := h.dormant(s); found.problem != "" {
			return found
		}
	}
	return h.unjudgedSession(s, dir)
}

// survey reads the user's settings and then the project's.
func (h *Host) survey(project string, dir datadir.Dir) (s site, err error) {
	if s.userFolder, err = h.userFolder(); err != nil {
		return s, err
	}
	if s.project, err = filepath.Abs(project); err != nil {
		return s, err
	}
	user := filepath.Join(s.userFolder, h.userFile)
	local := filepath.Join(s.project, cmp.Or(h.projectFolder, h.folder))
	for _, path := range slices.Compact([]string{user, filepath.Join(local, h.userFile), filepath.Join(local, h.projectFile)}) {
		file, err := h.readFile(path)
		if err != nil {
			return s, err
		}
		for _, hook := range file.hooks {
			if s.hook.file == "" || s.hook.matcher != "" || s.hook.ignored != "" || !sameFile(string(s.hook.Dir), string(dir)) {
				s.hook = hook
			}
		}
		if file.jsonObject != nil && file.ignored == "" {
			s.files = append(s.files, file)
		}
	}
	return s, nil
}

func (h *Host) readFile(path string) (file settingsFile, err error) {
	file.path = path
	if h.plugin != nil {
		_, file.hooks, err = h.readPlugin(path)
		return file, err
	}
	settings, events, err := readSettings(path)
	if err != nil {
		return file, err
	}
	file.jsonObject = settings
	if h.ignores != nil {
		file.ignored = h.ignores(settings)
	}
	for _, hook := range h.guarding(events.Get(h.events[0].name)) {
		hook.file, hook.ignored = path, file.ignored
		file.hooks = append(file.hooks, hook)
	}
	return file, nil
}

// guarding returns Thymus's hooks among an event's entries, each of which is a handler or a group of them.
func (h *Host) guarding(entries json.RawMessage) (found []foundHook) {
	var listed []json.RawMessage
	_ = json.Unmarshal(entries, &listed) // what is no list holds no hook
	for i, entry := range listed {
		var group struct {
			Matcher string
			Hooks   []json.RawMessage
		}
		if json.Unmarshal(entry, &group) != nil {
			continue
		}
		if group.Matcher == "*" || group.Matcher == ".*" {
			group.Matcher = ""
		}
		for j, member := range append(group.Hooks, entry) {
			if hook, ours := h.hookIn(member); ours {
				f := foundHook{Hook: hook, group: i, nth: j, matcher: group.Matcher}
				_ = json.Unmarshal(member, &f.handler) // what has the wrong type stays empty
				found = append(found, f)
			}
		}
	}
	return found
}

// switchedOff returns the file that has the last word on the host's switch, if it turns hooks off.
func (h *Host) switchedOff(s site) (path string) {
	for _, file := range s.files {
		setting, _ := file.At(h.hooksSwitch.key)
		switch value, _ := jsonv.Get(setting, h.hooksSwitch.path...); value {
		case h.hooksSwitch.off:
			path = file.path
		case !h.hooksSwitch.off:
			path = ""
		}
	}
	return path
}

func switchedOffIn(file string) hindrance {
	return hindrance{"hooks are switched off in " + file, "switch them on there"}
}

func ignoresComments(settings *jsonObject) string {
	if settings.HasComments() {
		return "it has a comment"
	}
	return ""
}

// offByVariable is for a host that runs no hook if any of some variables is set, be it here or under "env" in its settings.
func offByVariable(names ...string) func(site) hindrance {
	isOn := func(value any) bool {
		return slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(fmt.Sprint(value)))
	}
	return func(s site) hindrance {
		for _, name := range names {
			if isOn(os.Getenv(name)) {
				return hindrance{name + " is set, which switches hooks off", "unset it"}
			}
			for _, file := range s.files {
				if value, _ := file.At("env", name); isOn(value) {
					return hindrance{fmt.Sprintf("%s is set in %s, which switches hooks off", name, file.path), "take it out"}
				}
			}
		}
		return hindrance{}
	}
}

func sameFile(a, b string) bool { return a == b || userfile.Same(a, b) }

// within reports whether a path is a folder, or lies below it.
func within(folder, path string) bool {
	below, err := filepath.Rel(userfile.Resolve(folder), userfile.Resolve(path))
	return err == nil && filepath.IsLocal(below)
}
