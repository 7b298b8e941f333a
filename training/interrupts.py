"""Ctrl-C, in the places where Python or a library would lose it, or crash of it."""

import _thread
import os
import signal
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

INTERRUPTED = 130
_A_MOMENT = 0.005


def is_put_off(number: int, frame: FrameType | None) -> bool:
    """Whether a signal has come inside the bindings of LLVM, where an exception can crash the
    process. If so, it comes again as soon as they are left."""
    if not _is_in_llvm(frame):
        return False

    def watch(frame: FrameType, event: str, argument: object) -> None:
        if not _is_in_llvm(frame):
            sys.setprofile(None)
            signal.raise_signal(number)

    if sys.getprofile() is None:
        sys.setprofile(watch)  # a timer would miss the instant between two long passes
    else:
        _again(number)
    return True


def _is_in_llvm(frame: FrameType | None) -> bool:
    stack = traceback.walk_stack(frame) if frame else ()
    modules = (str(each.f_globals.get("__name__")) for each, _ in stack)
    return any(module.startswith("llvmlite.binding") for module in modules)


def _again(number: int) -> None:
    threading.Timer(_A_MOMENT, _thread.interrupt_main, [number]).start()


@contextmanager
def safe_interrupts(at_once: bool = False) -> Iterator[None]:
    """Ctrl-C waits for LLVM, and comes again if it lands in a finaliser, where Python drops it.

    Args:
        at_once: end the process on the spot. That is for work with nothing to save, whose
            libraries take a `KeyboardInterrupt` for a failure and try another way.
    """
    is_main, usual = threading.current_thread() is threading.main_thread(), sys.unraisablehook
    if not is_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return

    def interrupt(number: int, frame: FrameType | None) -> None:
        if at_once:
            os._exit(INTERRUPTED)
        if not is_put_off(number, frame):
            raise KeyboardInterrupt

    def on_dropped(dropped: Any) -> None:
        if issubclass(dropped.exc_type, KeyboardInterrupt):
            _again(signal.SIGINT)
        else:
            usual(dropped)

    sys.unraisablehook = on_dropped
    signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    finally:
        sys.unraisablehook = usual
        signal.signal(signal.SIGINT, signal.default_int_handler)
