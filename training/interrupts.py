"""Ctrl-C and SIGTERM, which must stop work soon, and yet crash nothing and lose nothing."""

import _thread
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from types import FrameType
from typing import Any

INTERRUPTED = 130
STOP_SIGNALS = signal.SIGINT, signal.SIGTERM
_A_MOMENT = 0.005


@contextmanager
def _handled(handler: Callable[[int], object]) -> Iterator[None]:
    """An exception inside LLVM's bindings can crash the process, so a signal waits for them."""

    def handle(number: int, frame: FrameType | None) -> None:
        stack = traceback.walk_stack(frame) if frame else ()
        if any(str(f.f_globals.get("__name__")).startswith("llvmlite.binding") for f, _ in stack):
            _again(number)
        else:
            handler(number)

    with ExitStack() as restore:
        for number in STOP_SIGNALS if threading.current_thread() is threading.main_thread() else ():
            if signal.getsignal(number) is not None:
                restore.callback(signal.signal, number, signal.signal(number, handle))
        yield


def _again(number: int) -> None:
    threading.Timer(_A_MOMENT, _thread.interrupt_main, [number]).start()


@contextmanager
def safe_interrupts(at_once: bool = False) -> Iterator[None]:
    """For a whole command. SIGTERM is then a Ctrl-C, and either comes again if it lands in a
    finaliser, where Python drops it.

    Args:
        at_once: end the process on the spot. That is for work with nothing to save, whose
            libraries take a `KeyboardInterrupt` for a failure and try another way.
    """

    def interrupt(number: int) -> None:
        if at_once:
            os._exit(INTERRUPTED)
        raise KeyboardInterrupt

    def on_dropped(dropped: Any) -> None:
        if issubclass(dropped.exc_type, KeyboardInterrupt):
            _again(signal.SIGINT)
        else:
            usual(dropped)

    usual, sys.unraisablehook = sys.unraisablehook, on_dropped
    try:
        with _handled(interrupt):
            yield
    finally:
        sys.unraisablehook = usual


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Hold Ctrl-C back for a moment, so that it never finds something half updated."""
    held: list[int] = []
    with _handled(held.append):
        yield
    if held:
        signal.raise_signal(held[0])


class StopRequests:
    """For training. A request is only noted, unless work stops `at_once`, or it is a second one."""

    def __init__(self, stack: ExitStack) -> None:
        self.is_requested = self._at_once = False
        stack.enter_context(_handled(self._request))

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

    def _request(self, number: int) -> None:
        is_urgent = self._at_once or (self.is_requested and number == signal.SIGINT)
        self.is_requested, self._at_once = True, False
        if is_urgent:
            raise KeyboardInterrupt
