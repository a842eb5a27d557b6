"""Guard an agent's tools, and keep its state, with a Thymus node.

client = thymus.Client(when_down="deny")

@client.guard
def refund(order: str) -> str: ...

with client.run():
    refund("A7")
"""

from ._claims import Challenge, Claim, Consequence, Premise, Proof, evidence
from ._client import Client
from ._errors import (
    Conflict,
    Denied,
    InvariantViolation,
    NotRepeated,
    Pending,
    Refused,
    ShutDown,
    StaleState,
    ThymusError,
    Unavailable,
)
from ._gate import Run
from ._types import (
    Alert,
    Assumption,
    Change,
    Decision,
    Delete,
    Handover,
    InFlight,
    Invariant,
    Labelled,
    Lease,
    Object,
    Outcome,
    Put,
    Resumption,
    Severity,
    Snapshot,
    Trigger,
)
from ._work import Step

__all__ = [
    "Alert",
    "Assumption",
    "Challenge",
    "Change",
    "Claim",
    "Client",
    "Conflict",
    "Consequence",
    "Decision",
    "Delete",
    "Denied",
    "Handover",
    "InFlight",
    "Invariant",
    "InvariantViolation",
    "Labelled",
    "Lease",
    "NotRepeated",
    "Object",
    "Outcome",
    "Pending",
    "Premise",
    "Proof",
    "Put",
    "Refused",
    "Resumption",
    "Run",
    "Severity",
    "ShutDown",
    "Snapshot",
    "StaleState",
    "Step",
    "ThymusError",
    "Trigger",
    "Unavailable",
    "evidence",
]
