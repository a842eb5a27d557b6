package hooks

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/testkit"
)

// A laptop is a home in which one host has had its hook for an hour.
type laptop struct {
	Hook
	t                     *testing.T
	folder, project, file string
}

func newLaptop(t *testing.T, host *Host) laptop {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	for _, name := range []string{"XDG_CONFIG_HOME", "CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE", host.folderVar, host.homeVar} {
		if name != "" {
			t.Setenv(name, "")
		}
	}
	l := laptop{t: t, Hook: hookFor(host, FailOpen), project: filepath.Join(home, "work", "shop")}
	l.Program, l.Dir = testkit.Must(os.Executable()), datadir.Dir(t.TempDir())
	l.folder, l.file = testkit.Must(host.userFolder()), testkit.Must(host.Settings(""))
	testkit.OK(os.MkdirAll(l.project, 0o700))
	testkit.Must(l.Install(l.file))
	age(l.file, time.Hour)
	return l
}

func age(file string, by time.Duration) {
	testkit.OK(os.Chtimes(file, time.Time{}, time.Now().Add(-by)))
}

func put(file, text string) {
	testkit.OK(os.MkdirAll(filepath.Dir(file), 0o700))
	testkit.OK(os.WriteFile(file, []byte(text), 0o600))
}

// expect checks the problem that status would name, or that there is none.
func (l laptop) expect(problem string) {
	l.t.Helper()
	got := l.Host.Inspect(l.Dir, l.project).Problem
	if !strings.Contains(got, problem) || problem == "" && got != "" {
		l.t.Errorf("%s: got the problem %q, want %q", l.Host.Name, got, problem)
	}
}

func TestEveryHostsHookIsFoundAgain(t *testing.T) {
	for _, host := range Hosts {
		l := newLaptop(t, host)
		l.leaveTrace(host, nil)
		l.expect("")
		l.Program = "/gone/thymus"
		testkit.Must(l.Install(l.file))
		l.expect("/gone/thymus, which is not there")
		testkit.Must(host.Uninstall(l.file))
		l.expect("not installed")
	}
}

func TestWhatKeepsGeminiFromItsHook(t *testing.T) {
	l := newLaptop(t, geminiCLI)
	sound := read(l.file)
	put(l.file, `{"hooksConfig":{"enabled":false},`+sound[1:])
	l.expect("switched off")
	put(l.file, strings.ReplaceAll(sound, `"hooks": [`, `"matcher": "one_tool", "hooks": [`))
	l.expect("only the tools that match one_tool")
	put(l.file, `{"hooksConfig":{"disabled":["guard"]},`+strings.ReplaceAll(sound[1:], `"type":`, `"name": "guard", "type":`))
	l.expect("hooksConfig.disabled")

	put(l.file, "// comments are fine here\n"+sound)
	list, above := filepath.Join(l.folder, "trustedFolders.json"), filepath.Dir(l.project)
	put(list, string(encode(object{above: "DO_NOT_TRUST"})))
	l.expect("does not trust this folder")
	put(list, string(encode(object{above: "DO_NOT_TRUST", filepath.Join(l.project, "src"): "TRUST_PARENT"})))
	l.expect("")
	put(list, string(encode(object{l.project + "2": "DO_NOT_TRUST"})))
	l.expect("")
	put(list, string(encode(object{l.project: "DO_NOT_TRUST"})))
	put(l.file, `{"security":{"folderTrust":{"enabled":false}},`+sound[1:])
	l.expect("")
}

func TestWhatKeepsCodexFromItsHook(t *testing.T) {
	l := newLaptop(t, codex)
	config := filepath.Join(l.folder, "config.toml")
	l.expect("not trusted")
	l.leaveTrace(codex, nil)
	l.expect("") // as when Codex is told to run hooks that are not trusted

	hash := codexHash(testkit.Must(codex.readFile(l.file)).hooks[0])
	trusting := fmt.Sprintf("[hooks.state.%q]\ntrusted_hash = %q\n", l.file+":pre_tool_use:0:0", hash)
	put(config, trusting)
	l.expect("")
	put(config, trusting+"enabled = false\n")
	l.expect("the hook is disabled")
	put(config, trusting+"[features]\nhooks = false\n")
	l.expect("switched off in " + config)

	put(config, trusting)
	age(config, time.Minute)
	l.Fail = FailClosed
	testkit.Must(l.Install(l.file))
	age(l.file, time.Second)
	l.leaveTrace(codex, nil) // by a session that still has the old hook
	l.expect("changed since you trusted it")
}

func TestWhatKeepsClaudeCodeFromItsHook(t *testing.T) {
	l := newLaptop(t, claudeCode)
	sound := read(l.file)
	for member, problem := range map[string]string{
		`/* mine */`:                           "it has a comment",
		`"permissions": {"allow": "Bash"},`:    "permissions.allow is not a JSON array",
		`"model": null,`:                       "model is not a JSON string",
		`"env": {"CLAUDE_CODE_SAFE_MODE": 1},`: "CLAUDE_CODE_SAFE_MODE is set in",
		`"model": "https://a//b", "mine": 1,`:  "",
	} {
		put(l.file, "{"+member+sound[1:])
		l.expect(problem)
	}
	// A file that is ignored switches nothing off, and takes no other file with it.
	put(l.file, sound)
	put(testkit.Must(claudeCode.Settings(l.project)), `{"disableAllHooks": true} // mine`)
	l.expect("")
	t.Setenv("CLAUDE_CODE_SIMPLE", "1")
	l.expect("CLAUDE_CODE_SIMPLE is set")
}

// turn writes a transcript of Claude Code's with a prompt, which is followed by a call or by words alone.
func (l laptop) turn(ago time.Duration, cwd, block string) {
	const line = `{"type":%q,"sessionId":"s","cwd":%q,"timestamp":%q,"message":{"role":%[1]q,"content":%[4]s}}` + "\n"
	put(filepath.Join(l.folder, "projects", "p", "s.jsonl"),
		fmt.Sprintf(line, "user", cwd, time.Now().Add(-ago).Format(time.RFC3339Nano), `"Go on."`)+
			fmt.Sprintf(line, "assistant", cwd, time.Now().Format(time.RFC3339Nano), "["+block+"]"))
}

func TestASessionThatNoHookHasSeenIsNoticed(t *testing.T) {
	const call, unjudged = `{"type":"tool_use","id":"1","name":"Bash","input":{"command":"ls"}}`, "none reached the hook"
	l := newLaptop(t, claudeCode)
	l.turn(2*time.Hour, l.project, call)
	l.expect("") // it began before the hook was installed
	l.turn(time.Minute, l.project, `{"type":"text","text":"No."}`)
	l.expect("")
	l.turn(time.Minute, "/elsewhere", call)
	l.expect(unjudged)
	l.leaveTrace(claudeCode, nil)
	l.expect("")
	age(traceFile(l.Dir, claudeCode), 5*time.Minute)
	l.expect(unjudged)
	l.notePrompt(claudeCode) // some calls reach no hook even in a guarded session
	l.expect("")

	l = newLaptop(t, claudeCode)
	testkit.Must(claudeCode.Uninstall(l.file))
	age(testkit.Must(l.Install(testkit.Must(claudeCode.Settings(l.project)))).File, time.Hour)
	l.turn(time.Minute, "/elsewhere", call)
	l.expect("")
	l.turn(time.Minute, l.project, call)
	l.expect(unjudged)
}
