"""What the node is sent, and what it answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Literal, Protocol, TypedDict, TypeVar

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
    severity: str
    cid: str = ""
    title: str = ""
    status: str = ""
    verdict: str = ""
    message: str = ""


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
