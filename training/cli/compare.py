"""Tell whether A is better than B, with an interval over training seeds and deals."""

import argparse

from .arguments import AGENT_HELP, add_comparison, add_evaluation, comparison_settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("a", metavar="A", help=f"the folder of a sweep's variant; or {AGENT_HELP}")
    parser.add_argument("b", metavar="B", help="likewise")
    parser.add_argument("--against", metavar="AGENT", help="the opponent of both (default: expert)")
    add_evaluation(parser, "games for each seed, all seatings counted (default 2,000)")
    parser.add_argument("--samples", action="store_true", help="add each deal's reward to --json")
    add_comparison(parser)


def run(args: argparse.Namespace) -> None:
    from ..evaluation.compare import compare
    from .output import deliver

    settings = comparison_settings(args, "samples")
    settings["curves"] = args.report is not None
    deliver(args, lambda: compare(args.a, args.b, args.against, **settings))
