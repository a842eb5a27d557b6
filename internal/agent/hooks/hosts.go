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

	"github.com/thymus-network/thymus/statecore/rules"
)

// A Host is a program that runs an agent and calls hooks.
type Host struct {
	Name    string // as commands and events spell it
	Title   string
	Program string // its command
	// AfterInstall is what the user must still do before the hook runs.
	AfterInstall string

	folder      string // in the home directory, or a project's
	folderVar   string // the variable that moves the folder
	homeVar     string // the variable that moves its parent
	userFile    string
	projectFile string
	transcripts string // a subfolder

	serverFile string // where it lists its MCP servers
	servers    serverList
	projectVar string // what it replaces with the project's directory, if it starts its servers elsewhere

	events      []hostEvent // the first is the one before a call
	flat        bool        // its settings list handlers directly, with no matcher groups
	timeoutUnit time.Duration

	asks    bool                        // it can put a question to the user
	canMend func(sent, mended any) bool // without thereby approving the call
	reply   func(action rules.Action, reason string, args any) object
}

// A moment is when a hook is called.
type moment int

const (
	unrelated moment = iota
	beforeCall
	afterCall
	afterFailure
	onPrompt
)

type hostEvent struct {
	name string
	moment
}

type object = map[string]any

// Hosts lists the hosts that have a hook.
var Hosts = []*Host{claudeCode, codex, geminiCLI, cursor}

var claudeCode = &Host{
	Name: "claude-code", Title: "Claude Code", Program: "claude",
	folder: ".claude", folderVar: "CLAUDE_CONFIG_DIR", userFile: "settings.json", projectFile: "settings.local.json", transcripts: "projects",
	serverFile: ".claude.json", servers: jsonServers{},
	events:      []hostEvent{{"PreToolUse", beforeCall}, {"PostToolUse", afterCall}, {"PostToolUseFailure", afterFailure}, {"UserPromptSubmit", onPrompt}},
	timeoutUnit: time.Second,
	asks:        true, canMend: staysObject, reply: claudeReply,
}

var codex = &Host{
	Name: "codex", Title: "Codex", Program: "codex",
	AfterInstall: "Codex skips a new hook until you trust it: type /hooks in Codex.",
	folder:       ".codex", folderVar: "CODEX_HOME", userFile: "hooks.json", projectFile: "hooks.json", transcripts: "sessions",
	serverFile: "config.toml", servers: tomlServers{},
	events:      []hostEvent{{"PreToolUse", beforeCall}, {"PostToolUse", afterCall}, {"UserPromptSubmit", onPrompt}},
	timeoutUnit: time.Second,
	canMend:     func(_, _ any) bool { return false }, // it takes new input only with an approval
	reply:       claudeReply,
}

var geminiCLI = &Host{
	Name: "gemini-cli", Title: "Gemini CLI", Program: "gemini",
	folder: ".gemini", homeVar: "GEMINI_CLI_HOME", userFile: "settings.json", projectFile: "settings.json",
	serverFile: "settings.json", servers: jsonServers{},
	events:      []hostEvent{{"BeforeTool", beforeCall}, {"AfterTool", afterCall}, {"BeforeAgent", onPrompt}},
	timeoutUnit: time.Millisecond,
	canMend:     dropsNothing, reply: geminiReply,
}

var cursor = &Host{
	Name: "cursor", Title: "Cursor", Program: "cursor-agent",
	folder: ".cursor", userFile: "hooks.json", projectFile: "hooks.json",
	serverFile: "mcp.json", servers: jsonServers{}, projectVar: "${workspaceFolder}",
	events: []hostEvent{{"preToolUse", beforeCall}, {"postToolUse", afterCall}, {"postToolUseFailure", afterFailure}, {"beforeSubmitPrompt", onPrompt}},
	flat:   true, timeoutUnit: time.Second,
	canMend: staysObject, reply: cursorReply,
}

// Named returns the host with this name or command, in any letter case.
func Named(name string) (*Host, error) {
	var names []string
	for _, h := range Hosts {
		if strings.EqualFold(name, h.Name) || strings.EqualFold(name, h.Program) {
			return h, nil
		}
		names = append(names, h.Name)
	}
	return nil, fmt.Errorf("%.40q is not one of %s", name, strings.Join(names, ", "))
}

// Found returns the hosts that this user seems to have.
func Found() []*Host {
	return slices.DeleteFunc(slices.Clone(Hosts), func(h *Host) bool {
		folder, _ := h.userFolder() // with no home, only the program can be found
		_, noFolder := os.Stat(folder)
		_, noProgram := exec.LookPath(h.Program)
		return noFolder != nil && noProgram != nil
	})
}

func (h *Host) userFolder() (string, error) {
	if folder := os.Getenv(h.folderVar); folder != "" {
		return folder, nil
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
		return filepath.Abs(filepath.Join(project, h.folder, h.projectFile))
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
