"""A progress bar, in a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any


@contextmanager
def progress(
    label: str, total: int | None, quiet: bool, unit: str
) -> Iterator[Callable[[int], Any]]:
    """A function to call with each number of `unit`s finished. Baselines need no tqdm."""
    if quiet or not (sys.stderr and sys.stderr.isatty() and find_spec("tqdm")):
        yield lambda done: None
        return
    from tqdm import tqdm

    with tqdm(desc=label, total=total, unit=f" {unit}", leave=False) as bar:
        yield bar.update
