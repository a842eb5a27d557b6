"""A ticket names a held call, so that any process can resume it. All the clients write it alike."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass


@dataclass(frozen=True)
class Ticket:
    run: str
    call_id: str
    tool: str
    #: The question's id at the gate.
    id: str

    def write(self) -> str:
        return json.dumps({"version": 1, **asdict(self)})

    @staticmethod
    def read(text: str) -> "Ticket":
        with suppress(ValueError, KeyError, TypeError):
            fields = json.loads(text)
            parts = [fields[name] for name in ("run", "call_id", "tool", "id")]
            if fields["version"] == 1 and all(part and isinstance(part, str) for part in parts) and parts[3].isdigit():
                return Ticket(*parts)
        raise ValueError("this is not the ticket of a pending call")
