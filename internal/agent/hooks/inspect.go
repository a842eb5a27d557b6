package hooks

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/textfile"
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
	// Problem says why calls do not reach the gate, and Fix what to do about it.
	Problem string `json:"problem,omitempty"`
	Fix     string `json:"remedy,omitempty"`

	LastCall    time.Time `json:"last_call,omitzero"`
	LastFailure string    `json:"last_failure,omitempty"`
}

// Inspect finds out whether a host's calls in a project reach the gate in dir.
func (h *Host) Inspect(dir datadir.Dir, project string) State {
	s := State{Host: h.Name, Title: h.Title, Fix: "thymus hook install " + h.Name}
	s.LastCall, s.LastFailure = lastCall(dir, h)
	hook, switchedOff, err := h.survey(project, dir, &s)
	s.Namespace, s.Fail = hook.Namespace, hook.Fail
	_, noProgram := exec.LookPath(hook.Program)
	switch {
	case err != nil:
		s.Problem = err.Error()
		s.Fix = ""
	case !s.Installed:
		s.Problem = "the hook is not installed"
	case hook.matcher != "":
		s.Problem = "the hook gets only the tools that match " + hook.matcher
	case noProgram != nil:
		s.Problem = fmt.Sprintf("the hook runs %s, which is not there", hook.Program)
	case !sameFile(string(hook.Dir), string(dir)):
		s.Problem = fmt.Sprintf("the hook uses the data in %s, not in %s", hook.Dir, dir)
	case switchedOff != "":
		s.Problem, s.Fix = "hooks are switched off in "+switchedOff, "switch them on there"
	case h.AfterInstall != "" && s.LastCall.IsZero():
		s.Problem, s.Fix = "the hook has never been called", h.AfterInstall
	default:
		s.Fix = ""
	}
	return s
}

// survey reads the user's settings and then the project's, which override them.
func (h *Host) survey(project string, dir datadir.Dir, s *State) (hook foundHook, switchedOff string, _ error) {
	user, userErr := h.Settings("")
	local, localErr := h.Settings(project)
	if err := errors.Join(userErr, localErr); err != nil {
		return hook, "", err
	}
	shared := filepath.Join(filepath.Dir(local), h.userFile)
	for _, file := range slices.Compact([]string{user, shared, local}) {
		settings, events, err := readSettings(file)
		if err != nil {
			return hook, "", err
		}
		for _, found := range h.guarding(events.Get(h.events[0].name), "") {
			if !s.Installed || hook.matcher != "" || !sameFile(string(hook.Dir), string(dir)) {
				hook, s.Installed, s.File = found, true, file
			}
		}
		setting, _ := jsonv.Decode(settings.Get(h.hooksSwitch.key)) // it is seldom there
		switch value, _ := jsonv.Get(setting, h.hooksSwitch.path...); value {
		case h.hooksSwitch.off:
			switchedOff = file
		case !h.hooksSwitch.off:
			switchedOff = ""
		}
	}
	if h.offElsewhere != nil {
		switchedOff = cmp.Or(h.offElsewhere(filepath.Dir(user)), switchedOff)
	}
	return hook, switchedOff, nil
}

type foundHook struct {
	Hook
	matcher string // empty if it gets every tool
}

// guarding returns Thymus's hooks among an event's entries.
func (h *Host) guarding(entries json.RawMessage, matcher string) (found []foundHook) {
	var listed []json.RawMessage
	_ = json.Unmarshal(entries, &listed) // what is no list holds no hook
	for _, entry := range listed {
		group := struct {
			Matcher string
			Hooks   json.RawMessage
		}{Matcher: matcher}
		if json.Unmarshal(entry, &group) != nil {
			continue
		}
		if group.Matcher == "*" || group.Matcher == ".*" {
			group.Matcher = ""
		}
		if hook, ours := h.hookIn(entry); ours {
			found = append(found, foundHook{hook, group.Matcher})
		}
		found = append(found, h.guarding(group.Hooks, group.Matcher)...)
	}
	return found
}

func sameFile(a, b string) bool { return a == b || userfile.Same(a, b) }

// Settings cannot show that a host really calls its hook. So each call leaves a
// file, whose time says when, and which holds the error if there was one.
func traceFile(dir datadir.Dir, host *Host) string { return dir.Path("hook-" + host.Name + ".last") }

func (h Hook) leaveTrace(host *Host, failure error) {
	var text []byte
	if failure != nil {
		text = []byte(failure.Error())
	}
	if h.Dir != "" {
		_ = os.WriteFile(traceFile(h.Dir, host), text, 0o600) // no call should fail for want of it
	}
}

// lastCall returns when a host last called its hook, and what went wrong, if anything.
func lastCall(dir datadir.Dir, host *Host) (at time.Time, failure string) {
	info, err := os.Stat(traceFile(dir, host))
	if err != nil {
		return time.Time{}, ""
	}
	text, _ := textfile.Read(traceFile(dir, host), 64<<10) // the time alone is worth having
	return info.ModTime(), string(text)
}
