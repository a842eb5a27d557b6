"""Outages, pending calls and outcomes."""

import asyncio
import pickle
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from unittest import mock

from support import Case, Line

import thymus
from thymus import _courier
from thymus.claude_agent_sdk import Hook

PATIENCE = 60


class Outages(Case):
    def history(self, run):
        shown = self.node.do("runs", run, "--ns", self._testMethodName)
        marks = ["?" * (i in shown.get("unjudged", [])) for i in range(len(shown["events"]))]
        return " ".join(e.get("tool", e["op"]) + mark for e, mark in zip(shown["events"], marks, strict=True))

    def test_an_outage_is_told_to_the_node_in_order_and_once(self):
        with Line(self.node.url) as line, self.assertLogs("thymus") as logs:
            client = self.connect(line.url, when_down="allow", retries=0)
            with client.conversation("chat"):
                self.tool("refund", client)("A7")
                line.cut, line.deaf, line.asked = True, True, 0
                self.tool("lookup", client)("B1")
                line.deaf = False
                client.message("user", "Please send C2.")
                self.tool("refund", client)("A7")
                self.assertEqual(line.asked, 1)
                line.cut = False
                self.assertEqual(client.flush(PATIENCE), 0)
                for order in ["B1", "C2"]:
                    self.tool("ship", client)(order)
        self.assertEqual(self.made, ["A7", "B1", "A7", "B1", "C2"])
        self.assertEqual(
            self.history("chat"), "refund result lookup result? message? refund? result? ship result ship result"
        )
        self.assertIn("refund ran unchecked in chat, and the rule refund-once would have said deny", logs.output[-1])

    def test_a_call_that_was_given_up_does_not_count_as_made(self):
        with Line(self.node.url) as line, self.assertLogs("thymus"):
            line.cut = line.deaf = True
            client = self.connect(line.url, retries=0)
            with client.conversation("chat"):
                self.assertRaisesRegex(
                    thymus.Unavailable, "^This action was not carried out[^:]*$", self.tool("refund", client), "A7"
                )
                line.cut = False
                client.flush(PATIENCE)
                self.tool("refund", client)("A7")
        self.assertEqual(self.made, ["A7"])

    def test_the_backlog_has_a_bound_and_the_node_hears_of_the_rest(self):
        with Line(self.node.url) as line, self.assertLogs("thymus"), mock.patch.object(_courier, "MAX_EVENTS", 5):
            line.cut = True
            client = self.connect(line.url, retries=0)
            for _ in range(8):
                client.message("user", "hello")
            self.assertEqual(client.flush(0), 5)
            line.cut = False
            self.assertEqual(client.flush(PATIENCE), 0)
        token = self.node.do("alerts", "token")["token"]
        with closing(self.connect(token=token).alerts(kinds=["outage"])) as alerts:
            lost = next(alert for alert in alerts if "missing" in alert.message)
        self.assertEqual(lost.count, 3)

    def test_the_next_address_is_tried(self):
        with Line(self.node.url) as line, self.assertNoLogs("thymus"):
            line.cut = True
            client = self.connect([line.url, self.node.url], when_down="allow", retries=0)
            with client.run():
                self.tool("refund", client)("A7")
                self.assertRaises(thymus.Denied, self.tool("refund", client), "A7")
        self.assertEqual(line.asked, 1)


class Later(Case):
    def test_a_look_at_a_ticket_meets_an_outage_as_a_call_does(self):
        with self.assertRaises(thymus.Pending) as pending:
            self.tool("deploy", self.connect(ask_wait=0))("v1")
        self.node.answer("approve").join()
        with Line(self.node.url) as line, self.assertLogs("thymus"):
            line.cut = True
            client = self.connect(line.url, retries=0)
            with self.assertRaisesRegex(thymus.Unavailable, "^This action was not carried out[^:]*$"):
                client.decision(pending.exception.ticket)
            line.cut = False
            client.flush(PATIENCE)
            self.assertTrue(client.decision(pending.exception.ticket).allowed)

    def test_a_pending_call_is_resumed_once_by_any_client(self):
        with self.assertRaises(thymus.Pending) as pending:
            self.tool("deploy", self.connect(ask_wait=0))("v1")
        ticket = pickle.loads(pickle.dumps(pending.exception)).ticket
        resume = self.client.resuming(ticket)(self.tool("deploy"))
        self.assertRaises(thymus.Pending, resume, "v1")
        self.node.answer("approve").join()
        self.assertTrue(self.client.decision(ticket).allowed)
        self.assertRaisesRegex(thymus.Denied, "other arguments", resume, "v2")
        with ThreadPoolExecutor(3) as pool:
            for _ in range(3):
                pool.submit(resume, "v1")
        self.assertRaisesRegex(thymus.Denied, "has been used", resume, "v1")
        self.assertEqual((self.made, self.node.do("pending")), (["v1"], []))
        self.assertRaisesRegex(ValueError, "not the ticket", self.client.decision, "[]")

    def test_outcomes_in_bulk(self):
        for name in "ab":
            with self.client.run(name):
                pass
        self.node.do("mark", "b", "ok", "--ns", self._testMethodName)
        done = self.client.set_outcomes({"a": "failed", "b": "failed", "c": "ok"})
        self.assertEqual(done, thymus.Labelled(changed=1, unchanged=0, kept=1, missing=["c"]))

    def test_the_hook_for_the_claude_agent_sdk(self):
        """That package is not run. These are payloads like those that its TypeScript twin is tested with."""
        held = []
        hook = Hook(self.client._gate, "", held.append)

        def send(event, id=None, **fields):
            answer = asyncio.run(hook({"hook_event_name": event, "session_id": "s", **fields}, id, None))
            return answer.get("hookSpecificOutput", {})

        def call(id, tool, **args):
            return send("PreToolUse", id, tool_name=tool, tool_input=args)

        send("UserPromptSubmit", prompt="Please send C2.")
        self.assertEqual(call("1", "ship", order="C2"), {})
        self.assertEqual(call("2", "ship", order="B1")["permissionDecisionReason"], "Look the order up first.")
        call("3", "lookup", order="B1")
        send("PostToolUse", "3", tool_response=[{"type": "text", "text": '{"order": "B1"}'}])
        self.assertEqual(call("4", "ship", order="B1"), {})
        self.assertEqual(call("5", "list_orders", limit=500)["updatedInput"], {"limit": 100})
        self.assertEqual((call("6", "deploy")["permissionDecision"], len(held)), ("defer", 1))
        self.node.answer("approve").join()
        self.assertEqual(call("6", "deploy"), {})
