package hooks

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/testkit"
)

func hookFor(host *Host, fail FailMode) Hook {
	return Hook{Host: host, Program: "/my bin/thymus", Dir: "/d", Namespace: "default", Fail: fail, Patience: DefaultPatience}
}

func fileWith(t *testing.T, text string) string {
	file := filepath.Join(t.TempDir(), "settings.json")
	testkit.OK(os.WriteFile(file, []byte(text), 0o640))
	return file
}

func read(file string) string { return string(testkit.Must(os.ReadFile(file))) }

func TestWhatEachHostIsGiven(t *testing.T) {
	const line = `"command":"'/my bin/thymus' hook `
	for host, want := range map[*Host]string{
		claudeCode: `[{"hooks":[{` + line + `claude-code --data /d --fail closed || exit 2","timeout":30,"type":"command"}]}]`,
		geminiCLI:  `[{"hooks":[{` + line + `gemini-cli --data /d --fail closed || exit 2","timeout":30000,"type":"command"}]}]`,
		cursor:     `[{` + line + `cursor --data /d --fail closed","failClosed":true,"timeout":30}]`,
	} {
		file := filepath.Join(t.TempDir(), "new", "settings.json")
		testkit.Equal(t, "backup", testkit.Must(hookFor(host, FailClosed).Install(file)).Backup, "")
		settings := testkit.Must(jsonv.Decode([]byte(read(file))))
		got, _ := jsonv.Get(settings, "hooks", host.events[0].name)
		testkit.Equal(t, host.Name, string(jsonv.Encode(got)), want)
		_, versioned := jsonv.Get(settings, "version")
		testkit.Equal(t, "has a version", versioned, host == cursor)
		// A prompt or a result must never be blocked.
		testkit.Equal(t, "events that block", strings.Count(read(file), orBlock)+strings.Count(read(file), "failClosed"), 1)
	}
}

const withOtherHooks = `{
  "hooks": {
    "enabled": true,
    "PreToolUse": [
      {
        "matcher": "Bash",
        "hooks": [
          {
            "type": "command",
            "command": "lint hook claude-code && echo <ok>"
          }
        ]
      }
    ]
  },
  "z": 12345678901234567890
}
`

func TestUninstallUndoesInstall(t *testing.T) {
	for _, before := range []string{
		"{}\n", withOtherHooks, strings.ReplaceAll(withOtherHooks, "\n", "\r\n"),
		"{\n\t\"b\": 1, /* why */\n\t\"a\": \"http://x\" // last\n}", `{"a":1}`,
	} {
		file := fileWith(t, before)
		testkit.Equal(t, "backup", read(testkit.Must(hookFor(qwenCode, FailClosed).Install(file)).Backup), before)
		testkit.Equal(t, "changed by no mode", testkit.Must(hookFor(qwenCode, "").Install(file)).Changed, false)
		testkit.Equal(t, "changed by a new mode", testkit.Must(hookFor(qwenCode, FailOpen).Install(file)).Changed, true)
		testkit.Equal(t, "changed by the same", testkit.Must(hookFor(qwenCode, FailOpen).Install(file)).Changed, false)
		testkit.Equal(t, "entries", strings.Count(read(file), "thymus"), len(qwenCode.events))
		testkit.Must(qwenCode.Uninstall(file))
		testkit.Equal(t, "afterwards", read(file), before)
		testkit.Equal(t, "mode", testkit.Must(os.Stat(file)).Mode(), os.FileMode(0o640))
	}
}

func TestAHandWrittenHookGoesAndItsNeighbourStays(t *testing.T) {
	file := fileWith(t, "\ufeff"+`{"hooks":{"Stop":[{"matcher":"x","hooks":[{"command":"thymus hook claude"},{"command":"other"}]}]}}`)
	testkit.Must(claudeCode.Uninstall(file))
	testkit.Equal(t, "afterwards", strings.Join(strings.Fields(read(file)), ""),
		`{"hooks":{"Stop":[{"matcher":"x","hooks":[{"command":"other"}]}]}}`)
}

func TestALinkStaysALink(t *testing.T) {
	target, link := fileWith(t, ""), filepath.Join(t.TempDir(), "settings.json")
	testkit.OK(os.Symlink(target, link))
	testkit.Must(hookFor(codex, FailOpen).Install(link))
	testkit.Equal(t, "link", testkit.Must(os.Readlink(link)), target)
	contains(t, read(target), "hook codex")
}

func TestDamagedSettingsAreLeftAlone(t *testing.T) {
	for before, want := range map[string]string{
		"{\n\"a\": 1,\n}":                  "line 3 is not valid JSON",
		"[]":                               "not a JSON object",
		`{"hooks":[]}`:                     `"hooks": it is not a JSON object`,
		`{"hooks":{"PreToolUse":{}}}`:      "hooks.PreToolUse is not a list",
		strings.Repeat(" ", maxSettings+1): "larger than the limit",
	} {
		file := fileWith(t, before)
		_, err := hookFor(claudeCode, FailOpen).Install(file)
		testkit.WantError(t, err, file, want)
		testkit.Equal(t, "untouched", read(file) == before, true)
	}
}

func TestNoHookGoesWhereTheHostWouldIgnoreIt(t *testing.T) {
	for _, host := range []*Host{claudeCode, codex} {
		file := fileWith(t, "{}")
		testkit.Must(hookFor(host, FailOpen).Install(file))
		testkit.OK(os.WriteFile(file, []byte("// mine\n"+read(file)), 0o600))
		_, err := hookFor(host, FailClosed).Install(file)
		testkit.WantError(t, err, file, "it has a comment")
		testkit.Must(host.Uninstall(file))
		testkit.Equal(t, "uninstalled", read(file), "// mine\n{}")
	}
}

func TestAPluginIsInstalledAsAHookIs(t *testing.T) {
	file := filepath.Join(t.TempDir(), "plugins", "thymus.js")
	hook := hookFor(openCode, FailClosed)
	hook.Program = `/$1 "my" bin/thymus`
	testkit.Must(hook.Install(file))
	contains(t, read(file), `const hook = {"argv":["/$1 \"my\" bin/thymus","hook","opencode"`)
	hook.Fail = ""
	testkit.Equal(t, "again", testkit.Must(hook.Install(file)), Change{Host: "opencode", File: file, Fail: FailClosed})
	testkit.Equal(t, "removed", testkit.Must(openCode.Uninstall(file)).Changed, true)
	testkit.Equal(t, "removed again", testkit.Must(openCode.Uninstall(file)).Changed, false)

	theirs := fileWith(t, "export const Mine = 1")
	_, err := hook.Install(theirs)
	testkit.WantError(t, err, "is not Thymus's plugin")
	testkit.Must(openCode.Uninstall(theirs))
	testkit.Equal(t, "another's plugin", read(theirs), "export const Mine = 1")
}
