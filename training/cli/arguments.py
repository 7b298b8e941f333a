"""Arguments that several commands share."""

import argparse
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import Any

from .settings import Reader, pair, value_of

AGENT_HELP = "a baseline, pretrained, a run's folder, a model's file, module:name or openai:MODEL"


def count(text: str) -> int:
    """A whole number, also as 1e6 or 1_000."""
    try:
        number = Decimal(text)
        if number.is_finite() and number.adjusted() < 30 and number == int(number):
            return int(number)
    except InvalidOperation:
        pass
    raise argparse.ArgumentTypeError(f"{text[:40]!r} is not a whole number")


def setting(text: str) -> tuple[str, Any]:
    """KEY=VALUE, for a key that is not a config's."""
    key, value = pair(text)
    return key, value_of(value)


def add_game(parser: argparse.ArgumentParser) -> None:
    """`--game`, and `--rule`, which gives `args.rule` as a list of pairs."""
    parser.add_argument(
        "--game", help="chinchon, sasaki or your own (default: a checkpoint's, or chinchon)"
    )
    parser.add_argument(
        "--rule",
        type=setting,
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="an option of the game; may be repeated",
    )


def add_deals(parser: argparse.ArgumentParser, games: str) -> None:
    """`add_game`'s, `--games` with that help, and `--seed`."""
    add_game(parser)
    parser.add_argument("--games", type=count, metavar="N", help=games)
    parser.add_argument(
        "--seed", type=count, default=0, metavar="N", help="of the deals (default 0)"
    )


def add_evaluation(parser: argparse.ArgumentParser, games: str) -> None:
    """The arguments of every command that scores agents."""
    add_deals(parser, games)
    add_loader(parser)
    parser.add_argument(
        "--device",
        default="cpu",
        help="where checkpoints' networks run, such as cuda (default cpu)",
    )
    add_jobs(parser)
    add_output(parser)


def add_jobs(parser: argparse.ArgumentParser) -> None:
    """`--jobs`."""
    parser.add_argument(
        "--jobs", type=count, default=1, metavar="N", help="processes that play (default 1)"
    )


def add_loader(parser: argparse.ArgumentParser) -> None:
    """`--loader`."""
    parser.add_argument(
        "--loader",
        metavar="MODULE:NAME",
        help="a function (path, env, seed) that makes an agent of each file that is not ours",
    )


def add_output(parser: argparse.ArgumentParser) -> None:
    """`--json`."""
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def add_report(parser: argparse.ArgumentParser) -> None:
    """`--report`."""
    parser.add_argument("--report", type=Path, metavar="FILE.html", help="also write a page")


def add_comparison(parser: argparse.ArgumentParser) -> None:
    """The further arguments of the commands that only play."""
    parser.add_argument("--sample", action="store_true", help="all policies draw their moves")
    parser.add_argument(
        "--concurrency",
        type=count,
        default=1,
        metavar="N",
        help="games that each job keeps in play, for a slow agent with a reset (default 1)",
    )
    parser.add_argument("--record", metavar="FILE", help="add the games to a file of records")
    parser.add_argument("--resume", action="store_true", help="play only what --record lacks")
    add_report(parser)


def evaluation_settings(args: argparse.Namespace) -> dict[str, Any]:
    """What `add_evaluation` reads into `args`, as the keywords of the command's twin in Python."""
    games = {} if args.games is None else {"games": args.games}
    names = "game", "seed", "loader", "device", "jobs"
    flags = {name: getattr(args, name) for name in names if name in args}
    return {"rules": dict(args.rule), "quiet": False} | flags | games


def comparison_settings(args: argparse.Namespace, *own: str) -> dict[str, Any]:
    """As `evaluation_settings`, with what `add_comparison` reads, and a command's `own` flags."""
    names = ("sample", "concurrency", "record", "resume", *own)
    return evaluation_settings(args) | {name: getattr(args, name) for name in names}


def add_length(parser: argparse.ArgumentParser) -> None:
    """`--seconds` or `--steps`."""
    length = parser.add_mutually_exclusive_group()
    length.add_argument("--seconds", type=float, metavar="N", help="train for so long")
    length.add_argument("--steps", type=count, metavar="N", help="train on so many decisions")


def length_settings(args: argparse.Namespace) -> dict[str, Any]:
    """What `add_length` reads into `args`, if anything."""
    if args.steps == 0:
        raise argparse.ArgumentError(None, "--steps must be above 0")
    flags = {"seconds": args.seconds, "steps": args.steps}
    return {name: value for name, value in flags.items() if value is not None}


def add_training(parser: argparse.ArgumentParser) -> None:
    """`add_length`'s, and `--set`."""
    add_length(parser)
    parser.add_argument(
        "--set",
        type=pair,
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="change a key of the config, such as threads=2 or rules.deck=48; may be repeated",
    )


def training_settings(args: argparse.Namespace, read: Reader) -> dict[str, Any]:
    """What `add_training` and `--seed` read into `args`, as changes to a config."""
    seed = {} if args.seed is None else {"seed": args.seed}
    return {key: read(key, text) for key, text in args.set} | length_settings(args) | seed
