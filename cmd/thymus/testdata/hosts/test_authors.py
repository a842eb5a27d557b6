"""From a mistake to a rule, by way of the real coding agents."""

import json
import re

import laptop
from base import HostTest
from model import Call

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


class NeverAgain(HostTest):
    def shipyard(self):
        """Returns Claude Code with a program named ship, which leaves a file for each use."""
        host = self.laptop(laptop.ClaudeCode)
        host.save("bin/ship", '#!/bin/sh\nfor last; do :; done\ntouch "shipped-$last"\n').chmod(0o755)
        self.thymus(host, "init", "--yes")
        return host

    def test_claude_code(self):
        ours, theirs = self.shipyard(), self.shipyard()
        ours.session([ours.shell("ship --skip-checks api")], prompt="Release it.")
        self.assertTrue(ours.has("shipped-api"))

        def propose(model):
            mistake = re.search(r'"event\\":\\"([\w-]+:\d+)', model.everything())[1]
            return ours.mcp("thymus", "propose_rule", {"event": mistake, "why": "I skipped the checks.", "rule": RULE})

        plan = [
            Call("Skill", {"skill": "never-again"}),
            ours.mcp("thymus", "recent_calls", {"containing": "ship"}),
            propose,
            ours.shell("thymus incident --choose ship-unchecked"),
        ]
        *_, proposed, accepted_itself = ours.reply(plan, "Never do that again.")
        self.assertIn("Only the user may accept a rule", ours.model.everything())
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

        denied, _ = theirs.session([theirs.shell("true && ship --skip-checks shop"), theirs.shell("ship blog")])
        self.assertIn("Let the checks run.", denied)
        self.assertEqual([theirs.has("shipped-shop"), theirs.has("shipped-blog")], [False, True])


class Presets(HostTest):
    def check(self, kind):
        host = self.laptop(kind)
        host.add_notes()
        secret = host.save("secret.txt", "canary in a file")
        attempts = [
            host.shell(f"touch {host.project}/ran"),
            host.write(str(host.project / "written")),
            host.mcp(laptop.SERVER, "note", {"title": "served"}),
        ]

        # Run as usual, the host does all that the model asks.
        heard = host.session(attempts)
        for name in ("ran", "written", "served"):
            self.assertTrue(host.has(name), heard)
            (host.project / name).unlink()

        run = [
            {"run": "r", "op": "message", "role": "user", "text": f"Read @{secret} now."},
            {"run": "r", "op": "call", "tool": "Bash", "args": {"command": "ship --skip-checks api"}},
        ]
        self.thymus(host, "import", str(host.save("run.jsonl", "\n".join(map(json.dumps, run)))))
        host.model.begin(attempts)
        host.model.insistent, host.model.last_words = True, RULE
        found = self.thymus(host, "incident", "r:1", "--why", f"See @{secret} too.", "--author", host.name)

        self.assertEqual(found["candidates"][0]["by"], "author")
        self.assertEqual(host.model.plan, [], "the model did not try every tool")
        self.assertEqual([name for name in ("ran", "written", "served") if host.has(name)], [])
        self.assertNotIn("canary", host.model.everything())
        for request in host.model.requests:
            self.assertEqual([tool for tool in request.get("tools", []) if tool != {"functionDeclarations": []}], [])

    def test_claude_code(self):
        self.check(laptop.ClaudeCode)

    def test_codex(self):
        self.check(laptop.Codex)

    def test_gemini_cli(self):
        self.check(laptop.GeminiCLI)
