"""Printing and saving the result of an evaluation."""

import argparse
import json

from chinchon_env.errors import printable

from ..evaluation import tables
from ..evaluation.common import Result
from ..evaluation.report import report
from ..files import write_atomically


def show(args: argparse.Namespace, title: str, result: Result, *all_rows: tables.Rows) -> None:
    if args.json:
        print(json.dumps(result, indent=2))
    else:
        heading = printable(f"{title}: {tables.heading(result)}")
        print(heading, *map(tables.aligned, all_rows), "\n".join(tables.notes(result)), sep="\n\n")
    if args.report:
        write_atomically(args.report, report(result).encode(errors="replace"))
