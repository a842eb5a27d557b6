"""Starts a thread at the first SIGINT or SIGTERM, whatever the main thread is doing."""

import os
import signal
import socket
import threading
from collections.abc import Callable

SIGNALS = (signal.SIGINT, signal.SIGTERM)


def on_signal(act: Callable[[], None]) -> Callable[[], None]:
    """Returns what undoes it."""
    once = threading.Lock()

    def start() -> None:
        # The main thread's own call may be one that act waits for.
        if once.acquire(blocking=False):
            threading.Thread(target=act, name="thymus-shutdown", daemon=False).start()

    def handle(*_: object) -> None:
        for each in SIGNALS:
            signal.signal(each, signal.SIG_DFL)
        start()

    # Python runs a handler only once the main thread is back from C, but writes to this socket at once.
    heard, told = socket.socketpair()
    told.setblocking(False)

    def listen() -> None:
        with heard, told:
            while (number := heard.recv(1)) and number[0]:
                if number[0] in SIGNALS and signal.getsignal(number[0]) is handle:
                    start()

    before = {each: signal.signal(each, handle) for each in SIGNALS}
    _replace_wakeup(-1, told.fileno())
    threading.Thread(target=listen, name="thymus-signals", daemon=True).start()

    def undo() -> bool:
        if needed := bool(before):
            _replace_wakeup(told.fileno(), -1)
        while before:
            signal.signal(*before.popitem())
        return needed

    def stop() -> None:
        if undo():
            told.send(b"\0")

    # A forked worker must neither stop its parent nor hand over in its name.
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=undo)
    return stop


def _replace_wakeup(old: int, new: int) -> None:
    """Leaves any other alone. It is an event loop's, which then wakes the main thread."""
    if (found := signal.set_wakeup_fd(new)) != old:
        signal.set_wakeup_fd(found)
