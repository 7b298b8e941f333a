"""Score each agent with each as its partner, in a game of teams."""

import argparse

from .arguments import AGENT_HELP, add_comparison, add_evaluation, comparison_settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "agents", nargs="+", metavar="AGENT", help=f"{AGENT_HELP}; a variant enters all its seeds"
    )
    parser.add_argument("--against", metavar="AGENT", help="the other team (default: expert)")
    add_evaluation(parser, "games for each agent and partner (default 2,000)")
    add_comparison(parser)


def run(args: argparse.Namespace) -> None:
    from ..evaluation.crossplay import crossplay
    from .output import deliver

    deliver(args, lambda: crossplay(args.agents, args.against, **comparison_settings(args)))
