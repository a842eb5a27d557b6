import asyncio
import dataclasses
import datetime
import decimal
import inspect
import pickle
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

from support import ROOT, Case, LossyRelay

import thymus


class Guards(Case):
    def test_a_denied_call_does_not_run(self):
        refund = self.tool("refund")
        with self.client.run():
            refund("A7")
            with self.assertRaisesRegex(thymus.Denied, "already refunded") as denied:
                refund(order="A7")
        with self.client.run():
            refund("A7")
        self.assertEqual(pickle.loads(pickle.dumps(denied.exception)).decision.rule, "refund-once")
        self.assertEqual(self.made, ["A7", "A7"])

    def test_calls_outside_a_run_stand_alone(self):
        refund = self.tool("refund")
        self.assertEqual([refund("A7"), refund("A7")], [{"order": "A7"}] * 2)

    def test_of_calls_at_once_in_one_conversation_one_goes_ahead(self):
        refund = self.client.conversation("chat")(self.tool("refund"))
        with ThreadPoolExecutor(8) as pool:
            errors = [f.exception() for f in [pool.submit(refund, "A7") for _ in range(8)]]
        self.assertEqual((self.made, errors.count(None)), (["A7"], 1))

    def test_rules_see_results_errors_and_messages(self):
        stack = ExitStack()
        self.addCleanup(stack.close)
        stack.enter_context(self.client.run())

        @self.client.guard
        def refund(order):
            raise failures.pop(0)

        failures = [KeyError("no such order"), TimeoutError()]
        self.assertRaises(KeyError, refund, "A7")
        self.assertRaises(TimeoutError, refund, "A7")
        self.assertRaises(thymus.Denied, refund, "A7")

        ship = self.tool("ship")
        self.assertRaises(thymus.Denied, ship, "B1")
        self.tool("lookup")("B1")
        self.client.message("user", "Please send C2.")
        self.assertEqual([ship("B1"), ship("C2")], [{"order": "B1"}, {"order": "C2"}])

    def test_a_patch_changes_only_what_it_mends(self):
        class Shop:
            @self.client.guard(ignore=["session"])
            def list_orders(self, debug=False, limit=10, /, since=None, session=None, **filters):
                return debug, limit, since, session, filters

        day, session = datetime.date(2026, 3, 2), object()
        got = Shop().list_orders(True, 5000, since=day, session=session, city="Zürich")
        self.assertEqual(got, (False, 100, day, session, {"city": "Zürich"}))
        self.assertIn("since", inspect.signature(Shop.list_orders).parameters)

    def test_any_value_reaches_the_rules(self):
        @dataclasses.dataclass
        class Note:
            path: Path
            scores: set

        pay = self.client.guard(lambda cents, note=None: note, name="pay")
        note = Note(Path("a"), {float("nan"), b"\xff", "\ud800"})
        self.assertIs(pay(2**53, note), note)
        self.assertRaises(thymus.Denied, pay, 2**53 + 1)
        self.assertRaises(thymus.Denied, pay, decimal.Decimal(2**53 + 1))

    def test_a_result_that_cannot_be_recorded_is_still_returned(self):
        loop = []
        loop.append(loop)
        for result in ["x" * (5 << 20), loop]:
            self.assertIs(self.client.guard(lambda result=result: result, name="dump")(), result)

    def test_async_tools_keep_their_runs_apart(self):
        @self.client.guard
        async def refund(order):
            return order

        async def task():
            with self.client.run():
                first = await refund("A7")
                with self.assertRaises(thymus.Denied):
                    await refund("A7")
                return first

        async def both():
            return await asyncio.gather(task(), task())

        self.assertEqual(asyncio.run(both()), ["A7", "A7"])

    def test_outcomes(self):
        with self.client.run("fine"):
            pass
        with self.assertRaises(KeyError), self.client.run("raised"):
            raise KeyError
        with self.client.run("überruled") as run:
            self.client.put("task", "t", 1)
            run.outcome = "failed"
        with self.client.run("judged") as run:
            run.outcome = "ok"
        outcomes = {r["run"]: r["outcome"] for r in self.node.do("runs") if r["ns"] == "test_outcomes"}
        self.assertEqual(outcomes, {"fine": "unknown", "judged": "ok", "raised": "failed", "überruled": "failed"})

    def test_a_held_call_waits_for_a_person(self):
        deploy = self.tool("deploy")
        person = self.node.answer("approve")
        deploy("v1")
        person.join()
        person = self.node.answer("deny")
        self.assertRaisesRegex(thymus.Denied, "declined", deploy, "v2")
        person.join()
        person = self.node.answer("approve")
        self.assertEqual(self.client.put("policy", "p", {"open": True}).body, {"open": True})
        person.join()
        self.assertRaisesRegex(
            thymus.Denied, "Nobody has approved", self.tool("deploy", self.connect(ask_wait=0)), "v3"
        )
        self.assertEqual(self.made, ["v1"])


class Outages(Case):
    def test_the_choice_for_a_silent_node(self):
        with socket.create_server(("127.0.0.1", 0)) as silent:
            options = {"url": f"http://127.0.0.1:{silent.getsockname()[1]}", "timeout": 0.02, "retries": 0}
            self.assertRaises(thymus.Unavailable, self.tool("refund", self.connect(**options)), "closed")
            with self.assertLogs("thymus", "WARNING"):
                self.tool("refund", self.connect(**options, when_down="allow"))("open")
        self.assertEqual(self.made, ["open"])
        self.assertRaises(ValueError, self.connect, when_down="maybe")

    def test_a_refusal_is_no_outage(self):
        refund = self.tool("refund", self.connect(when_down="allow"))
        self.assertRaisesRegex(thymus.Refused, "4 MiB", refund, "x" * (5 << 20))
        self.assertRaises(thymus.Refused, self.tool("refund", self.connect(when_down="allow", namespace="@")))
        self.assertEqual(self.made, [])

    def test_lost_answers_repeat_nothing(self):
        with LossyRelay(self.node.url) as relay, self.assertNoLogs("thymus"):
            lossy = self.connect(relay.url)
            self.tool("refund", lossy)()
            with lossy.lease("k", 60) as lease:
                lossy.put("task", "t", 1, assume=[thymus.Assumption.absent("t")], fence=lease)
            lossy.delete("t")
        self.client.put("task", "last", 1)
        with closing(self.client.watch(0)) as changes:
            self.assertEqual([next(changes).id for _ in range(3)], ["t", "t", "last"])
        self.assertEqual((self.made, relay.requests), (["A7"], 12))

    def test_a_watch_outlasts_a_restart(self):
        first = self.client.put("task", "a", 1)
        with closing(self.client.watch(0)) as changes:
            self.assertEqual(next(changes).object, first)
            self.node.stop()
            self.node.start()
            self.client.delete("a")
            self.assertEqual((change := next(changes)).id, "a")
            self.assertIsNone(change.object)


class State(Case):
    def test_objects_under_any_id(self):
        for id in ["a/b", "..", "a b?c#%", "ключ"]:
            put = self.client.put("task", id, {"n": 10**30})
            self.assertEqual((self.client.get(id), put.body), (put, {"n": 10**30}))
            self.client.delete(id)
            self.assertIsNone(self.client.get(id))

    def test_a_query_reads_every_page(self):
        self.client.commit(*(thymus.Put("task", f"é{n}", {"odd": n % 2}, {"team": "x"}) for n in range(600)))
        self.assertEqual(len({o.id for o in self.client.query(tags={"team": "x"})}), 600)
        self.assertEqual(len(list(self.client.query(equals={"$.odd": 1}))), 300)

    def test_stale_state_stops_a_write(self):
        self.client.put("account", "a", 1)
        seen = self.client.state("a", "b")
        self.client.put("account", "b", 2)
        with self.assertRaises(thymus.StaleState) as stale:
            self.client.commit(thymus.Put("account", "c", 3), thymus.Delete("a"), assume=[seen])
        self.assertEqual((stale.exception.changed, self.client.get("c")), (["b"], None))
        self.client.delete("a", assume=[self.client.state()])

    def test_no_update_is_lost(self):
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda _: self.client.update("counter", "c", lambda n: (n or 0) + 1), range(12)))
        self.assertEqual(self.client.get("c").body, 12)
        self.client.put("counter", "c", 0, tags={"a": "b"}, ttl_seconds=60)
        updated = self.client.update("counter", "c", lambda n: n + 1)
        self.assertEqual((updated.tags, updated.ttl_seconds), ({"a": "b"}, 60))

    def test_invariants(self):
        self.assertEqual(self.client.invariants(), [])
        self.client.set_invariants(spec := [{"field": "body.n", "gte": 0}])
        self.assertEqual(self.client.invariants(), spec)
        self.assertRaisesRegex(thymus.InvariantViolation, "body.n", self.client.put, "task", "t", {"n": -1})

    def test_claims(self):
        claims, chart = self.client.claims, self.client.put("chart", "p", {"sodium": 140, "range": [135, 145]})
        premises = [thymus.evidence("lab_result", chart, "sodium"), thymus.evidence("reference_range", chart, "range")]
        normal = {"domain": "healthcare/v1", "template": "lab_normal", "predicate": "lab_value_normal", "subject": "p"}
        proof = claims.submit(**normal, premises=premises, consequences=[{"predicate": {"field": "body.sodium"}}])
        self.assertEqual((proof.confidence, set(proof.properties.values())), ("certain", {True}))
        refuted = claims.submit(**normal, premises=premises[:1])
        self.assertEqual(refuted.refutation_reason, "missing required premises: reference_range")
        challenge = claims.challenge(proof.claim_id, "old range", step=1)
        self.assertEqual(claims.challenges(proof.claim_id), [challenge])
        self.assertEqual(claims.proof(proof.claim_id).challenges, [challenge.challenge_id])
        self.assertEqual(claims.get(proof.claim_id).assertion["subject"], "p")
        self.assertEqual([claim.status for claim in claims.list()], ["challenged", "refuted"])
        self.assertRaisesRegex(thymus.Refused, "claim not found", claims.get, "none")

    def test_leases(self):
        with self.client.lease("ключ", 60) as lease:
            self.assertRaises(thymus.Conflict, self.client.acquire, "ключ", 60)
            self.assertGreater(self.client.renew(lease, 600).expires_at, lease.expires_at)
            self.client.put("task", "t", 1, fence=lease)
        self.assertRaises(thymus.Conflict, self.client.put, "task", "t", 2, fence=lease)

    def test_alerts(self):
        folder, refunds = Path(self.node.folder.name), ROOT / "examples/refunds"
        recipe = ["--rules", refunds / "refund-once.yaml", "--trace", refunds / "a-incident.jsonl"]
        cid = self.node.do("capsule", "build", *recipe, "--out", folder / "a.capsule")["cid"]
        self.assertRaises(thymus.Refused, next, self.client.alerts())
        subscriber = self.connect(token=self.node.do("alerts", "token")["token"])
        self.assertRaisesRegex(thymus.Refused, "not a kind", next, subscriber.alerts(kinds=["asks"]))
        for _ in range(2):
            self.client.gate({"run": "r", "op": "call", "tool": "refund", "args": {"order": "alerted"}})
        with closing(subscriber.alerts(severity="warning", kinds=["violation"], tools=["ref*"])) as alerts:
            self.assertEqual(next(alerts).tools, ["refund"])
        with closing(subscriber.alerts()) as alerts:
            self.assertEqual(next(a.cid for a in alerts if a.kind == "capsule"), cid)
