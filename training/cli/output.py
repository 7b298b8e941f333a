"""Saving and printing the result of an evaluation."""

import argparse
import json
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from ..evaluation.report.kinds import outline_of
from ..evaluation.report.page import as_page
from ..evaluation.report.text import as_csv, as_text
from ..evaluation.results import Interrupted, Result
from ..storage.outputs import PAGE, RATINGS, Output, require_distinct

_FILES: dict[str, Any] = {"report": (PAGE, as_page), "csv": (RATINGS, as_csv)}


def deliver(args: argparse.Namespace, work: Callable[[], Result]) -> None:
    """Check the files that `args` name, do the `work`, and give its result, also after Ctrl-C."""
    paths = {flag: getattr(args, flag, None) for flag in ("record", *_FILES)}
    flags = {f"--{flag}": path for flag, path in paths.items()}
    require_distinct({"FILE": getattr(args, "file", None), **flags})
    files = [
        (Output(path, kind), render)
        for flag, (kind, render) in _FILES.items()
        if (path := paths[flag]) is not None
    ]

    def give(result: Result) -> None:
        def write(output: Output, render: Callable[[Result], str]) -> None:
            output.write(render(result).encode(errors="backslashreplace"))

        # A stack runs each step, the last first, even if another fails. So the files are written
        # though nobody reads the text, and the text is printed though the disk is full.
        with ExitStack() as steps:
            steps.callback(print, json.dumps(result, indent=2) if args.json else as_text(result))
            for output, render in files if outline_of(result).sections else ():
                steps.callback(write, output, render)

    try:
        result = work()
    except Interrupted as stop:
        give(stop.result)
        raise
    give(result)
