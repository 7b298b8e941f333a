"""Score an agent against others, with confidence intervals."""

import argparse

from .arguments import AGENT_HELP, add_comparison, add_evaluation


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
    parser.add_argument("--record", metavar="FILE", help="add the games to a file of records")
    add_comparison(parser)


def run(args: argparse.Namespace) -> None:
    from ..evaluation.evaluate import evaluate
    from ..evaluation.report import text
    from ..storage.outputs import PAGE, Output
    from .output import show

    args.report = args.report and Output(args.report, PAGE)
    result = evaluate(
        args.agent,
        args.against,
        game=args.game,
        rules=dict(args.rule),
        games=args.games,
        precision=args.precision,
        seed=args.seed,
        sample=args.sample,
        team=args.team,
        record=args.record,
        quiet=False,
    )
    show(args, result["agent"], result, text.evaluation_rows(result))
