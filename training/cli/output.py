"""Printing and saving the result of an evaluation."""

import argparse
import json

from chinchon_env.errors import printable

from ..evaluation.common import Result
from ..evaluation.report import text
from ..evaluation.report.page import report


def show(args: argparse.Namespace, title: str, result: Result, *all_rows: text.Rows) -> None:
    if args.json:
        print(json.dumps(result, indent=2))
    else:
        heading = printable(f"{title}: {text.heading(result)}")
        print(heading, *map(text.aligned, all_rows), "\n".join(text.notes(result)), sep="\n\n")
    if args.report:
        args.report.write(report(result).encode(errors="replace"))
