"""Play a round robin, and rate the agents."""

import argparse
from pathlib import Path

from .arguments import AGENT_HELP, add_comparison, add_evaluation


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "agents", nargs="+", metavar="AGENT", help=f"{AGENT_HELP}; a run enters all its checkpoints"
    )
    add_evaluation(parser, "games in each pairing (default 2,000)")
    parser.set_defaults(games=2_000)
    parser.add_argument("--csv", type=Path, metavar="FILE", help="also write the table as CSV")
    add_comparison(parser)


def run(args: argparse.Namespace) -> None:
    from ..evaluation.report import text
    from ..evaluation.tournament import tournament
    from ..storage.outputs import PAGE, RATINGS, Output
    from .output import show

    args.report = args.report and Output(args.report, PAGE)
    csv = args.csv and Output(args.csv, RATINGS)
    result = tournament(
        args.agents,
        game=args.game,
        rules=dict(args.rule),
        games=args.games,
        seed=args.seed,
        sample=args.sample,
        quiet=False,
    )
    title = f"{result['games']:,} games a pairing"
    show(args, title, result, text.rating_rows(result), text.cross_rows(result))
    if csv:
        csv.write(text.tournament_csv(result).encode(errors="replace"))
