"""Score every checkpoint of a run against one opponent, and confirm the best on fresh deals."""

import argparse

from .arguments import add_comparison, add_evaluation, comparison_settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "agents",
        nargs="+",
        metavar="RUN",
        help="a run's folder; or files, whose steps are the last number in their names",
    )
    parser.add_argument("--against", metavar="AGENT", help="the opponent of all (default: expert)")
    add_evaluation(parser, "games for each checkpoint, all seatings counted (default 2,000)")
    add_comparison(parser)


def run(args: argparse.Namespace) -> None:
    from ..evaluation.curve import curve
    from .output import deliver

    deliver(args, lambda: curve(args.agents, args.against, **comparison_settings(args)))
