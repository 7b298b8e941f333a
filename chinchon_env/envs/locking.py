"""Keeping two threads from using one environment at once.

The kernels run without the GIL, and trust the states that they are given. Two at once on one
state could leave it impossible, and then read beyond an array.

Batches and Gymnasium's environments have a `Lock`, and threads take turns. A lock would cost a
PettingZoo game a tenth of its speed, so that has a flag, and refuses the second thread.
"""

from _thread import RLock
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])


class Lock(RLock):  # type: ignore[misc]
    """A reentrant lock that can be copied and pickled: the copy is a new one, and free."""

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Lock, ()


def in_use() -> RuntimeError:
    """The error for the thread that finds `_is_busy` set. It has changed nothing."""
    return RuntimeError(
        "another thread is using this environment: give each its own, or share it with a lock"
    )


def exclusive(method: F) -> F:
    """Make a method hold its object's flag `_is_busy`, or raise if another holds it.

    Python switches threads, and raises KeyboardInterrupt, only at calls and loops. There are
    none from the test to the `try`, so it is one step.
    """

    @wraps(method)
    def guarded(self: Any, *args: Any, **kwargs: Any) -> Any:
        if self._is_busy:
            raise in_use()
        self._is_busy = True
        try:
            return method(self, *args, **kwargs)
        finally:
            self._is_busy = False

    return cast(F, guarded)
