"""Arguments that several commands share."""

import argparse
import tomllib
from decimal import Decimal, InvalidOperation
from typing import Any

AGENT_HELP = "a baseline, pretrained, a run's folder, a checkpoint file, or module:name"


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
    """KEY=VALUE. The value is read as TOML, or failing that as a list, or else as text."""
    key, equals, value = (part.strip() for part in text.partition("="))
    if not (key and equals):
        raise argparse.ArgumentTypeError(f"{text[:40]!r} is not KEY=VALUE")
    for spelling in (value, value.lower(), f"[{value.strip('()')}]" if "," in value else ""):
        try:
            return key, tomllib.loads(f"value = {spelling}")["value"]
        except (ValueError, RecursionError):
            continue
    return key, value


def add_game(parser: argparse.ArgumentParser) -> None:
    """`--game`, and `--rule`, which gives `args.rule` as a list of pairs."""
    parser.add_argument("--game", help="chinchon or sasaki (default: a checkpoint's, or chinchon)")
    parser.add_argument(
        "--rule",
        type=setting,
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="an option of the game; may be repeated",
    )
