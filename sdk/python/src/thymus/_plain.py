"""Turns a tool's arguments and results into JSON that rules can read."""

import dataclasses
import datetime
import decimal
import enum
import math
import numbers
from collections.abc import Mapping, Sequence, Set
from typing import Any

# The node's own limit is 128. A value that holds itself also ends here.
MAX_DEPTH = 100


def plain(value: object, depth: int = 0) -> Any:
    """Returns value as JSON data. What has no such form becomes its text."""
    if depth > MAX_DEPTH:
        raise ValueError(f"a value is nested more than {MAX_DEPTH} levels deep")
    match value:
        case enum.Enum():
            return plain(value.value, depth + 1)
        case None | bool() | int() | str():
            return value
        case numbers.Real() | decimal.Decimal():
            if not math.isfinite(value):
                return str(value)
            number: Any = value
            return int(number) if number == int(number) and not isinstance(value, float) else float(number)
        case bytes() | bytearray():
            return value.decode(errors="replace")
        case datetime.date() | datetime.time():
            return value.isoformat()
        case Mapping():
            return {str(key): plain(item, depth + 1) for key, item in value.items()}
        case Sequence() | Set():
            return [plain(item, depth + 1) for item in value]
        case type():
            pass
        case _ if dataclasses.is_dataclass(value):
            return {f.name: plain(getattr(value, f.name), depth + 1) for f in dataclasses.fields(value)}
        case _ if callable(dump := getattr(value, "model_dump", None)):  # Pydantic
            return plain(dump(), depth + 1)
    return str(value)
