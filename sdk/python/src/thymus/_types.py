"""What the node is sent, and what it answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, Literal, Protocol, TypedDict, TypeVar

Severity = Literal["info", "warning", "critical"]
Trigger = Literal["scheduled", "pre-action", "anomaly-detected", "manual-override", "shutdown"]
Outcome = Literal["ok", "failed", "unknown"]


class _Record(Protocol):
    __dataclass_fields__: ClassVar[dict[str, Any]]


T = TypeVar("T", bound=_Record)


def load(kind: type[T], answer: Mapping[str, Any]) -> T:
    """Builds a record from an answer, to which a newer node may have added keys."""
    return kind(**{f.name: answer[f.name] for f in fields(kind) if answer.get(f.name) is not None})


@dataclass(frozen=True)
class Decision:
    """The gate's answer on one event."""

    decision: Literal["allow", "patch", "ask", "deny"]
    id: str = ""
    rule: str = ""
    message: str = ""
    capsule: str = ""
    event: Mapping[str, Any] | None = None

    @property
    def allowed(self) -> bool:
        return self.decision in ("allow", "patch")


@dataclass(frozen=True)
class Assumption:
    """State that was read and is relied on. With no ids it is the whole namespace."""

    ids: Sequence[str]
    hash: str

    @staticmethod
    def absent(id: str) -> "Assumption":
        return Assumption([id], "absent")


@dataclass(frozen=True)
class Object:
    """One version of a piece of state."""

    id: str
    type: str
    commit: str
    commit_seq: int
    ts: str
    body: Any = None
    tags: Mapping[str, str] | None = None
    ttl_seconds: int | None = None

    @property
    def unchanged(self) -> Assumption:
        """The assumption that this is still the current version."""
        return Assumption([self.id], self.commit)


@dataclass(frozen=True)
class Put:
    type: str
    id: str
    body: Any
    tags: Mapping[str, str] | None = None
    ttl_seconds: int | None = None


@dataclass(frozen=True)
class Delete:
    id: str


@dataclass(frozen=True)
class Change:
    """A write, as a watcher sees it. The object is None after a delete."""

    id: str
    commit_seq: int
    object: Object | None


@dataclass(frozen=True)
class Lease:
    """A hold on a key. Pass it as a write's fence."""

    key: str
    owner: str
    token: int
    expires_at: str


@dataclass(frozen=True)
class Alert:
    """News for the operator. Its title may be a stranger's text: keep it from models."""

    seq: int
    time: str
    kind: str
    severity: Severity
    cid: str = ""
    title: str = ""
    status: str = ""
    verdict: str = ""
    message: str = ""
    tools: Sequence[str] = ()
    #: An alert of a rule or a monitor stands for count violations, and names the latest.
    rule: str = ""
    count: int = 0
    ns: str = ""
    violation: str = ""
    #: An ask is about the event with the id question, which is answered at link.
    question: int = 0
    link: str = ""
    #: That event, and what the user last said in its run, with their secrets masked.
    run: str = ""
    call: str = ""
    request: str = ""


@dataclass(frozen=True)
class Labelled:
    """What has become of some outcomes. Those of runs that a person has marked are kept."""

    changed: int
    unchanged: int
    kept: int
    #: The runs that the node does not know.
    missing: Sequence[str]


class Tracer(Protocol):
    """As much of OpenTelemetry's as is used."""

    def start_span(self, name: str, *, start_time: int, attributes: Mapping[str, str]) -> Any: ...


@dataclass(frozen=True, kw_only=True)
class Handover:
    """What an agent needs to go on after a restart. The client adds the calls in flight."""

    working_memory: Any = None
    memory_pointers: Any = None
    #: The node keeps only the variables that it allows.
    environment: Mapping[str, str] | None = None
    #: Hashes of the agent's code, model and prompt, under those keys.
    version: Mapping[str, str] | None = None


@dataclass(frozen=True)
class InFlight:
    """A call at a hand-over. From status on, it is the ledger's word as of the resumption."""

    run: str = ""
    call_id: str = ""
    tool: str = ""
    args: Mapping[str, Any] = field(default_factory=dict)
    status: Literal["ok", "error", "pending", "held", "stopped", "unknown"] = "unknown"
    finished: bool = False
    #: It may or may not have had its effect.
    uncertain: bool = False
    result: Any = None
    error: str = ""


@dataclass(frozen=True, kw_only=True)
class Resumption(Handover):
    """An agent's last hand-over."""

    snapshot: str
    trigger: Trigger
    time: str
    in_flight: Sequence[InFlight]


@dataclass(frozen=True)
class Snapshot:
    """The node's receipt: dropped has the variables that were kept out, and released the leases' keys."""

    id: str
    time: str
    position: int
    dropped: Sequence[str] = ()
    released: Sequence[str] = ()


class _Field(TypedDict):
    field: str


class Invariant(_Field, total=False):
    """What must be true of one field of every put, such as body.status or tags.team."""

    required: bool
    type: Literal["string", "number", "boolean", "array", "object"]
    eq: Any
    one_of: Sequence[Any]
    gte: float
    lte: float
    gt: float
    lt: float
    regex: str
