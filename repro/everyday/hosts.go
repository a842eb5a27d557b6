package everyday

import (
	"strconv"
	"strings"
)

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
