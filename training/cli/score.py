"""Score one player's games in a file of records."""

import argparse

from .arguments import add_output, add_report, setting


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a record file")
    parser.add_argument(
        "--agent", metavar="NAME", help="as the records have it (default: the one that eval scored)"
    )
    parser.add_argument("--game", help="score only this game")
    parser.add_argument(
        "--rule",
        type=setting,
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="score only the games with this option; may be repeated",
    )
    parser.add_argument("--samples", action="store_true", help="add each deal's reward to --json")
    add_output(parser)
    add_report(parser)


def run(args: argparse.Namespace) -> None:
    from ..evaluation.recorded import score
    from .output import deliver

    settings = {"game": args.game, "rules": dict(args.rule), "samples": args.samples}
    deliver(args, lambda: score(args.file, args.agent, **settings))
