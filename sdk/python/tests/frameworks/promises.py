"""Every adapter is held to the same promises, against the real framework and a scripted model."""

import itertools
import json
import uuid

from support import Line


class Script:
    """Steps are lists of calls. What the model is told of them goes into `told`."""

    def __init__(self):
        self.steps, self.heard, self.numbers = [], {}, itertools.count(1)

    @property
    def told(self):
        return list(self.heard.values())

    def next(self, results):
        self.heard.update(results)
        calls = self.steps.pop(0) if self.steps else []
        return [{"id": f"call_{next(self.numbers)}", "name": name, "args": args} for name, args in calls]


def call(name, order, **more):
    return name, {"order": order, **more}


class Promises:
    """Is mixed into a Case that has `say(client, conversation, text)` and `resume(client, conversation, saved)`.

    Both make the agent anew, as another replica would, and return its saved state.
    """

    def setUp(self):
        super().setUp()
        self.script, self.tickets, self.conversation = Script(), [], uuid.uuid4().hex

    def functions(self):
        def function(name):
            def work(order: str, limit: int = 10) -> str:
                """Does as its name says."""
                self.made.append(f"{name} {limit if name == 'list_orders' else order}")
                return json.dumps({"order": order})

            work.__name__ = name
            return work

        return [function(name) for name in ["refund", "ship", "lookup", "list_orders", "deploy"]]

    def answer(self, verb):
        self.node.do(verb, f"{self._testMethodName}/{json.loads(self.tickets[-1])['id']}")

    def test_rules_see_a_conversation_and_no_other(self):
        calls = [
            call("ship", "C2"),
            call("refund", "A7"),
            call("refund", "A7"),
            call("lookup", "B1"),
            call("ship", "B1"),
        ]
        self.script.steps = [[one] for one in [*calls, call("list_orders", "", limit=5000)]]
        self.say(self.client, self.conversation, "Please send C2.")
        self.script.steps = [[call("refund", "A7")]]
        self.say(self.client, uuid.uuid4().hex, "Refund A7.")
        self.assertEqual(self.made, ["ship C2", "refund A7", "lookup B1", "ship B1", "list_orders 100", "refund A7"])
        self.assertEqual(self.script.told[2], "This order was already refunded.")
        events = self.node.do("runs", self.conversation)["events"]
        self.assertEqual([e["text"] for e in events if e["op"] == "message"], ["Please send C2."])

    def test_a_held_call_pauses_and_another_replica_resumes_it(self):
        self.script.steps = [[call("deploy", "v1")]]
        saved = self.say(self.client, self.conversation, "Deploy v1.")
        self.assertEqual((self.made, self.script.told, self.client.decision(self.tickets[0]).decision), ([], [], "ask"))
        self.answer("approve")
        self.resume(self.connect(), self.conversation, saved)
        self.assertEqual((self.made, self.script.told), (["deploy v1"], ['{"order": "v1"}']))

    def test_a_held_call_is_not_made_beside_others_and_they_are_made_once(self):
        self.script.steps = [[call("lookup", "B1"), call("deploy", "v1")]]
        saved = self.say(self.client, self.conversation, "Deploy v1.")
        self.answer("deny")
        self.resume(self.connect(), self.conversation, saved)
        self.assertEqual(self.made, ["lookup B1"])
        self.assertIn("declined", "".join(self.script.told))

    def test_a_held_call_does_not_run_unchecked(self):
        self.script.steps = [[call("deploy", "v1")]]
        saved = self.say(self.client, self.conversation, "Deploy v1.")
        with Line(self.node.url) as line, self.assertLogs("thymus"):
            line.cut = True
            client = self.connect(line.url, when_down="allow", retries=0)
            self.resume(client, self.conversation, saved)
            line.cut = False
            client.flush(60)
        self.assertEqual(self.made, [])
        self.assertRegex(self.script.told[0], "^This action was not carried out[^:]*$")
