"""Claims: what an agent asserts, and the node's proof of it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypedDict

from ._http import Transport, segment
from ._plain import plain
from ._types import Invariant, Object, load

PAGE = 500

Status = Literal["proved", "challenged", "expired", "refuted"]


class _Role(TypedDict):
    kind: Literal["wal_state", "prior_claim", "domain_axiom", "source"]
    role: str


class Premise(_Role, total=False):
    """Something that fills a role. Its kind says which other keys count."""

    ns: str
    object_id: str
    field: str
    at_commit: str
    claim_id: str
    axiom_id: str
    id: str


def evidence(role: str, version: Object, field: str = "") -> Premise:
    """A premise that is pinned to this version of an object."""
    return {"kind": "wal_state", "role": role, "object_id": version.id, "field": field, "at_commit": version.commit}


class _Predicate(TypedDict):
    predicate: Invariant


class Consequence(_Predicate, total=False):
    """A prediction about an object, by default the subject."""

    object_id: str
    check_after_hours: float


@dataclass(frozen=True)
class Claim:
    id: str
    status: Status
    domain: str
    assertion: Mapping[str, Any]
    premises: Sequence[Premise]
    consequences: Sequence[Mapping[str, Any]]
    commit_seq: int
    ts: str
    template: str = ""


@dataclass(frozen=True)
class Proof:
    """A claim's derivation and its standing. A rule accepts only one that is proved and certain."""

    claim_id: str
    status: Status
    confidence: Literal["certain", "conditional", "none"]
    properties: Mapping[str, bool]
    steps: Sequence[Mapping[str, Any]]
    assumptions: Sequence[str]
    unverified: Sequence[str]
    challenges: Sequence[str]
    refutation_reason: str = ""
    status_reason: str = ""


@dataclass(frozen=True)
class Challenge:
    """An objection to a claim. It is "resolved" once the operator has upheld it."""

    challenge_id: str
    claim_id: str
    status: Literal["open", "resolved", "rejected"]
    reason: str
    resolution: str = ""


class Claims:
    """A namespace's claims. If the node asks for a token, it needs the verb admin on the namespace."""

    def __init__(self, http: Transport, namespace: str) -> None:
        self._http, self._base = http, f"/admin/namespaces/{segment(namespace)}/claims"

    def submit(
        self,
        domain: str,
        predicate: str,
        subject: Any = None,
        object: Any = None,
        *,
        premises: Sequence[Premise],
        template: str | None = None,
        params: Mapping[str, Any] | None = None,
        consequences: Sequence[Consequence] = (),
        valid_until: str | None = None,
    ) -> Proof:
        """Has the node prove a claim. One that is refuted is no error: look at the status."""
        request = {
            "domain": domain,
            "template": template,
            "assertion": {"predicate": predicate, "subject": subject, "object": object, "params": params},
            "premises": premises,
            "consequences": consequences,
            "valid_until": valid_until,
        }
        return load(Proof, self._http.send("POST", self._base, plain(request), repeatable=False)["proof"])

    def list(self) -> Iterator[Claim]:
        """Yields the claims, oldest first."""
        after = 0
        while page := self._http.send("GET", f"{self._base}?after={after}&limit={PAGE}"):
            yield from (load(Claim, claim) for claim in page)
            after = page[-1]["commit_seq"]

    def get(self, id: str) -> Claim:
        return load(Claim, self._http.send("GET", f"{self._base}/{segment(id)}"))

    def proof(self, id: str) -> Proof:
        return load(Proof, self._http.send("GET", f"{self._base}/{segment(id)}/proof"))

    def challenge(self, id: str, reason: str, step: int | None = None, counter: Sequence[str] = ()) -> Challenge:
        """Suspends a claim, and all that rests on it, until the operator resolves the challenge."""
        request = {"reason": reason, "challenged_step": step, "counter_evidence": plain(counter)}
        path = f"{self._base}/{segment(id)}/challenge"
        return load(Challenge, self._http.send("POST", path, request, repeatable=False))

    def challenges(self, id: str) -> Sequence[Challenge]:
        return [load(Challenge, each) for each in self._http.send("GET", f"{self._base}/{segment(id)}/challenges")]
