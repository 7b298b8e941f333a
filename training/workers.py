"""Sharing tasks among processes, and among threads in each. What the tasks yield comes back to the
caller at once, so that little is lost when they are stopped."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from itertools import islice
from multiprocessing.connection import Connection, wait
from pickle import PicklingError
from typing import Any, Protocol

from chinchon_env.errors import AgentError, InputError

from .interrupts import STOP_SIGNALS, uninterrupted

MAX_JOBS, MAX_THREADS = 256, 1_024
Take = Callable[[Any], object]


class Work(Protocol):
    def __iter__(self) -> Iterator[Any]:
        """The tasks, which are the same in any process."""

    def play(self, task: Any) -> Any:
        """A generator of a task's products. It may yield None, so that it can be stopped."""


def share(work: Work, take: Take, jobs: int = 1, threads: int = 1) -> None:
    """Do the `work` in so many `jobs` of so many `threads`, and call `take` with each product.

    Those calls come one at a time, in this process. The first error stops all the work.
    """
    if jobs == 1:
        _in_threads(work, iter(work), take, threads)
    else:
        _in_processes(work, take, min(jobs, len(list(islice(work, jobs)))), threads)


@contextmanager
def one_torch_thread() -> Iterator[None]:
    """The number of threads can change how a sum is rounded, and so a move."""
    if torch := sys.modules.get("torch"):
        before = torch.get_num_threads()
        torch.set_num_threads(1)
    try:
        yield
    finally:
        if torch:
            torch.set_num_threads(before)


def _in_threads(work: Work, tasks: Iterator[Any], take: Take, count: int) -> None:
    lock, errors, is_abandoned = threading.Lock(), list[BaseException](), threading.Event()

    def next_task() -> Any:
        with lock:
            return None if errors or is_abandoned.is_set() else next(tasks, None)

    def labour() -> None:
        while (task := next_task()) is not None:
            with closing(work.play(task)) as products:
                for product in products:
                    if product is not None:
                        with uninterrupted(), lock:
                            if not is_abandoned.is_set():
                                take(product)
                    if errors or is_abandoned.is_set():
                        return

    def labour_apart() -> None:
        try:
            labour()
        except BaseException as error:
            errors.append(error)

    if count == 1:
        return labour()
    threads = [threading.Thread(target=labour_apart, daemon=True) for _ in range(count)]
    try:
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    finally:  # Ctrl-C does not wait for a slow agent's answer
        with lock:
            is_abandoned.set()
    if errors:
        raise errors[0]


def _in_processes(work: Work, take: Take, jobs: int, threads: int) -> None:
    """A forked job starts at once, and its agents need not be picklable."""
    chosen = multiprocessing.get_start_method(allow_none=True)
    context: Any = multiprocessing.get_context(
        chosen or ("fork" if sys.platform == "linux" else None)
    )
    drawn, workers = context.Value("q", 0), dict[Any, Any]()
    try:
        for _ in range(jobs):
            reader, writer = context.Pipe(duplex=False)
            worker = context.Process(target=_job, args=(work, drawn, writer, threads))
            with uninterrupted(), writer:
                _start(worker)
                workers[reader] = worker
        while workers:
            for reader in wait(list(workers)):
                _hear(reader, workers, take)
    finally:
        with uninterrupted():
            for worker in workers.values():
                worker.kill()
            for reader, worker in workers.items():
                worker.join()
                with reader, suppress(EOFError, OSError):
                    while reader.poll():
                        if not isinstance(product := reader.recv(), BaseException):
                            take(product)


def _start(worker: Any) -> None:
    try:
        worker.start()
    except (PicklingError, AttributeError, TypeError) as error:
        raise InputError(
            f"an agent cannot be sent to another process ({error}): give it as module:name"
        ) from error


def _hear(reader: Any, workers: dict[Any, Any], take: Take) -> None:
    with uninterrupted():
        try:
            product = reader.recv()
        except (EOFError, OSError):
            (worker := workers.pop(reader)).join()
            reader.close()
            if worker.exitcode:
                raise AgentError(f"a job has died, with the status {worker.exitcode}") from None
        else:
            if isinstance(product, BaseException):
                raise product
            take(product)


def _job(work: Work, drawn: Any, writer: Connection, threads: int) -> None:
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)  # its parent will stop it
    threading.Thread(target=_die_with_the_parent, daemon=True).start()
    try:
        with one_torch_thread():
            _in_threads(work, _undrawn(work, drawn), partial(_send, writer), threads)
    except (AgentError, InputError, MemoryError, KeyboardInterrupt) as error:
        _send(writer, error)


def _send(writer: Connection, product: Any) -> None:
    with suppress(BrokenPipeError):
        writer.send(product)


def _undrawn(work: Work, drawn: Any) -> Iterator[Any]:
    """Each task that no other job has taken yet. So many have been `drawn`."""
    for number, task in enumerate(work):
        with drawn.get_lock():
            is_next = drawn.value == number
            drawn.value += is_next
        if is_next:
            yield task


def _die_with_the_parent() -> None:
    multiprocessing.parent_process().join()  # type: ignore[union-attr]
    os._exit(1)
