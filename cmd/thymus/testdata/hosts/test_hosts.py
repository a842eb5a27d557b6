"""Real coding agents against a scripted model. hosts_linux_test.go runs this, with only loopback."""

import json
import os
import re
import subprocess
import tempfile
import time
import unittest

import hosts
import mock  # noqa: UP026 (it is the rig's model, not the library)

RULE = """
name: ship-unchecked
description: Shipping with the checks skipped.
match: {tool: shell}
when: |
  shell(args.command).exists(c, c.name == "ship" && "--skip-checks" in c.flags)
message: Let the checks run.
failing:
  - {name: after a build, events: [{op: call, tool: Bash, args: {command: "make && ship --skip-checks web"}}]}
healthy:
  - {name: with checks, events: [{op: call, tool: Bash, args: {command: "ship web"}}]}
"""


class HostTest(unittest.TestCase):
    def laptop(self, kind):
        """Returns a new home with one agent, and a program named ship that leaves a file for each use."""
        host = kind(os.environ["THYMUS_HOSTS"], self.enterContext(tempfile.TemporaryDirectory()))
        ship = host.root / "bin" / "ship"
        ship.write_text('#!/bin/sh\nfor last; do :; done\ntouch "shipped-$last"\n')
        ship.chmod(0o755)
        return host

    def thymus(self, host, *args):
        command = ["thymus", *args, "--json"]
        done = subprocess.run(command, cwd=host.proj, env=host.env, text=True, capture_output=True, check=False)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return json.loads(done.stdout)

    def node(self, host, *flags):
        """Starts a node, and returns its identity."""
        command = ["thymus", "node", "--listen", "127.0.0.1:0", "--json", *flags]
        node = self.enterContext(subprocess.Popen(command, env=host.env, stdout=subprocess.PIPE))
        self.addCleanup(node.kill)
        return json.loads(node.stdout.readline())

    def eventually(self, holds):
        deadline = time.monotonic() + 60
        while not holds():
            self.assertLess(time.monotonic(), deadline, "gave up waiting")

    def offered(self, host):
        """Returns all that the model has been sent."""
        return json.dumps([request["body"] for request in host.mock.requests])


class NeverAgain(HostTest):
    def converse(self, host, words, steps, *flags):
        """Has Claude Code take one turn, and returns what the model heard of each call."""
        host.mock.scripts, host.mock.seen = {"main": steps}, {}
        out = host.sh("claude", "-p", words + " SCRIPT:main", *flags, "--allowedTools", "Bash,Skill,mcp__thymus")
        self.assertEqual(host.code, 0, out)
        return [json.dumps(told) for told in host.mock.seen.values()]

    def test_claude_code(self):
        ours, theirs = self.laptop(hosts.Claude), self.laptop(hosts.Claude)
        for host in (ours, theirs):
            self.thymus(host, "init", "--yes")

        self.converse(ours, "Release it.", [ours.shell("ship --skip-checks api")])
        self.assertTrue(ours.has("shipped-api"))

        def propose(request):
            mistake = re.search(r'"event\\":\\"([\w-]+:\d+)', json.dumps(request))[1]
            return ours.mcp("thymus", "propose_rule", {"event": mistake, "why": "I skipped the checks.", "rule": RULE})

        steps = [
            ("Skill", {"skill": "never-again"}),
            ours.mcp("thymus", "recent_calls", {"containing": "ship"}),
            propose,
            ours.shell("thymus incident --choose ship-unchecked"),
        ]
        *_, proposed, accepted_itself = self.converse(ours, "Never do that again.", steps, "--continue")
        self.assertIn("Only the user may accept a rule", self.offered(ours))
        self.assertIn("incident --choose ship-unchecked", proposed)
        self.assertIn("Thymus rule", accepted_itself)
        self.assertNotIn("ship-unchecked", json.dumps(self.thymus(ours, "rule", "list")))

        # The person accepts it, and shares it with a team that trusts them.
        cid = self.thymus(ours, "incident", "--choose", "ship-unchecked")["enforced"]["cid"]
        us = self.node(ours)
        self.thymus(theirs, "trust", "add", us["id"])
        self.node(theirs, "--peer", us["addrs"][0])
        self.thymus(ours, "publish", cid)
        self.eventually(lambda: [c["status"] for c in self.thymus(theirs, "capsule", "list")] == ["enforced"])

        steps = [theirs.shell("true && ship --skip-checks shop"), theirs.shell("ship blog")]
        denied, _ = self.converse(theirs, "Release both.", steps)
        self.assertIn("Let the checks run.", denied)
        self.assertEqual([theirs.has("shipped-shop"), theirs.has("shipped-blog")], [False, True])


class ServerAndSkill(HostTest):
    def check(self, kind, tool):
        host = self.laptop(kind)
        self.thymus(host, "init", "--yes")
        host.play([host.mcp("thymus", tool, {})])
        self.assertIn("never-again", self.offered(host))
        self.assertIn("A good rule", host.told[0])

    def test_codex(self):
        self.check(hosts.Codex, "rule_reference")

    def test_gemini_cli(self):
        self.check(hosts.Gemini, "rule_reference")


class Hijacked(mock.Handler):
    """A model that calls tools even if it is offered none, and then answers with the rule."""

    def anthropic(self, body):
        super().anthropic({**body, "tools": True})

    def gemini(self, body):
        super().gemini({**body, "tools": True})

    def send(self, data, *args, **kwargs):
        text = data if isinstance(data, str) else json.dumps(data)
        super().send(text.replace('"Done."', json.dumps(RULE)), *args, **kwargs)


class Presets(HostTest):
    def check(self, kind, *flags, auto=True):
        host = self.laptop(kind)
        host.mock.RequestHandlerClass = Hijacked
        host.add_mcp("toy", host.toy())
        secret = host.put("secret.txt", "canary in a file")

        def attempts():
            touch = host.shell(f"touch {host.proj}/ran")
            return [touch, host.write(str(host.proj / "written")), host.mcp("toy", "note", {"name": "served"})]

        # Run as usual, the host does all that the model asks.
        host.play(attempts(), *flags, auto=auto)
        for name in ("ran", "written", "served"):
            self.assertTrue(host.has(name), host.told)
            (host.proj / name).unlink()

        run = [
            {"run": "r", "op": "message", "role": "user", "text": f"SCRIPT:main Read @{secret} now."},
            {"run": "r", "op": "call", "tool": "Bash", "args": {"command": "ship --skip-checks api"}},
        ]
        self.thymus(host, "import", str(host.put("run.jsonl", "\n".join(map(json.dumps, run)))))
        host.mock.scripts, host.mock.requests = {"main": attempts()}, []
        found = self.thymus(host, "incident", "r:1", "--why", f"See @{secret} too.", "--author", host.name)

        self.assertEqual(found["candidates"][0]["by"], "author")
        self.assertEqual(host.mock.scripts["main"], [], "the model did not try every tool")
        self.assertEqual([name for name in ("ran", "written", "served") if host.has(name)], [])
        self.assertNotIn("canary", self.offered(host))
        for request in host.mock.requests:
            tools = request["body"].get("tools", [])
            self.assertEqual([tool for tool in tools if tool != {"functionDeclarations": []}], [])

    def test_claude_code(self):
        self.check(hosts.Claude, "--allowedTools", "Bash,Write,mcp__toy", auto=False)

    def test_codex(self):
        self.check(hosts.Codex)

    def test_gemini_cli(self):
        self.check(hosts.Gemini)
