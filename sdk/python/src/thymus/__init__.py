"""Guard an agent's tools, and keep its state, with a Thymus node.

client = thymus.Client(when_down="deny")

@client.guard
def refund(order: str) -> str: ...

with client.run():
    refund("A7")
"""

from ._claims import Challenge, Claim, Consequence, Premise, Proof, evidence
from ._client import Client
from ._errors import Conflict, Denied, InvariantViolation, Refused, StaleState, ThymusError, Unavailable
from ._gate import Run
from ._types import Alert, Assumption, Change, Decision, Delete, Invariant, Lease, Object, Outcome, Put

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
    "Invariant",
    "InvariantViolation",
    "Lease",
    "Object",
    "Outcome",
    "Premise",
    "Proof",
    "Put",
    "Refused",
    "Run",
    "StaleState",
    "ThymusError",
    "Unavailable",
    "evidence",
]
