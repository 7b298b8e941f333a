"""Play a round robin, and rate the agents."""

import argparse
from pathlib import Path

from .arguments import AGENT_HELP, add_comparison, add_evaluation, comparison_settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "agents", nargs="+", metavar="AGENT", help=f"{AGENT_HELP}; a run enters all its checkpoints"
    )
    add_evaluation(parser, "games in each pairing (default 2,000)")
    parser.add_argument("--csv", type=Path, metavar="FILE", help="also write the table as CSV")
    add_comparison(parser)


def run(args: argparse.Namespace) -> None:
    from ..evaluation.tournament import tournament
    from .output import deliver

    deliver(args, lambda: tournament(args.agents, **comparison_settings(args)))
