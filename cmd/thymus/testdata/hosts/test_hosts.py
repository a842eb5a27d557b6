"""The hook on each real coding agent. A session takes seconds to start, so each checks all that it can."""

import json
import os
import pty
import re
import select
import shutil
import subprocess
import time

import laptop
from base import HostTest
from laptop import SERVER
from model import Call

# These name no host, tool or argument.
EFFECTS = """
- {name: no-command, match: {does: run}, when: 'runs("touch stop-me")', message: Not that command.}
- {name: no-write, match: {does: write}, when: 'writes().exists(f, basename(f.path) == "sealed")', message: Sealed.}
- {name: no-delete, match: {does: delete}, when: 'deletes().exists(f, basename(f.path) == "dear")', message: Keep it.}
- {name: no-note, match: {op: call}, when: 'tool() == "note" && args.title == "rude"', message: Not that note.}
"""
RULES = """
- {name: sure, match: {tool: "*"}, when: 'text(args).contains("touch risky")', action: ask, message: "Are you sure?"}
- {name: few, match: {tool: "*"}, when: 'args.copies > 2', patch: {op: clamp, path: args.copies, max: 2}}
"""


class EveryHost:
    kind = None
    mends = True

    def test_one_rule_stops_the_same_mistake(self):
        host = self.guarded(self.kind, EFFECTS)
        for name in ("dear", "cheap"):
            (host.project / name).write_text("text\n")
        mistakes = {
            "no-command": host.shell("touch stop-me"),
            "no-write": host.write("sealed"),
            "no-delete": host.delete("dear"),
            "no-note": host.mcp(SERVER, "note", {"title": "rude"}),
        }
        harmless = [host.shell("touch ran"), host.write("open"), host.delete("cheap")]
        harmless.append(host.mcp(SERVER, "note", {"title": "kind"}))
        *heard, reference = host.session([*mistakes.values(), *harmless, host.mcp("thymus", "rule_reference", {})])
        for rule, told in zip(mistakes, heard, strict=False):
            self.assertIn(f"Thymus rule {rule}:", told)
        left = {path.name for path in host.project.iterdir() if path.is_file()}
        self.assertEqual(left, {"dear", "ran", "open", "kind"}, heard)

        # init has also given it the MCP server and the skill.
        self.assertIn("A good rule", reference)
        self.assertIn("never-again", host.model.everything())

    def test_outcomes_and_approval(self):
        host = self.guarded(self.kind, RULES)
        plan = [
            host.shell("echo oops; exit 3"),
            host.mcp(SERVER, "jam", {"title": "x"}),
            host.mcp(SERVER, "note", {"title": "x"}),
            host.mcp(SERVER, "note", {"title": "many", "copies": 9}),
            host.shell("touch risky", "Make a file"),
        ]
        *_, patched, held = host.session(plan)
        failed, jammed, noted, *_ = self.recorded(host)
        self.assertEqual(failed["error"].strip(), "Exit code 3\noops")
        self.assertEqual([jammed["error"], noted["result"]], ["paper jam", "kept"])
        self.assertRegex(noted["tool"], "^mcp_.*_note$")
        if "__" not in noted["tool"]:
            self.assertEqual(noted["context"]["server"], SERVER)
        if self.mends:
            self.assertEqual(json.loads((host.project / "many").read_text())["copies"], 2)
        else:
            self.assertIn("Send it again with these arguments", patched)
            self.assertFalse(host.has("many"))
        self.assertTrue(self.thymus(host, "status")["protected"])

        self.assertFalse(host.has("risky"))
        self.approve(host, re.search(r"thymus approve \d+", held)[0])

    def approve(self, host, command):
        """Approves at a terminal, and then starts a new session."""
        self.thymus(host, *command.split()[1:])
        self.assert_goes_once(host, host.session([host.shell("touch risky", "In other words")] * 2))

    def assert_goes_once(self, host, heard):
        self.assertTrue(host.has("risky"), heard)
        self.assertIn("Are you sure?", heard[1])

    def lose_binary(self, host, mode):
        copy = host.home / "thymus"
        shutil.copy(shutil.which("thymus"), copy)
        installed = host.run(copy, "hook", "install", host.name, "--fail", mode)
        self.assertEqual(installed.returncode, 0, installed.stderr)
        copy.unlink()


class CannotAsk(EveryHost):
    def approve(self, host, command):
        """Approves by a message to the agent."""
        self.node(host)  # which wants the operator's token for that
        heard = host.reply([host.shell("touch risky", "In other words")] * 2, command)
        self.assertIn("The user has approved the call", host.model.everything())
        self.assert_goes_once(host, heard)


class TakesFailureForDenial:
    def test_a_removed_binary_follows_the_fail_mode(self):
        host = self.laptop(self.kind)
        for mode in ("open", "closed"):
            self.lose_binary(host, mode)
            heard = host.session([host.shell(f"touch {mode}")])
            self.assertEqual([len(heard), host.has(mode)], [1, mode == "open"], heard)


def unguarded(test, host, problem, *flags):
    """Checks that a call which a rule would hold goes ahead, and that status says why."""
    host.session([host.shell("touch risky")], *flags)
    (host.project / "risky").unlink()
    test.assertIn(problem, test.thymus(host, "status", exits=1)["agents"][0]["problem"])


def warns(test, host):
    """Checks that the agent is told of a warning, which the host does not print."""
    shutil.rmtree(host.home / ".local/share/thymus")
    host.session([host.shell("true")])
    test.assertIn("Tell the user of this warning", host.model.everything())


class ClaudeCode(EveryHost, HostTest):
    kind = laptop.ClaudeCode

    def test_status_is_true(self):
        host = self.guarded(self.kind, RULES)
        unguarded(self, host, "none reached the hook", "--bare")
        sound = (host.home / ".claude/settings.json").read_text()
        for problem, text in {
            "it has a comment": "// mine\n" + sound,
            "cleanupPeriodDays is not a JSON number": '{"cleanupPeriodDays": "7",' + sound[1:],
            "CLAUDE_CODE_SIMPLE is set in": '{"env": {"CLAUDE_CODE_SIMPLE": "1"},' + sound[1:],
        }.items():
            host.save(".claude/settings.json", text)
            unguarded(self, host, problem)

    def test_a_warning_reaches_the_agent(self):
        warns(self, self.guarded(self.kind, RULES))

    def test_an_edit_that_fails_validation_is_recorded(self):
        host = self.guarded(self.kind, RULES)
        self.node(host)
        edit = Call("Edit", {"file_path": str(host.project / "absent"), "old_string": "a", "new_string": "b"})

        def transcript():
            return "".join(path.read_text() for path in host.home.glob(".claude/projects/*/*.jsonl"))

        def once_it_is_written(_):
            # The host writes its transcript a moment later, and no real model answers as fast as this one.
            self.eventually(lambda: '"is_error":true' in transcript())
            return host.shell("true")

        host.session([edit, once_it_is_written, edit])
        calls = [(call["tool"], "error" in call) for call in self.recorded(host)]
        self.assertEqual(calls, [("Edit", True), ("Bash", False), ("Edit", True)])

    def test_no_at_its_own_prompt_is_counted(self):
        host = self.guarded(self.kind, RULES)
        trusted = {str(host.project): {"hasTrustDialogAccepted": True}}
        host.amend(".claude.json", hasCompletedOnboarding=True, projects=trusted)
        host.amend(".claude.json", customApiKeyResponses={"approved": [host.env["ANTHROPIC_API_KEY"]]})
        host.model.begin([host.shell("touch risky")])
        keyboard, terminal = pty.openpty()
        self.addCleanup(os.close, keyboard)
        streams = {"stdin": terminal, "stdout": terminal, "stderr": terminal}
        command = ["claude", "--permission-mode", "default", "Get on with it."]
        claude = self.enterContext(subprocess.Popen(command, cwd=host.project, env=host.env, **streams))
        self.addCleanup(claude.kill)
        os.close(terminal)

        def wait_for(word):
            screen, deadline = b"", time.monotonic() + 60
            while word not in screen:
                ready = select.select([keyboard], [], [], max(0, deadline - time.monotonic()))[0]
                self.assertTrue(ready, screen)
                screen += os.read(keyboard, 1 << 16)

        wait_for(b"proceed?")
        os.write(keyboard, b"\x1b")
        wait_for(b"Interrupted")
        os.write(keyboard, b"/exit")
        wait_for(b"Exit")
        os.write(keyboard, b"\r")
        self.eventually(lambda: self.thymus(host, "pending") == [])
        self.assertRegex(host.run("thymus", "report").stdout, r"sure .* 0 of 1")


class Codex(CannotAsk, HostTest):
    kind, mends = laptop.Codex, False

    def test_status_is_true(self):
        host = self.guarded(self.kind, RULES)
        self.assertTrue(self.thymus(host, "status")["protected"])
        trusting = host.config.read_text()
        host.config.write_text(trusting.replace('pre_tool_use:0:0"]', 'pre_tool_use:0:0"]\nenabled = false'))
        unguarded(self, host, "the hook is disabled")
        host.config.write_text(trusting)
        self.thymus(host, "hook", "install", "codex", "--fail", "closed")
        unguarded(self, host, "changed since you trusted it")

    def test_a_warning_reaches_the_agent(self):
        warns(self, self.guarded(self.kind, RULES))

    def test_what_its_payloads_leave_out(self):
        host = self.guarded(self.kind, RULES)
        (host.project / "below").mkdir()
        typing = """const s = await tools.exec_command({cmd: "cat", tty: true, yield_time_ms: 250});
text(await tools.write_stdin({session_id: s.session_id, chars: "typed\\n", yield_time_ms: 250}));"""
        plan = [
            host.script("exec_command", {"cmd": "pwd", "workdir": "below"}),
            host.patch("*** Update File: absent\n@@\n-a\n+b"),
            Call("exec", typing),
            host.script("exec_command", {"cmd": "bash", "tty": True}),
        ]
        *_, shell = host.session(plan)
        below, patch, _, typed = self.recorded(host)
        self.assertEqual(below["context"]["cwd"], str(host.project / "below"))
        self.assertIn("verification failed", patch["error"])
        self.assertEqual(typed["args"]["chars"], "typed\n")
        self.assertIn("Send each command as a call of its own", shell)

    def test_the_proxy_finds_data_that_a_variable_has_moved(self):
        host = self.laptop(self.kind)
        host.env["XDG_DATA_HOME"] = str(host.home / "data")
        self.thymus(host, "init")
        self.thymus(host, "rule", "add", str(host.save("rules.yaml", RULES)))
        host.run("codex", "mcp", "add", SERVER, "--", "thymus", "mcp", "proxy", "--", *host.notes_server())
        host.session([host.mcp(SERVER, "note", {"title": "many", "copies": 9})])
        self.assertEqual(json.loads((host.project / "many").read_text())["copies"], 2)


class GeminiCLI(CannotAsk, TakesFailureForDenial, HostTest):
    kind = laptop.GeminiCLI

    def test_status_is_true(self):
        host = self.guarded(self.kind, RULES)
        hook = json.loads((host.home / host.settings).read_text())["hooks"]["BeforeTool"][0]["hooks"][0]
        host.amend(host.settings, hooksConfig={"disabled": [hook["command"]]})
        unguarded(self, host, "hooksConfig.disabled")


class CopilotCLI(EveryHost, TakesFailureForDenial, HostTest):
    kind = laptop.CopilotCLI

    def test_status_is_true(self):
        host = self.guarded(self.kind, RULES)
        host.amend(".copilot/hooks/thymus.json", disableAllHooks=True)
        unguarded(self, host, "switched off")


class OpenCode(CannotAsk, TakesFailureForDenial, HostTest):
    kind = laptop.OpenCode


class QwenCode(EveryHost, HostTest):
    kind, mends = laptop.QwenCode, False

    def test_status_is_true(self):
        unguarded(self, self.guarded(self.kind, RULES), "none reached the hook", "--safe-mode")
