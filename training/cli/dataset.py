"""Make a data set for offline learning: a row for each decision, in Parquet."""

import argparse
import sys

from .arguments import AGENT_HELP, add_game, add_jobs, add_loader, count


def add_arguments(parser: argparse.ArgumentParser) -> None:
    who = f"one for every seat, or one for each: {AGENT_HELP}"
    parser.add_argument("agents", nargs="*", metavar="AGENT", help=who)
    parser.add_argument("--out", required=True, metavar="FILE", help=".parquet; .jsonl for records")
    parser.add_argument("--from", dest="source", metavar="FILE", help="take this file's games")
    add_game(parser)
    parser.add_argument("--games", type=count, metavar="N", help="to play (default 10,000)")
    parser.add_argument("--seed", type=count, metavar="N", help="of the deals (default 0)")
    parser.add_argument("--state", action="store_true", help="add the full-information vector")
    add_loader(parser)
    add_jobs(parser)


def run(args: argparse.Namespace) -> None:
    from ..offline.dataset import dataset

    names = "out", "source", "game", "games", "seed", "state", "loader", "jobs"
    settings = {name: getattr(args, name) for name in names}
    try:
        made = dataset(args.agents, rules=dict(args.rule), quiet=False, **settings)
    except KeyboardInterrupt as stop:
        print(*getattr(stop, "__notes__", ["No game was written."]), file=sys.stderr)
        raise
    left_out = f"; {made['unfinished']:,} unfinished left out" * bool(made["unfinished"])
    print(f"{args.out}: {made['games']:,} games, {made['decisions']:,} decisions{left_out}")
