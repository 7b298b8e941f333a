"""Score an agent against others, with confidence intervals."""

import argparse

from .arguments import AGENT_HELP, add_comparison, add_evaluation, comparison_settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("agent", help=AGENT_HELP)
    parser.add_argument(
        "--against",
        action="append",
        metavar="AGENT",
        help="an opponent; may be repeated (default: random, greedy and expert)",
    )
    add_evaluation(parser, "games against each opponent, all seatings counted (default 2,000)")
    parser.add_argument(
        "--precision", type=float, metavar="X", help="play until the mean reward is known to +-X"
    )
    parser.add_argument("--team", action="store_true", help="seat the agent as a whole team")
    parser.add_argument("--partner", metavar="AGENT", help="plays the rest of the agent's team")
    parser.add_argument("--samples", action="store_true", help="add each deal's reward to --json")
    add_comparison(parser)


def run(args: argparse.Namespace) -> None:
    from ..evaluation.evaluate import evaluate
    from .output import deliver

    settings = comparison_settings(args, "precision", "team", "partner", "samples")
    deliver(args, lambda: evaluate(args.agent, args.against, **settings))
