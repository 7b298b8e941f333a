"""Ctrl-C and SIGTERM, which must stop training at once and yet lose nothing."""

import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from types import FrameType

from ..interrupts import is_put_off


class StopRequests:
    """A request is only noted, unless it comes in work that stops `at_once`, or is a second one."""

    def __init__(self, stack: ExitStack) -> None:
        self.is_requested = self._at_once = False
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                stack.callback(signal.signal, number, signal.signal(number, self._request))

    @contextmanager
    def at_once(self, allowed: bool) -> Iterator[None]:
        """Work that may be abandoned, with a KeyboardInterrupt."""
        try:
            self._at_once = allowed
            if allowed and self.is_requested:
                raise KeyboardInterrupt
            yield
        finally:
            self._at_once = False

    def _request(self, number: int, frame: FrameType | None) -> None:
        if is_put_off(number, frame):
            return
        is_urgent = self._at_once or (self.is_requested and number == signal.SIGINT)
        self.is_requested, self._at_once = True, False
        if is_urgent:
            raise KeyboardInterrupt
