"""Calling an agent's method that may be `async`, from code that is not."""

import asyncio
import os
import threading
from collections.abc import Awaitable
from functools import cache
from typing import Any

_STARTING = threading.Lock()


def awaited(answer: Awaitable[Any]) -> Any:
    """The value of `answer`. All of a process's agents share one event loop, in a thread."""

    async def value() -> Any:
        return await answer

    with _STARTING:
        loop = _loop(os.getpid())  # a forked process does not inherit the thread
    return asyncio.run_coroutine_threadsafe(value(), loop).result()


@cache
def _loop(process: int) -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop
