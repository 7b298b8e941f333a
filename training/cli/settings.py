"""KEY=VALUE on the command line. A key's own type decides how its value is read."""

import argparse
import inspect
import re
import tomllib
from collections.abc import Callable, Sequence
from datetime import date, time
from typing import Any

Reader = Callable[[str, str], Any]
"""Gives the value that a key's text stands for."""
_QUOTES = ("'", '"')


def pair(text: str) -> tuple[str, str]:
    """KEY=VALUE, both as text. An opponent's name may hold an `=`, and its weight cannot."""
    key, equals, value = (text.rpartition if "opponents." in text[:12] else text.partition)("=")
    if not (key.strip() and equals):
        raise argparse.ArgumentTypeError(f"{text[:40]!r} is not KEY=VALUE")
    return key.strip(), value.strip()


def variation(text: str) -> tuple[str, list[str]]:
    """KEY=V1,V2. A comma belongs to a value with an open bracket, or with a quote at its start."""
    key, listed = pair(text)
    values: list[str] = []
    for piece in listed.split(","):
        if values and _is_open(values[-1].strip()):
            piece = f"{values.pop()},{piece}"
        values.append(piece)
    return key, [value.strip() for value in values]


def _is_open(text: str) -> bool:
    if text.startswith(_QUOTES):
        return text[0] not in text[1:]
    return sum(map(text.count, "([{")) > sum(map(text.count, ")]}"))


def value_of(text: str) -> Any:
    """It is read as TOML, or failing that as a list, or else as text. Nothing here is a date."""
    for spelling in (text, text.lower(), f"[{text.strip('()')}]" if "," in text else ""):
        try:
            value = tomllib.loads(f"value = {spelling}")["value"]
        except (ValueError, RecursionError):
            continue
        return text if isinstance(value, date | time) else value
    if re.fullmatch(r"[+-]?[0-9]{1,30}", text):  # TOML has neither 007 nor .5
        return int(text)
    is_number = re.fullmatch(r"[+-]?([0-9]+\.?|[0-9]*\.[0-9]+)([eE][+-]?[0-9]+)?", text)
    return float(text) if is_number else text


def reader(config: Any, given: Sequence[tuple[str, str]]) -> Reader:
    """For the keys of a `config`, where what is `given` may name other networks and algorithms."""

    def takes_text(key: str, text: str) -> bool:
        noun, _, argument = key.partition("_args.")
        if argument and noun in ("network", "algorithm"):
            names = [name for other, name in given if other == noun] or [getattr(config, noun)]
            return any(_argument_is_text(noun, name, argument) for name in names)
        is_one_opponent = key == "opponents" and not text.startswith(("[", "{"))
        return is_one_opponent or isinstance(getattr(config, key, None), str)

    def read(key: str, text: str) -> Any:
        value = value_of(text)
        return (
            value
            if text.startswith(_QUOTES) or value == text or not takes_text(key, text)
            else text
        )

    return read


def _argument_is_text(noun: str, name: str, argument: str) -> bool:
    from chinchon_env.errors import plain

    from ..learning.algorithms import ALGORITHMS
    from ..networks import NETWORKS

    kind = (NETWORKS if noun == "network" else ALGORITHMS).find(plain(name.strip("'\"")))
    parameter = inspect.signature(kind).parameters.get(argument)
    return parameter is not None and (
        isinstance(parameter.default, str) or parameter.annotation in (str, "str")
    )
