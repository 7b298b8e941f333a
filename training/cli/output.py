"""Saving and printing the result of an evaluation."""

import argparse
import json
from collections.abc import Callable
from contextlib import ExitStack

from ..evaluation.common import Interrupted, Result
from ..evaluation.report import tables, text
from ..evaluation.report.page import report
from ..storage.outputs import PAGE, RATINGS, Output, require_distinct

_FILES = {"report": (PAGE, report), "csv": (RATINGS, tables.tournament_csv)}


def deliver(args: argparse.Namespace, work: Callable[[], Result]) -> None:
    """Check the files that `args` name, do the `work`, and give its result, also after Ctrl-C."""
    paths = {flag: getattr(args, flag, None) for flag in ("record", *_FILES)}
    require_distinct({f"--{flag}": path for flag, path in paths.items()})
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
            steps.callback(
                print, json.dumps(result, indent=2) if args.json else text.as_text(result)
            )
            for output, render in files if text.has_scores(result) else ():
                steps.callback(write, output, render)

    try:
        result = work()
    except Interrupted as stop:
        give(stop.result)
        raise
    give(result)
