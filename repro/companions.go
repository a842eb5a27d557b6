package repro

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/thymus-network/thymus/internal/base/textfile"
	"github.com/thymus-network/thymus/repro/internal/formats"
	"github.com/thymus-network/thymus/statecore/event"
)

// Some of what is known of a run lies beside its log.

var (
	// companion matches what Claude Code and Copilot CLI keep beside their logs.
	companion   = regexp.MustCompile(`(^|/)(agent-[^/]*\.meta\.json|sessions-index\.json|(tool-results|rewind(-file)?-snapshots)/[^/]*)$`)
	subagentLog = regexp.MustCompile(`^agent-[\w-]+\.jsonl$`)
)

// isCompanion tells a file that a host keeps beside its logs, and that is none itself.
func isCompanion(path string) bool {
	if filepath.Base(path) == "logs.json" { // Gemini CLI's list of prompts
		_, err := os.Stat(filepath.Join(filepath.Dir(path), "chats"))
		return err == nil
	}
	return companion.MatchString(filepath.ToSlash(path))
}

// ownLog returns the file of a subagent that its parent's log also tells of, or "".
// That one has the whole run, and reading both would count each call twice.
func ownLog(parent string, run event.Run) string {
	agent, isSubagent := strings.CutPrefix(run.Events[0].Agent, "claude-code/")
	name := "agent-" + agent + ".jsonl"
	if !isSubagent || !subagentLog.MatchString(name) || subagentLog.FindString(filepath.Base(parent)) == name {
		return ""
	}
	dir := filepath.Dir(parent)
	for _, path := range []string{filepath.Join(dir, stem(parent), "subagents", name), filepath.Join(dir, name)} {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
			return path
		}
	}
	return ""
}

// placeGemini adds what Gemini CLI says only by where it keeps a chat: its project, and a subagent's session.
func placeGemini(path string, run *event.Run) {
	host, subagent, _ := strings.Cut(run.Events[0].Agent, "/")
	if host != formats.GeminiAgent {
		return
	}
	chats := filepath.Dir(path)
	if subagent != "" && filepath.Base(filepath.Dir(chats)) == "chats" {
		run.Name = filepath.Base(chats) + "/" + run.Name
		chats = filepath.Dir(chats)
	}
	var project []byte
	marker := filepath.Join(chats, "..", ".project_root")
	if info, err := os.Stat(marker); err == nil && info.Mode().IsRegular() {
		const longestPath = 4096
		project, _ = textfile.Read(marker, longestPath) // without it, the folder is unknown
	}
	for i := range run.Events {
		e := &run.Events[i]
		e.Run = run.Name
		if e.Op == event.Call && e.Context.Cwd == "" {
			e.Context.Cwd = strings.TrimSpace(string(project))
		}
	}
}
