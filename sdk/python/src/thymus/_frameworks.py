"""What the adapters have in common."""

import itertools
import json
import uuid
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

from ._errors import Denied, Refused, Unavailable
from ._gate import Gate, Proposal, log

T = TypeVar("T")


def run_of(gate: Gate, conversation: object, how_to_name: str) -> str:
    """Returns a conversation's run, or else the one that the caller is in."""
    if conversation not in (None, ""):
        return str(conversation)
    if run := gate.current.get():
        return run.name
    raise ValueError(f"Thymus needs to know the conversation: {how_to_name}, or call this within client.run()")


def to_make(call: Proposal, was_held: bool) -> Proposal:
    """Some models use an id many times, so a call keeps its own only to get the answer to its question."""
    return replace(call, was_held=True) if was_held else replace(call, call_id=uuid.uuid4().hex)


def for_model(error: Exception) -> str:
    """Returns what to tell the model of a call that Thymus did not let through."""
    if isinstance(error, Denied | Unavailable):
        return str(error)
    log.warning("a call was stopped, as it could not be judged: %s", error)
    too_large = isinstance(error, Refused) and error.status == 413
    advice = "Send it in smaller parts." if too_large else "Tell the user that it cannot be done at present."
    return "This action was not carried out, because it could not be checked. " + advice


def text_of(content: object) -> str:
    """Returns the text of a message's content, which may be a list of parts."""
    parts = content if isinstance(content, list) else [content]
    texts = [part.get("text") if isinstance(part, Mapping) else part for part in parts]
    return "\n".join(text for text in texts if isinstance(text, str))


def structured(result: object) -> Any:
    """Frameworks turn a tool's result into text, and rules want its fields."""
    parts = result if isinstance(result, list) else [result]
    if isinstance(result, str) or all(isinstance(part, Mapping) and part.get("type") == "text" for part in parts):
        text = text_of(result)
        if text.lstrip().startswith(("{", "[")):
            with suppress(ValueError, RecursionError):
                return json.loads(text)
    return result


def trailing(items: Sequence[T], test: Callable[[T], bool]) -> list[T]:
    """Returns the items at the end of a list that pass a test."""
    return list(itertools.takewhile(test, reversed(items)))[::-1]
