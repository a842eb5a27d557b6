"""What can go wrong, by what a caller would do about it."""

from collections.abc import Mapping
from typing import Any

from ._types import Decision, InFlight, load


class ThymusError(Exception):
    """The base of every error here."""


class Unavailable(ThymusError):
    """The node did not answer, on any try. A write may or may not have happened."""

    def __init__(self, message: str, answered: bool = False) -> None:
        super().__init__(message)
        #: Set if the node is there, and has said that it cannot store.
        self.answered = answered


class Refused(ThymusError):
    """The node turned a request down."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


class Conflict(Refused):
    """A lease is another's, or is no longer in force."""


class Denied(ThymusError):
    """A rule or a person stopped a call or a write. The text is meant for the model."""

    def __init__(self, decision: Decision) -> None:
        super().__init__(decision)
        self.decision = decision

    def __str__(self) -> str:
        waiting = "Nobody has approved this yet. " if self.decision.decision == "ask" else ""
        return waiting + self.decision.message


class Pending(Denied):
    """A call waits for a person. With its ticket, any process can resume it."""

    def __init__(self, decision: Decision, ticket: str) -> None:
        super().__init__(decision)
        self.args = (decision, ticket)
        self.ticket = ticket


class InvariantViolation(ThymusError):
    """A write broke the namespace's invariants."""

    def __init__(self, violations: list[str]) -> None:
        super().__init__(violations)
        self.violations = violations

    def __str__(self) -> str:
        return "; ".join(self.violations)


class StaleState(ThymusError):
    """State that a write assumed has changed. Read it again."""

    def __init__(self, changed: list[str]) -> None:
        super().__init__(changed)
        self.changed = changed

    def __str__(self) -> str:
        return "assumed state has changed: " + ", ".join(self.changed)


class ShutDown(ThymusError):
    """Work would have started after the client's shutdown."""


class NotRepeated(ThymusError):
    """A call from before a restart failed, or may have had its effect. Making it once more runs it."""

    def __init__(self, call: InFlight) -> None:
        super().__init__(call)
        self.call = call

    def __str__(self) -> str:
        if self.call.uncertain:
            return "This call was made before a restart, and may have had its effect. Check before you repeat it."
        return "This call was made before a restart, and failed: " + self.call.error


def refusal(status: int, answer: Mapping[str, Any]) -> ThymusError:
    match answer["error"]:
        case "stale_state":
            return StaleState([change["id"] for change in answer["changed"]])
        case "invariant_violation":
            return InvariantViolation(answer["violations"])
        case "rule_violation":
            return Denied(load(Decision, answer))
        case message:
            return (Conflict if status == 409 else Refused)(message, status)
