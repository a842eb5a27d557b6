// Package hooks puts the gate in the path of coding agents. A [Hook] answers one
// of a host's payloads, and [Hook.Install] has the host send them. A payload is
// data: nothing in it is ever run.
package hooks

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/thymus-network/thymus/internal/agent/hookclient"
	"github.com/thymus-network/thymus/internal/incident/author"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

// A Host is a program that runs an agent and calls hooks. Each has a file of its own, and a row in [Hosts].
// Payloads are read alike for all, in payload.go, since some hosts also run the hooks in others' settings.
type Host struct {
	Name    string // as commands and events spell it
	Title   string
	Program string // its command
	// AfterInstall is what the user must still do before the hook runs.
	AfterInstall string
	// Author runs it as a writer of rules. It is nil if its tools cannot be taken away.
	Author author.Preset

	folder        string // in the home directory
	folderVar     string // the variable that moves the folder
	homeVar       string // the variable that moves its parent
	xdg           bool   // its parent is XDG_CONFIG_HOME
	projectFolder string // if that is not named as the user's is
	userFile      string
	projectFile   string
	transcripts   string // a pattern for the subfolders that have them

	serverFile   string // where it lists its MCP servers
	serversAbove bool   // that file lies beside its folder, unless folderVar is set
	servers      serverList
	projectVar   string // what it replaces with the project's directory, if it starts its servers elsewhere
	// HidesVariables is set if its MCP servers do not get the variables that say where the data is.
	HidesVariables bool

	events      []hostEvent // the first is the one before a call
	plugin      []byte      // the script that runs the hook, for a host that has no settings for one
	flat        bool        // its settings list handlers directly, with no matcher groups
	untyped     bool        // a handler has no "type"
	failsClosed bool        // a handler can say that the call is to stop if the command fails
	orCarryOn   string      // ends a command, for a host that would take its failure for a denial
	timeoutUnit time.Duration

	hooksSwitch hooksSwitch
	// ignores says why it would pass over a whole file of settings, or is empty.
	ignores func(settings *jsonObject) string
	// dormant finds what else keeps it from running a hook that is installed.
	dormant func(site) hindrance

	// translate puts a payload of its own into the words that the other hosts share.
	translate func(*Host, payload) payload
	// marker is a member that only its payloads have, if it also runs the hooks in other hosts' settings.
	marker      string
	noObjection func(moment) object // what a host with a marker needs in place of silence
	// unreported reports whether a call in its transcript may have reached no hook.
	unreported func(call *event.Event) bool
	// hidesFailures is set if only its transcript tells that a call has failed.
	hidesFailures bool
	hidesInput    bool // it calls no hook for what is typed into a running command
	hidesStderr   bool // it does not say why a hook has exited with 2

	asks       bool                               // it can put a question to the user
	attended   func(hookclient.Surroundings) bool // it is sure that somebody is there to be asked
	commandVar string                             // a variable that it sets for the agent's commands, and not for hooks
	canMend    func(sent, mended any) bool        // without thereby approving the call
	// reply spells an objection or a patch. There is none for allow, which would skip the host's own permission prompt.
	reply func(action rules.Action, reason string, args any) object
	// notice spells a message for the user and one for the agent, at the event with this name.
	notice func(event, forUser, forAgent string) object
}

// A hooksSwitch is the setting that turns all of a host's hooks off, by having a certain value.
type hooksSwitch struct {
	key  string
	path []any // within the key's value
	off  bool
}

// A moment is when a hook is called.
type moment int

const (
	unrelated moment = iota
	beforeCall
	afterCall
	afterFailure
	onPrompt
	afterTurn // the agent has stopped, or the session is over
)

type hostEvent struct {
	name string
	moment
}

type object = map[string]any

var Hosts = []*Host{claudeCode, codex, geminiCLI, cursor, copilotCLI, openCode, qwenCode}

// Named returns the host with this name or command, in any letter case.
func Named(name string) (*Host, error) {
	for _, h := range Hosts {
		if strings.EqualFold(name, h.Name) || strings.EqualFold(name, h.Program) {
			return h, nil
		}
	}
	return nil, fmt.Errorf("%.40q is not one of %s", name, strings.Join(Names(Hosts), ", "))
}

func Names(hosts []*Host) (names []string) {
	for _, h := range hosts {
		names = append(names, h.Name)
	}
	return names
}

// Titles lists some hosts for a sentence, as in "A, B or C".
func Titles(hosts []*Host) string {
	titles := hosts[0].Title
	for i, h := range hosts[1:] {
		if i == len(hosts)-2 {
			return titles + " or " + h.Title
		}
		titles += ", " + h.Title
	}
	return titles
}

func hostsThat(keep func(*Host) bool) []*Host {
	return slices.DeleteFunc(slices.Clone(Hosts), func(h *Host) bool { return !keep(h) })
}

func Authors() []*Host { return hostsThat(func(h *Host) bool { return h.Author != nil }) }

// Preset returns the author with this name, or nil. A host's command counts as its
// name, since running that as given would start the agent with all its tools.
func Preset(name string) author.Preset {
	for _, h := range Hosts {
		if name == h.Name || name == h.Program {
			return h.Author
		}
	}
	return nil
}

// Found returns the hosts that this user seems to have.
func Found() []*Host {
	return hostsThat(func(h *Host) bool {
		folder, _ := h.userFolder() // with no home, only the program can be found
		_, noFolder := os.Stat(folder)
		_, noProgram := exec.LookPath(h.Program)
		return noFolder == nil || noProgram == nil
	})
}

func (h *Host) userFolder() (string, error) {
	if folder := os.Getenv(h.folderVar); folder != "" {
		return folder, nil
	}
	if parent := os.Getenv("XDG_CONFIG_HOME"); h.xdg && parent != "" {
		return filepath.Join(parent, filepath.Base(h.folder)), nil
	}
	home, err := os.UserHomeDir()
	home = cmp.Or(os.Getenv(h.homeVar), home)
	if home == "" {
		return "", fmt.Errorf("cannot find the settings of %s: %w", h.Title, err)
	}
	return filepath.Join(home, h.folder), nil
}

// Settings returns the file of the user's hooks or, given a directory, of that project's.
func (h *Host) Settings(project string) (string, error) {
	if project != "" {
		return filepath.Abs(filepath.Join(project, cmp.Or(h.projectFolder, h.folder), h.projectFile))
	}
	folder, err := h.userFolder()
	return filepath.Join(folder, h.userFile), err
}

// momentOf knows every host's names, so that a hook that was set up by hand for
// the wrong host still judges calls.
func momentOf(name string) moment {
	for _, h := range Hosts {
		for _, e := range h.events {
			if strings.EqualFold(e.name, name) {
				return e.moment
			}
		}
	}
	return unrelated
}

// staysObject is the canMend of a host that takes any object for new arguments.
func staysObject(_, mended any) bool {
	_, ok := mended.(object)
	return ok
}

// cannotMend is the canMend of a host that takes no new arguments.
func cannotMend(_, _ any) bool { return false }
