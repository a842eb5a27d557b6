"""What the tests of real coding agents share. hosts_linux_test.go runs them, with no network but loopback."""

import json
import subprocess
import tempfile
import time
import unittest


class HostTest(unittest.TestCase):
    def laptop(self, kind):
        host = kind(self.enterContext(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        self.addCleanup(host.model.close)
        return host

    def guarded(self, kind, rules):
        """Returns a laptop with the MCP server for notes, these rules alone, and a hook."""
        host = self.laptop(kind)
        host.add_notes()
        self.thymus(host, "init", "--mcp", "--hook", host.name)
        self.thymus(host, "rule", "add", str(host.save("rules.yaml", rules)))
        host.trust_hooks()
        return host

    def thymus(self, host, *args, exits=0):
        done = host.run("thymus", *args, "--json")
        self.assertEqual(done.returncode, exits, done.stdout + done.stderr)
        return json.loads(done.stdout)

    def node(self, host, *flags):
        """Starts a node, and returns its identity."""
        command = ["thymus", "node", "--listen", "127.0.0.1:0", "--json", *flags]
        node = self.enterContext(subprocess.Popen(command, env=host.env, stdout=subprocess.PIPE))
        self.addCleanup(node.kill)
        return json.loads(node.stdout.readline())

    def recorded(self, host):
        """Returns the calls of the latest run that were let through, each with its result or error."""
        run = self.thymus(host, "runs", self.thymus(host, "runs")[-1]["run"])
        calls = []
        for i, event in enumerate(run["events"]):
            if event["op"] == "call" and i not in run["stopped"]:
                calls.append(event)
            elif event["op"] == "result":
                call = next(call for call in reversed(calls) if call.get("call_id") == event.get("call_id"))
                call |= {key: event[key] for key in ("result", "error") if key in event}
        return calls

    def eventually(self, holds):
        deadline = time.monotonic() + 60
        while not holds():
            self.assertLess(time.monotonic(), deadline, "gave up waiting")
            time.sleep(0.05)
