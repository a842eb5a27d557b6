"""The client: runs, guards, state, leases, snapshots and streams."""

import os
import ssl
import uuid
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any, Literal, TypeVar, overload
from urllib.parse import urlencode

from ._claims import Claims
from ._errors import Conflict, Denied, Refused, StaleState
from ._gate import Gate, Run
from ._guard import guarded
from ._handover import Handovers
from ._http import Transport, back_off, segment
from ._plain import plain
from ._ticket import Ticket
from ._types import (
    Alert,
    Assumption,
    Change,
    Decision,
    Delete,
    Handover,
    Invariant,
    Labelled,
    Lease,
    Object,
    Outcome,
    Put,
    Resumption,
    Severity,
    Snapshot,
    Tracer,
    Trigger,
    load,
)
from ._work import Step, Work

F = TypeVar("F", bound=Callable[..., Any])

PAGE = 500
LABELS_AT_ONCE = 1000
UPDATE_TRIES = 10


class Client:
    """One namespace of one node. Threads and tasks can share it.

    when_down says what a guarded call does if the node does not answer: "deny" raises
    Unavailable, and "allow" logs a warning and runs the tool unchecked. gate_wait is the
    most that such a call waits for the node, timeout is for each try, ask_wait for a person's
    approval, and drain_wait for work under way at a snapshot, all in seconds. url may be several
    addresses of the same node. An OpenTelemetry tracer gets a span for each decision on a call.
    Hand-overs need the agent's name.
    """

    def __init__(
        self,
        url: str | Sequence[str] | None = None,
        *,
        when_down: Literal["deny", "allow"],
        token: str | None = None,
        namespace: str = "default",
        agent: str = "",
        gate_wait: float = 2,
        timeout: float = 10,
        retries: int = 2,
        ask_wait: float = 900,
        drain_wait: float = 20,
        tls: ssl.SSLContext | None = None,
        tracer: Tracer | None = None,
    ) -> None:
        if when_down not in ("deny", "allow"):
            raise ValueError(f'when_down is "deny" or "allow", not {when_down!r}')
        url = url or os.environ.get("THYMUS_URL") or "http://127.0.0.1:8080"
        urls = [each.strip() for each in (url.split(",") if isinstance(url, str) else url)]
        self._http = Transport(urls, token or os.environ.get("THYMUS_AGENT_TOKEN", ""), timeout, retries, tls)
        self._base = f"/v1/{segment(namespace)}"
        self._invariants = f"/admin/namespaces/{segment(namespace)}/invariants"
        self.claims = Claims(self._http, namespace)
        self._gate = Gate(
            self._http,
            self._base,
            agent=agent,
            fail_open=when_down == "allow",
            gate_wait=gate_wait,
            ask_wait=ask_wait,
            tracer=tracer,
        )
        self._work = Work()
        self._handovers = Handovers(self._http, self._base, agent, self._work, drain_wait)

    @overload
    def guard(self, function: F, /, *, name: str | None = None, ignore: Collection[str] = ()) -> F: ...

    @overload
    def guard(self, /, *, name: str | None = None, ignore: Collection[str] = ()) -> Callable[[F], F]: ...

    def guard(self, function: Any = None, /, *, name: str | None = None, ignore: Collection[str] = ()) -> Any:
        """Puts each call of a function, plain or async, through the gate, and records how it went.

        A call that is stopped raises Denied. Parameters named in ignore are not sent.
        """
        if function is None:
            return lambda later: guarded(self._gate, self._work, later, name, ignore)
        return guarded(self._gate, self._work, function, name, ignore)

    @contextmanager
    def run(self, name: str | None = None) -> Iterator[Run]:
        """Makes the block one run, which ends as failed on an exception.

        Otherwise its outcome is unknown, unless you set run.outcome.
        """
        run = Run(name) if name else Run()
        token = self._gate.current.set(run)
        outcome: Outcome = "unknown"
        try:
            yield run
        except Exception:
            outcome = "failed"
            raise
        finally:
            self._gate.note({"op": "end", "outcome": run.outcome or outcome})
            self._gate.current.reset(token)

    @contextmanager
    def conversation(self, name: str) -> Iterator[None]:
        """Puts the block in a run that goes on afterwards, as one turn of a conversation does."""
        if not name:
            raise ValueError("a conversation needs a name")
        token = self._gate.current.set(Run(name))
        try:
            yield
        finally:
            self._gate.current.reset(token)

    def decision(self, ticket: str) -> Decision:
        """Returns how a pending call stands now. It is "ask" until a person answers."""
        return self._gate.poll(Ticket.read(ticket).id)

    @contextmanager
    def resuming(self, ticket: str) -> Iterator[None]:
        """Puts the block in a pending call's run.

        Made again there with the same arguments, the call runs if it is approved, in one process
        at most. Otherwise it raises Pending or Denied, without waiting.
        """
        held = Ticket.read(ticket)
        token = self._gate.resuming.set(held)
        try:
            with self.conversation(held.run):
                yield
        finally:
            self._gate.resuming.reset(token)

    def set_outcomes(self, outcomes: Mapping[str, Outcome]) -> Labelled:
        """Sets the outcomes of runs by their names, as from ratings or evaluations."""
        labels = [{"run": run, "outcome": outcome} for run, outcome in outcomes.items()]
        answers = [
            self._http.send("POST", f"{self._base}/outcomes", {"outcomes": labels[start : start + LABELS_AT_ONCE]})
            for start in range(0, len(labels), LABELS_AT_ONCE)
        ]
        changed, unchanged, kept = (sum(done[count] for done in answers) for count in ("changed", "unchanged", "kept"))
        return Labelled(changed, unchanged, kept, [run for done in answers for run in done["missing"]])

    def flush(self, wait: float = 5) -> int:
        """Waits a while for the backlog of an outage to be delivered, and returns how many events are left."""
        return self._gate.courier.flush(wait)

    def message(self, role: str, text: str) -> None:
        """Records something that was said in this run, for rules that use said()."""
        self._gate.note({"op": "message", "role": role, "text": text})

    def gate(self, event: Mapping[str, Any]) -> Decision:
        """Judges and records any event in this run. Acting on the decision is up to the caller."""
        return self._gate.judge(event)

    def get(self, id: str) -> Object | None:
        found = self._find(f"{self._base}/objects/{segment(id)}")
        return load(Object, found) if found else None

    def _find(self, path: str) -> Any:
        try:
            return self._http.send("GET", path)
        except Refused as error:
            if error.status != 404:
                raise
            return None

    def query(self, *, tags: Mapping[str, str] = {}, equals: Mapping[str, Any] = {}) -> Iterator[Object]:
        """Yields the objects with these tags, and these values at JSONPaths such as $.status."""
        request = {"tags": plain(tags), "jsonpath": {"equals": plain(equals)}, "limit": PAGE}
        while True:
            page, headers = self._http.exchange("POST", f"{self._base}/query", request)
            yield from (load(Object, found) for found in page)
            if not (cursor := headers.get("Thymus-Cursor")):
                return
            request["cursor"] = cursor.encode("latin-1").decode()

    def state(self, *ids: str) -> Assumption:
        """Returns the state of some objects, or of the namespace, to assume later. Take it before reading them."""
        answer = self._http.send("GET", f"{self._base}/state?{urlencode({'id': ids}, doseq=True)}")
        return Assumption(answer["ids"] or [], answer["hash"])

    def put(
        self,
        type: str,
        id: str,
        body: object,
        *,
        tags: Mapping[str, str] | None = None,
        ttl_seconds: int | None = None,
        assume: Sequence[Assumption] = (),
        fence: Lease | None = None,
    ) -> Object:
        return self.commit(Put(type, id, body, tags, ttl_seconds), assume=assume, fence=fence)[0]

    def delete(self, id: str, *, assume: Sequence[Assumption] = (), fence: Lease | None = None) -> None:
        self.commit(Delete(id), assume=assume, fence=fence)

    def commit(
        self, *writes: Put | Delete, assume: Sequence[Assumption] = (), fence: Lease | None = None
    ) -> list[Object]:
        """Makes all of the writes or none, exactly once, and returns the objects that were put."""
        path = f"{self._base}/transactions"
        body = {
            "writes": [{"op": "put" if isinstance(w, Put) else "delete", **plain(w)} for w in writes],
            "assume": plain(assume),
        }
        headers = {"Idempotency-Key": uuid.uuid4().hex, "Thymus-Run": _header(self._gate.run_name)}
        if fence:
            headers |= {"If-Resource": _header(fence.key), "If-Fence": str(fence.token)}
        try:
            answer = self._http.send("POST", path, body, headers)
        except Denied as held:
            if len(writes) > 1 or held.decision.decision != "ask":
                raise
            # Approval makes the write, and its key then fetches the answer.
            if not (decision := self._gate.settle(held.decision)).allowed:
                raise Denied(decision) from None
            answer = self._http.send("POST", path, body, headers)
        return [load(Object, put) for put in answer["objects"] if put]

    def update(self, type: str, id: str, change: Callable[[Any], object]) -> Object:
        """Replaces a body, or None, with change(body), starting again if another writer gets in first."""

        def attempt() -> Object:
            if old := self.get(id):
                body = change(old.body)
                return self.put(type, id, body, tags=old.tags, ttl_seconds=old.ttl_seconds, assume=[old.unchanged])
            return self.put(type, id, change(None), assume=[Assumption.absent(id)])

        for failures in range(UPDATE_TRIES - 1):
            with suppress(StaleState):
                return attempt()
            back_off(failures, first=0.01)
        return attempt()

    def set_invariants(self, invariants: Sequence[Invariant]) -> None:
        """Replaces what must be true of every put in the namespace."""
        self._http.send("POST", self._invariants, {"rules": plain(invariants)})

    def invariants(self) -> list[Invariant]:
        spec = self._find(self._invariants)
        return list(spec["rules"]) if spec else []

    def acquire(self, key: str, ttl_seconds: int, owner: str | None = None) -> Lease:
        """Takes a key, or raises Conflict if another owner holds it."""
        request = {"key": key, "owner": owner or uuid.uuid4().hex}
        granted = self._http.send("POST", f"{self._base}/lease/acquire", {**request, "ttl": ttl_seconds})
        return self._work.hold(Lease(key, request["owner"], granted["token"], granted["expires_at"]), ttl_seconds)

    def renew(self, lease: Lease, ttl_seconds: int) -> Lease:
        granted = self._http.send("POST", f"{self._base}/lease/renew", {**plain(lease), "ttl": ttl_seconds})
        return self._work.hold(replace(lease, expires_at=granted["expires_at"]), ttl_seconds)

    def release(self, lease: Lease) -> None:
        """Gives a key up. One that is no longer held is left as it is."""
        with suppress(Conflict):
            self._http.send("POST", f"{self._base}/lease/release", plain(lease))
        self._work.drop(lease)

    @contextmanager
    def lease(self, key: str, ttl_seconds: int) -> Iterator[Lease]:
        """Holds a key for the block. It is not renewed, so fence the writes that depend on it."""
        lease = self.acquire(key, ttl_seconds)
        try:
            yield lease
        finally:
            self.release(lease)

    def step(self) -> Step:
        """Makes a block, in `with` or `async with`, one that quiesce waits for as a whole.

        Put a guarded call in one with the change that it makes to the agent's memory, so that
        no hand-over has one without the other.
        """
        return Step(self._work)

    def snapshot(self, handover: Handover, trigger: Trigger = "manual-override") -> Snapshot:
        """Takes one now, of the agent's objects and a hand-over."""
        return self._handovers.take(trigger, lambda: handover)

    def quiesce(self, handover: Callable[[], Handover], trigger: Trigger = "manual-override") -> Snapshot:
        """Holds back new guarded calls and steps, waits for those under way, takes a snapshot, and goes on.

        It blocks, so from async code call it with asyncio.to_thread.
        """
        return self._handovers.quiesce(trigger, handover)

    def shutdown(self, handover: Callable[[], Handover]) -> Snapshot:
        """Is a last quiesce, which also releases the client's leases. Guarded calls then raise ShutDown."""
        return self._handovers.shutdown(handover)

    def shutdown_on_signal(self, handover: Callable[[], Handover]) -> Callable[[], None]:
        """Has SIGINT and SIGTERM shut the client down and end the process, with 1 if there was no snapshot.

        A second signal ends it at once. Call this in the main thread. It returns what undoes it.
        """
        return self._handovers.shutdown_on_signal(handover)

    def resume(self) -> Resumption | None:
        """Returns the agent's last hand-over, if it has made one.

        A call that was in flight and went ahead is then not made again. The first guarded call
        with its tool and arguments gets its recorded result, as plain JSON, or raises NotRepeated.
        """
        return self._handovers.resume()

    def watch(self, after: int | None = None) -> Iterator[Change]:
        """Yields each write after a commit_seq, or from when iteration starts, across restarts of the node."""
        for event in self._http.events(f"{self._base}/watch", after):
            if event.get("type") == "put":
                yield Change(event["obj"]["id"], event["commit_seq"], load(Object, event["obj"]))
            elif event.get("type") == "delete":
                yield Change(event["id"], event["commit_seq"], None)

    def alerts(
        self, after: int = 0, *, severity: Severity = "info", kinds: Collection[str] = (), tools: Collection[str] = ()
    ) -> Iterator[Alert]:
        """Yields each alert after a seq, of this severity or above, then waits for more.

        Tools may be globs. The client needs the token that `thymus alerts token` prints.
        """
        wanted = urlencode({"severity": severity, "kind": kinds, "tool": tools}, doseq=True)
        for event in self._http.events(f"/operator/v1/alerts/stream?{wanted}", after):
            yield load(Alert, event)


def _header(text: str) -> str:
    """http.client writes headers as Latin-1, and the node reads them as UTF-8."""
    return text.encode().decode("latin-1")
