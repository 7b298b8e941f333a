"""Step through recorded episodes, as text or in a web page."""

import argparse
import re
import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from .arguments import AGENT_HELP, add_loader, count

if TYPE_CHECKING:
    from chinchon_env.records import Record

_PAGEFUL = 20  # episodes in a page, unless --line says which


def _lines(text: str) -> tuple[int, int]:
    if found := re.fullmatch(r"([0-9]{1,18})(?:-([0-9]{1,18}))?", text.strip()):
        first, last = int(found[1]), int(found[2] or found[1])
        if 1 <= first <= last:
            return first, last
    raise argparse.ArgumentTypeError(f"{text[:40]!r} is not a line from 1, or a range like 3-8")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a record file, from eval or play")
    parser.add_argument("--html", metavar="OUT", help="write one self-contained page")
    parser.add_argument(
        "--line",
        type=_lines,
        metavar="N[-M]",
        help=f"the lines to show, one episode each (default: all; the first {_PAGEFUL} in a page)",
    )
    parser.add_argument("--seat", type=count, help="show only what this seat knew")
    parser.add_argument("--agent", help=f"show its opinion of each decision: {AGENT_HELP}")
    add_loader(parser)


def run(args: argparse.Namespace) -> None:
    from chinchon_env.errors import printable

    from ..play.frames import advisers
    from ..play.page import Page
    from ..play.transcript import print_transcript
    from ..storage.outputs import PAGE, Output

    records = _records(args)
    adviser_for = advisers(args.agent, args.loader) if args.agent else lambda record: None
    if args.html is None:
        for line, record in records:
            print_transcript(line, record, args.seat, adviser_for(record))
        return

    (path := Path(args.html).expanduser()).parent.mkdir(parents=True, exist_ok=True)
    output, page = Output(path, PAGE), Page(args.seat)
    try:
        for line, record in islice(records, None if args.line else _PAGEFUL):
            page.add(line, record, adviser_for(record))
    finally:  # the episodes before a bad line are still shown
        if page.episodes:
            output.write(page.rendered().encode())
            lines = f"lines {page.episodes[0]['line']} to {page.episodes[-1]['line']}"
            print(f"Wrote {lines} as {printable(args.html)}")
    if not args.line and len(page.episodes) == _PAGEFUL:
        print(f"A page takes {_PAGEFUL} episodes, unless --line says which.", file=sys.stderr)


def _records(args: argparse.Namespace) -> Iterator[tuple[int, "Record"]]:
    from chinchon_env.records.files import numbered_records
    from chinchon_env.spec import checks

    line = None
    for line, record in numbered_records(args.file, *(args.line or ())):
        if args.seat is not None:
            checks.whole(f"--seat, for line {line},", args.seat, 0, len(record.agents) - 1)
        yield line, record
    if line is None:
        raise argparse.ArgumentError(
            None, f"{args.file} has no episode{' on those lines' if args.line else 's'}"
        )
